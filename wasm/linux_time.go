package wasm

import (
	"time"

	"github.com/vsh/vsh/proc"
)

// durationAt reads a struct timespec.
func (g *guest) durationAt(address uint32) time.Duration {
	in := g.bytes(address, 12)
	seconds := int64(get64(in))
	nanoseconds := get32(in[8:])
	if seconds < 0 || nanoseconds >= 1e9 {
		panic(errInvalid)
	}
	if seconds >= int64(proc.Forever/time.Second) {
		return proc.Forever
	}
	return time.Duration(seconds)*time.Second + time.Duration(nanoseconds)
}

// timeout is durationAt, or no end for a null address.
func (g *guest) timeout(address uint32) time.Duration {
	if address == 0 {
		return proc.Forever
	}
	return g.durationAt(address)
}

func (g *guest) putDuration(address uint32, d time.Duration) {
	out := g.bytes(address, 16)
	put64(out, uint64(d/time.Second))
	put64(out[8:], uint64(d%time.Second))
}

// linuxClock reads a clock by Linux's number for it.
func (g *guest) linuxClock(id uint32) time.Duration {
	const realTime, processTime, threadTime, coarseRealTime, last = 0, 2, 3, 5, 7
	switch {
	case id == realTime, id == coarseRealTime:
		return time.Duration(g.p.Now().UnixNano())
	case id == processTime, id == threadTime:
		return g.busy()
	case id > last:
		panic(errInvalid)
	}
	return g.p.Uptime() + time.Hour // programs take a time of 0 for long ago
}

func (g *guest) sysClockTime(a arguments) int {
	g.putDuration(a.u32(1), g.linuxClock(a.u32(0)))
	return 0
}

func (g *guest) sysClockResolution(a arguments) int {
	g.linuxClock(a.u32(0))
	if a.u32(1) != 0 {
		g.putDuration(a.u32(1), time.Nanosecond)
	}
	return 0
}

// sysSleep is clock_nanosleep.
func (g *guest) sysSleep(a arguments) int {
	const absolute = 1
	start := g.linuxClock(a.u32(0))
	length := g.durationAt(a.u32(2))
	if a.u32(1)&absolute != 0 {
		length -= start
	} else if rest := a.u32(3); rest != 0 {
		g.bytes(rest, 16)
		defer func() {
			r := recover()
			if r == errInterrupted {
				g.putDuration(rest, max(length-(g.linuxClock(a.u32(0))-start), 0))
			}
			if r != nil {
				panic(r)
			}
		}()
	}
	if length <= 0 {
		return g.sysYield(nil)
	}
	g.await(length, func() bool { return false })
	return 0
}

// An intervalTimer raises a signal. The first counts real time, and the other two processor time.
type intervalTimer struct {
	due      time.Duration // on its clock; 0 if it is not set
	interval time.Duration
}

func (g *guest) timerClock(which int) time.Duration {
	if which == 0 {
		return g.p.Now().Sub(g.started)
	}
	return g.busy()
}

func (g *guest) runTimers() {
	const sigVirtualAlarm, sigProfile = 26, 27
	for which, sig := range [...]int{sigAlarm, sigVirtualAlarm, sigProfile} {
		timer := &g.timers[which]
		if timer.due == 0 {
			continue
		}
		if now := g.timerClock(which); now >= timer.due {
			g.pending |= only(sig)
			timer.due = 0
			if timer.interval > 0 {
				timer.due = now + timer.interval
			}
		}
	}
}

func (g *guest) timeToAlarm() time.Duration {
	if g.timers[0].due == 0 {
		return proc.Forever
	}
	return g.timers[0].due - g.timerClock(0)
}

// timeval returns the seconds and microseconds of a duration.
func timeval(d time.Duration) []int {
	return []int{int(d / time.Second), int(d % time.Second / time.Microsecond)}
}

func (g *guest) sysGetitimer(a arguments) int {
	which := a.int(0)
	if which < 0 || which >= len(g.timers) {
		panic(errInvalid)
	}
	g.runTimers()
	timer := g.timers[which]
	var left time.Duration
	if timer.due != 0 {
		left = max(timer.due-g.timerClock(which), time.Microsecond)
	}
	if a.u32(1) != 0 {
		g.putWords(a.u32(1), append(timeval(timer.interval), timeval(left)...)...)
	}
	return 0
}

func (g *guest) sysSetitimer(a arguments) int {
	given := g.words(a.u32(1), 4)
	duration := func(i int) time.Duration {
		if given.int(i) < 0 || given.u32(i+1) >= 1e6 {
			panic(errInvalid)
		}
		return time.Duration(given[i])*time.Second + time.Duration(given[i+1])*time.Microsecond
	}
	timer := intervalTimer{interval: duration(0), due: duration(2)}
	g.sysGetitimer(arguments{a[0], a[2]})
	if timer.due != 0 {
		timer.due += g.timerClock(a.int(0))
	}
	g.timers[a.int(0)] = timer
	return 0
}

func (g *guest) sysTimes(a arguments) int {
	const tick = 10 * time.Millisecond
	if a.u32(0) != 0 {
		g.putWords(a.u32(0), int(g.busy()/tick), 0, 0, 0)
	}
	return int(g.p.Uptime() / tick)
}

func (g *guest) sysGetrusage(a arguments) int {
	const children, self, thisThread = -1, 0, 1
	usage := make([]int, 18)
	switch a.int(0) {
	case self, thisThread:
		copy(usage, timeval(g.busy()))
		usage[4] = int(g.memorySize() >> 10)
	case children: // theirs is not known
	default:
		panic(errInvalid)
	}
	g.putWords(a.u32(1), usage...)
	return 0
}
