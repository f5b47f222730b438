package wasm

import (
	"iter"
	"slices"
	"time"

	"github.com/vsh/vsh/proc"
)

// A guest's threads share its instance and its process, and run one at a time. Each but the first
// is a coroutine of the first, which chooses the next whenever the running one waits or gives way.
// To the shell's scheduler they are one task, so its limits, kills and order hold for them all.

const (
	// threadEntry is the export that runs a new thread, given the top of its stack.
	threadEntry = "vsh_thread"
	// timeSlice is how much of the countdown a thread may use while another is ready.
	timeSlice = 128 << 10
	// firstThreadID keeps the ids of threads clear of those of processes.
	firstThreadID = 1 << 22
)

type thread struct {
	id   int
	wait *wait // nil if it can run

	// These are nil for the first thread.
	resume func() (struct{}, bool)
	stop   func()
	yield  func(struct{}) bool

	clearedAtExit    uint32 // the address of a futex, or 0
	blocked, pending signalSet
	usualMask        *signalSet // set from when a signal ends a wait under another mask, until its handler starts
	stack            nativeStack
}

// A wait is what a thread has stopped for.
type wait struct {
	ready    func() bool // it must not touch the guest's memory
	deadline time.Time   // zero for none
}

// threadExit is the panic that ends one thread.
type threadExit struct{}

// A threadTable is the live threads of a guest. Its first is the one that the guest began with.
type threadTable struct {
	threads []*thread
	current *thread
	created int // how many have been, in all
	spent   int // of the current thread's slice
	futexes map[uint32][]*futexWaiter
	idle    time.Duration // for which no thread could run
}

type futexWaiter struct{ woken bool }

func (g *guest) startFirstThread() {
	g.current = &thread{id: g.p.PID()}
	g.threads = []*thread{g.current}
}

// await runs other threads until ready reports true. It reports false if the timeout comes first, and ends
// the call with EINTR if a signal does. Slices of the guest's memory are not valid after it.
func (g *guest) await(timeout time.Duration, ready func() bool) bool {
	t := g.current
	w := &wait{ready: ready}
	if timeout > 0 && timeout != proc.Forever {
		w.deadline = g.p.Now().Add(timeout)
	}
	defer func() { t.wait = nil }()
	for !ready() {
		g.collectSignals()
		if g.signalFor(t) != 0 {
			panic(errInterrupted)
		}
		if timeout <= 0 || g.hasPassed(w.deadline) {
			return false
		}
		t.wait = w
		g.giveWay()
	}
	return true
}

func (g *guest) hasPassed(deadline time.Time) bool {
	return !deadline.IsZero() && !g.p.Now().Before(deadline)
}

func (g *guest) canRun(t *thread) bool {
	return t.wait == nil || g.signalFor(t) != 0 || g.hasPassed(t.wait.deadline) || t.wait.ready()
}

// giveWay returns when it is the current thread's turn again.
func (g *guest) giveWay() {
	g.settle()
	t := g.current
	if t.yield != nil {
		if !t.yield(struct{}{}) {
			panic(threadExit{}) // the guest is ending
		}
		return
	}
	for {
		next := g.nextThread()
		g.switchStack(g.current, next)
		g.current = next
		g.spent = 0
		if next == t {
			return
		}
		next.resume()
	}
}

// nextThread waits for a thread that can run, and takes them in turn.
func (g *guest) nextThread() *thread {
	next := g.readyThread()
	for next == nil {
		asleep := g.p.Now()
		timeout := g.timeToNextEvent()
		g.p.WaitUntil(timeout, func() bool {
			next = g.readyThread()
			return next != nil
		})
		g.idle += g.p.Now().Sub(asleep)
	}
	return next
}

// readyThread returns the first thread after the current one that can run, or nil.
func (g *guest) readyThread() *thread {
	g.collectSignals()
	g.p.Meter.Work(len(g.threads))
	after := slices.Index(g.threads, g.current) + 1
	for i := range g.threads {
		if t := g.threads[(after+i)%len(g.threads)]; g.canRun(t) {
			return t
		}
	}
	return nil
}

func (g *guest) timeToNextEvent() time.Duration {
	now := g.p.Now()
	timeout := g.timeToAlarm()
	for _, t := range g.threads {
		if t.wait != nil && !t.wait.deadline.IsZero() {
			timeout = min(timeout, t.wait.deadline.Sub(now))
		}
	}
	return timeout
}

