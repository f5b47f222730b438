package awk

import (
	"strings"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/regex"
)

type splitMode uint8

const (
	splitBlanks splitMode = iota
	splitByte
	splitChars
	splitRegex
	splitPattern // the regular expression matches the fields
	splitWidths
)

// A splitter is one way to divide a text into fields.
type splitter struct {
	mode   splitMode
	sep    byte
	utf8   bool
	re     *regex.Regexp
	widths []fieldWidth
}

// A fieldWidth is an item of FIELDWIDTHS.
type fieldWidth struct{ skip, width int }

// separatorSplitter returns the splitter for a value of FS, without the regular expression that it may need.
func (in *interp) separatorSplitter(sep string) splitter {
	switch {
	case sep == " ":
		return splitter{mode: splitBlanks}
	case sep == "":
		return splitter{mode: splitChars, utf8: in.utf8}
	case len(sep) == 1:
		return splitter{mode: splitByte, sep: sep[0]}
	}
	return splitter{mode: splitRegex}
}

func isBlank(c byte) bool { return c <= ' ' && (c == ' ' || c == '\t' || c == '\n') }

// cut finds the field after the first count, from pos on. Its start is negative if there is none.
func (sp *splitter) cut(s string, pos, count int) (start, end, next int) {
	if pos > len(s) || s == "" {
		return -1, -1, pos
	}
	switch sp.mode {
	case splitBlanks:
		for pos < len(s) && isBlank(s[pos]) {
			pos++
		}
		for end = pos; end < len(s) && !isBlank(s[end]); {
			end++
		}
	case splitByte:
		if i := strings.IndexByte(s[pos:], sp.sep); i >= 0 {
			return pos, pos + i, pos + i + 1
		}
		return pos, len(s), len(s) + 1
	case splitRegex:
		return sp.cutAtMatch(s, pos)
	case splitPattern:
		if pos == len(s) {
			return -1, -1, pos
		}
		text := regex.Bytes(s)
		if start, end = sp.re.Find(text, pos); count > 0 && end == pos {
			start, end = sp.re.Find(text, sp.re.Step(text, pos))
		}
		return start, end, max(end, pos)
	case splitChars:
		end = pos + charOffset(s[pos:], 1, sp.utf8)
	case splitWidths:
		if end = pos; count < len(sp.widths) {
			start = pos + charOffset(s[pos:], sp.widths[count].skip, sp.utf8)
			if end = start + charOffset(s[start:], sp.widths[count].width, sp.utf8); end > pos {
				return start, end, end
			}
		}
	}
	if end == pos {
		return -1, -1, pos
	}
	return pos, end, end
}

func (sp *splitter) cutAtMatch(s string, pos int) (start, end, next int) {
	text := regex.Bytes(s)
	for from := pos; from < len(s); from = sp.re.Step(text, end) {
		if end, next = sp.re.Find(text, from); end < 0 {
			break
		} else if next > end {
			return pos, end, next
		}
	}
	return pos, len(s), len(s) + 1
}

// charOffset returns the offset of the character after the first n, or len(s).
func charOffset(s string, n int, isUTF8 bool) (offset int) {
	if !isUTF8 {
		return min(n, len(s))
	}
	for ; n > 0 && offset < len(s); n-- {
		_, size := utf8.DecodeRuneInString(s[offset:])
		offset += size
	}
	return offset
}

// currentRecord is $0, and as many of its fields as have been needed.
type currentRecord struct {
	record   value
	fields   []value
	splitPos int  // negative once all fields are known
	stale    bool // a field has changed since the record was put together
	splitter splitter
}

func (in *interp) setRecord(v value) {
	if v.kind == kindNumber {
		v = input(in.numberText(v.n))
	}
	in.record, in.fields, in.splitPos, in.stale = v, in.fields[:0], 0, false
}

func (in *interp) splitUpTo(n int) {
	for s := in.record.s; in.splitPos >= 0 && len(in.fields) < n; {
		start, end, next := in.splitter.cut(s, in.splitPos, len(in.fields))
		if in.splitPos = next; start < 0 {
			in.splitPos = -1
			in.m.Scan(len(s))
			return
		}
		if len(in.fields) == cap(in.fields) {
			in.fields = budget.Grow(in.m, in.fields, 1, valueSize)
		}
		in.fields = append(in.fields, input(in.part(s, start, end)))
	}
}

