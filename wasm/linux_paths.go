package wasm

import (
	"cmp"
	"io/fs"
	"os"
	"time"

	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

const (
	atWorkingFolder = -100
	atNoFollow      = 0x100
	atRemoveFolder  = 0x200
	atFollow        = 0x400
	atEmptyPath     = 0x1000

	// socketFile marks the file that a Unix socket is bound to. The overlay has no such type.
	socketFile = fs.ModeNamedPipe | fs.ModeSticky
)

func (g *guest) pathText(address uint64) string {
	g.p.Meter.Work(10)
	return g.cString(uint32(address), maxPath, errNameTooLong)
}

// pathAt returns a path from the guest's memory, under a folder that is open.
func (g *guest) pathAt(fd, address uint64) string {
	name := g.pathText(address)
	if name == "" || name[0] == '/' || int32(fd) == atWorkingFolder {
		return name
	}
	return proc.JoinPath(g.folder(int(int32(fd))), name)
}

func fileMode(mode uint64) fs.FileMode { return vfs.FileMode(uint32(mode) & 0o7777) }

// linuxType returns the bits of st_mode that give a file's type.
func linuxType(mode fs.FileMode) uint16 {
	switch {
	case mode.IsRegular():
		return 0o100000
	case mode.IsDir():
		return 0o040000
	case mode&fs.ModeSymlink != 0:
		return 0o120000
	case mode&fs.ModeCharDevice != 0:
		return 0o020000
	case mode&fs.ModeSocket != 0, mode&socketFile == socketFile:
		return 0o140000
	}
	return 0o010000
}

func linuxMode(mode fs.FileMode) uint16 {
	if mode&socketFile == socketFile {
		return linuxType(mode) | uint16(mode.Perm())
	}
	return linuxType(mode) | uint16(vfs.UnixMode(mode)&0o7777)
}

// sysStat is statx.
func (g *guest) sysStat(a arguments) int {
	const basicFields, blockSize = 0x7ff, 4096
	var info *vfs.Info
	switch path := g.pathAt(a[0], a[1]); {
	case path == "" && a[2]&atEmptyPath != 0:
		file := g.file(a.int(0))
		info = cmp.Or(file.named, must(file.Stat()))
	case a[2]&atNoFollow != 0:
		info = must(g.p.FS.Lstat(path))
	default:
		info = must(g.p.FS.Stat(path))
	}
	out := g.bytes(a.u32(4), 144)
	clear(out)
	put32(out, basicFields)
	put32(out[4:], blockSize)
	put32(out[16:], uint32(info.Links))
	put32(out[20:], uint32(info.UID))
	put32(out[24:], uint32(info.UID))
	put16(out[28:], linuxMode(info.Mode()))
	put64(out[32:], info.Ino)
	put64(out[40:], uint64(info.Size()))
	put64(out[48:], uint64(info.Blocks))
	putTime(out[64:], info.AccessTime())
	putTime(out[96:], info.ChangeTime())
	putTime(out[112:], info.ModTime())
	put32(out[140:], uint32(info.Dev))
	return 0
}

func putTime(out []byte, t time.Time) {
	put64(out, uint64(t.Unix()))
	put32(out[8:], uint32(t.Nanosecond()))
}

func (g *guest) sysStatfs(a arguments) int {
	must(g.p.FS.Stat(g.pathText(a[0])))
	return g.putUsage(a.u32(2))
}

func (g *guest) sysFstatfs(a arguments) int {
	g.file(a.int(0))
	return g.putUsage(a.u32(2))
}

// putUsage describes the overlay's quotas as a filesystem.
func (g *guest) putUsage(address uint32) int {
	const overlayMagic, blockSize, longestName = 0x794c7630, 4096, 255
	used, size, entries, maxEntries := g.p.FS.Usage()
	free := max(size-used, 0) / blockSize
	out := g.bytes(address, 84)
	clear(out)
	put32(out, overlayMagic)
	put32(out[4:], blockSize)
	for i, count := range [...]int64{size / blockSize, free, free, maxEntries, max(maxEntries-entries, 0)} {
		put64(out[8+8*i:], uint64(count))
	}
	put32(out[56:], longestName)
	put32(out[60:], blockSize)
	return 0
}

func (g *guest) sysGetdents(a arguments) (used int) {
	const headerSize = 19
	file := g.file(a.int(0))
	path := g.folder(a.int(0))
	if file.listed == 0 || file.listing == nil {
		g.listFolder(file, path)
	}
	out := g.bytes(a.u32(1), a.u32(2))
	for ; file.listed < len(file.listing); file.listed++ {
		entry := file.listing[file.listed]
		size := (headerSize + len(entry.Name) + 8) &^ 7
		if used+size > len(out) {
			break
		}
		record := out[used:][:size]
		clear(record)
		put64(record, entry.inode)
		put64(record[8:], uint64(file.listed+1))
		put16(record[16:], uint16(size))
		record[18] = byte(linuxType(entry.Type) >> 12)
		copy(record[headerSize:], entry.Name)
		used += size
	}
	if used == 0 && file.listed < len(file.listing) {
		panic(errInvalid)
	}
	return used
}

func (g *guest) sysGetcwd(a arguments) int {
	if code := g.getcwd(a); code != success {
		panic(code)
	}
	return len(g.p.FS.Dir()) + 1
}

func (g *guest) sysChdir(a arguments) int  { return done(g.p.FS.Chdir(g.pathText(a[0]))) }
func (g *guest) sysFchdir(a arguments) int { return done(g.p.FS.Chdir(g.folder(a.int(0)))) }

func (g *guest) sysUmask(a arguments) int {
	old := g.p.FS.Umask
	g.p.FS.Umask = fs.FileMode(a[0]) & fs.ModePerm
	return int(old)
}

func (g *guest) sysMkdir(a arguments) int {
	return done(g.p.FS.Mkdir(g.pathAt(a[0], a[1]), fileMode(a[2])))
}

func (g *guest) sysMknod(a arguments) int {
	path := g.pathAt(a[0], a[1])
	switch uint16(a[2]) &^ 0o7777 {
	case linuxType(fs.ModeNamedPipe):
		return done(g.p.FS.Mkfifo(path, fileMode(a[2])))
	case linuxType(0), 0:
		return done(must(g.p.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode(a[2]))).Close())
	}
	panic(errNotPermitted)
}

