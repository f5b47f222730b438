package wasm

import (
	"io/fs"
	"os"

	"github.com/vsh/vsh/proc"
)

// Linux's flags for open.
const (
	openWriteOnly   = 0o1
	openReadWrite   = 0o2
	openCreate      = 0o100
	openExclusive   = 0o200
	openTruncate    = 0o1000
	openAppend      = 0o2000
	openNonblocking = 0o4000
	openFolder      = 0o200000
	openNoFollow    = 0o400000
	openCloseOnExec = 0o2000000
	openUnnamed     = 0o20000000
)

var openFlags = [...]struct {
	linux uint32
	host  int
}{
	{openWriteOnly, os.O_WRONLY}, {openReadWrite, os.O_RDWR}, {openCreate, os.O_CREATE},
	{openExclusive, os.O_EXCL}, {openTruncate, os.O_TRUNC}, {openAppend, os.O_APPEND},
}

// install points a descriptor at a file, or closes it for nil. The process's own table is kept the
// same, as that is what /dev/fd shows, and what holds a pipe open.
func (g *guest) install(fd int, file *openFile, closeOnExec bool) {
	var handle *proc.File
	if file != nil {
		handle = file.File
	}
	check(g.p.SetFile(fd, handle))
	g.setFile(fd, file)
	if g.closeOnExec == nil {
		g.closeOnExec = map[int]bool{}
	}
	g.closeOnExec[fd] = closeOnExec
}

// freeDescriptor returns the lowest one from the given one on.
func (g *guest) freeDescriptor(from int) int {
	fd := from
	for fd < len(g.files) && g.files[fd] != nil {
		fd++
	}
	g.p.Meter.Scan(fd)
	if fd >= g.p.Allowance().Descriptors {
		panic(errTooManyOpen)
	}
	return fd
}

// adopt gives a new handle a descriptor, with those of open's flags that are kept. It closes the handle if there is none.
func (g *guest) adopt(handle *proc.File, flags uint32) int {
	file := &openFile{File: handle}
	defer func() {
		if file.descriptors == 0 {
			_ = handle.Close()
		}
	}()
	file.setNonblocking(flags&openNonblocking != 0)
	fd := g.freeDescriptor(0)
	g.install(fd, file, flags&openCloseOnExec != 0)
	return fd
}

// adoptPair stores the descriptors of two new handles, or closes both.
func (g *guest) adoptPair(address uint32, first, second *proc.File, flags uint32) int {
	opened := false
	defer func() {
		if !opened {
			_, _ = first.Close(), second.Close()
		}
	}()
	g.bytes(address, 8)
	g.freeDescriptor(g.freeDescriptor(0) + 1)
	g.putWords(address, g.adopt(first, flags), g.adopt(second, flags))
	opened = true
	return 0
}

func (file *openFile) setNonblocking(on bool) {
	file.flags &^= flagNonblocking
	if on {
		file.flags |= flagNonblocking
	}
}

func (g *guest) sysOpen(a arguments) int {
	flags := a.u32(2)
	if flags&openUnnamed != 0 {
		panic(errIsFolder) // as where the kernel is too old for it, which programs allow for
	}
	path := g.pathAt(a[0], a[1])
	flag := 0
	for _, pair := range openFlags {
		if flags&pair.linux != 0 {
			flag |= pair.host
		}
	}
	if flags&openNoFollow != 0 && flags&openExclusive == 0 && g.isSymlink(path) {
		panic(errLoop)
	}
	if flags&openFolder != 0 && !must(g.p.FS.Stat(path)).IsDir() {
		panic(errNotFolder)
	}
	g.freeDescriptor(0)
	var handle *proc.File
	if flags&openReadWrite == 0 && (flags&openNonblocking != 0 || len(g.threads) > 1) && g.isFIFO(path) {
		handle = g.openFIFO(path, flag, flags&openNonblocking == 0)
	} else {
		handle = must(g.p.OpenFile(path, flag, fileMode(a[3])))
	}
	fd := g.adopt(handle, flags)
	if handle.Disk() == nil {
		g.files[fd].named, _ = g.p.FS.Stat(path) // without it, the pipe describes itself
	}
	return fd
}

func (g *guest) isFIFO(path string) bool {
	info, err := g.p.FS.Stat(path)
	return err == nil && info.Mode().Type() == fs.ModeNamedPipe
}

// openFIFO opens one end without stopping the other threads.
func (g *guest) openFIFO(path string, flag int, waits bool) *proc.File {
	both := must(g.p.OpenFile(path, os.O_RDWR, 0)) // with this open, no other opening waits
	end, err := g.p.OpenFile(path, flag, 0)
	_ = both.Close()
	check(err)
	hasOtherEnd := func() bool {
		state := end.Readiness()
		return state.Readable || !state.HungUp && !state.Failed
	}
	opened := false
	defer func() {
		if !opened {
			_ = end.Close()
		}
	}()
	if waits {
		g.await(proc.Forever, hasOtherEnd)
	} else if flag&os.O_WRONLY != 0 && !hasOtherEnd() {
		panic(errNoDevice)
	}
	opened = true
	return end
}

