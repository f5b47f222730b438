package repo

import (
	"crypto/sha1"
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/vfs"
)

// A stat is what the index notes of a file so as not to read it again. The fields are in the
// index's order: ctime and mtime with their nanoseconds, device, inode, mode, owner, group, size.
type stat [10]uint32

const statMode, statSize = 6, 9

func statOf(info *vfs.Info) stat {
	changed, modified := info.ChangeTime(), info.ModTime()
	return stat{uint32(changed.Unix()), uint32(changed.Nanosecond()), uint32(modified.Unix()), uint32(modified.Nanosecond()), statSize: uint32(info.Size())}
}

// matches reports whether a file is as the index noted it. The filesystem gives a host file's
// mtime for its ctime too, so an equal ctime says nothing.
func (s stat) matches(noted stat) bool {
	changed, modified := [2]uint32(s[:2]), [2]uint32(s[2:4])
	return s[statSize] == noted[statSize] && modified == [2]uint32(noted[2:4]) && (changed == modified || changed == [2]uint32(noted[:2]))
}

// An Index is the staged files.
type Index struct {
	Files   Files
	written time.Time
}

// isRacy reports whether a file could have changed again without its time showing it.
func (x *Index) isRacy(e Entry) bool {
	return !e.fresh && !time.Unix(int64(e.stat[2]), int64(e.stat[3])).Before(x.written)
}

// vouchesFor reports whether a file of the given mode and stat data must have the content of its entry.
func (x *Index) vouchesFor(e Entry, mode uint32, now stat) bool {
	return now.matches(e.stat) && mode == e.Mode && e.Stage == 0 && !e.Intent && !x.isRacy(e)
}

const (
	flagAssume   = 0x8000
	flagExtended = 0x4000
	flagSkip     = 0x4000 // these two are in the extended flags
	flagIntent   = 0x2000
)

func (r *Repo) indexPath() string {
	if name := r.Getenv("GIT_INDEX_FILE"); name != "" {
		return r.FS.Abs(name)
	}
	return r.Path("index")
}

// Index returns the index, which is read once.
func (r *Repo) Index() *Index {
	if r.index != nil {
		return r.index
	}
	if r.index = (&Index{}); r.Dir == "" {
		return r.index
	}
	info, err := r.store.Stat(r.indexPath())
	if isAbsent(err) {
		return r.index
	}
	held := r.Meter.Held()
	data, err := r.slurp(r.store, r.indexPath())
	if err != nil {
		Fatalf("%s: index file open failed: %v", r.indexPath(), err)
	}
	r.index = &Index{r.parseIndex(data), info.ModTime()}
	if r.kept += r.Meter.Held() - held; r.Sealed {
		for _, e := range r.index.Files {
			if !r.Hidden(e.Path) {
				r.clear(e.ID)
			}
		}
	}
	return r.index
}

// WithoutIndex makes all files count as untracked, and outside a repository takes the working folder for the work tree.
func (r *Repo) WithoutIndex() {
	if r.index = (&Index{}); r.Root == "" {
		r.Root = r.FS.Dir()
	}
}

// Reload forgets what another process may have changed.
func (r *Repo) Reload() { r.index, r.packed, r.attributes, r.ignores = nil, nil, nil, nil }

