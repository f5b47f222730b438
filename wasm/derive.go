package wasm

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"io"
	"iter"
	"sync"
)

// An interpreter asks the host for what it derives from a source file, such as Python's bytecode, and the host keeps
// that for every shell. So no guest may supply it. A worker does: a second instance of the same module, which runs no
// script, reaches nothing, and has its memory put back before each job. Its result follows from the module and the source.

const (
	maxSource  = 16 << 20
	maxDerived = 32 << 20
	// A worker that a large job has made hold more than this is ended, so that its memory is not charged any longer.
	maxIdleWorker = 48 << 20

	// A job is given this much of the countdown, and more for each byte. One that needs more has no result.
	countsPerJob, countsPerSourceByte = 4 << 20, 512
	// countsToStart is given to a worker before its first job.
	countsToStart = 64 << 20

	// noisy starts a result whose making would have printed a warning.
	noisy = 1
)

// derivations are a guest's use of derived results.
type derivations struct {
	worker *worker // started by the first job
	broken bool    // the module has no worker
	result []byte  // until the guest takes it
}

// sysDerive takes an open source file and a recipe, which is the module's own number. It returns the
// size of the result, or ENOENT if the guest must do the work itself.
func (g *guest) sysDerive(a arguments) int {
	file := g.disk(a.int(0), errNoEntry)
	info := must(file.Stat())
	if !g.module.trusted || !info.IsRegular() || info.Size() > maxSource {
		panic(errNoEntry)
	}
	size := int(info.Size())
	g.reserve(size)
	defer g.release(size)
	source := make([]byte, size)
	if n, _ := file.ReadAt(source, 0); n < size {
		panic(errNoEntry)
	}
	g.p.Meter.Work(size) // whether or not it is at hand, so that the outcome of a run does not depend on that

	// Whether an entry exists can be timed. With the time of the file's last change in its key,
	// which no script can set, only those who can read that very file find it.
	hash := sha256.New()
	hash.Write(g.module.sum[:])
	hash.Write(binary.LittleEndian.AppendUint32(nil, a.u32(1)))
	hash.Write(binary.LittleEndian.AppendUint64(nil, uint64(info.ChangeTime().UnixNano())))
	hash.Write(source)
	key := digest(hash.Sum(nil))

	cache := g.module.derived
	result := cache.load(key)
	if result == nil {
		result = g.derive(job{source: source, recipe: a.u32(1)})
		cache.store(key, result)
	}
	if len(result) == 0 || result[0] == noisy && g.isFirstUse(key) {
		panic(errNoEntry)
	}
	g.setResult(result[1:])
	return len(g.result)
}

func (g *guest) setResult(result []byte) {
	g.reserve(len(result))
	g.release(len(g.result))
	g.result = result
}

func (g *guest) sysTakeResult(a arguments) int {
	n := copy(g.bytes(a.u32(0), uint32(len(g.result))), g.result)
	g.setResult(nil)
	return n
}

// usedKeys are the noisy results that a shell has asked for. It shows a warning once, as a machine does that then keeps the result.
type usedKeys struct {
	mu   sync.Mutex
	keys map[digest]bool
}

type usedKeysKey struct{}

func (*usedKeys) Close() error { return nil }

func (g *guest) isFirstUse(key digest) bool {
	const mostKeys = 1024
	used := g.p.Shared(usedKeysKey{}, func() io.Closer { return &usedKeys{keys: map[digest]bool{}} }).(*usedKeys)
	used.mu.Lock()
	defer used.mu.Unlock()
	first := !used.keys[key]
	if len(used.keys) < mostKeys {
		used.keys[key] = true
	}
	return first
}

type job struct {
	source []byte
	recipe uint32
}

// A worker is a coroutine of the guest that started it. It is started with no arguments, and stands still in its call for a job.
type worker struct {
	guest
	resume func() (struct{}, bool)
	stop   func()
	yield  func(struct{}) bool

	job    job
	counts int    // that it may still use
	output []byte // of the last job, after a byte that says whether it is noisy

	cleanFrom   uint32
	cleanMemory []byte // from there on, as it was before the first job
}

