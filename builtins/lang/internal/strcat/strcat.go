// Package strcat joins immutable strings so that appending to one in a loop takes linear time.
package strcat

import "unsafe"

// minShared is the length from which a result gets spare room.
const minShared = 256

// A Joiner remembers the spare room behind its latest long results. Writing there changes no
// string, as each ends before it. The zero value is ready for use.
type Joiner struct {
	bufs [8][]byte
	next int
}

// Join returns a+b. It calls charge with the size of what it is about to allocate.
func (j *Joiner) Join(a, b string, charge func(int)) string {
	size := len(a) + len(b)
	if len(a) < minShared || b == "" {
		charge(size)
		return a + b
	}
	for i, buf := range j.bufs {
		if len(buf) != len(a) || unsafe.SliceData(buf) != unsafe.StringData(a) {
			continue
		}
		if size > cap(buf) {
			return j.start(i, a, b, size+size/4, charge)
		}
		j.bufs[i] = append(buf, b...)
		return unsafe.String(unsafe.SliceData(buf), size)
	}
	j.next = (j.next + 1) % len(j.bufs)
	return j.start(j.next, a, b, size, charge)
}

func (j *Joiner) start(slot int, a, b string, room int, charge func(int)) string {
	charge(room)
	buf := append(append(make([]byte, 0, room), a...), b...)
	j.bufs[slot] = buf
	return unsafe.String(unsafe.SliceData(buf), len(buf))
}

// Forget drops the remembered results, so that the joiner keeps no memory alive.
func (j *Joiner) Forget() { clear(j.bufs[:]) }

// A Tally adds up the memory of strings, counting long ones that share their bytes once.
type Tally struct {
	Bytes int
	long  map[*byte]int
}

// Add counts s.
func (t *Tally) Add(s string) {
	if len(s) < minShared {
		t.Bytes += len(s)
		return
	}
	if t.long == nil {
		t.long = map[*byte]int{}
	}
	if seen := t.long[unsafe.StringData(s)]; len(s) > seen {
		t.Bytes += len(s) - seen
		t.long[unsafe.StringData(s)] = len(s)
	}
}
