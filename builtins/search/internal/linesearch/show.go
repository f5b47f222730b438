package linesearch

import (
	"bytes"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/proc"
)

// A Format says how lines are shown.
type Format struct {
	Numbers, Columns, Offsets bool
	OnlyMatching              bool
	EachMatch                 bool // the line is repeated for each match
	EmptyMatches              bool // they are shown and counted
	OnlyUTF8                  bool // other lines are withheld
	NullAfterName             bool
	Heading                   bool // the name stands on a line of its own
	Align                     bool // numbers are padded, and a tab follows
	Trim                      bool
	CRLF                      bool // a part of a line ends as the line does
	JSON                      bool
	MaxColumns                int
	Preview                   bool   // the start of a line that is too long is shown
	GroupSeparator            string // with its line end
	Separators                [2]string
	Replacement               Template
	Colors                    Colors
}

// The indexes of Separators, which follow each field before a line.
const (
	OnContext = iota
	OnSelected
)

// Colors holds the escape sequence that starts each part, and the one that ends any.
type Colors struct {
	Name, Number, Offset, Separator, Match, End string
	JoinMatches                                 bool // those that touch are painted as one
}

// Paint returns text in a colour, which may be none.
func (c *Colors) Paint(color, text string) string {
	if color == "" {
		return text
	}
	return color + text + c.End
}

// measure finds the width that aligned numbers need.
func (s *searcher) measure(in *proc.Input) {
	if s.Align {
		s.width = 19
		if info, err := in.File.Stat(); err == nil && info.IsRegular() && s.Numbers {
			s.width = len(strconv.FormatInt(info.Size()+1, 10))
		} else if err == nil && info.IsRegular() {
			s.width = len(strconv.FormatInt(info.Size(), 10))
		}
	}
}

func (s *searcher) betweenFiles() string {
	if s.JSON {
		return ""
	} else if s.Heading {
		return "\n"
	}
	return s.GroupSeparator
}

func (s *searcher) separate(start int) {
	switch {
	case s.Shown && s.shownTo != s.Size+int64(start):
		s.out.Print(s.GroupSeparator)
	case !s.Shown && s.follows:
		s.out.Print(s.betweenFiles())
	}
	if !s.Shown && s.Heading && s.ShowName {
		end := "\n"
		if s.NullAfterName {
			end = "\x00"
		}
		s.out.Print(s.Colors.Paint(s.Colors.Name, s.Label), end)
	}
}

// show prints a selected line, or one of context.
func (s *searcher) show(start, end int, selected bool) {
	if s.JSON {
		s.showJSON(start, end, selected)
	} else {
		s.separate(start)
		s.showText(start, s.content(start, end), selected)
	}
	s.Shown, s.shownTo = true, s.Size+int64(end)
}

func (s *searcher) showText(start int, line []byte, selected bool) {
	switch matching := selected != s.Invert; {
	case !matching && s.OnlyMatching && !s.EmptyMatches:

	case !matching || !s.OnlyMatching && !s.EachMatch && !s.Columns && s.Replacement == nil && s.Colors.Match == "":
		s.record(start, 0, line, selected)
	case s.OnlyMatching:
		s.eachMatch(line, func(from, to int) {
			s.scratch = s.appendMatch(s.scratch[:0], line, from, to)
			if s.CRLF && bytes.HasSuffix(line, []byte("\r")) && to < len(line) {
				s.scratch = budget.Append(s.p.Meter, s.scratch, "\r")
			}
			s.record(start+from, s.column(line, from), s.scratch, selected)
		})
	default:
		copied, first := 0, -1
		s.scratch = s.scratch[:0]
		s.eachMatch(line, func(from, to int) {
			if joins := from == copied && from < to && s.Colors.JoinMatches && s.Replacement == nil; joins && bytes.HasSuffix(s.scratch, []byte(s.Colors.End)) {
				s.scratch = budget.Append(s.p.Meter, budget.Append(s.p.Meter, s.scratch[:len(s.scratch)-len(s.Colors.End)], line[from:to]), s.Colors.End)
			} else {
				s.scratch = s.appendMatch(budget.Append(s.p.Meter, s.scratch, line[copied:from]), line, from, to)
			}
			if copied = to; first < 0 {
				first = from
			}
			if s.MaxColumns > 0 {
				s.starts = append(budget.Grow(s.p.Meter, s.starts, 1, 8), from)
			}
		})
		s.scratch = budget.Append(s.p.Meter, s.scratch, line[copied:])
		if s.EachMatch && s.Multiline && s.Replacement == nil {
			s.eachMatch(line, func(from, _ int) {
				begin := bytes.LastIndexByte(line[:from], s.EOL) + 1
				text, _, _ := bytes.Cut(line[begin:], []byte{s.EOL})
				s.record(start+begin, s.column(line, from), text, selected)
			})
		} else if s.EachMatch {
			s.eachMatch(line, func(from, _ int) { s.record(start, s.column(line, from), s.scratch, selected) })
		} else {
			s.record(start, s.column(line, max(first, 0)), s.scratch, selected)
		}
		s.starts = s.starts[:0]
	}
}

