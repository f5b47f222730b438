package budget

import (
	"math"
	"runtime"
	"sync/atomic"
)

const (
	// quantum is the number of steps between two polls. A step is up to about 100 ns of work.
	quantum = 2048
	// bytesPerStep converts the length of a scan or a copy to steps.
	bytesPerStep = 64
	// creditSize is how much a meter takes from its pool ahead of need, to keep atomics off hot paths.
	creditSize = 16 << 10
	// framesPerLevel is how many of an engine's own calls count as one level of nesting.
	framesPerLevel = 64
	// frameSize is the Go stack charged for each of those calls.
	frameSize = 1 << 10
	// engineFrames is how many of those calls surely fit a WebAssembly engine's own stack.
	engineFrames = 512
)

// A Poller is told of the steps that a meter has counted. It yields to the scheduler,
// and panics if the work must stop.
type Poller interface{ Poll(steps int) }

// A Meter is one goroutine's handle on the budget. Only Interrupt is safe for concurrent use.
type Meter struct {
	fuel      int
	floor     atomic.Int32 // it polls when fuel is below this
	credit    int64
	taken     int64 // from the pool: what is reserved, plus credit
	frames    int
	maxFrames int
	stack     int
	pool      *Pool
	poller    Poller
}

// NewMeter returns a meter that draws on pool and allows maxDepth levels of nesting.
// The poller may be nil.
func NewMeter(pool *Pool, maxDepth int, poller Poller) Meter {
	return Meter{fuel: quantum, pool: pool, maxFrames: maxDepth * framesPerLevel, poller: poller}
}

// Unlimited returns a meter for work that no script controls, and for tests.
func Unlimited() *Meter {
	m := NewMeter(NewPool(math.MaxInt64/2, nil), 1000, nil)
	return &m
}

// Child returns a meter on the same pool that starts at the depth of m.
func (m *Meter) Child(poller Poller) Meter {
	return Meter{fuel: quantum, pool: m.pool, frames: m.frames, maxFrames: m.maxFrames, poller: poller}
}

// Tick counts one step. Call it in each turn of a loop whose length a script controls.
func (m *Meter) Tick() {
	if m.fuel--; m.fuel < int(m.floor.Load()) {
		m.refuel()
	}
}

// Work counts n steps.
func (m *Meter) Work(n int) {
	if m.fuel -= n; m.fuel < int(m.floor.Load()) {
		m.refuel()
	}
}

// Scan counts the steps for passing over n bytes.
func (m *Meter) Scan(n int) {
	if m.fuel -= 1 + n/bytesPerStep; m.fuel < int(m.floor.Load()) { // by way of Work it would not be inlined
		m.refuel()
	}
}

// Interrupt makes the next step poll, so that a kill does not wait for a quantum of slow steps.
func (m *Meter) Interrupt() { m.floor.Store(math.MaxInt32) }

func (m *Meter) refuel() {
	m.floor.Store(0)
	steps := quantum - m.fuel
	m.fuel = quantum
	if m.poller != nil {
		m.poller.Poll(steps)
	}
}

// Reserve charges n bytes that are about to be allocated. They stay charged until they
// are released or the meter is closed, as it is when its process ends.
func (m *Meter) Reserve(n int) {
	if n < 0 || int64(n) > m.credit {
		if breach := m.borrow(int64(n)); breach != nil {
			panic(breach)
		}
	}
	m.credit -= int64(n)
}

// TryReserve is Reserve for a caller that has another way on if n bytes do not fit.
func (m *Meter) TryReserve(n int) bool {
	if (n < 0 || int64(n) > m.credit) && m.borrow(int64(n)) != nil {
		return false
	}
	m.credit -= int64(n)
	return true
}

func (m *Meter) borrow(n int64) *Breach {
	if n >= 0 && n < creditSize {
		n = creditSize
	}
	if breach := m.pool.Take(n); breach != nil {
		return breach
	}
	m.credit += n
	m.taken += n
	return nil
}

// Release gives back n reserved bytes.
func (m *Meter) Release(n int) {
	if m.credit += int64(n); m.credit > 4*creditSize {
		m.repay(creditSize)
	}
}

