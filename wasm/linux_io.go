package wasm

import (
	"io"
	"math"
	"syscall"

	"github.com/vsh/vsh/proc"
)

// A buffer is a part of the guest's memory.
type buffer struct{ address, size uint32 }

// oneBuffer takes an address and a length.
func oneBuffer(a arguments) []buffer { return []buffer{{a.u32(0), a.u32(1)}} }

// buffers takes the address and the length of an array of iovec.
func (g *guest) buffers(a arguments) []buffer {
	if a.u32(1) > maxVectors {
		panic(errInvalid)
	}
	words := g.words(a.u32(0), 2*a.u32(1))
	list := make([]buffer, a.u32(1))
	for i := range list {
		list[i] = buffer{words.u32(2 * i), words.u32(2*i + 1)}
	}
	return list
}

func totalSize(list []buffer) int {
	total := int64(0)
	for _, b := range list {
		total += int64(b.size)
	}
	return int(min(total, maxTransfer))
}

// move gives step the pieces of the buffers, from an offset on, until one is not used up. It returns the
// new offset, and the error of the last step.
func (g *guest) move(list []buffer, offset int, step func(piece []byte, offset int) (int, error)) (int, error) {
	skip := uint32(offset)
	for _, b := range list {
		if skip >= b.size {
			skip -= b.size
			continue
		}
		for at := skip; at < b.size && offset < maxTransfer; {
			piece := g.bytes(b.address+at, min(b.size-at, maxPiece, uint32(maxTransfer-offset)))
			n, err := step(piece, offset)
			g.settle()
			offset += n
			at += uint32(n)
			if err != nil || n < len(piece) {
				return offset, err
			}
		}
		skip = 0
	}
	return offset, nil
}

// moved is the result of a transfer: an error counts only if it came first.
func moved(n int, err error) int {
	if n == 0 {
		check(err)
	}
	return n
}

// awaitFile waits until a file can be read or written, unless the call may not wait.
func (g *guest) awaitFile(file *openFile, write, mayWait bool) {
	if !mayWait || file.flags&flagNonblocking != 0 {
		panic(errAgain)
	}
	g.await(proc.Forever, func() bool {
		state := file.Readiness()
		return state.Failed || state.HungUp || write && state.Writable || !write && state.Readable
	})
}

func (g *guest) readInto(fd int, list []buffer) int {
	file := g.file(fd)
	if file.Socket() != nil {
		n, _, _ := g.receive(file, list, 0)
		return n
	}
	for {
		n, err := g.move(list, 0, func(piece []byte, _ int) (int, error) {
			n, err := file.TryRead(piece)
			g.terminal.translate(file, piece[:n])
			return n, err
		})
		if n > 0 || err != syscall.EAGAIN {
			return moved(n, err)
		}
		g.awaitFile(file, false, true)
	}
}

func (g *guest) writeFrom(fd int, list []buffer) int {
	file := g.file(fd)
	if file.Socket() != nil {
		return g.send(file, list, 0, nil)
	}
	return g.writeAll(file, list, true, file.TryWrite)
}

// writeAll waits for room until all is written. A signal ends that with the count so far.
func (g *guest) writeAll(file *openFile, list []buffer, mayWait bool, write func([]byte) (int, error)) (written int) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case errno:
			if written == 0 {
				panic(r)
			}
		default:
			panic(r)
		}
	}()
	for total := totalSize(list); ; {
		var err error
		written, err = g.move(list, written, func(piece []byte, _ int) (int, error) { return write(piece) })
		if written == total || err != nil && err != syscall.EAGAIN {
			return moved(written, err)
		}
		g.awaitFile(file, true, mayWait)
	}
}

func (g *guest) readAtOffset(a arguments, list []buffer) int {
	return g.moveAt(a, list, g.disk(a.int(0), errNoSeek).ReadAt)
}

func (g *guest) writeAtOffset(a arguments, list []buffer) int {
	return g.moveAt(a, list, g.disk(a.int(0), errNoSeek).WriteAt)
}

func (g *guest) moveAt(a arguments, list []buffer, step func([]byte, int64) (int, error)) int {
	start := a.int64(3)
	if start < 0 {
		panic(errInvalid)
	}
	return moved(g.move(list, 0, func(piece []byte, offset int) (int, error) {
		g.p.Meter.Scan(len(piece))
		return step(piece, start+int64(offset))
	}))
}

