package regex

import (
	"bytes"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"
)

// The ways to pass over text in which no match can be.

// byFrequency lists bytes from the most common in text and code. Others count as rarest.
const byFrequency = " et\tarinosl\ncdu0,p.mf()hxg=_/1b\"2yv-:ESTAI{}wRC3N6O4Lk8PMD5F79[]*UB"

func rank(c byte) uint { return uint(strings.IndexByte(byFrequency, c)) }

// shortText is the length below which a window is not worth building.
const shortText = 128

// indexLiteral finds the literal by its rarest byte, which the vectorised byte search skips to
// fastest, unless that turns out to be common.
func (re *Regexp) indexLiteral(text []byte) int {
	at := 0
	for misses := 0; misses <= 4+at/96; at, misses = at+1, misses+1 {
		i := bytes.IndexByte(text[min(at+re.rare, len(text)):], re.literal[re.rare])
		if at += i; i < 0 {
			return -1
		} else if bytes.HasPrefix(text[at:], re.literal) {
			return at
		}
	}
	if len(re.literal) > minWindow && len(text)-at >= shortText {
		if re.literalWindow == nil {
			re.literalWindow = re.newWindow()
			for _, c := range re.literal[:min(len(re.literal), maxWindow)] {
				re.literalWindow.places[c] |= 1 << re.literalWindow.width
				re.literalWindow.width++
			}
		}
		if at = re.literalWindow.find(text, at); bytes.HasPrefix(text[at:], re.literal) {
			return at
		}
	}
	if i := bytes.Index(text[at:], re.literal); i >= 0 {
		return at + i
	}
	return -1
}

// nextStart returns the first offset, from the given one on, at which a match may start, or the end of the text.
func (re *Regexp) nextStart(text []byte, at int) int {
	if re.startWindow == nil && len(text)-at >= shortText {
		re.startWindow = re.windowOfStart()
	}
	if w := re.startWindow; w != nil && w.width >= minWindow {
		return w.find(text, at)
	} else if w != nil && w.width == 2 {
		for at+1 < len(text) && w.places[text[at]]<<1&w.places[text[at+1]] == 0 {
			at++
		}
		return at
	}
	for at < len(text) && !re.first[text[at]] {
		at++
	}
	return at
}

func (re *Regexp) afterLeadIn(text []byte, at int) int {
	from := max(at-len(re.leadIn), 0)
	if i := bytes.Index(text[from:], re.leadIn); i >= 0 {
		re.m.Scan(i)
		return from + i + len(re.leadIn)
	}
	return len(text)
}

// A window knows which bytes can be at each of the first places of a match.
type window struct {
	places [256]uint32 // a bit for each place
	width  int
}

const minWindow, maxWindow = 3, 32

func (re *Regexp) newWindow() *window {
	re.reserve(1100)
	return &window{}
}

// find returns the first offset at which the window fits, or the end of the text. If the last three
// bytes under the window are in a row nowhere in it, no window that holds them fits.
func (w *window) find(text []byte, at int) int {
	places, last := &w.places, w.width-1
	for end := at + last; end < len(text); {
		three := text[end-2 : end+1]
		fits := places[three[0]] << 2 & (places[three[1]] << 1) & places[three[2]] // the places that the last byte can have
		if fits == 0 {
			end += last - 1
			continue
		}
		for back := 3; back <= last && fits != 0; back++ {
			fits &= places[text[end-back]]<<back | (1<<back - 1)
			if fits>>back == 0 {
				break
			}
		}
		if fits>>last != 0 {
			return end - last
		}
		end += min(last+1-bits.Len32(fits), last-1)
	}
	return len(text)
}

// windowOfStart follows the program for as long as each character is sure to be one byte.
func (re *Regexp) windowOfStart() *window {
	win, w := re.newWindow(), walker{program: &re.program}
	for pcs, wide := []int32{re.program.start}, false; win.width < maxWindow && !wide; win.width++ {
		chars, matches := w.closure(pcs, func(int) bool { return true })
		if matches {
			break
		}
		pcs = pcs[:0]
		re.m.Work(4 * len(chars))
		for _, pc := range chars {
			in := &re.program.code[pc]
			pcs, wide = append(pcs, in.next), wide || in.mayBeWide()
			for c := range rune(len(win.places)) {
				if c < utf8.RuneSelf && in.takes(c) || c >= utf8.RuneSelf && wide {
					win.places[c] |= 1 << win.width
				}
			}
		}
	}
	return win
}

func (in *instruction) mayBeWide() bool {
	if in.kind == kindChar {
		return in.n >= utf8.RuneSelf
	}
	return in.class.negated || in.class.tests != nil || slices.ContainsFunc(in.class.ranges, func(span [2]rune) bool { return span[1] >= utf8.RuneSelf })
}
