package repo

import (
	"slices"
	"time"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/gitformat"
	"github.com/vsh/vsh/vfs"
)

// A stat is what the index notes of a file so as not to read it again.
type stat gitformat.Stat

const (
	statMode = gitformat.StatMode
	statSize = gitformat.StatSize
)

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
	count, entries := gitformat.ParseIndex(r.Meter, text)
	r.Meter.Reserve(budget.Times(count, entrySize))
	files := make(Files, 0, count)
	for e := range entries {
		if !IsSafePath(e.Path) {
			Fatalf("the index has the invalid path '%s'", e.Path)
		}
		files = append(files, Entry{
			Path: e.Path, ID: e.ID, Mode: e.Stat[statMode], Stage: e.Stage,
			Intent: e.Intent, Assume: e.Assume, Skip: e.Skip, stat: stat(e.Stat),
		})
	}
	return files
}

func (r *Repo) encodeIndex(files Files) []byte {
	return gitformat.EncodeIndex(r.Meter, func(yield func(gitformat.IndexEntry) bool) {
		for _, e := range files {
			entry := gitformat.IndexEntry{
				Path: e.Path, ID: e.ID, Stat: gitformat.Stat(e.stat), Stage: e.Stage,
				Intent: e.Intent, Assume: e.Assume, Skip: e.Skip,
			}
			if !yield(entry) {
				return
			}
		}
	})
}

// Stage applies updates to the index, as Files.With does, and writes it.
func (r *Repo) Stage(updates Files) { r.SetIndex(r.Index().Files.With(updates)) }

// SetIndex replaces the index and writes it. What it knew of unchanged files is kept.
func (r *Repo) SetIndex(files Files) {
	x := r.Index()
	r.permitAll(files)
	files = slices.Clone(files)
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
		e.stat[statMode] = e.Mode
	}
	data := r.encodeIndex(files)
	name := r.indexPath()
	if r.Sealed { // the lock file is not sealed, so it must not become the index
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

// CheckWritable stops the command before it changes anything, if it could not write the index.
func (r *Repo) CheckWritable() {
	r.lock(r.indexPath(), "")
	_ = r.FS.Unlink(r.indexPath() + ".lock")
}
