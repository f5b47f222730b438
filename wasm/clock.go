package wasm

import (
	"slices"
	"time"

	"github.com/vsh/vsh/internal/text/datetime"
	"github.com/vsh/vsh/proc"
)

// now reads one of WASI's clocks. The monotonic one counts from the guest's start.
func (g *guest) now(clock uint32) time.Duration {
	const realTime, monotonic, processTime, threadTime = 0, 1, 2, 3
	switch clock {
	case realTime:
		return time.Duration(g.p.Now().UnixNano())
	case monotonic:
		return g.p.Now().Sub(g.started) + time.Microsecond // Go takes zero for a broken clock
	case processTime, threadTime:
		return g.busy()
	}
	panic(errInvalid)
}

func (g *guest) clockTime(a arguments) errno { return g.answer64(a.u32(2), int64(g.now(a.u32(0)))) }

func (g *guest) clockResolution(a arguments) errno {
	g.now(a.u32(0))
	return g.answer64(a.u32(1), 1)
}

// zone describes local time at a moment, under a value of TZ.
func (g *guest) zone(a arguments) errno {
	const nameSize = 8
	g.p.Meter.Work(100)
	at := datetime.Unix(int64(get64(g.bytes(a.u32(2), 8))), g.text(a[0], a[1]))
	name, offset := at.Zone()
	answer := g.bytes(a.u32(3), 8+nameSize)
	clear(answer)
	if put32(answer, uint32(offset)); at.IsDST() {
		answer[4] = 1
	}
	copy(answer[8:][:nameSize-1], name)
	return success
}

// A subscription is one thing that poll_oneoff waits for.
type subscription struct {
	tag   uint64
	kind  byte
	after time.Duration // for a clock
	watch proc.Watch
	err   errno
}

const (
	eventClock = iota
	eventRead
	eventWrite
)

func (g *guest) subscribe(b []byte) subscription {
	const absolute = 1
	s := subscription{tag: get64(b), kind: b[8], after: proc.Forever}
	switch fd := get32(b[16:]); {
	case s.kind == eventClock:
		if s.after = time.Duration(min(get64(b[24:]), uint64(proc.Forever))); b[40]&absolute != 0 {
			s.after -= g.now(get32(b[16:]))
		}
	case s.kind > eventWrite:
		panic(errInvalid)
	case uint64(fd) >= uint64(len(g.files)) || g.files[fd] == nil:
		s.after, s.err = 0, errBadFile
	default:
		s.watch = proc.Watch{File: g.files[fd].File, Write: s.kind == eventWrite}
	}
	return s
}

func (g *guest) poll(a arguments) errno {
	const subscriptionSize, eventSize = 48, 32
	if a.u32(2) == 0 || a.u32(2) > 4*maxVectors {
		return errInvalid
	}
	var subscriptions []subscription
	var watches []proc.Watch
	timeout, events := proc.Forever, g.array(a.u32(1), a.u32(2), eventSize)
	for b := range slices.Chunk(g.array(a.u32(0), a.u32(2), subscriptionSize), subscriptionSize) {
		s := g.subscribe(b)
		if subscriptions, timeout = append(subscriptions, s), min(timeout, s.after); s.watch.File != nil {
			watches = append(watches, s.watch)
		}
		g.p.Meter.Tick()
	}
	asleep := g.p.Now()
	timedOut, count := !g.p.Poll(timeout, watches), 0
	g.idle += g.p.Now().Sub(asleep)
	for _, s := range subscriptions {
		if s.after <= 0 || timedOut && s.after == timeout || s.watch.File != nil && s.watch.File.Ready(s.watch.Write) {
			event := events[count*eventSize:][:eventSize]
			clear(event)
			put64(event, s.tag)
			put16(event[8:], uint16(s.err))
			event[10] = s.kind
			count++
		}
	}
	return g.answer(a.u32(3), count)
}
