package diff

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// Files that are too large to hold are compared by what they share at their start and their end.
// What lies between is compared as any text is, if it is small. If not, all of it is shown as replaced.

// A Stream is a side of a change that is read as it is needed. If its Mode is zero, it does not exist.
type Stream struct {
	Path string
	Mode uint32
	Data *io.SectionReader
}

const (
	blockSize = 64 << 10
	maxMiddle = 2 << 20
)

// A middle is the lines between what two files share.
type middle struct {
	line       int   // how many come before the context
	start      int64 // of the context before it
	from       int64
	to         [2]int64
	contextEnd int64 // the length of the context after it
}

// A largePair keeps the first error of reading.
type largePair struct {
	sides [2]Stream
	meter *budget.Meter
	err   error
}

func (p *largePair) size(side int) int64 {
	if p.sides[side].Mode == 0 {
		return 0
	}
	return p.sides[side].Data.Size()
}

func (p *largePair) read(side int, buffer []byte, from, to int64) []byte {
	buffer = buffer[:max(0, min(int64(len(buffer)), to-from))]
	if len(buffer) > 0 && p.err == nil {
		p.meter.Scan(len(buffer))
		_, p.err = io.ReadFull(io.NewSectionReader(p.sides[side].Data, from, to-from), buffer)
	}
	return buffer
}

func (p *largePair) each(side int, from, to int64, use func(block []byte)) {
	buffer := make([]byte, max(0, min(blockSize, to-from)))
	for ; from < to && p.err == nil; from += blockSize {
		use(p.read(side, buffer, from, to))
	}
}

func (p *largePair) isBinary() bool {
	buffer := make([]byte, 8000)
	return IsBinary(string(p.read(0, buffer, 0, p.size(0)))) || IsBinary(string(p.read(1, buffer, 0, p.size(1))))
}

// lines counts those that start in a part of a file.
func (p *largePair) lines(side int, from, to int64) (count int) {
	last := byte('\n')
	p.each(side, from, to, func(block []byte) {
		count += bytes.Count(block, []byte{'\n'})
		last = block[len(block)-1]
	})
	if last != '\n' {
		count++
	}
	return count
}

func (p *largePair) findMiddle(context int) (m middle) {
	a, b := make([]byte, blockSize), make([]byte, blockSize)
	shorter := min(p.size(0), p.size(1))
	starts := []int64{0} // of the last few lines
	lines := 0
	for at, same := int64(0), true; same && at < shorter && p.err == nil; at += blockSize {
		block := p.read(0, a, at, shorter)
		other := p.read(1, b, at, shorter)
		if same = bytes.Equal(block, other); !same {
			block = block[:commonStart(block, other)]
		}
		lines += bytes.Count(block, []byte{'\n'})
		starts = append(starts, lastLineStarts(block, at, context+1)...)
		starts = starts[max(0, len(starts)-context-1):]
	}
	m.start, m.from = starts[0], starts[len(starts)-1]
	m.line = lines - (len(starts) - 1)

	shared := int64(0)
	for same := true; same && shared < shorter-m.from && p.err == nil; {
		length := min(blockSize, shorter-m.from-shared)
		block := p.read(0, a, p.size(0)-shared-length, p.size(0)-shared)
		other := p.read(1, b, p.size(1)-shared-length, p.size(1)-shared)
		n := commonEnd(block, other)
		shared += int64(n)
		same = n == len(block)
	}
	shared -= p.lengthOfLines(p.size(0)-shared, 1) // the rest of the line that differs
	m.to = [2]int64{p.size(0) - shared, p.size(1) - shared}
	m.contextEnd = p.lengthOfLines(m.to[0], context)
	return m
}

func commonStart(a, b []byte) (n int) {
	for n < len(a) && a[n] == b[n] {
		n++
	}
	return n
}

func commonEnd(a, b []byte) (n int) {
	if bytes.Equal(a, b) {
		return len(a)
	}
	for a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}

func lastLineStarts(block []byte, offset int64, count int) (starts []int64) {
	for range count {
		end := bytes.LastIndexByte(block, '\n')
		if end < 0 {
			break
		}
		starts = append([]int64{offset + int64(end) + 1}, starts...)
		block = block[:end]
	}
	return starts
}

// lengthOfLines returns the bytes from a place in the old file through so many newlines, or to its end.
func (p *largePair) lengthOfLines(from int64, count int) (length int64) {
	buffer := make([]byte, blockSize)
	for count > 0 && from+length < p.size(0) && p.err == nil {
		block := p.read(0, buffer, from+length, p.size(0))
		line, _, ended := bytes.Cut(block, []byte{'\n'})
		length += int64(len(line))
		if ended {
			length++
			count--
		}
	}
	return length
}

// window returns the lines of a small middle with their context, and the edits between them.
func (p *largePair) window(m middle, o Options) (a, b []string, edits []Edit, ok bool) {
	if max(m.to[0], m.to[1])+m.contextEnd-m.start > maxMiddle {
		return nil, nil, nil, false
	}
	ok = budget.Catch(func() {
		var sides [2][]string
		for side, to := range m.to {
			p.meter.Reserve(2 * int(to+m.contextEnd-m.start))
			sides[side] = Lines(p.meter, string(p.read(side, make([]byte, to+m.contextEnd-m.start), m.start, to+m.contextEnd)))
		}
		a, b = sides[0], sides[1]
		before, after := p.lines(0, m.start, m.from), p.lines(0, m.to[0], m.to[0]+m.contextEnd)
		if p.err == nil {
			edits = Compare(p.meter, a[before:len(a)-after], b[before:len(b)-after], o)
		}
		for i, e := range edits {
			edits[i] = Edit{A: e.A + before, EndA: e.EndA + before, B: e.B + before, EndB: e.EndB + before}
		}
	}) == nil
	return a, b, edits, ok
}