// derive returns nil if there is no result.
func (g *guest) derive(j job) []byte {
	if g.worker == nil && !g.broken {
		g.startWorker()
	}
	w := g.worker
	if w == nil {
		return nil
	}
	w.job = j
	w.output = nil
	w.counts = countsPerJob + countsPerSourceByte*len(j.source)
	if _, alive := w.resume(); !alive {
		g.worker = nil
		return nil
	}
	if w.held > maxIdleWorker {
		w.stop()
		g.worker = nil
	}
	return w.output
}

func (g *guest) startWorker() {
	w := &worker{guest: guest{p: g.p, module: g.module}, counts: countsToStart}
	w.asWorker = w
	w.resume, w.stop = iter.Pull(func(yield func(struct{}) bool) {
		w.yield = yield
		defer w.close()
		defer func() {
			if r := recover(); r != nil && r != (threadExit{}) {
				panic(r)
			}
		}()
		w.startFirstThread()
		_ = w.execute() // it ends only by failing
	})
	if _, alive := w.resume(); alive {
		g.worker = w
	} else {
		g.broken = true
	}
}

// serve is all that a worker has of the host.
func (w *worker) serve(name string, a arguments) errno {
	w.p.CheckKilled()
	w.counts -= countsPerStep
	if name == "refuel" {
		w.counts -= fuel
	}
	if w.counts < 0 {
		panic(threadExit{})
	}
	switch name {
	case "refuel":
		return fuel
	case "args_sizes_get", "environ_sizes_get":
		w.answer(a.u32(0), 0)
		return w.answer(a.u32(1), 0)
	case "args_get", "environ_get":
		return success
	case "linux":
		return w.systemCall(a.u32(0), a[1:])
	}
	panic(threadExit{})
}

func (w *worker) systemCall(number uint32, a arguments) errno {
	const exit, setTIDAddress, clockTime = 94, 96, 403
	switch number {
	case exit:
		panic(threadExit{})
	case setTIDAddress:
		return 1
	case clockTime:
		w.putDuration(a.u32(1), 0)
		return success
	case callNextJob:
		return w.nextJob(a)
	case callTakeResult:
		return errno(copy(w.bytes(a.u32(0), uint32(len(w.job.source))), w.job.source))
	}
	return errNoSystem.forLinux()
}

// nextJob takes the last job's result as an address, a length and whether it is noisy; then the lowest address that is in use,
// and where to put the recipe. It returns the size of the next source.
func (w *worker) nextJob(a arguments) errno {
	if w.cleanMemory == nil {
		w.cleanFrom = a.u32(3)
		size := uint32(w.memorySize()) - w.cleanFrom
		w.reserve(int(size))
		w.cleanMemory = bytes.Clone(w.bytes(w.cleanFrom, size))
	} else if a.u32(0) != 0 && a.u32(1) <= maxDerived {
		w.output = append([]byte{byte(a[2])}, w.bytes(a.u32(0), a.u32(1))...)
	}
	w.settle()
	if !w.yield(struct{}{}) {
		panic(threadExit{})
	}
	copy(w.bytes(w.cleanFrom, uint32(len(w.cleanMemory))), w.cleanMemory)
	w.settle()
	w.answer(a.u32(4), int(w.job.recipe))
	return errno(len(w.job.source))
}

// A derivedCache keeps results by their keys. It only saves time, so it reports no failure.
type derivedCache interface {
	load(key digest) []byte // nil if there is none
	store(key digest, result []byte)
}

// A memoryCache is for a runtime that has no folder.
type memoryCache struct {
	mu      sync.Mutex
	entries map[digest][]byte
	size    int
}

func (c *memoryCache) load(key digest) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries[key]
}

func (c *memoryCache) store(key digest, result []byte) {
	const capacity, entrySize = 64 << 20, 128
	c.mu.Lock()
	defer c.mu.Unlock()
	if result == nil || c.entries[key] != nil {
		return
	}
	c.size += entrySize + cap(result)
	for other, old := range c.entries { // in no order
		if c.size <= capacity {
			break
		}
		c.size -= entrySize + cap(old)
		delete(c.entries, other)
	}
	c.entries[key] = result
}
