package repo

import (
	"slices"
	"time"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/gitformat"
)

// An Index is the staged files.
//
// Files is in order of path and stage. A path has either one entry of stage 0, or up to three
// for the sides of a conflict. The slice is never changed in place: SetIndex replaces it, so a
// caller may keep it to go back to, and the shell's commands may share it.
type Index struct {
	Files   Files
	written time.Time    // when its file was, which is how far its notes of files can be trusted
	read    *parsedIndex // what Files was at first, if there was a file
	copied  *int64       // timeOfCopy, once it is known
}

func (r *Repo) indexPath() string {
	if name := r.Getenv("GIT_INDEX_FILE"); name != "" {
		return r.FS.Abs(name)
	}
	return r.Path("index")
}

// Index returns the index, which is read once. A repository without one has an empty one.
func (r *Repo) Index() *Index {
	if r.index == nil {
		r.index = r.readIndex()
	}
	return r.index
}

func (r *Repo) readIndex() *Index {
	if r.Dir == "" {
		return &Index{}
	}
	view, _ := r.indexView()
	info, err := view.Stat(r.indexPath())
	if isAbsent(err) {
		return &Index{}
	} else if err != nil {
		Fatalf("%s: index file open failed: %v", r.indexPath(), err)
	}
	index := &Index{}
	r.Keep(func() {
		index.read = r.recallIndex(view, info.Size())
		if index.read == nil {
			index.read = r.learnIndex(view)
		}
		index.Files = index.read.files
		index.written = info.ModTime()
	})
	return index
}

func (r *Repo) parseIndex(text string) Files {
	count, entries := gitformat.ParseIndex(r.Meter, text)
	r.Meter.Reserve(budget.Times(count, entrySize))
	files := make(Files, 0, count)
	safeDir := ""
	for e := range entries {
		if !isSafeBelow(safeDir, e.Path) {
			Fatalf("the index has the invalid path '%s'", e.Path)
		}
		safeDir = parentDir(e.Path)
		files = append(files, Entry{
			Path: e.Path, ID: e.ID, Mode: e.Stat[statMode], Stage: e.Stage,
			Intent: e.Intent, Assume: e.Assume, Skip: e.Skip, stat: stat(e.Stat),
		})
	}
	return slices.Clip(files)
}

// WithoutIndex makes all files count as untracked, and outside a repository takes the working folder for the work tree.
func (r *Repo) WithoutIndex() {
	r.index = &Index{}
	if r.Root == "" {
		r.Root = r.FS.Dir()
	}
}

// Stage applies updates to the index, as Files.With does, and writes it.
func (r *Repo) Stage(updates Files) { r.SetIndex(r.Index().Files.With(updates)) }

// NoteSizes is told of entries that were just checked out. A conversion may have given a file
// another size than the index has noted, and git takes such a file for changed without reading it.
func (r *Repo) NoteSizes(written Files) {
	var resized Files
	for _, e := range written {
		staged := r.Index().Files.Get(e.Path)
		noted := staged.stat[statSize]
		if staged.Same(e) && staged.Stage == 0 && noted != 0 && noted != e.stat[statSize] {
			staged.stat, staged.fresh = e.stat, e.fresh
			resized = append(resized, staged)
		}
	}
	if resized != nil {
		r.Stage(resized)
	}
}

// SetIndex replaces the index and writes it. What it knew of unchanged files is kept.
func (r *Repo) SetIndex(files Files) {
	index := r.Index()
	view, sealedWith := r.indexView()
	if sealedWith != nil {
		sealedWith.checkIndex(index.Files, files)
	}

	files = slices.Clone(files)
	for i, e := range files {
		files[i] = index.toRecord(e)
	}
	data := r.encodeIndex(files)

	name := r.indexPath()
	if sealedWith == nil {
		r.Replace(name, asString(data))
	} else {
		// A script can write the lock file, so that must not become the index. It only shows that there is room.
		r.lock(name, asString(data))
		_ = r.FS.Unlink(name + ".lock")
		if err := view.WriteFile(name, data, 0o666); err != nil {
			Fatalf("unable to write new index file: %v", err)
		}
	}
	index.Files = files
}

// toRecord returns an entry as the next index must have it.
func (x *Index) toRecord(e Entry) Entry {
	if e.stat.isUnknown() { // it comes from a tree, and the index may know the same file
		old := x.Files.Get(e.Path)
		if old.Same(e) && old.Stage == e.Stage && old.Intent == e.Intent {
			e = old
		}
	}
	if x.isRacy(e) {
		e.stat = stat{} // or the later time of the next index would vouch for it
	}
	e.stat[statMode] = e.Mode
	return e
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

// CheckWritable stops the command before it changes anything, if it could not write the index.
func (r *Repo) CheckWritable() {
	r.lock(r.indexPath(), "")
	_ = r.FS.Unlink(r.indexPath() + ".lock")
}
