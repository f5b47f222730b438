// Package linesearch finds and shows the lines of files that match a pattern, for grep and rg.
package linesearch

import (
	"bytes"
	"cmp"
	"encoding/binary"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/vsh/vsh/internal/text/regex"
	"github.com/vsh/vsh/proc"
)

// A Report is what is told of a file.
type Report int

// The reports.
const (
	Lines Report = iota
	LineCount
	MatchCount
	NameIfMatched
	NameIfUnmatched
	Nothing
)

// Binary says what a NUL byte means for a file.
type Binary int

// The ways with binary files.
const (
	Withhold Binary = iota // search on, but show no more lines
	Skip
	AsText
)

// A Query says which lines are selected and how they are shown.
type Query struct {
	Pattern       *regex.Regexp
	ByRecord      bool // the pattern was not compiled with Lines, so it is tried on one at a time
	EOL           byte
	Invert        bool
	Multiline     bool // a match may span lines
	MaxCount      int
	Before, After int
	Passthru      bool // every other line is context
	Decode        bool // a byte-order mark is dropped, and decides the encoding
	SplitAtNUL    bool // in a binary file, NUL ends lines too
	CountAll      bool // every match is counted, whatever the report
	MarksLate     bool // a matching line in the context after the last selected one is shown as selected
	Report        Report
	Format

	// Finish tells of a file once it has been searched, or could not be. Files come in order.
	Finish func(*Result)
}

// A File is one to search.
type File struct {
	Path     string // "-" is standard input
	Label    string
	ShowName bool
	Regular  bool // it can be read twice, and never makes its reader wait
	Binary   Binary
	Err      error             // set beforehand, it is only passed on to Finish
	Encoding encoding.Encoding // if it is not UTF-8, and has no byte-order mark
	// Open stands in for opening Path. It also returns what to call after the search.
	Open func() (in *proc.Input, finish func() error, err error)
}

// A Result is what a search found in a file.
type Result struct {
	File
	Opened         bool
	Lines, Matches int // Matches is counted only for MatchCount, CountAll and JSON
	Shown          bool
	Withheld       bool  // a selected line was not shown, as it is not text
	NUL            int64 // the offset of the first, or -1
	Size, Printed  int64 // the bytes that were searched, and shown
}

// An output is a concrete type, so that what is passed to it stays on the stack.
type output struct {
	direct *proc.Writer // or nil, in a worker, which holds its output until its turn comes
	held   []byte
	full   bool
	count  int64
}

func (o *output) Put(b []byte) {
	if o.count += int64(len(b)); o.direct != nil {
		o.direct.Put(b)
	} else if o.full = o.full || len(o.held)+len(b) > maxHeld; !o.full {
		o.held = append(o.held, b...)
	}
}

func (o *output) Byte(c byte) {
	if o.count++; o.direct != nil {
		o.direct.Byte(c)
	} else if !o.full {
		o.held = append(o.held, c)
	}
}

func (o *output) Print(texts ...string) {
	for _, text := range texts {
		if text != "" {
			o.Put(regex.Bytes(text))
		}
	}
}

type searcher struct {
	*Query
	Result
	p   *proc.Proc
	re  *regex.Regexp
	out output

	follows          bool   // an earlier file has shown lines
	text             []byte // whole lines, of which some at the start may be kept as context
	line, counted    int    // the number of the line that starts at counted
	shownTo          int64
	afterLeft        int
	hitStart, hitEnd int // the next line that an inverted search passes over
	width            int
	starts           []int // of the matches in a line that is too long, if they have been looked for
	digits           [20]byte
	groups           []int
	scratch          []byte
}

// search reads a file and leaves what it found in s.Result.
func (s *searcher) search(file File) {
	s.Result, s.line, s.counted, s.shownTo, s.afterLeft = Result{File: file, NUL: -1}, 1, 0, 0, 0
	if file.Err != nil {
		return
	}
	in, finish, err := s.open()
	if s.Err, s.Opened = err, err == nil; s.Opened {
		s.measure(in)
		text, printed := s.decoded(in), s.out.count
		s.scan(text)
		s.Err, s.Printed = cmp.Or(text.Close(), in.Close(), finish()), s.out.count-printed
	}
}