func (r *Repo) parseIndex(text string) Files {
	const fixed = 62
	data, be := bytesOf(text), binary.BigEndian
	corrupt := func(is bool) {
		if is {
			Fatalf("index file corrupt")
		}
	}
	end := len(data) - sha1.Size
	corrupt(end < 12 || text[:4] != "DIRC")
	corrupt(ID(data[end:]) != ID{} && ID(data[end:]) != sha1.Sum(data[:end]))
	version, count, at := be.Uint32(data[4:]), int(be.Uint32(data[8:])&math.MaxInt32), 12
	corrupt(version < 2 || version > 4 || count > end/fixed)
	r.Meter.Reserve(budget.Times(count, entrySize))
	files, previous := make(Files, count), Entry{}
	for i := range files {
		corrupt(at+fixed+2 > end)
		e, start, flags := &files[i], at, be.Uint16(data[at+60:])
		for j := range e.stat {
			e.stat[j] = be.Uint32(data[at+4*j:])
		}
		e.ID, e.Mode, e.Stage, e.Assume = ID(data[at+40:]), e.stat[statMode], uint8(flags>>12&3), flags&flagAssume != 0
		if at += fixed; flags&flagExtended != 0 {
			e.Skip, e.Intent = be.Uint16(data[at:])&flagSkip != 0, be.Uint16(data[at:])&flagIntent != 0
			at += 2
		}
		if version == 4 {
			source := strings.NewReader(text[at:end])
			dropped := readOffset(source)
			corrupt(dropped > int64(len(previous.Path)))
			e.Path, at = previous.Path[:len(previous.Path)-int(dropped)], end-source.Len()
			r.Meter.Reserve(len(e.Path))
		}
		length := strings.IndexByte(text[at:end], 0)
		corrupt(length < 0)
		if e.Path, at = e.Path+text[at:at+length], at+length+1; version != 4 {
			at += (start - at) & 7
		}
		if e.Mode == Folder {
			Fatalf("a sparse index is not supported in vsh")
		} else if e.Path != "" && !IsSafePath(e.Path) {
			Fatalf("the index has the invalid path '%s'", e.Path)
		}
		corrupt(e.Path != "" && (e.Path < previous.Path || e.Path == previous.Path && e.Stage <= previous.Stage))
		previous = *e
	}
	for ; at+8 <= end; at += 8 + int(be.Uint32(data[at+4:])&(math.MaxInt32>>1)) {
		if name := text[at : at+4]; name == "link" {
			Fatalf("a split index is not supported in vsh")
		} else if name[0] > 'Z' {
			Fatalf("the index extension '%s' is not supported in vsh", name)
		}
	}
	corrupt(count > 0 && files[0].Path == "")
	return files
}

// Stage applies updates to the index, as Files.With does, and writes it.
func (r *Repo) Stage(updates Files) { r.SetIndex(r.Index().Files.With(updates)) }

// SetIndex replaces the index and writes it. What it knew of unchanged files is kept.
func (r *Repo) SetIndex(files Files) {
	x, be := r.Index(), binary.BigEndian
	r.permitAll(files)
	files = slices.Clone(files)
	data := be.AppendUint32([]byte("DIRC\x00\x00\x00\x02"), uint32(len(files)))
	for i := range files {
		e := &files[i]
		if e.stat == (stat{}) {
			if old := x.Files.Get(e.Path); old.Same(*e) && old.Stage == e.Stage && old.Intent == e.Intent {
				*e = old
			}
		}
		if x.isRacy(*e) {
			e.stat = stat{} // or the later time of this index would vouch for it
		}
		start, flags, extended := len(data), uint16(min(len(e.Path), 0xfff))|uint16(e.Stage)<<12|bit(e.Assume, flagAssume), bit(e.Skip, flagSkip)|bit(e.Intent, flagIntent)
		data = budget.Grow(r.Meter, data, len(e.Path)+100, 1)
		e.stat[statMode] = e.Mode
		for _, field := range e.stat {
			data = be.AppendUint32(data, field)
		}
		if data = be.AppendUint16(append(data, e.ID[:]...), flags|bit(extended != 0, flagExtended)); extended != 0 {
			data, data[7] = be.AppendUint16(data, extended), 3
		}
		data = append(data, e.Path...)
		data = append(data, make([]byte, 8-(len(data)-start)%8)...)
	}
	sum, name := sha1.Sum(data), r.indexPath()
	if data = append(data, sum[:]...); r.Sealed { // the lock file is not sealed, so it must not become the index
		r.lock(name, asString(data))
		_ = r.FS.Unlink(name + ".lock")
		if err := r.store.WriteFile(name, data, 0o666); err != nil {
			Fatalf("unable to write new index file: %v", err)
		}
	} else {
		r.Replace(name, asString(data))
	}
	x.Files = files
}

func bit(set bool, flag uint16) uint16 {
	if set {
		return flag
	}
	return 0
}

// CheckWritable stops the command before it changes anything, if it could not write the index.
func (r *Repo) CheckWritable() {
	r.lock(r.indexPath(), "")
	_ = r.FS.Unlink(r.indexPath() + ".lock")
}