func (in *interp) fieldCount() int {
	in.splitUpTo(int(^uint(0) >> 1))
	return len(in.fields)
}

func (in *interp) wholeRecord() value {
	if in.stale {
		in.rebuild()
	}
	return in.record
}

func (in *interp) rebuild() {
	b := in.scratch[:0]
	for i, field := range in.fields {
		if i > 0 {
			b = budget.Append(in.m, b, in.ofs)
		}
		b = budget.Append(in.m, b, in.text(field))
	}
	in.scratch, in.record, in.stale = b, input(in.keep(b)), false
}

func (in *interp) field(i int) value {
	if i <= 0 {
		if i < 0 {
			in.fatalf("attempt to access field %d", i)
		}
		return in.wholeRecord()
	}
	if i > len(in.fields) {
		if in.splitUpTo(i); i > len(in.fields) {
			return input("")
		}
	}
	return in.fields[i-1]
}

func (in *interp) setField(i int, v value) {
	if i == 0 {
		in.setRecord(v)
		return
	}
	in.setFieldCount(max(i, in.fieldCount()))
	in.fields[i-1] = v
}

func (in *interp) setFieldCount(n int) {
	if n < 0 {
		in.fatalf("NF set to negative value")
	}
	if count := in.fieldCount(); n > count {
		in.fields = budget.Grow(in.m, in.fields, n-count, valueSize)
	}
	for len(in.fields) < n {
		in.fields = append(in.fields, input(""))
	}
	in.fields, in.stale = in.fields[:n], true
}

// chooseSplitter makes the named variable decide how the records to come are split.
func (in *interp) chooseSplitter(name string) {
	in.fieldCount()
	text := in.text(*in.globals[name])
	setting := splitSetting{name, text, in.rs == "", in.ignoreCase}
	if setting == in.splitSetting {
		return
	}
	sp := in.separatorSplitter(text)
	switch {
	case name == "FPAT":
		sp.mode = splitPattern
	case name == "FIELDWIDTHS":
		sp = splitter{mode: splitWidths, utf8: in.utf8, widths: in.parseWidths(text)}
	case sp.mode == splitByte && in.rs == "":
		sp.mode, text = splitRegex, "[\n\\"+octal(sp.sep)+"]"
	}
	if sp.mode == splitRegex || sp.mode == splitPattern {
		sp.re = in.mustCompile(text)
	}
	if in.splitter.re != nil {
		in.splitter.re.Release()
	}
	in.splitter, in.splitSetting = sp, setting
	in.set(in.procinfo, key{s: "FS"}, str(name))
}

// A splitSetting is all that a splitter depends on.
type splitSetting struct {
	variable, text         string
	paragraphs, ignoreCase bool
}

func octal(c byte) string { return string([]byte{'0' + c>>6, '0' + c>>3&7, '0' + c&7}) }

func (in *interp) parseWidths(text string) (widths []fieldWidth) {
	in.m.Fit(budget.Times(len(text), 24))
	for i, item := range strings.Fields(text) {
		skip, width, hasSkip := strings.Cut(item, ":")
		if !hasSkip {
			skip, width = "0", item
		}
		if width == "*" {
			width = "1e9"
		} else if strings.Trim(skip+width, "0123456789") != "" || toNumber(width) == 0 {
			in.fatalf("invalid FIELDWIDTHS value, for field %d, near `%s'", i+1, item)
		}
		widths = append(widths, fieldWidth{toInt(toNumber(skip)), toInt(toNumber(width))})
	}
	return widths
}

// splitInto is split and patsplit. Separators may be nil.
func (in *interp) splitInto(parts, separators *table, s string, sp *splitter) int {
	if parts.reset(); separators != nil {
		separators.reset()
	}
	in.m.Scan(len(s))
	for pos, count, previous := 0, 0, 0; ; count++ {
		start, end, next := sp.cut(s, pos, count)
		gap := start
		if start < 0 {
			gap = len(s)
		}
		if separators != nil && (gap > previous || start >= 0 && count > 0 || sp.mode == splitPattern && s != "") {
			in.set(separators, intKey(count), input(in.part(s, previous, gap)))
		}
		if start < 0 {
			return count
		}
		in.set(parts, intKey(count+1), input(in.part(s, start, end)))
		pos, previous = next, end
	}
}
