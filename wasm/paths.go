package wasm

import (
	"io/fs"
	"os"
	"strings"

	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

const (
	// workingFolder stands for it in place of a descriptor, as wasi-libc's AT_FDCWD does.
	workingFolder = -2
	followLinks   = 1
	maxPath       = 4096
)

func (g *guest) text(address, size uint64) string {
	if uint32(size) >= maxPath {
		panic(errNameTooLong)
	}
	text := string(g.bytes(uint32(address), uint32(size)))
	if strings.IndexByte(text, 0) >= 0 {
		panic(errInvalid)
	}
	return text
}

// path returns a name from the guest's memory, under a folder that is open. It may lead out of
// that folder: the shell's filesystem is the sandbox.
func (g *guest) path(fd, address, size uint64) string {
	g.p.Meter.Work(10)
	name := g.text(address, size)
	if name == "" || name[0] == '/' || int32(fd) == workingFolder {
		return name
	}
	if g.file(int(int32(fd))).preopen == "." && g.lostItsSlash(uint32(address)) {
		return "/" + name
	}
	return proc.JoinPath(g.folder(int(int32(fd))), name)
}

// lostItsSlash reports whether a name is the rest of an absolute path. wasi-libc makes a path relative by
// pointing past its first slash, which is then still there, with no more of a path before it.
func (g *guest) lostItsSlash(address uint32) bool {
	if address < 2 {
		return false
	}
	before := g.bytes(address-2, 2)
	return before[1] == '/' && before[0] <= ' '
}

// pathOrFile is path, or the open file itself for a null address.
func (g *guest) pathOrFile(a arguments) string {
	if a.u32(1) == 0 {
		return g.pathOf(a.int(0))
	}
	return g.path(a[0], a[1], a[2])
}

func (g *guest) folder(fd int) string {
	if !g.disk(fd, errNotFolder).Type().IsDir() {
		panic(errNotFolder)
	}
	return g.pathOf(fd)
}

// pathOf returns where an open file is. One that has moved since is not mistaken for what took its place.
func (g *guest) pathOf(fd int) string {
	file := g.disk(fd, errInvalid)
	if g.file(fd).preopen == "" && !must(file.Stat()).Same(must(g.p.FS.Stat(file.Path()))) {
		panic(errNoEntry)
	}
	return file.Path()
}

func (g *guest) isSymlink(path string) bool {
	info, err := g.p.FS.Lstat(path)
	return err == nil && info.IsSymlink()
}

func (g *guest) setCreateMode(a arguments) errno {
	g.createMode = a.int(0) & 0o7777
	return success
}

func (g *guest) takeCreateMode(mode int) fs.FileMode {
	if g.createMode >= 0 {
		mode, g.createMode = g.createMode, -1
	}
	return vfs.FileMode(uint32(mode))
}

func (g *guest) open(a arguments) errno {
	const create, folder, exclusive, truncate = 1, 2, 4, 8
	mode := g.takeCreateMode(0o666)
	path, how, rights, flags := g.path(a[0], a[2], a[3]), a[4], a[5], uint16(a[7])
	result, file := g.bytes(a.u32(8), 4), &openFile{flags: flags}
	flag := os.O_RDWR
	if rights&rightWrite == 0 || how&folder != 0 || reopensFolder(g.p.FS, path, rights) {
		flag, file.denied = os.O_RDONLY, rightWrite
	} else if rights&rightRead == 0 {
		flag, file.denied = os.O_WRONLY, rightRead|rightReadFolder
	}
	for _, bit := range [...]struct {
		set  bool
		flag int
	}{{how&create != 0, os.O_CREATE}, {how&exclusive != 0, os.O_EXCL}, {how&truncate != 0, os.O_TRUNC}, {flags&flagAppend != 0, os.O_APPEND}} {
		if bit.set {
			flag |= bit.flag
		}
	}
	if a[1]&followLinks == 0 && how&exclusive == 0 && g.isSymlink(path) {
		return errLoop
	}
	if how&folder != 0 && !must(g.p.FS.Stat(path)).IsDir() {
		return errNotFolder
	}
	file.File = must(g.p.OpenFile(path, flag, mode))
	put32(result, uint32(g.addFile(file)))
	return success
}

// reopensFolder reports whether a guest that asks for the right to list has named a folder. It may
// ask for all the rights that a folder passes on, though that to write cannot apply.
func reopensFolder(view *vfs.View, path string, rights uint64) bool {
	if rights&rightReadFolder == 0 || path != "." && !strings.HasSuffix(path, "/.") {
		return false
	}
	info, err := view.Stat(path)
	return err == nil && info.IsDir()
}

func (g *guest) mkdir(a arguments) errno {
	mode := g.takeCreateMode(0o777)
	return toErrno(g.p.FS.Mkdir(g.path(a[0], a[1], a[2]), mode))
}

func (g *guest) rmdir(a arguments) errno  { return toErrno(g.p.FS.Rmdir(g.path(a[0], a[1], a[2]))) }
func (g *guest) unlink(a arguments) errno { return toErrno(g.p.FS.Unlink(g.path(a[0], a[1], a[2]))) }
func (g *guest) chdir(a arguments) errno  { return toErrno(g.p.FS.Chdir(g.pathOrFile(a))) }

func (g *guest) rename(a arguments) errno {
	return toErrno(g.p.FS.Rename(g.path(a[0], a[1], a[2]), g.path(a[3], a[4], a[5])))
}

func (g *guest) link(a arguments) errno {
	existing := g.path(a[0], a[2], a[3])
	if a[1]&followLinks != 0 {
		existing = must(g.p.FS.Realpath(existing))
	}
	return toErrno(g.p.FS.Link(existing, g.path(a[4], a[5], a[6])))
}

func (g *guest) symlink(a arguments) errno {
	return toErrno(g.p.FS.Symlink(g.text(a[0], a[1]), g.path(a[2], a[3], a[4])))
}

func (g *guest) readlink(a arguments) errno {
	target := must(g.p.FS.Readlink(g.path(a[0], a[1], a[2])))
	return g.answer(a.u32(5), copy(g.bytes(a.u32(3), a.u32(4)), target))
}

func (g *guest) access(a arguments) errno {
	return toErrno(g.p.FS.Access(g.pathOrFile(a), fs.FileMode(a[3]&7)<<6))
}

func (g *guest) chmod(a arguments) errno {
	return toErrno(g.p.FS.Chmod(g.pathOrFile(a), vfs.FileMode(a.u32(3)&0o7777)))
}

func (g *guest) umask(a arguments) errno {
	old := g.p.FS.Umask
	g.p.FS.Umask = fs.FileMode(a[0]) & fs.ModePerm
	return g.answer(a.u32(1), int(old))
}

func (g *guest) getcwd(a arguments) errno {
	if dir := g.p.FS.Dir() + "\x00"; copy(g.bytes(a.u32(0), a.u32(1)), dir) < len(dir) {
		return errRange
	}
	return success
}
