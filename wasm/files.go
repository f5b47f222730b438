package wasm

import (
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
	"github.com/vsh/vsh/wasm/internal/instrument"
)

const (
	flagAppend, flagNonblocking = 1, 4

	rightRead, rightWrite, rightReadFolder, allRights = 1 << 1, 1 << 6, 1 << 14, 1<<30 - 1
	// rightsOfContent are those that a folder lacks: to read, seek, tell, write, allocate and set the size.
	rightsOfContent = rightRead | 1<<2 | 1<<5 | rightWrite | 1<<8 | 1<<22

	maxDescriptors = 1 << 16 // the shell's own limit is on files that are open
	maxVectors     = 1024
	// pipeAtom is what can be written to a pipe that is ready, without waiting.
	pipeAtom = 4096
)

// An openFile is what one or more of a guest's descriptors stand for.
type openFile struct {
	*proc.File
	descriptors int
	flags       uint16
	denied      uint64 // rights
	preopen     string // the name that the guest knows the folder by
	ownPipe     bool   // a write with no reader fails, and does not kill

	named *vfs.Info // for a pipe that was opened by a name, what had that name

	listing     []listedEntry
	listingSize int
	listed      int // how many of its entries getdents has given
}

func (file *openFile) isFolder() bool { return file.Disk() != nil && file.Disk().Type().IsDir() }

func (file *openFile) setAppend(appends bool) {
	if disk := file.Disk(); disk != nil {
		disk.SetAppend(appends)
	}
}

// openStandardFiles gives the guest its streams, and the folders through which it reaches the rest.
func (g *guest) openStandardFiles(module instrument.Module) {
	for _, fd := range g.p.FS.Descriptors.ListDescriptors() {
		if fd < 3 || module.UsesHost {
			g.setFile(fd, &openFile{File: g.p.Dup(fd)})
		}
	}
	var folders []string
	switch {
	case module.UsesHost: // it names workingFolder instead
	case module.BuiltByGo: // it makes paths absolute with $PWD
		folders = []string{"/"}
	case g.p.FS.Dir() == "/":
		folders = []string{"."}
	default:
		// wasi-libc cannot tell "/a" from "a". So it is given the working folder, and by name
		// each folder at the top that hides nothing in the working folder.
		folders = []string{"."}
		top, _ := g.p.FS.ReadDir("/")
		for _, entry := range top {
			if _, err := g.p.FS.Lstat(entry.Name); err != nil {
				folders = append(folders, "/"+entry.Name)
			}
		}
	}
	for _, name := range folders {
		if file, err := g.p.Open(name); err == nil {
			g.setFile(max(3, len(g.files)), &openFile{File: file, preopen: name})
		}
	}
}

func (g *guest) file(fd int) *openFile {
	if fd < 0 || fd >= len(g.files) || g.files[fd] == nil {
		panic(errBadFile)
	}
	return g.files[fd]
}

// disk returns a file that is not a pipe.
func (g *guest) disk(fd int, otherwise errno) *vfs.File {
	file := g.file(fd).Disk()
	if file == nil {
		panic(otherwise)
	}
	return file
}

// setFile points a descriptor at a file, or closes it for nil.
func (g *guest) setFile(fd int, file *openFile) {
	if more := fd + 1 - len(g.files); more > 0 {
		g.reserve(16 * more)
		g.files = append(g.files, make([]*openFile, more)...)
	}
	if file != nil {
		file.descriptors++
	}
	if old := g.files[fd]; old != nil {
		if old.descriptors--; old.descriptors == 0 {
			g.release(old.listingSize)
			_ = old.Close() // it never fails
		}
	}
	g.files[fd] = file
}

// addFile gives a file the lowest free descriptor.
func (g *guest) addFile(file *openFile) int {
	fd := slices.Index(g.files, nil)
	if fd < 0 {
		fd = len(g.files)
	}
	g.p.Meter.Scan(fd)
	g.setFile(fd, file)
	return fd
}

func (g *guest) closeFile(a arguments) errno {
	g.file(a.int(0))
	g.setFile(a.int(0), nil)
	return success
}

func (g *guest) renumber(a arguments) errno {
	if from, _ := g.file(a.int(0)), g.file(a.int(1)); a.int(0) != a.int(1) {
		g.setFile(a.int(1), from)
		g.setFile(a.int(0), nil)
	}
	return success
}

func (g *guest) dup(a arguments) errno {
	file, to := g.file(a.int(0)), a.int(1)
	switch {
	case to >= maxDescriptors:
		return errBadFile
	case to >= 0:
		g.setFile(to, file)
	case len(g.files) >= maxDescriptors && !slices.Contains(g.files, nil):
		return errTooManyOpen
	default:
		to = g.addFile(file)
	}
	return g.answer(a.u32(2), to)
}

func (g *guest) pipe(a arguments) errno {
	ends := g.bytes(a.u32(0), 8)
	check(must(g.p.Open("/dev/null")).Close()) // opening is what the limit on descriptors refuses
	r, w := g.p.Pipe()
	put32(ends, uint32(g.addFile(&openFile{File: r, denied: rightWrite})))
	put32(ends[4:], uint32(g.addFile(&openFile{File: w, denied: rightRead | rightReadFolder, ownPipe: true})))
	return success
}