func (s *searcher) open() (in *proc.Input, finish func() error, err error) {
	if s.Open != nil {
		return s.Open()
	}
	in, err = s.p.Input(s.Path)
	return in, func() error { return nil }, err
}

func (s *searcher) decoded(in *proc.Input) *proc.Input {
	switch head := in.Peek(1); {
	case !s.Decode:
	case bytes.HasPrefix(head, []byte("\ufeff")):
		in.Take(3)
	case bytes.HasPrefix(head, []byte("\xff\xfe")), bytes.HasPrefix(head, []byte("\xfe\xff")):
		return s.p.NewInput(unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Reader(in), in.Name)
	case s.Encoding != nil:
		return s.p.NewInput(s.Encoding.NewDecoder().Reader(in), in.Name)
	}
	return in
}

// mayBeWhole is the size under which text is kept for the next read. That mostly finds the end, and then no line needs counting.
const mayBeWhole = 32 << 10

func (s *searcher) scan(in *proc.Input) {
	for from, seen := 0, 0; ; {
		data := in.Peek(seen + 1)
		ended := len(data) == seen
		if s.Binary != AsText && s.EOL != 0 && !s.admit(data, seen) {
			return
		}
		end := seen + bytes.LastIndexByte(data[seen:], s.EOL) + 1
		if !ended && (end == seen || s.Multiline) {
			seen = len(data)
			continue
		}
		s.text, s.hitStart = data[:end], -1
		if stop := s.block(from); stop >= 0 || ended || s.out.full {
			if stop < 0 {
				stop = end
			}
			s.Size += int64(len(in.Take(stop)))
			return
		}
		if len(data) < mayBeWhole {
			from, seen = end, len(data)
			continue
		}
		keep := s.contextStart(end)
		if s.Numbers {
			s.lineAt(keep)
		}
		in.Take(keep)
		s.Size, s.counted, from, seen = s.Size+int64(keep), 0, end-keep, len(data)-keep
	}
}

// admit looks for NUL in newly read data, and reports whether to go on.
func (s *searcher) admit(data []byte, from int) bool {
	i := bytes.IndexByte(data[from:], 0)
	if i < 0 {
		return true
	}
	if s.NUL < 0 {
		s.NUL = s.Size + int64(from+i)
	}
	if s.Binary == Skip {
		return false
	}
	if s.SplitAtNUL {
		replaceNULs(data[from+i:], s.EOL)
	}
	return true
}

// replaceNULs takes eight bytes at a time, as binary files are full of them.
func replaceNULs(data []byte, by byte) {
	const low = 0x7f7f7f7f7f7f7f7f
	for ; len(data) >= 8; data = data[8:] {
		word := binary.LittleEndian.Uint64(data)
		zeros := ^(word&low + low | word | low) >> 7 // 1 in each byte that is 0
		binary.LittleEndian.PutUint64(data, word|zeros*uint64(by))
	}
	for i, c := range data {
		data[i] = cmp.Or(c, by)
	}
}

// block searches s.text. It returns where the search of the file stopped, or -1 if it goes on.
func (s *searcher) block(at int) (stop int) {
	for {
		start, end := len(s.text), len(s.text)
		if s.Lines < s.MaxCount {
			start, end = s.nextSelected(at)
		}
		for ; (s.afterLeft > 0 || s.Passthru && s.Lines < s.MaxCount) && at < start && s.showsLines(); s.afterLeft = max(s.afterLeft-1, 0) {
			next := s.lineEnd(at)
			s.show(at, next, s.MarksLate && s.Lines >= s.MaxCount && s.re.Match(s.content(at, next)) != s.Invert)
			at = next
		}
		if start == len(s.text) {
			if s.Lines >= s.MaxCount && (s.afterLeft == 0 || !s.showsLines()) {
				return at
			}
			return -1
		}
		if s.Lines++; s.Report == MatchCount || s.CountAll || s.JSON {
			s.eachMatch(s.content(start, end), func(int, int) { s.Matches++ })
		}
		switch {
		case s.showsLines():
			for at = s.contextStart(start); at < start; {
				next := s.lineEnd(at)
				s.show(at, next, false)
				at = next
			}
			s.show(start, end, true)
			s.afterLeft = s.After
		case s.Report != LineCount && s.Report != MatchCount && !s.CountAll:
			s.Withheld = s.Report == Lines
			return end
		}
		at = end
	}
}