// CountLarge returns how many lines WriteLarge would add and remove.
func (f Format) CountLarge(meter *budget.Meter, old, new Stream) (added, removed int, binary bool, err error) {
	defer func(held int) { meter.Release(meter.Held() - held) }(meter.Held())
	p := &largePair{sides: [2]Stream{old, new}, meter: meter}
	if p.isBinary() {
		return 0, 0, true, p.err
	}
	m := p.findMiddle(f.Context)
	if _, _, edits, ok := p.window(m, f.Options); ok {
		added, removed = CountEdits(edits)
		return added, removed, false, p.err
	}
	return p.lines(1, m.from, m.to[1]), p.lines(0, m.from, m.to[0]), false, p.err
}

// CountEdits returns how many lines some edits add and remove.
func CountEdits(edits []Edit) (added, removed int) {
	for _, e := range edits {
		added += e.EndB - e.B
		removed += e.EndA - e.A
	}
	return added, removed
}

// WriteLarge is Write for regular files that differ, in little memory. A binary patch has only
// the way forward, and a rename with changes is a deletion and a new file.
func (f Format) WriteLarge(meter *budget.Meter, out io.Writer, old, new Stream) error {
	if old.Mode != 0 && new.Mode != 0 && (old.Path != new.Path || old.Mode>>12 != new.Mode>>12) {
		if err := f.WriteLarge(meter, out, old, Stream{Path: old.Path}); err != nil {
			return err
		}
		old = Stream{Path: new.Path}
	}
	defer func(held int) { meter.Release(meter.Held() - held) }(meter.Held())
	w := &patchWriter{Format: f, m: meter, w: out}
	p := &largePair{sides: [2]Stream{old, new}, meter: meter}
	header, from, to, mode := w.opening(Patch{Old: File{Path: old.Path, Mode: old.Mode}, New: File{Path: new.Path, Mode: new.Mode}})
	switch {
	case p.size(0)+p.size(1) == 0:
		w.header(header...)
	case !p.isBinary():
		w.header(append(header, "--- "+withTab(from), "+++ "+withTab(to))...)
		w.largeHunks(p)
	case f.Literals:
		w.header(append(header, "index "+p.id(0)+".."+p.id(1)+mode)...)
		w.print("GIT binary patch\n")
		w.largeLiteral(p)
	default:
		w.header(header...)
		w.print("Binary files ", from, " and ", to, " differ\n")
	}
	w.flush()
	if p.err != nil {
		return p.err
	}
	return w.err
}

func (p *largePair) id(side int) string {
	if p.sides[side].Mode == 0 {
		return strings.Repeat("0", 2*sha1.Size)
	}
	hash := sha1.New()
	_, _ = fmt.Fprintf(hash, "blob %d\x00", p.size(side))
	p.each(side, 0, p.size(side), func(block []byte) { hash.Write(block) })
	return hex.EncodeToString(hash.Sum(nil))
}

func (w *patchWriter) largeHunks(p *largePair) {
	m := p.findMiddle(w.Context)
	w.firstLine = m.line
	if a, b, edits, ok := p.window(m, w.Options); ok {
		w.hunks(a, b, Hunks(edits, len(a), w.Context, w.Gap))
		return
	}
	var h Hunk
	h.EndA = p.lines(0, m.start, m.to[0]+m.contextEnd)
	h.EndB = p.lines(1, m.start, m.to[1]+m.contextEnd)
	w.paint("\x1b[36m", w.rangeOf(h))
	w.print("\n")
	w.signed(p, " ", "", 0, m.start, m.from)
	w.signed(p, "-", "\x1b[31m", 0, m.from, m.to[0])
	w.signed(p, "+", "\x1b[32m", 1, m.from, m.to[1])
	w.signed(p, " ", "", 0, m.to[0], m.to[0]+m.contextEnd)
}

// signed writes lines of any length, each after a sign.
func (w *patchWriter) signed(p *largePair, sign, color string, side int, from, to int64) {
	start, end := sign, "\n"
	if w.Color {
		start, end = color+sign, "\x1b[m\n"
	}
	inLine := false
	p.each(side, from, to, func(block []byte) {
		if w.err != nil { // nobody is reading
			p.err = w.err
		}
		for line := range strings.Lines(string(block)) {
			if !inLine {
				w.print(start)
			}
			text, ended := strings.CutSuffix(line, "\n")
			w.print(w.shown(text))
			if inLine = !ended; ended {
				w.print(end)
			}
		}
	})
	if inLine {
		w.print(strings.TrimSuffix(end, "\n"), NoNewline)
	}
}

func (w *patchWriter) largeLiteral(p *largePair) {
	w.print("literal ", strconv.FormatInt(p.size(1), 10), "\n")
	lines := bufio.NewWriterSize(base85Writer{w}, 1024*len(lengthDigits))
	packer, _ := zlib.NewWriterLevel(lines, zlib.BestSpeed) // the level is valid
	p.each(1, 0, p.size(1), func(block []byte) {
		if _, err := packer.Write(block); err != nil {
			p.err = err
		}
	})
	_ = packer.Close() // the patch writer keeps the error
	_ = lines.Flush()
	w.print("\n")
}

type base85Writer struct{ *patchWriter }

func (w base85Writer) Write(data []byte) (int, error) {
	w.base85(data)
	return len(data), w.err
}