func (g *guest) preopenSize(a arguments) errno {
	name := g.file(a.int(0)).preopen
	if name == "" {
		return errBadFile
	}
	return g.answer64(a.u32(1), int64(len(name))<<32)
}

func (g *guest) preopenName(a arguments) errno {
	if name := g.file(a.int(0)).preopen; copy(g.bytes(a.u32(1), a.u32(2)), name) < len(name) {
		return errNameTooLong
	}
	return success
}

func (g *guest) describe(a arguments) errno {
	kind := fs.ModeDir
	rights := uint64(allRights) // a device with the right to seek is no terminal
	var flags uint16
	if a.int(0) != workingFolder {
		file := g.file(a.int(0))
		kind = fs.ModeNamedPipe
		if file.Disk() != nil {
			kind = file.Disk().Type()
		}
		rights &^= file.denied
		flags = file.flags &^ flagAppend
		if file.Flag()&os.O_APPEND != 0 {
			flags |= flagAppend
		}
	}
	if kind.IsDir() {
		rights = allRights &^ rightsOfContent
	}
	out := g.bytes(a.u32(1), 24)
	put16(out, uint16(fileType(kind)))
	put16(out[2:], flags)
	put64(out[8:], rights)
	put64(out[16:], allRights)
	return success
}

func (g *guest) setFlags(a arguments) errno {
	file := g.file(a.int(0))
	file.flags = uint16(a[1])
	file.setAppend(file.flags&flagAppend != 0)
	return success
}

// transfer moves data to or from each of the buffers that a[1] and a[2] list, until one is not
// filled. It stores the total at result.
func (g *guest) transfer(a arguments, result uint32, move func(buffer []byte, done int) (int, error)) errno {
	if a.u32(2) > maxVectors {
		return errInvalid
	}
	done := 0
	for vector := range slices.Chunk(g.array(a.u32(1), a.u32(2), 8), 8) {
		for address, left := get32(vector), get32(vector[4:]); left > 0; {
			buffer := g.bytes(address, min(left, maxPiece))
			n, err := move(buffer[:min(len(buffer), maxTransfer-done)], done)
			g.settle()
			if done += n; done == 0 {
				check(err)
			}
			if n < len(buffer) {
				return g.answer(result, done)
			}
			address, left = address+uint32(n), left-uint32(n)
		}
	}
	return g.answer(result, done)
}

// maxTransfer keeps a count within 31 bits.
const maxTransfer = 1 << 30

func (g *guest) read(a arguments) errno {
	file := g.file(a.int(0))
	return g.transfer(a, a.u32(3), func(buffer []byte, done int) (int, error) {
		if done > 0 && file.Disk() == nil {
			return 0, nil // more might never come
		} else if file.flags&flagNonblocking != 0 && !file.Ready(false) {
			panic(errAgain)
		}
		return file.Read(buffer)
	})
}

func (g *guest) write(a arguments) errno {
	file := g.file(a.int(0))
	return g.transfer(a, a.u32(3), func(buffer []byte, done int) (int, error) {
		if file.flags&flagNonblocking != 0 && file.Disk() == nil {
			if done > 0 {
				return 0, nil
			} else if !file.Ready(true) {
				panic(errAgain)
			}
			buffer = buffer[:min(len(buffer), pipeAtom)]
		}
		if file.ownPipe {
			return file.WriteNoSignal(buffer)
		}
		return file.Write(buffer)
	})
}

func (g *guest) readAt(a arguments) errno {
	return g.transferAt(a, g.disk(a.int(0), errNoSeek).ReadAt)
}

func (g *guest) writeAt(a arguments) errno {
	return g.transferAt(a, g.disk(a.int(0), errNoSeek).WriteAt)
}

func (g *guest) transferAt(a arguments, move func([]byte, int64) (int, error)) errno {
	return g.transfer(a, a.u32(4), func(buffer []byte, done int) (int, error) {
		g.p.Meter.Scan(len(buffer))
		return move(buffer, int64(a[3])+int64(done))
	})
}

func (g *guest) seek(a arguments) errno {
	if a.u32(2) > io.SeekEnd {
		return errInvalid
	}
	if g.file(a.int(0)).isFolder() {
		return errBadFile
	}
	return g.answer64(a.u32(3), must(g.file(a.int(0)).Seek(int64(a[1]), a.int(2))))
}

func (g *guest) truncate(a arguments) errno {
	return toErrno(g.disk(a.int(0), errInvalid).Truncate(int64(a[1])))
}

func (g *guest) allocate(a arguments) errno {
	file, end := g.disk(a.int(0), errNoSeek), int64(a[1]+a[2])
	if int64(a[1]) < 0 || int64(a[2]) <= 0 || end < 0 {
		return errInvalid
	} else if end <= must(file.Stat()).Size() {
		return success
	}
	return toErrno(file.Truncate(end))
}

func (g *guest) lock(a arguments) errno {
	timeout := proc.Forever
	if a.u32(1) > uint32(proc.Exclusive) {
		return errInvalid
	} else if a.u32(2) == 0 {
		timeout = 0
	}
	if !must(g.file(a.int(0)).Lock(proc.LockMode(a.u32(1)), timeout)) {
		return errAgain
	}
	return success
}