func (s *searcher) showsLines() bool { return s.Report == Lines && (s.NUL < 0 || s.JSON) }

// nextSelected returns the bounds of the next selected line with its end, or the end of the text twice.
func (s *searcher) nextSelected(at int) (start, end int) {
	if !s.Invert {
		return s.nextMatching(at)
	}
	for ; at < len(s.text); at = s.hitEnd {
		if s.hitStart < at {
			s.hitStart, s.hitEnd = s.nextMatching(at)
		}
		if at < s.hitStart {
			return at, s.lineEnd(at)
		}
	}
	return at, at
}

func (s *searcher) nextMatching(at int) (start, end int) {
	switch {
	case s.Multiline:
		return s.nextMatchingLines(at)
	case !s.ByRecord:
		if start, end = s.re.FindLine(s.text, at); start >= 0 {
			return start, min(end+1, len(s.text))
		}
	default:
		for ; at < len(s.text); at = end {
			if end = s.lineEnd(at); s.re.Match(s.content(at, end)) {
				return at, end
			}
		}
	}
	return len(s.text), len(s.text)
}

// nextMatchingLines returns the lines that the next match touches, with those of any match that begins in them or in the line after.
func (s *searcher) nextMatchingLines(at int) (start, end int) {
	start, end = len(s.text), len(s.text)
	for at < len(s.text) {
		from, to := s.re.Find(s.text, at)
		if from < 0 || from == len(s.text) || from >= end && bytes.IndexByte(s.text[end:from], s.EOL) >= 0 {
			break
		}
		if start == len(s.text) {
			start = bytes.LastIndexByte(s.text[:from], s.EOL) + 1
		}
		end, at = s.lineEnd(max(from, to-1)), max(to, s.re.Step(s.text, from))
	}
	return start, end
}

func (s *searcher) lineEnd(at int) int {
	if i := bytes.IndexByte(s.text[at:], s.EOL); i >= 0 {
		return at + i + 1
	}
	return len(s.text)
}

// content returns the part of some lines that a pattern is matched against.
func (s *searcher) content(start, end int) []byte {
	if s.text[end-1] == s.EOL && !s.Multiline {
		end--
	}
	return s.text[start:end]
}

// contextStart returns where the context before a line begins.
func (s *searcher) contextStart(at int) int {
	floor := int(max(s.shownTo-s.Size, 0))
	for n := 0; n < s.Before && at > floor && s.Report == Lines; n++ {
		s.p.Meter.Tick()
		at = bytes.LastIndexByte(s.text[:at-1], s.EOL) + 1
	}
	return at
}

func (s *searcher) lineAt(at int) int {
	if eol := []byte{s.EOL}; at >= s.counted {
		s.line += bytes.Count(s.text[s.counted:at], eol)
	} else {
		s.line -= bytes.Count(s.text[at:s.counted], eol)
	}
	s.counted = at
	return s.line
}

// eachMatch visits the matches in text. With a replacement, s.groups holds those of each.
func (s *searcher) eachMatch(text []byte, visit func(start, end int)) {
	for at, last := 0, -1; at <= len(text); {
		start, end := -1, -1
		if s.Replacement == nil {
			start, end = s.re.Find(text, at)
		} else if groups := s.re.Groups(text, at, s.groups); groups != nil {
			s.groups, start, end = groups, groups[0], groups[1]
		}
		if start < 0 {
			return
		}
		if start < end || s.EmptyMatches && start != last {
			visit(start, end)
		}
		if at, last = end, end; start == end {
			at = s.re.Step(text, end)
		}
	}
}