// sysSeek takes a descriptor, the high and low halves of an offset, where to put the result, and whence.
func (g *guest) sysSeek(a arguments) int {
	file := g.file(a.int(0))
	offset := int64(a.u32(1))<<32 | int64(a.u32(2))
	whence := a.u32(4)
	if whence > io.SeekEnd {
		panic(errInvalid)
	}
	if file.isFolder() {
		if whence == io.SeekStart {
			file.listed = int(min(max(offset, 0), math.MaxInt32))
		}
		g.answer64(a.u32(3), int64(file.listed))
		return 0
	}
	g.answer64(a.u32(3), must(file.Seek(offset, int(whence))))
	return 0
}

func (g *guest) sysFtruncate(a arguments) int {
	return done(g.disk(a.int(0), errInvalid).Truncate(a.int64(1)))
}

func (g *guest) sysFallocate(a arguments) int {
	if a.u32(1) != 0 {
		panic(errUnsupported)
	}
	if code := g.allocate(arguments{a[0], uint64(a.int64(2)), uint64(a.int64(4))}); code != success {
		panic(code)
	}
	return 0
}

// The bits of poll's events.
const (
	pollIn      = 0x01 | 0x40
	pollOut     = 0x04 | 0x100
	pollError   = 0x08
	pollHungUp  = 0x10
	pollInvalid = 0x20
)

// A polled is a descriptor that a thread waits on.
type polled struct {
	fd             int
	wanted, events uint16
}

func (g *guest) eventsOf(fd int) (events uint16) {
	if fd >= len(g.files) || g.files[fd] == nil {
		return pollInvalid
	}
	state := g.files[fd].Readiness()
	if state.Readable {
		events |= pollIn
	}
	if state.Writable {
		events |= pollOut
	}
	if state.Failed {
		events |= pollError
	}
	if state.HungUp {
		events |= pollHungUp
	}
	return events
}

// awaitEvents sets the events of each descriptor, once any has one that it wants.
func (g *guest) awaitEvents(list []polled, timeoutAddress uint32) {
	g.await(g.timeout(timeoutAddress), func() (some bool) {
		g.p.Meter.Work(len(list))
		for i := range list {
			if list[i].fd >= 0 {
				list[i].events = g.eventsOf(list[i].fd) & list[i].wanted
				some = some || list[i].events != 0
			}
		}
		return some
	})
}

func (g *guest) sysPoll(a arguments) (count int) {
	const entrySize, polledSize = 8, 16
	if a.u32(1) > maxDescriptors {
		panic(errInvalid)
	}
	g.reserve(polledSize * a.int(1))
	defer g.release(polledSize * a.int(1))
	list := make([]polled, a.u32(1))
	in := g.array(a.u32(0), a.u32(1), entrySize)
	for i := range list {
		entry := in[i*entrySize:]
		list[i] = polled{fd: int(int32(get32(entry))), wanted: uint16(get32(entry[4:])) | pollError | pollHungUp | pollInvalid}
	}
	g.withMask(a.u32(3), func() { g.awaitEvents(list, a.u32(2)) })
	out := g.array(a.u32(0), a.u32(1), entrySize)
	for i, entry := range list {
		put16(out[i*entrySize+6:], entry.events)
		if entry.events != 0 {
			count++
		}
	}
	return count
}

// sysSelect takes how many descriptors there are, the three sets of them, and a timeout.
func (g *guest) sysSelect(a arguments) (count int) {
	const mostDescriptors = 1024
	if a.u32(0) > mostDescriptors {
		panic(errInvalid)
	}
	size := (a.u32(0) + 31) / 32 * 4
	wanted := [...]uint16{pollIn | pollHungUp | pollError, pollOut | pollError, 0} // there is no urgent data
	var list []polled
	var sets []uint32 // the address of each one's set
	for i, events := range wanted {
		if set := a.u32(1 + i); set != 0 {
			bits := g.bytes(set, size)
			for fd := range a.int(0) {
				if bits[fd/8]&(1<<(fd%8)) != 0 {
					g.file(fd)
					list = append(list, polled{fd: fd, wanted: events})
					sets = append(sets, set)
				}
			}
		}
	}
	var mask uint32
	if a.u32(5) != 0 {
		mask = get32(g.bytes(a.u32(5), 4))
	}
	g.withMask(mask, func() { g.awaitEvents(list, a.u32(4)) })
	for i, entry := range list {
		if entry.events != 0 {
			count++
			continue
		}
		g.bytes(sets[i]+uint32(entry.fd/8), 1)[0] &^= 1 << (entry.fd % 8)
		g.settle()
	}
	return count
}
