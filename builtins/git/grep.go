package git

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/diff"
	"github.com/vsh/vsh/internal/text/regex"
)

const grepUsage = `git grep [OPTION]... PATTERN [TREE]... [--] [PATH]...
Search tracked files.

  -e PATTERN                  a pattern; give it more than once for any of them
  -f FILE                     read patterns from FILE
      --and                   a line must match the patterns on both sides
      --or                    or on either, as by default
      --not                   it must not match the next
      --all-match             a file must match each of the alternatives
  -E, --extended-regexp       they are extended
  -F, --fixed-strings         they are plain text
  -P, --perl-regexp           they are Perl's
  -G, --basic-regexp          they are basic, as by default
  -i, --ignore-case           case does not count
  -w, --word-regexp           match whole words
  -v, --invert-match          select the other lines
      --cached                search the index
      --untracked             search untracked files too
      --no-index              search all files, even outside a repository
      --exclude-standard      but not the ignored ones
      --max-depth=N           go at most N folders down
  -a, --text                  take all files for text
  -I                          pass over binary files
  -n, --line-number           print line numbers
      --column                and columns
  -h                          print no names
  -H                          do
      --heading               print each name once
      --break                 print an empty line between files
      --full-name             print names from the top
  -z, --null                  end names with NUL
  -o, --only-matching         print only what matches
  -l, --files-with-matches, --name-only  print only names
  -L, --files-without-match   of the files that do not match
  -c, --count                 print counts
  -m, --max-count=N           stop after N lines of a file
  -A, --after-context=N       print N lines after
  -B, --before-context=N      and before
  -C, --context=N             or both
  -NUM                        the same
  -p, --show-function         print the line that starts the function
  -W, --function-context      print the whole function
  -q, --quiet                 print nothing
  -r, --recursive             ignored
      --threads=N             ignored` + colorOptions + `
Unsupported: --recurse-submodules -O
`

type searcher struct {
	*git
	painter
	any           *regex.Regexp
	alternatives  [][]term // nil if any pattern will do
	spec          repo.Pathspec
	before, after int
	depth         int // -1 for any
	printed       bool
}

// A term is a pattern that a line must match, or must not.
type term struct {
	*regex.Regexp
	negated bool
}

func (g *git) grep() {
	if g.o.Has("no-index") {
		g.WithoutIndex()
	}
	g.require(choose(g.o.Has("no-index"), nothing, repository))
	o, patterns := g.o, g.o.Values("e")
	for _, name := range o.Values("f") {
		text := strings.TrimSuffix(g.readFile(name), "\n")
		g.Meter.Reserve(budget.Times(strings.Count(text, "\n"), 32))
		patterns = append(patterns, strings.Split(text, "\n")...)
	}
	if patterns == nil && len(o.Args) > 0 {
		patterns, o.Args = o.Args[:1], o.Args[1:]
	} else if patterns == nil && len(g.paths) > 0 {
		patterns, o.Args, g.paths, g.hasDashes = g.paths[:1], g.paths[1:], nil, false
	} else if patterns == nil {
		fatalf("no pattern given")
	}
	syntax, context := regex.Options{Syntax: syntaxOf(o.Last("E", "F", "P", "G")), IgnoreCase: o.Has("i"), Word: o.Has("w"), Lines: true}, o.Int("C", o.Int("NUM", 0, 0, "number"), 0, "number")
	s := &searcher{git: g, painter: g.painter("grep"), any: g.compile(patterns, syntax), before: o.Int("B", context, 0, "number"), after: o.Int("A", context, 0, "number")}
	joined, negated := false, false
	for _, option := range choose(o.Has("and", "not", "all-match") && o.Has("e"), o.All, nil) {
		switch option.Name {
		case "and":
			joined = s.alternatives != nil
		case "not":
			negated = !negated
		case "e":
			if !joined {
				s.alternatives = append(s.alternatives, nil)
			}
			last := &s.alternatives[len(s.alternatives)-1]
			*last, joined, negated = append(*last, term{g.compile([]string{option.Value}, syntax), negated}), false, false
		}
	}
	trees, paths := g.splitRevisions()
	spec := g.Pathspec(choose(len(paths) == 0, []string{"."}, paths))
	s.spec, g.Status = spec, 1
	s.depth = o.Int("max-depth", -1, -1, "depth")
	for _, name := range trees {
		s.files(name+":", g.Select(g.Files(g.resolve(name, "tree", "unable to parse object: %s")), spec), false)
	}
	if len(trees) == 0 {
		files := g.Select(g.Index().Files, spec)
		if o.Has("untracked", "no-index") {
			untracked, _ := g.Others(repo.Scan{Spec: spec, NoIgnores: o.Has("no-index") && !o.Has("exclude-standard")})
			files = files.With(mapSlice(untracked, func(name string) repo.Entry { return repo.Entry{Path: name, Mode: repo.Regular} }))
		}
		if len(files) >= 2*siftPortion && s.alternatives == nil && !o.Has("cached", "v", "L", "q") {
			s.siftAndSearch(files)
		} else {
			s.files("", files, !o.Has("cached"))
		}
	}
}

