package text

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"syscall"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/linesort"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

const sortUsage = `sort [OPTION]... [FILE]...
Print the lines of all the files in order.

  -b, --ignore-leading-blanks    skip the blanks before a key
  -d, --dictionary-order         compare only letters, digits and blanks
  -f, --ignore-case              compare lower case as upper
  -g, --general-numeric-sort     compare floating-point numbers
  -h, --human-numeric-sort       compare sizes such as 2K and 1G
  -i, --ignore-nonprinting       compare only printable ASCII
  -M, --month-sort               compare the names of months
  -n, --numeric-sort             compare decimal numbers
  -R, --random-sort              shuffle, keeping equal keys together
      --random-source=FILE       seed the shuffle from FILE
  -r, --reverse                  reverse the order
      --sort=WORD                general-numeric, human-numeric, month, numeric, random or version
  -V, --version-sort             compare the numbers within text by value
  -c                             only report the first line that is out of order
  -C                             the same, by status alone
      --check[=HOW]              diagnose-first (-c), or quiet or silent (-C)
      --files0-from=FILE         read NUL-terminated names of files from FILE
  -k, --key=F[.C][OPTS][,F[.C][OPTS]]  compare from one field and character to another; OPTS are of bdfghiMnRrV
  -m, --merge                    merge files that are already sorted
  -o, --output=FILE              write to FILE, which may be an input
  -s, --stable                   leave lines with equal keys in their order
  -t, --field-separator=SEP      fields end at SEP, and not where blanks start
  -u, --unique                   print only the first of equal lines
  -z, --zero-terminated          lines end in NUL
      --debug                    underline the keys of each line
  -S, --buffer-size=SIZE         ignored
  -T, --temporary-directory=DIR  ignored
      --batch-size=N             ignored
      --compress-program=PROG    ignored
      --parallel=N               ignored
`

// sortPiece is how much text one worker sorts at a time: little enough to stay in the processor's cache.
const sortPiece = 2 << 20

type sorter struct {
	p       *proc.Proc
	order   *linesort.Order
	delim   byte
	unique  bool
	scratch []linesort.Scratch // for each worker
}

func sort(p *proc.Proc) error {
	p.FailStatus = 2
	p.Args = modernSortArgs(p.Args)
	o := p.Options(sortUsage)
	s := sorter{p: p, order: parseOrder(p, o), delim: o.Delimiter("z"), unique: o.Has("u")}
	names := operandsOrList(p, o, "open failed: %s")
	if len(names) == 0 {
		p.Fatalf("no input from %s", quote.Always(o.Value("files0-from", "")))
	} else if o.Has("c", "C", "check") {
		return s.check(o, names)
	}
	if len(slices.Compact(o.Values("o"))) > 1 {
		p.Fatalf("multiple output files specified")
	}
	var sources []linesort.Source
	if o.Has("m") {
		for _, name := range names {
			sources = append(sources, s.lines(s.open(name, "cannot read")))
		}
	} else {
		sources = s.sortedRuns(names)
	}
	output, toFile := o.Get("o")
	if o.Has("debug") {
		if toFile {
			p.Fatalf("options '-o --debug' are incompatible")
		}
		s.merge(sources, s.underline)
		return nil
	} else if !toFile {
		s.merge(sources, func(line []byte) {
			p.Stdout.Put(line)
			p.Stdout.Byte(s.delim)
		})
		return nil
	}
	var chunks [][]byte
	var chunk []byte
	s.merge(sources, func(line []byte) {
		if len(chunk)+len(line) >= cap(chunk) {
			chunks, chunk = append(chunks, chunk), budget.Grow(p.Meter, []byte(nil), max(len(line)+1, 64<<10), 1)
		}
		chunk = append(append(chunk, line...), s.delim)
	})
	if err := overwrite(p, output.Value, append(chunks, chunk)...); err != nil {
		step := "open"
		if errors.Is(err, syscall.ENOSPC) {
			step = "write"
		}
		p.Fatalf("%s failed: %s: %v", step, quote.Name(output.Value), err)
	}
	return nil
}

func (s *sorter) open(name, failure string) *proc.Input {
	in, err := s.p.Input(name)
	if err != nil {
		s.p.Fatalf("%s: %s: %v", failure, quote.Name(name), err)
	}
	return in
}