func (g *guest) sysUnlink(a arguments) int {
	if a[2]&atRemoveFolder != 0 {
		return done(g.p.FS.Rmdir(g.pathAt(a[0], a[1])))
	}
	return done(g.p.FS.Unlink(g.pathAt(a[0], a[1])))
}

func (g *guest) sysRename(a arguments) int {
	if a.u32(4) != 0 {
		panic(errInvalid)
	}
	return done(g.p.FS.Rename(g.pathAt(a[0], a[1]), g.pathAt(a[2], a[3])))
}

func (g *guest) sysLink(a arguments) int {
	existing := g.pathAt(a[0], a[1])
	if a[4]&atFollow != 0 {
		existing = must(g.p.FS.Realpath(existing))
	}
	return done(g.p.FS.Link(existing, g.pathAt(a[2], a[3])))
}

func (g *guest) sysSymlink(a arguments) int {
	return done(g.p.FS.Symlink(g.pathText(a[0]), g.pathAt(a[1], a[2])))
}

func (g *guest) sysReadlink(a arguments) int {
	target := must(g.p.FS.Readlink(g.pathAt(a[0], a[1])))
	return copy(g.bytes(a.u32(2), a.u32(3)), target)
}

func (g *guest) sysAccess(a arguments) int {
	path := g.pathAt(a[0], a[1])
	if a[3]&atNoFollow != 0 && g.isSymlink(path) {
		return 0
	}
	return done(g.p.FS.Access(path, fs.FileMode(a[2]&7)<<6))
}

func (g *guest) sysChmod(a arguments) int {
	path := g.pathAt(a[0], a[1])
	if a[3]&atNoFollow != 0 && g.isSymlink(path) {
		panic(errUnsupported)
	}
	return done(g.p.FS.Chmod(path, fileMode(a[2])))
}

func (g *guest) sysFchmod(a arguments) int {
	return done(g.p.FS.Chmod(g.pathOf(a.int(0)), fileMode(a[1])))
}

func (g *guest) sysChown(a arguments) int {
	return done(g.p.FS.Chown(g.pathAt(a[0], a[1]), a.int(2), a.int(3), a[4]&atNoFollow == 0))
}

func (g *guest) sysFchown(a arguments) int {
	return done(g.p.FS.Chown(g.pathOf(a.int(0)), a.int(1), a.int(2), true))
}

func (g *guest) sysTruncate(a arguments) int {
	path := g.pathText(a[0])
	if g.isFIFO(path) {
		panic(errInvalid)
	}
	file := must(g.p.OpenFile(path, os.O_WRONLY, 0))
	defer func() { _ = file.Close() }()
	if file.Disk() == nil {
		panic(errInvalid)
	}
	return done(file.Disk().Truncate(a.int64(1)))
}

// sysSetTimes is utimensat.
func (g *guest) sysSetTimes(a arguments) int {
	const now, omit = 1<<30 - 1, 1<<30 - 2
	times := [2]time.Time{g.p.Now(), g.p.Now()}
	for i := 0; i < len(times) && a.u32(2) != 0; i++ {
		in := g.bytes(a.u32(2)+16*uint32(i), 16)
		switch nanoseconds := get32(in[8:]); {
		case nanoseconds == omit:
			times[i] = time.Time{}
		case nanoseconds < 1e9:
			times[i] = time.Unix(int64(get64(in)), int64(nanoseconds))
		case nanoseconds != now:
			panic(errInvalid)
		}
	}
	if a.u32(1) == 0 {
		return done(g.p.FS.Chtimes(g.pathOf(a.int(0)), times[0], times[1], true))
	}
	return done(g.p.FS.Chtimes(g.pathAt(a[0], a[1]), times[0], times[1], a[3]&atNoFollow == 0))
}