func (s *searcher) files(source string, files repo.Files, onDisk bool) {
	for name, row := range repo.Zip(files) {
		if s.depth >= 0 && !slices.ContainsFunc(s.spec, func(item *repo.PathItem) bool {
			rest, below := strings.CutPrefix(name, strings.TrimSuffix(item.Path, "/"))
			return strings.ContainsAny(item.Path, "*?[") || below && strings.Count(strings.TrimPrefix(rest, "/"), "/") <= s.depth
		}) {
			continue
		}
		s.Scope(func() {
			text, ok := "", row[0].IsFile()
			if ok && onDisk {
				text, ok = s.ReadAt(s.Full(name))
			} else if ok {
				text = s.Content(row[0])
			}
			if ok {
				s.file(source, name, text)
			}
		})
	}
}

// selected returns the numbers, from 0, of the lines that are selected.
func (s *searcher) selected(text string) (numbers []int) {
	if s.alternatives == nil && !s.o.Has("v") {
		data := regex.Bytes(text)
		for at, line := 0, 0; at < len(data); line++ {
			start, end := s.any.FindLine(data, at)
			if start < 0 {
				break
			}
			line, at = line+bytes.Count(data[at:start], []byte("\n")), end+1
			s.Meter.Reserve(16)
			numbers = append(numbers, line)
		}
	} else {
		numbers = s.judgeLines(text)
	}
	return numbers[:min(len(numbers), s.o.Int("m", len(numbers), 0, "number"))]
}

func (s *searcher) judgeLines(text string) (numbers []int) {
	alternatives, inverts := choose(s.alternatives == nil, [][]term{{{s.any, false}}}, s.alternatives), s.o.Has("v")
	met := make([]bool, len(alternatives))
	for n, line := range diff.Lines(s.Meter, text) {
		matches := false
		for i, terms := range alternatives {
			if !slices.ContainsFunc(terms, func(t term) bool { return t.MatchString(strings.TrimSuffix(line, "\n")) == t.negated }) {
				matches, met[i] = true, true
			}
		}
		if matches != inverts {
			s.Meter.Reserve(16)
			numbers = append(numbers, n)
		}
	}
	return choose(s.o.Has("all-match") && slices.Contains(met, false), nil, numbers)
}