func (g *guest) sysClose(a arguments) int {
	g.file(a.int(0))
	g.install(a.int(0), nil, false)
	return 0
}

func (g *guest) sysPipe(a arguments) int {
	r, w := g.p.Pipe()
	return g.adoptPair(a.u32(0), r, w, a.u32(1))
}

func (g *guest) sysDup(a arguments) int { return g.duplicate(a.int(0), 0, false) }

func (g *guest) duplicate(fd, lowest int, closeOnExec bool) int {
	file := g.file(fd)
	if lowest < 0 {
		panic(errInvalid)
	}
	to := g.freeDescriptor(lowest)
	g.install(to, file, closeOnExec)
	return to
}

func (g *guest) sysDup3(a arguments) int {
	if a.int(0) == a.int(1) {
		panic(errInvalid)
	}
	g.install(a.int(1), g.file(a.int(0)), a.u32(2)&openCloseOnExec != 0)
	return a.int(1)
}

func (g *guest) sysFcntl(a arguments) int {
	const (
		dup, getDescriptorFlags, setDescriptorFlags, getFlags, setFlags = 0, 1, 2, 3, 4
		setLock, setLockAndWait, setOwnLock, setOwnLockAndWait          = 13, 14, 37, 38
		dupCloseOnExec                                                  = 1030
	)
	fd := a.int(0)
	file := g.file(fd)
	switch command := a.u32(1); command {
	case dup, dupCloseOnExec:
		return g.duplicate(fd, a.int(2), command == dupCloseOnExec)
	case getDescriptorFlags:
		if g.closeOnExec[fd] {
			return 1
		}
	case setDescriptorFlags:
		g.install(fd, file, a.u32(2)&1 != 0)
	case getFlags:
		return file.linuxFlags()
	case setFlags:
		file.setNonblocking(a.u32(2)&openNonblocking != 0)
		file.setAppend(a.u32(2)&openAppend != 0)
	case setLock, setOwnLock:
		g.lockRecords(file, a.u32(2), false)
	case setLockAndWait, setOwnLockAndWait:
		g.lockRecords(file, a.u32(2), true)
	default:
		panic(errInvalid)
	}
	return 0
}

func (file *openFile) linuxFlags() (flags int) {
	for _, pair := range openFlags {
		if file.Flag()&pair.host != 0 {
			flags |= int(pair.linux)
		}
	}
	if file.flags&flagNonblocking != 0 {
		flags |= openNonblocking
	}
	return flags
}

// lockRecords locks the whole file, whatever range is asked for.
func (g *guest) lockRecords(file *openFile, address uint32, waits bool) {
	modes := [...]proc.LockMode{proc.Shared, proc.Exclusive, proc.Unlocked}
	kind := int(g.bytes(address, 2)[0])
	if kind >= len(modes) {
		panic(errInvalid)
	}
	g.lockFile(file, modes[kind], waits)
}

func (g *guest) sysFlock(a arguments) int {
	const nonblocking = 4
	mode, ok := map[uint32]proc.LockMode{1: proc.Shared, 2: proc.Exclusive, 8: proc.Unlocked}[a.u32(1)&^nonblocking]
	if !ok {
		panic(errInvalid)
	}
	g.lockFile(g.file(a.int(0)), mode, a.u32(1)&nonblocking == 0)
	return 0
}

func (g *guest) lockFile(file *openFile, mode proc.LockMode, waits bool) {
	if must(file.Lock(mode, 0)) {
		return
	}
	if !waits {
		panic(errAgain)
	}
	must(file.Lock(proc.Unlocked, 0)) // two that wait to upgrade would wait for each other
	var locked bool
	var err error
	g.await(proc.Forever, func() bool {
		if !locked {
			locked, err = file.Lock(mode, 0)
		}
		return locked || err != nil
	})
	check(err)
}

func (g *guest) sysIoctl(a arguments) int {
	const unread, setNonblocking, keepOnExec, closeOnExec = 0x541b, 0x5421, 0x5450, 0x5451
	file := g.file(a.int(0))
	switch request := a.u32(1); request {
	case unread:
		g.answer(a.u32(2), file.Buffered())
	case setNonblocking:
		file.setNonblocking(get32(g.bytes(a.u32(2), 4)) != 0)
	case keepOnExec, closeOnExec:
		g.install(a.int(0), file, request == closeOnExec)
	default:
		g.controlTerminal(file, request, a.u32(2))
	}
	return 0
}
