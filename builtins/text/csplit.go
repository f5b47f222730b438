package text

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/printf"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/internal/text/regex"
	"github.com/vsh/vsh/proc"
)

const csplitUsage = `csplit [OPTION]... FILE PATTERN...
Cut a file into pieces named xx00, xx01 and so on, and print their sizes. A PATTERN is a line number,
/REGEX/[OFFSET] to cut before a match, %REGEX%[OFFSET] to skip to one, or {N} or {*} to repeat the last.

  -f, --prefix=PREFIX         start names with PREFIX
  -b, --suffix-format=FORMAT  number them by a printf format
  -n, --digits=DIGITS         number them with that many digits
  -k, --keep-files            keep the pieces after an error
      --suppress-matched      leave out the lines that are cut at
  -s, -q, --quiet, --silent   print no sizes
  -z, --elide-empty-files     make no empty files
`

// A cutPoint is a pattern of csplit.
type cutPoint struct {
	text    string
	re      *regex.Regexp
	number  int // a line, or the offset from a match
	repeats int // -1 is for as long as it matches
}

func parseCutPoints(p *proc.Proc, args []string) (points []cutPoint) {
	lastLine := 0
	for _, arg := range args {
		point := cutPoint{text: arg}
		var err error
		switch first := (arg + " ")[0]; {
		case first == '{' && len(points) > 0:
			count, closed := strings.CutSuffix(arg[1:], "}")
			last := &points[len(points)-1]
			if !closed {
				p.Fatalf("%s: '}' is required in repeat count", quote.Curly(arg))
			} else if last.repeats = -1; count != "*" {
				if last.repeats, err = strconv.Atoi(count); err != nil || last.repeats < 0 {
					p.Fatalf("%s}: integer required between '{' and '}'", quote.Curly("{"+count))
				}
			}
			continue
		case first == '/' || first == '%':
			end := strings.LastIndexByte(arg, first)
			if end == 0 {
				p.Fatalf("%s: closing delimiter '%c' missing", arg, first)
			}
			if point.re, err = regex.Compile(p.Meter, arg[1:end], regex.Options{Bytes: !p.UTF8()}); err != nil {
				p.Fatalf("%s: invalid regular expression: %v", quote.Curly(arg), err)
			}
			if point.number, err = strconv.Atoi(cmp.Or(arg[end+1:], "0")); err != nil {
				p.Fatalf("%s: integer expected after delimiter", quote.Curly(arg))
			}
			point.number = min(point.number, math.MaxInt/2)
		default:
			switch point.number, err = strconv.Atoi(arg); {
			case err != nil || point.number < 0:
				p.Fatalf("%s: invalid pattern", quote.Curly(arg))
			case point.number == 0:
				p.Fatalf("%s: line number must be greater than zero", arg)
			case point.number < lastLine:
				p.Fatalf("line number %s is smaller than preceding line number, %d", quote.Curly(arg), lastLine)
			case point.number == lastLine:
				p.Notef("warning: line number %s is the same as preceding line number", quote.Curly(arg))
			}
			lastLine = point.number
		}
		points = append(points, point)
	}
	return points
}

type contextSplitter struct {
	p           *proc.Proc
	o           *proc.Options
	format      numberFormat
	lines       [][]byte
	start, seen int // the first line that is not yet written, and not yet searched
	made        int
}

func csplit(p *proc.Proc) error {
	o := p.Options(csplitUsage)
	args := o.Need(2, proc.Any)
	s := contextSplitter{p: p, o: o, format: numberFormat{spec: printf.Spec{Verb: 'd', Zero: true, Width: o.Int("n", 2, 0, "number"), Precision: -1}}}
	if o.Has("b") {
		s.format = parseNumberFormat(p, o.Value("b", ""), "diuoxX")
	}
	in, err := p.Input(args[0])
	if err != nil {
		p.Fatalf("cannot open %s for reading: %v", quote.Always(args[0]), err)
	}
	points := parseCutPoints(p, args[1:])
	for line := range bytes.Lines(in.All()) {
		s.lines = append(budget.Grow(p.Meter, s.lines, 1, 24), line)
	}
	if err := in.Close(); err != nil {
		p.Fatalf("read error: %v", err)
	}
	for _, point := range points {
		for turn := 0; turn <= point.repeats || point.repeats < 0; turn++ {
			if !s.cutAt(point, turn) {
				return nil
			}
		}
	}
	s.write(len(s.lines))
	return nil
}

// cutAt makes one piece, and reports whether there is any input left for others.
func (s *contextSplitter) cutAt(point cutPoint, turn int) bool {
	skipping, end := point.text[0] == '%', budget.Times(point.number, turn+1)-1
	fail := func(fault string, upTo int) {
		if turn > 0 && (point.re == nil || fault == "match not found") {
			fault += fmt.Sprintf(" on repetition %d", turn)
		}
		if s.p.Warnf("%s: %s", quote.Curly(point.text), fault); !skipping {
			s.write(upTo)
		}
		for i := 0; i < s.made && !s.o.Has("k"); i++ {
			_ = s.p.FS.Unlink(s.name(i))
		}
		panic(proc.Exit(1))
	}
	if s.p.Meter.Tick(); point.re == nil {
		if end = max(end, s.start); end >= len(s.lines) {
			fail("line number out of range", len(s.lines))
		}
	} else {
		found := slices.IndexFunc(s.lines[s.seen:], func(line []byte) bool { return point.re.Match(bytes.TrimSuffix(line, []byte("\n"))) })
		switch end = s.seen + found + point.number; {
		case found < 0 && point.repeats < 0:
			if !skipping {
				s.write(len(s.lines))
			}
			return false
		case found < 0:
			fail("match not found", len(s.lines))
		case end < s.start || end > len(s.lines):
			fail("line number out of range", min(max(end, s.start), len(s.lines)))
		}
		s.seen = min(s.seen+found+1+max(point.number, 0), len(s.lines))
	}
	if !skipping {
		s.write(end)
	}
	if s.start = end; s.o.Has("suppress-matched") {
		s.start = min(end+1, len(s.lines))
	}
	s.seen = max(s.seen, s.start)
	return true
}

func (s *contextSplitter) name(i int) string {
	return s.o.Value("f", "xx") + s.format.before + string(s.format.spec.Int(s.p.Meter, nil, int64(i))) + s.format.after
}

func (s *contextSplitter) write(end int) {
	if end == s.start && s.o.Has("z") {
		return
	}
	size := 0
	writeFile(s.p, s.name(s.made), func(w *proc.Writer) {
		for _, line := range s.lines[s.start:end] {
			w.Put(line)
			size += len(line)
		}
	})
	if s.made++; !s.o.Has("s") {
		s.p.Stdout.Println(strconv.Itoa(size))
	}
}
