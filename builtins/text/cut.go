package text

import (
	"bytes"
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

const cutUsage = `cut OPTION... [FILE]...
Print parts of each line. A LIST is N, N-, N-M or -M, or several of those with commas between.

  -b, --bytes=LIST             print these bytes
  -c, --characters=LIST        the same as -b
  -f, --fields=LIST            print these fields, and lines that have no delimiter
  -d, --delimiter=DELIM        fields end at DELIM, and not at a tab
  -s, --only-delimited         leave out lines that have no delimiter
      --complement             print the parts that LIST does not name
      --output-delimiter=TEXT  put TEXT between the parts
  -n                           ignored
  -z, --zero-terminated        lines end in NUL
`

// A span is the positions from start up to end, counting from 0.
type span struct{ start, end int }

// parseSpans reads a list of fields or bytes into sorted spans that do not overlap.
func parseSpans(p *proc.Proc, list string, fields bool) (merged []span) {
	plural, value, kind := "byte/character positions", "byte/character position", "byte or character"
	if fields {
		plural, value, kind = "fields", "field value", "field"
	}
	var spans []span
	for rest, more := list, true; more; {
		s := span{1, math.MaxInt}
		n, after, hasStart := cutNumber(rest)
		if hasStart {
			s.start = n
		}
		after, ranged := strings.CutPrefix(after, "-")
		n, rest, more = cutNumber(after)
		if more {
			s.end = n
		} else if !ranged {
			s.end = s.start
		}
		switch {
		case strings.HasPrefix(rest, "-"):
			p.Usagef("invalid %s range", kind)
		case rest != "" && rest[0] != ',' && !isBlank(rest[0]):
			p.Usagef("invalid %s %s", value, quote.Curly(rest))
		case s.start == 0 || !hasStart && !ranged:
			p.Usagef("%s are numbered from 1", plural)
		case !hasStart && !more && p.Name() == "cut":
			p.Usagef("invalid range with no endpoint: -")
		case s.end < s.start:
			p.Usagef("invalid decreasing range")
		}
		if spans, more = append(spans, span{s.start - 1, s.end}), rest != ""; more {
			rest = rest[1:]
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	for _, s := range spans {
		if last := len(merged) - 1; last >= 0 && s.start < merged[last].end {
			merged[last].end = max(merged[last].end, s.end)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

func complement(spans []span) (gaps []span) {
	start := 0
	for _, s := range append(spans, span{start: math.MaxInt}) {
		if s.start > start {
			gaps = append(gaps, span{start, s.start})
		}
		start = s.end
	}
	return gaps
}

type cutter struct {
	out           *proc.Writer
	spans         []span
	joint         string
	tab, delim    byte
	onlyDelimited bool
}

func cut(p *proc.Proc) error {
	o := p.Options(cutUsage)
	list, given := o.Get("b", "c", "f")
	tab, fields := o.Value("d", "\t"), list.Name == "f"
	lists := 0
	for _, option := range o.All {
		if option.Name == "d" && len(option.Value) > 1 {
			p.Usagef("the delimiter must be a single character")
		} else if option.Name == "b" || option.Name == "c" || option.Name == "f" {
			if lists++; lists > 1 {
				p.Usagef("only one list may be specified")
			}
		}
	}
	switch {
	case !given:
		p.Usagef("you must specify a list of bytes, characters, or fields")
	case !fields && o.Has("d"):
		p.Usagef("an input delimiter may be specified only when operating on fields")
	case !fields && o.Has("s"):
		p.Usagef("suppressing non-delimited lines makes sense\n\tonly when operating on fields")
	}
	c := cutter{out: p.Stdout, spans: parseSpans(p, list.Value, fields), tab: (tab + "\x00")[0], delim: o.Delimiter("z"), onlyDelimited: o.Has("s")}
	if o.Has("complement") {
		c.spans = complement(c.spans)
	}
	if fields || o.Has("output-delimiter") {
		c.joint = cmp.Or(o.Value("output-delimiter", tab), "\x00")
	}
	p.EachInput(o.Args, func(in *proc.Input) {
		if fields && c.tab == c.delim && !in.AtEnd() { // the lines are the fields of one record
			c.fields(bytes.TrimSuffix(in.All(), []byte{c.delim}))
		}
		for line := range in.Lines(c.delim) {
			if fields {
				c.fields(line)
			} else {
				c.bytes(line)
			}
		}
	})
	return nil
}

func (c *cutter) bytes(line []byte) {
	for i, s := range c.spans {
		if s.start >= len(line) {
			break
		} else if i > 0 {
			c.out.Print(c.joint)
		}
		c.out.Put(line[s.start:min(s.end, len(line))])
	}
	c.out.Byte(c.delim)
}

// fields finds all the delimiters among eight bytes at once, as fields are mostly too short for IndexByte to pay.
func (c *cutter) fields(line []byte) {
	spans, start, field, printed := c.spans, 0, 0, false
	put := func(text []byte) {
		if printed {
			c.out.Print(c.joint)
		}
		c.out.Put(text)
		printed = true
	}
	for i := 0; i < len(line) && (len(spans) > 0 || field == 0); i += 8 {
		for found := matches(line, i, c.tab); found != 0; found &= found - 1 {
			end := i + bits.TrailingZeros64(found)/8
			if len(spans) > 0 && field >= spans[0].start {
				if put(line[start:end]); field+1 == spans[0].end {
					spans = spans[1:]
				}
			}
			start, field = end+1, field+1
		}
	}
	if field == 0 && c.onlyDelimited {
		return
	} else if field == 0 || len(spans) > 0 && field >= spans[0].start {
		put(line[start:])
	}
	c.out.Byte(c.delim)
}