func (s *sorter) close(in *proc.Input) {
	if err := in.Close(); err != nil {
		s.p.Fatalf("read failed: %s: %v", quote.Name(in.Name), err)
	}
}

func (s *sorter) lines(in *proc.Input) linesort.Source {
	return func(e *linesort.Entry) bool {
		line, ok := in.Line(s.delim)
		if ok {
			s.order.Set(s.p.Meter, e, line)
		} else {
			s.close(in)
		}
		return ok
	}
}

func (s *sorter) sortedRuns(names []string) (runs []linesort.Source) {
	var text []byte
	s.scratch = make([]linesort.Scratch, s.p.Workers())
	for _, name := range names {
		in := s.open(name, "cannot read")
		for block := in.Block(s.delim); len(block) > 0; block = in.Block(s.delim) {
			if text = append(budget.Grow(s.p.Meter, text, len(block)+1, 1), block...); text[len(text)-1] != s.delim {
				text = append(text, s.delim)
			}
			if len(text) >= sortPiece*min(s.p.Workers(), 4) {
				runs, text = s.appendRuns(runs, text), text[:0]
			}
		}
		s.close(in)
	}
	runs = s.appendRuns(runs, text)
	s.p.Meter.Release(cap(text) + s.scratchSize())
	s.scratch = nil
	return runs
}

func (s *sorter) appendRuns(runs []linesort.Source, text []byte) []linesort.Source {
	pieces := make([][]byte, min(len(s.scratch), 1+len(text)/(128<<10)))
	if len(pieces) == 1 {
		return append(runs, linesort.FromRun(s.order.Sort(s.p.Meter, &s.scratch[0], text, s.delim)))
	}
	for i := 0; len(text) > 0; i++ {
		end := (len(text) - 1) / (len(pieces) - i)
		end += bytes.IndexByte(text[end:], s.delim) + 1
		pieces[i], text = text[:end], text[end:]
	}
	charged := s.scratchSize()
	s.p.Parallel(func(worker *proc.Proc, i int) {
		if i < len(pieces) {
			pieces[i] = s.order.Sort(worker.Meter, &s.scratch[i], pieces[i], s.delim)
		}
	})
	s.p.Meter.Reserve(s.scratchSize() - charged) // the workers' charges ended with them
	for _, run := range pieces {
		s.p.Meter.Reserve(cap(run))
		runs = append(runs, linesort.FromRun(run))
	}
	return runs
}

func (s *sorter) scratchSize() (size int) {
	for i := range s.scratch {
		size += s.scratch[i].Size()
	}
	return size
}

func (s *sorter) merge(sources []linesort.Source, emit func(line []byte)) {
	var previous linesort.Entry
	started := false
	s.order.Merge(s.p.Meter, sources, func(e linesort.Entry) {
		if s.unique {
			if started && s.order.Compare(previous, e) == 0 {
				return
			}
			started = true
			previous.Copy(s.p.Meter, e)
		}
		emit(e.Line())
	})
}

func (s *sorter) check(o *proc.Options, names []string) error {
	letter := "c"
	if o.Choice("check", "--check", "diagnose-first", "quiet", "silent", "diagnose-first") != "diagnose-first" || o.Has("C") {
		letter = "C"
	}
	switch {
	case letter == "C" && o.Has("c"):
		s.p.Fatalf("options '-cC' are incompatible")
	case len(names) > 1:
		s.p.Fatalf("extra operand %s not allowed with -%s", quote.Always(names[1]), letter)
	case o.Has("o"):
		s.p.Fatalf("options '-%so' are incompatible", letter)
	}
	var previous, current linesort.Entry
	next := s.lines(s.open(names[0], "open failed"))
	for number := 1; next(&current); number++ {
		if order := s.order.Compare(previous, current); number > 1 && (order > 0 || order == 0 && s.unique) {
			if letter == "c" {
				_, _ = fmt.Fprintf(s.p.Stderr, "sort: %s:%d: disorder: %s%c", names[0], number, current.Line(), s.delim)
			}
			return proc.Exit(1)
		}
		previous, current = current, previous
	}
	return nil
}