func (s *searcher) file(source, path, text string) {
	o, numbers := s.o, s.selected(text)
	binary := len(numbers) > 0 && !o.Has("a") && (diff.IsBinary(text) || s.Attribute(path, "diff") == "unset")
	if binary && o.Has("I") || (len(numbers) == 0) != o.Has("L") {
		return
	}
	name := choose(o.Has("full-name"), path, s.Relative(path))
	switch name, s.Status = s.paint(magenta, source+choose(o.Has("z"), name, s.quote(name))), 0; {
	case s.quiet:
		exit(0)
	case o.Has("l", "L"):
		s.Stdout.Print(name, choose(o.Has("z"), "\x00", "\n"))
	case o.Has("c"):
		s.Stdout.Println(choose(o.Last("h", "H") == "h", "", name+choose(o.Has("z"), "\x00", s.paint(cyan, ":"))), strconv.Itoa(len(numbers)))
	case binary:
		s.Stdout.Println("Binary file ", name, " matches")
	default:
		s.lines(name, diff.Lines(s.Meter, text), numbers, s.functionTest(path))
	}
}

// functionTest returns what tells the first line of a function in a file, if that is needed.
func (s *searcher) functionTest(path string) func(string) bool {
	if !s.o.Has("p", "W") {
		return nil
	}
	return s.headingsIn(path).starts
}

func (s *searcher) lines(name string, lines []string, numbers []int, startsFunction func(string) bool) {
	o, hasContext := s.o, s.before+s.after > 0 || s.o.Has("W")
	if s.printed {
		s.Stdout.Print(choose(o.Has("break"), "\n", choose(hasContext, s.paint(cyan, "--")+"\n", "")))
	}
	if s.printed = true; o.Has("heading") {
		s.Stdout.Println(name)
	}
	named, numbered, columns, nul, parts, next := o.Last("h", "H") != "h" && !o.Has("heading"), o.Has("n"), o.Has("column"), o.Has("z"), o.Has("o"), 0
	show := func(i int, sign string) {
		if hasContext && next > 0 && i > next {
			s.Stdout.Println(s.paint(cyan, "--"))
		}
		line := strings.TrimSuffix(lines[i], "\n")
		spans := []diff.Span{{To: len(line)}}
		if (parts || columns) && sign == ":" && !o.Has("v") {
			spans = s.matches(s.any, line)
		}
		highlights := sign == ":" && !o.Has("v") || sign != ":" && o.Has("v")
		sign, next = choose(nul, "\x00", s.paint(cyan, sign)), i+1
		for _, span := range spans[:choose(parts, len(spans), min(1, len(spans)))] {
			s.Stdout.Println(choose(named, name+sign, ""), choose(numbered, s.paint(green, strconv.Itoa(i+1))+sign, ""), choose(columns, s.paint(green, strconv.Itoa(span.From+1))+sign, ""),
				s.highlight(choose(parts, line[span.From:span.To], line), highlights))
		}
	}
	for k, n := range numbers {
		first, end, heading := max(next, n-s.before), n+s.after+1, -1
		for i := n; i >= next && heading < 0 && o.Has("p", "W"); i-- {
			if startsFunction(lines[i]) && (i < n || o.Has("W")) {
				heading = i
			}
		}
		if o.Has("W") {
			first, end = min(first, max(next, heading)), max(end, endOfFunction(lines, n, startsFunction))
		} else if heading >= 0 && heading < first {
			show(heading, "=")
		}
		for i := first; i <= n || i < min(end, append(numbers, len(lines))[k+1]); i++ {
			show(i, choose(i == n, ":", choose(i == heading, "=", "-")))
		}
	}
}

// endOfFunction returns the line after the function that holds line n, not counting blank ones at its end.
func endOfFunction(lines []string, n int, startsFunction func(string) bool) int {
	end := n + 1
	for i := end; i < len(lines) && !startsFunction(lines[i]); i++ {
		if !diff.IsBlank(lines[i]) {
			end = i + 1
		}
	}
	return end
}

func (s *searcher) highlight(line string, wanted bool) string {
	if !wanted || !bool(s.painter) {
		return line
	}
	var pieces []string
	at := 0
	for _, span := range s.matches(s.any, line) {
		pieces, at = append(pieces, line[at:span.From], s.paint(boldRed, line[span.From:span.To])), span.To
	}
	return strings.Join(pieces, "") + line[at:]
}