func (s *searcher) column(text []byte, at int) int {
	if !s.Columns {
		return 0
	} else if s.Multiline {
		return at - bytes.LastIndexByte(text[:at], s.EOL)
	}
	return at + 1
}

func (s *searcher) appendMatch(dst, line []byte, from, to int) []byte {
	m := s.p.Meter
	if from == to && s.Replacement == nil {
		return dst
	}
	if dst = budget.Append(m, dst, s.Colors.Match); s.Replacement == nil {
		dst = budget.Append(m, dst, line[from:to])
	} else {
		dst = s.Replacement.expand(m, dst, line, s.groups)
	}
	if s.Colors.Match != "" {
		dst = budget.Append(m, dst, s.Colors.End)
	}
	return dst
}

// record prints text that stands at an offset of s.text, with the fields that say where.
func (s *searcher) record(at, column int, text []byte, selected bool) {
	if s.OnlyUTF8 && s.Binary != AsText && !utf8.Valid(text) {
		s.Withheld = true
		return
	}
	number := 0
	if s.Numbers {
		number = s.lineAt(at)
	}
	for eol := []byte{s.EOL}; ; number++ {
		line, rest := text, []byte(nil)
		if s.Multiline {
			line, rest, _ = bytes.Cut(text, eol)
		}
		if len(line) > 0 || !s.Multiline || !s.OnlyMatching {
			s.fields(number, column, s.Size+int64(at), selected, len(line) > 0)
			s.body(line, selected)
		}
		if text, at = rest, at+len(line)+1; len(text) == 0 {
			return
		}
	}
}

func (s *searcher) fields(number, column int, offset int64, selected, hasText bool) {
	separator := s.Separators[OnContext]
	if selected {
		separator = s.Separators[OnSelected]
	}
	named := s.ShowName && !s.Heading
	if named && s.NullAfterName {
		s.out.Print(s.Colors.Paint(s.Colors.Name, s.Label), "\x00")
	} else if named {
		s.out.Print(s.Colors.Paint(s.Colors.Name, s.Label), separator)
	}
	if s.Numbers {
		s.number(s.Colors.Number, int64(number), separator)
	}
	if column > 0 {
		s.number(s.Colors.Offset, int64(column), separator)
	}
	if s.Offsets {
		s.number(s.Colors.Offset, offset, separator)
	}
	if s.Align && hasText && (named || s.Numbers || s.Offsets) {
		s.out.Print("\t")
	}
}

func (s *searcher) number(color string, n int64, separator string) {
	const padding = "                   "
	digits := strconv.AppendInt(s.digits[:0], n, 10)
	s.out.Print(color, padding[:max(0, s.width-len(digits))])
	if s.out.Put(digits); color != "" {
		s.out.Print(s.Colors.End)
	}
	s.out.Print(separator)
}

func (s *searcher) body(line []byte, selected bool) {
	columns := len(line)
	if s.Trim {
		line = bytes.TrimLeft(line, " \t\v\f\r")
	}
	if s.MaxColumns > 0 && s.Colors.Match != "" {
		columns -= bytes.Count(line, []byte(s.Colors.Match)) * len(s.Colors.Match+s.Colors.End)
	}
	switch {
	case s.MaxColumns == 0 || columns < s.MaxColumns || s.OnlyMatching && columns == s.MaxColumns:
		s.out.Put(line)
	case s.Preview:
		end := 0
		for n := 0; n < s.MaxColumns && end < len(line); n++ {
			end = s.re.Step(line, end)
		}
		s.out.Put(line[:end])
		if shown, _ := slices.BinarySearch(s.starts, end); len(s.starts) == shown+1 {
			s.out.Print(" [... 1 more match]")
		} else if len(s.starts) > 0 {
			s.out.Print(" [... ", strconv.Itoa(len(s.starts)-shown), " more matches]")
		} else {
			s.out.Print(" [... omitted end of long line]")
		}
	case len(s.starts) > 0:
		s.out.Print("[Omitted long line with ", strconv.Itoa(len(s.starts)), " matches]")
	case selected:
		s.out.Print("[Omitted long matching line]")
	default:
		s.out.Print("[Omitted long context line]")
	}
	s.out.Byte(s.EOL)
}

// Summarize prints the count or the name of a file, if that is the report.
func (q *Query) Summarize(w *proc.Writer, r *Result) {
	count, after := r.Lines, q.Separators[OnSelected]
	if q.Report == MatchCount {
		count = r.Matches
	}
	listed := q.Report == NameIfMatched && r.Lines > 0 || q.Report == NameIfUnmatched && r.Lines == 0
	counted := q.Report == LineCount || q.Report == MatchCount
	if q.NullAfterName {
		after = "\x00"
	} else if listed {
		after = "\n"
	}
	if listed || counted && r.ShowName {
		w.Print(q.Colors.Paint(q.Colors.Name, r.Label), after)
	}
	if counted {
		w.Println(strconv.Itoa(count))
	}
}
