package wasm

import (
	"io/fs"
	"time"

	"github.com/vsh/vsh/internal/kernel/overlay"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

func fileType(mode fs.FileMode) byte {
	switch {
	case mode&fs.ModeCharDevice != 0:
		return 2
	case mode.IsDir():
		return 3
	case mode.IsRegular():
		return 4
	case mode&fs.ModeSymlink != 0:
		return 7
	}
	return 0 // WASI has no type for a pipe
}

func (g *guest) putStat(address uint32, info *vfs.Info) errno {
	out := g.bytes(address, 64)
	// WASI has no permissions. They go in the padding after the type, where other guests do not look.
	kind := uint64(fileType(info.Mode())) | uint64(vfs.UnixMode(info.Mode()))<<16 | uint64(info.UID)<<32
	for i, field := range [...]uint64{info.Dev, info.Ino, kind, uint64(info.Links), uint64(info.Size()),
		timestamp(info.AccessTime()), timestamp(info.ModTime()), timestamp(info.ChangeTime())} {
		put64(out[8*i:], field)
	}
	return success
}

func timestamp(t time.Time) uint64 { return uint64(max(t.UnixNano(), 0)) }

func (g *guest) statFile(a arguments) errno {
	return g.putStat(a.u32(1), must(g.file(a.int(0)).Stat()))
}

func (g *guest) statPath(a arguments) errno {
	stat := g.p.FS.Lstat
	if a[1]&followLinks != 0 {
		stat = g.p.FS.Stat
	}
	return g.putStat(a.u32(4), must(stat(g.path(a[0], a[2], a[3]))))
}

func (g *guest) setFileTimes(a arguments) errno {
	return g.setTimes(g.pathOf(a.int(0)), true, a[1:])
}

func (g *guest) setPathTimes(a arguments) errno {
	return g.setTimes(g.path(a[0], a[2], a[3]), a[1]&followLinks != 0, a[4:])
}

// setTimes takes the times of access and of change, and then two flags for each.
func (g *guest) setTimes(path string, follow bool, a arguments) errno {
	const given, now = 1, 2
	var times [2]time.Time
	for i := range times {
		switch a[2] >> (2 * i) & (given | now) {
		case given:
			times[i] = time.Unix(0, int64(a[i]))
		case now:
			times[i] = g.p.Now()
		case given | now:
			return errInvalid
		}
	}
	return toErrno(g.p.FS.Chtimes(path, times[0], times[1], follow))
}

// direntSize is that of an entry of WASI's listing, without its name.
const direntSize = 24

// A listedEntry has an inode, which is never 0, as some guests skip such an entry.
type listedEntry struct {
	vfs.Entry
	inode uint64
}

// listFolder reads an open folder's entries anew.
func (g *guest) listFolder(file *openFile, path string) {
	entries := must(g.p.FS.ReadDir(path))
	listing := make([]listedEntry, 0, 2+len(entries))
	for _, name := range []string{".", ".."} {
		dots := listedEntry{vfs.Entry{Name: name, Type: fs.ModeDir}, 1}
		if info, err := g.p.FS.Lstat(proc.JoinPath(path, name)); err == nil {
			dots.inode = info.Ino
		}
		listing = append(listing, dots)
	}
	for i, inode := range overlay.InodesOf(g.p.FS, path, entries) {
		listing = append(listing, listedEntry{entries[i], max(inode, 1)})
	}
	size := 0
	for _, entry := range listing {
		size += direntSize + 8 + len(entry.Name)
	}
	g.reserve(size)
	g.release(file.listingSize)
	g.p.Meter.Work(5 * len(listing))
	file.listing = listing
	file.listingSize = size
}

func (g *guest) readFolder(a arguments) errno {
	file, out, next := g.file(a.int(0)), g.bytes(a.u32(1), a.u32(2)), a[3]
	path := g.folder(a.int(0))
	if next == 0 || file.listing == nil {
		g.listFolder(file, path)
	}
	used := 0
	for ; next < uint64(len(file.listing)) && used < len(out); next++ {
		entry, header := file.listing[next], [direntSize]byte{}
		put64(header[:], next+1)
		put64(header[8:], entry.inode)
		put32(header[16:], uint32(len(entry.Name)))
		header[20] = fileType(entry.Type)
		used += copy(out[used:], header[:])
		used += copy(out[used:], entry.Name)
	}
	return g.answer(a.u32(4), used)
}