func (m *Meter) repay(keep int64) {
	m.credit = min(m.credit, m.taken)
	if spare := m.credit - keep; spare > 0 {
		m.pool.Give(spare)
		m.credit -= spare
		m.taken -= spare
	}
}

// Fit checks that a short-lived value of n bytes fits, and counts the steps for filling it.
func (m *Meter) Fit(n int) {
	if n < 0 || int64(n) > m.credit {
		m.Reserve(n)
		m.Release(n)
	}
	m.Scan(n)
}

// LimitOf returns the size of the pool that a meter draws on.
func LimitOf(m *Meter) int64 { return m.pool.Limit() }

// Held returns the bytes that are reserved.
func (m *Meter) Held() int { return int(m.taken - m.credit) }

// Trim returns unused credit to the pool, for a meter that is about to lie idle.
func (m *Meter) Trim() { m.repay(0) }

// Close releases everything, and returns the steps that the poller has not been told of.
func (m *Meter) Close() (steps int) {
	m.pool.Give(m.taken)
	steps = quantum - m.fuel
	m.taken, m.credit, m.fuel = 0, 0, quantum
	return steps
}

// Enter counts one level of nesting: a shell function, a child process, a bracket in a parser.
func (m *Meter) Enter() { m.descend(framesPerLevel, 4*frameSize) }

// Leave undoes Enter.
func (m *Meter) Leave() { m.ascend(framesPerLevel, 4*frameSize) }

// Call counts one small recursive call of an engine, such as an awk function or a walk over
// a JSON value. Many of these make one level, since honest programs recurse deeply.
func (m *Meter) Call() { m.descend(1, frameSize) }

// Return undoes Call.
func (m *Meter) Return() { m.ascend(1, frameSize) }

func (m *Meter) descend(frames, stack int) {
	if m.frames+frames > m.maxFrames {
		panic(&Breach{Depth, int64(m.maxFrames / framesPerLevel)})
	}
	if runtime.GOARCH == "wasm" && m.frames%engineFrames+frames >= engineFrames {
		runtime.Gosched() // a goroutine resumes with the engine's stack empty, as its frames are in Go's memory
	}
	m.Reserve(stack)
	m.frames += frames
	m.stack += stack
	m.Tick()
}

func (m *Meter) ascend(frames, stack int) {
	m.frames -= frames
	m.stack -= stack
	m.Release(stack)
}

// A Mark is a depth that Unwind can return to.
type Mark struct{ frames, stack int }

// Mark returns the current depth.
func (m *Meter) Mark() Mark { return Mark{m.frames, m.stack} }

// Unwind undoes each Enter and Call since mark, for code that recovers from a panic of its own.
func (m *Meter) Unwind(mark Mark) { m.ascend(m.frames-mark.frames, m.stack-mark.stack) }

// Times returns a*b, or the largest int if that overflows, so that reserving it fails.
func Times(a, b int) int {
	if a < 0 || b < 0 || (a != 0 && b > math.MaxInt/a) {
		return math.MaxInt
	}
	return a * b
}

// Grow returns s with room for n more elements of elemSize bytes, and charges the added
// capacity. The owner of s releases cap(s)*elemSize if it drops s before its process ends.
func Grow[T any](m *Meter, s []T, n, elemSize int) []T {
	if n >= 0 && n <= cap(s)-len(s) {
		return s
	}
	m.Fit(Times(n, elemSize))
	size := max(len(s)+n, 8, min(2*cap(s), cap(s)+cap(s)/4+(1<<20)/elemSize))
	m.Reserve(Times(size-cap(s), elemSize))
	return append(make([]T, 0, size), s...)
}

// Append appends data to buf, charging as Grow does.
func Append[S ~string | ~[]byte](m *Meter, buf []byte, data S) []byte {
	if len(data) > cap(buf)-len(buf) {
		buf = Grow(m, buf, len(data), 1)
	}
	return append(buf, data...)
}

// Catch runs fn outside any process, and returns the breach that stopped it, if one did.
func Catch(fn func()) (breach *Breach) {
	defer func() {
		if r := recover(); r != nil {
			var ok bool
			if breach, ok = r.(*Breach); !ok {
				panic(r)
			}
		}
	}()
	fn()
	return nil
}
