package git

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/budget"
	"github.com/vsh/vsh/internal/diff"
	"github.com/vsh/vsh/internal/git/repo"
	"github.com/vsh/vsh/internal/regex"
)

const grepUsage = `git grep [OPTION]... PATTERN [TREE]... [--] [PATH]...
Search tracked files.

  -e PATTERN                  a pattern; give it more than once for any of them
  -f FILE                     read patterns from FILE
      --and                   a line must match all of them
      --all-match             a file must
  -E, --extended-regexp       they are extended
  -F, --fixed-strings         they are plain text
  -P, --perl-regexp           they are Perl's
  -G, --basic-regexp          they are basic, as by default
  -i, --ignore-case           case does not count
  -w, --word-regexp           match whole words
  -v, --invert-match          select the other lines
      --cached                search the index
      --untracked             search untracked files too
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
  -q, --quiet                 print nothing
  -r, --recursive, --no-color  ignored
      --color[=WHEN]          ignored
Unsupported: --or --not -W --function-context --no-index --max-depth --recurse-submodules -O
`

type searcher struct {
	*git
	any           *regex.Regexp
	each          []*regex.Regexp // if all must match
	before, after int
	printed       bool
}

func (g *git) grep() {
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
	s := &searcher{git: g, any: g.compile(patterns, syntax), before: o.Int("B", context, 0, "number"), after: o.Int("A", context, 0, "number")}
	for _, pattern := range choose(o.Has("and", "all-match"), patterns, nil) {
		s.each = append(s.each, g.compile([]string{pattern}, syntax))
	}
	trees, paths := g.splitRevisions()
	spec := g.Pathspec(choose(len(paths) == 0, []string{"."}, paths))
	g.Status = 1
	for _, name := range trees {
		s.files(name+":", g.Select(g.Files(g.resolve(name, "tree", "unable to parse object: %s")), spec), false)
	}
	if len(trees) == 0 {
		files := g.Select(g.Index().Files, spec)
		if o.Has("untracked") {
			untracked, _ := g.Others(repo.Scan{Spec: spec})
			files = files.With(mapSlice(untracked, func(name string) repo.Entry { return repo.Entry{Path: name, Mode: repo.Regular} }))
		}
		s.files("", files, !o.Has("cached"))
	}
}

func (s *searcher) files(source string, files repo.Files, onDisk bool) {
	for name, row := range repo.Zip(files) {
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
	data, line := regex.Bytes(text), 0
	matchesAll := func(data []byte) bool {
		return !slices.ContainsFunc(s.each, func(re *regex.Regexp) bool { return !re.Match(data) })
	}
	inverts, perLine := s.o.Has("v"), s.o.Has("and")
	for at := 0; at < len(data) && (at > 0 || matchesAll(data)); line++ {
		start, end := s.any.FindLine(data, at)
		if start < 0 && !inverts {
			break
		} else if start < 0 {
			start, end = len(data), len(data)
		}
		next := line + bytes.Count(data[at:start], []byte("\n")) + choose(start == len(data) && data[start-1] != '\n', 1, 0)
		for s.Meter.Reserve(16 * choose(inverts, next-line+1, 1)); inverts && line < next; line++ {
			numbers = append(numbers, line)
		}
		if line, at = next, end+1; start < len(data) && inverts != (!perLine || matchesAll(data[start:end])) {
			numbers = append(numbers, line)
		}
	}
	return numbers[:min(len(numbers), s.o.Int("m", len(numbers), 0, "number"))]
}

func (s *searcher) file(source, path, text string) {
	o, numbers := s.o, s.selected(text)
	binary := len(numbers) > 0 && !o.Has("a") && (diff.IsBinary(text) || s.Attribute(path, "diff") == "unset")
	if binary && o.Has("I") || (len(numbers) == 0) != o.Has("L") {
		return
	}
	name := choose(o.Has("full-name"), path, s.Relative(path))
	switch name, s.Status = source+choose(o.Has("z"), name, s.quote(name)), 0; {
	case s.quiet:
		exit(0)
	case o.Has("l", "L"):
		s.Stdout.Print(name, choose(o.Has("z"), "\x00", "\n"))
	case o.Has("c"):
		s.Stdout.Println(choose(o.Last("h", "H") == "h", "", name+choose(o.Has("z"), "\x00", ":")), strconv.Itoa(len(numbers)))
	case binary:
		s.Stdout.Println("Binary file ", name, " matches")
	default:
		s.lines(name, diff.Lines(s.Meter, text), numbers)
	}
}

func (s *searcher) lines(name string, lines []string, numbers []int) {
	o, hasContext := s.o, s.before+s.after > 0
	if s.printed {
		s.Stdout.Print(choose(o.Has("break"), "\n", choose(hasContext, "--\n", "")))
	}
	if s.printed = true; o.Has("heading") {
		s.Stdout.Println(name)
	}
	named, numbered, columns, nul, parts, next := o.Last("h", "H") != "h" && !o.Has("heading"), o.Has("n"), o.Has("column"), o.Has("z"), o.Has("o"), 0
	show := func(i int, sign string) {
		if hasContext && next > 0 && i > next {
			s.Stdout.Println("--")
		}
		line := strings.TrimSuffix(lines[i], "\n")
		spans := []diff.Span{{To: len(line)}}
		if (parts || columns) && sign == ":" && !o.Has("v") {
			spans = s.matches(s.any, line)
		}
		sign, next = choose(nul, "\x00", sign), i+1
		for _, span := range spans[:choose(parts, len(spans), min(1, len(spans)))] {
			s.Stdout.Println(choose(named, name+sign, ""), choose(numbered, strconv.Itoa(i+1)+sign, ""), choose(columns, strconv.Itoa(span.From+1)+sign, ""), choose(parts, line[span.From:span.To], line))
		}
	}
	for k, n := range numbers {
		first := max(next, n-s.before)
		for i := n - 1; i >= next && o.Has("p"); i-- {
			if diff.StartsFunction(lines[i]) {
				if i < first {
					show(i, "=")
				}
				break
			}
		}
		for i := first; i <= n || i < min(n+s.after+1, append(numbers, len(lines))[k+1]); i++ {
			show(i, choose(i == n, ":", "-"))
		}
	}
}