// needsInterrupt reports whether the current thread, having counted so far, must run a handler or give way.
func (g *guest) needsInterrupt(counted int) bool {
	g.collectSignals()
	if g.signalFor(g.current) != 0 {
		return true
	}
	g.spent += counted
	if len(g.threads) == 1 || g.spent < timeSlice {
		return false
	}
	if g.readyThread() == g.current {
		g.spent = 0
		return false
	}
	return true
}

func (g *guest) sysYield(arguments) int {
	if len(g.threads) > 1 {
		g.giveWay()
	}
	return 0
}

// sysClone takes flags, the top of a stack, where to put the thread's id, and last a futex to clear at its exit.
func (g *guest) sysClone(a arguments) int {
	const asThread = 0x10000
	if a.u32(0)&asThread == 0 {
		g.p.ReportUnsupported(g.p.Name() + " fork")
		panic(errNoSystem)
	}
	if !g.canStartThreads() {
		g.p.ReportUnsupported("threads in this JavaScript engine")
		panic(errAgain)
	}
	stack := a.u32(1)
	t := &thread{id: firstThreadID + g.created%firstThreadID, clearedAtExit: a.u32(4), blocked: g.current.blocked}
	g.answer(a.u32(2), t.id)
	g.reserve(threadSize)
	g.p.Meter.Work(100)
	t.resume, t.stop = iter.Pull(func(yield func(struct{}) bool) {
		t.yield = yield
		g.runThread(t, stack)
	})
	g.created++
	g.threads = append(g.threads, t)
	return t.id
}

func (g *guest) runThread(t *thread, stack uint32) {
	defer func() {
		if r := recover(); r != nil && r != (threadExit{}) {
			panic(r)
		}
		g.threads = slices.DeleteFunc(g.threads, func(other *thread) bool { return other == t })
		g.release(threadSize + t.stack.charged)
	}()
	if err := g.call(threadEntry, uint64(stack)); err != nil {
		panic(err)
	}
}

func (g *guest) sysExitThread(a arguments) int {
	t := g.current
	if t.clearedAtExit != 0 {
		g.answer(t.clearedAtExit, 0)
		g.settle()
		g.wakeFutex(t.clearedAtExit, 1)
	}
	if t.yield != nil {
		panic(threadExit{})
	}
	t.blocked = ^signalSet(0)
	g.await(proc.Forever, func() bool { return len(g.threads) == 1 })
	return g.sysExit(a)
}

// stopThreads unwinds the threads that are left when the guest ends.
func (g *guest) stopThreads() {
	for _, t := range slices.Clone(g.threads) {
		if t.stop != nil {
			t.stop()
		}
	}
}

func (g *guest) sysSetTIDAddress(a arguments) int {
	g.current.clearedAtExit = a.u32(0)
	return g.current.id
}

func (g *guest) sysFutex(a arguments) int {
	const waitFor, wake, requeue, private = 0, 1, 3, 128
	address := a.u32(0)
	switch a.u32(1) &^ private {
	case waitFor:
		if get32(g.bytes(address, 4)) != a.u32(2) {
			panic(errAgain)
		}
		g.awaitFutex(address, g.timeout(a.u32(3)))
		return 0
	case wake:
		return g.wakeFutex(address, a.int(2))
	case requeue: // a waiter that is woken too early goes on to wait at the other address itself
		return g.wakeFutex(address, a.int(2)+a.int(3))
	}
	panic(errNoSystem)
}

func (g *guest) awaitFutex(address uint32, timeout time.Duration) {
	waiter := &futexWaiter{}
	if g.futexes == nil {
		g.futexes = map[uint32][]*futexWaiter{}
	}
	g.futexes[address] = append(g.futexes[address], waiter)
	defer func() {
		g.futexes[address] = slices.DeleteFunc(g.futexes[address], func(other *futexWaiter) bool { return other == waiter })
		if len(g.futexes[address]) == 0 {
			delete(g.futexes, address)
		}
	}()
	if !g.await(timeout, func() bool { return waiter.woken }) {
		panic(errTimedOut)
	}
}

func (g *guest) wakeFutex(address uint32, most int) (woken int) {
	for _, waiter := range g.futexes[address] {
		if woken < most && !waiter.woken {
			waiter.woken = true
			woken++
		}
	}
	return woken
}
