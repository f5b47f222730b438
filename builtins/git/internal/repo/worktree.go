package repo

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/text/gitignore"
	"github.com/vsh/vsh/vfs"
)

// isBeyondLink reports whether a folder above a path is a symlink, which git never goes through.
func (r *Repo) isBeyondLink(name string) bool {
	dir := parentDir(name)
	if dir == "" || dir == r.plainDir {
		return false
	}
	for above := dir; above != "" && !strings.HasPrefix(r.plainDir, above); above = parentDir(above) {
		if info, err := r.FS.Lstat(r.Full(above[:len(above)-1])); err != nil {
			dir = parentDir(above)
		} else if info.IsSymlink() {
			return true
		}
	}
	r.plainDir = dir
	return false
}

// Lstat describes a path of the work tree, or returns nil.
func (r *Repo) Lstat(name string) *vfs.Info {
	if r.Meter.Work(10); r.isBeyondLink(name) {
		return nil
	}
	info, err := r.FS.Lstat(r.Full(name))
	if err != nil && !isAbsent(err) && !errors.Is(err, fs.ErrPermission) {
		Fatalf("unable to stat '%s': %v", name, err)
	}
	return info
}

// OnDisk returns what the work tree has in place of an entry of the index. It reads the file
// only if its size or times differ from those that the index has noted.
func (r *Repo) OnDisk(staged Entry) Entry { return r.onDisk(staged, false) }

// AtRisk is OnDisk for a file that will be overwritten or deleted if it is unchanged. It takes no chance for the sake of speed.
func (r *Repo) AtRisk(staged Entry) Entry { return r.onDisk(staged, true) }

func (r *Repo) onDisk(staged Entry, thorough bool) Entry {
	if staged.Assume || staged.Skip {
		return staged
	}
	info := r.Lstat(staged.Path)
	if info != nil && info.IsDir() {
		return r.submodule(staged)
	} else if info == nil || !info.IsRegular() && !info.IsSymlink() {
		return Entry{Path: staged.Path}
	}
	e := Entry{Path: staged.Path, Mode: modeOf(info), Disk: true, fresh: true, stat: r.noteOf(info)}
	if e.Mode != staged.Mode && e.IsFile() {
		if staged.Mode == Symlink && !r.Config.Bool("core.symlinks", true) || !r.Config.Bool("core.filemode", true) && staged.IsFile() {
			e.Mode = staged.Mode
		} else if !r.Config.Bool("core.filemode", true) {
			e.Mode = Regular
		}
	}
	if r.trusts(staged, e.Mode, info, thorough) {
		staged.Disk = true
		return staged
	}
	e.ID = r.identify(e, info.Size(), staged.Mode != 0)
	r.know(e.ID)
	return e
}

func modeOf(info *vfs.Info) uint32 {
	switch {
	case info.IsSymlink():
		return Symlink
	case info.Mode()&vfs.Executable != 0:
		return Executable
	}
	return Regular
}

func (r *Repo) submodule(staged Entry) Entry {
	inner := &Repo{Proc: r.Proc}
	if r.exists(r.Full(staged.Path+"/.git")) && Try(func() { inner.findAt(r.Full(staged.Path)) }) == "" {
		inner.Common = inner.Dir
		if text, ok := r.ReadAt(inner.Dir + "/commondir"); ok {
			inner.Common = r.linkTarget(inner.Dir, strings.TrimSpace(text))
		}
	}
	if head := inner.Head(); !head.IsZero() {
		return Entry{Path: staged.Path, Mode: Gitlink, ID: head}
	} else if staged.Mode == Gitlink {
		return staged
	}
	return Entry{Path: staged.Path}
}

// Content returns the text of an entry, which stays charged.
func (r *Repo) Content(e Entry) (text string) {
	switch {
	case e.Mode == 0:
		return ""
	case e.Mode == Gitlink:
		return "Subproject commit " + e.ID.String() + "\n"
	case !e.Disk:
		if text, ok := r.lent[e.ID]; ok {
			return text
		}
		return r.Object(e.ID, "blob")
	}
	var err error
	if e.Mode == Symlink {
		if text, err = r.FS.Readlink(r.Full(e.Path)); err == nil {
			return text
		}
	}
	if text, err = r.slurp(r.FS, r.Full(e.Path)); err != nil {
		Fatalf("cannot read '%s': %v", e.Path, err)
	}
	return r.ToStore(e.Path, text)
}

// Lend lets Content find a text from outside the repository by its id.
func (r *Repo) Lend(text string) ID {
	if r.lent == nil {
		r.lent = map[ID]string{}
	}
	id := Hash("blob", text)
	r.lent[id] = text
	return id
}

// Absorb writes the content of an entry of the work tree to the repository.
func (r *Repo) Absorb(e Entry) Entry {
	if e.Disk && e.IsFile() && r.needsPreparing(e.Path) {
		r.Scope(func() {
			content, _ := r.ReadAt(r.Full(e.Path))
			r.Prepare(e.Path, content)
		})
	}
	if e.Disk && !r.holds(e.ID, "blob") {
		r.Scope(func() { e.ID = r.Store("blob", r.Content(e)) })
	}
	e.Disk = false
	return e
}

// WorkFiles returns the tracked files that a Pathspec selects, as the work tree has them.
func (r *Repo) WorkFiles(spec Pathspec) Files {
	staged := r.Select(r.Index().Files, spec)
	return r.workFiles(staged, r.startSurvey(staged, false).finish().unchanged)
}

func (r *Repo) workFiles(staged Files, unchanged []bool) Files {
	r.Meter.Reserve(len(staged) * entrySize)
	files := make(Files, 0, len(staged))
	for i, e := range staged {
		if i > 0 && e.Path == staged[i-1].Path {
			continue
		} else if unchanged[i] {
			e.Disk = true
		} else {
			e = r.OnDisk(e)
		}
		if e.Mode != 0 {
			files = append(files, e)
		}
	}
	return files
}

// A Scan is a search for the files that the index does not have.
type Scan struct {
	Spec      Pathspec
	Folders   bool // a folder with no tracked file is listed in place of its files
	Empty     bool // even if it has none
	Pure      bool // but not if it holds an ignored file
	Ignored   bool // ignored files are listed too
	NoIgnores bool // nothing counts as ignored
	Extra     gitignore.Rules
	Tidy      TidyFolders
}

// Others returns the untracked and the ignored paths. Those of folders end in a slash.
func (r *Repo) Others(s Scan) (untracked, ignored []string) {
	inIgnored := r.Above != "" && !s.NoIgnores && r.IgnoredAt(strings.TrimSuffix(r.Above, "/"), true) != ""
	untracked, ignored = r.scan(s, r.Above, r.trackedInWorkspace(), inIgnored)
	slices.Sort(untracked)
	slices.Sort(ignored)
	return untracked, ignored
}

func (r *Repo) trackedInWorkspace() Files {
	if r.Above == "" {
		return r.Index().Files
	}
	return r.Index().Files.Under(strings.TrimSuffix(r.Above, "/"))
}

func (r *Repo) scan(s Scan, dir string, tracked Files, inIgnored bool) (untracked, ignored []string) {
	r.Meter.Call()
	defer r.Meter.Return()
	entries, err := r.FS.ReadDir(r.Full(dir))
	if err == nil && !s.NoIgnores && !inIgnored {
		r.noteListing(dir, entries)
	}
	ahead := tracked // most files come in the index's order, and need no search
	for _, e := range entries {
		r.Meter.Work(4)
		if !e.Type.IsDir() && ahead.skipTo(len(dir), e.Name) {
			continue
		}
		name, isDir := dir+e.Name, e.Type.IsDir()
		if mode := tracked.Get(name).Mode; e.Name == ".git" || mode != 0 && (!isDir || mode == Gitlink || s.Folders) || e.Type&^(fs.ModeDir|fs.ModeSymlink) != 0 ||
			isDir && !s.Spec.Enters(name+"/") {
			continue
		}
		verdict := s.Extra.Match(r.Meter, name, isDir)
		if verdict == gitignore.Unmatched && !s.NoIgnores && !inIgnored {
			_, verdict = r.judge(name, isDir)
		}
		isIgnored := inIgnored || verdict == gitignore.Ignored
		if isIgnored && !s.Ignored {
			continue
		}
		if isDir {
			if s.Tidy[name] {
				continue
			}
			inside := tracked.Under(name)
			name += "/"
			if len(inside) > 0 || !r.exists(r.Full(name+".git/HEAD")) && r.linkedDir(r.Full(name+".git")) == "" {
				others, excluded := r.scan(s, name, inside, isIgnored)
				whole := len(inside) == 0 && s.Folders && s.Spec.Match(name) && (!s.Pure || len(others) == 0 || len(excluded) == 0)
				if whole && !isIgnored && (len(others) > 0 || s.Empty && len(excluded) == 0) {
					others = []string{name}
				} else if whole && (len(excluded) > 0 || s.Empty) {
					excluded = []string{name}
				}
				untracked, ignored = append(untracked, others...), append(ignored, excluded...)
				continue
			}
		}
		if !s.Spec.Match(name) || r.Hidden(strings.TrimSuffix(name, "/")) {
			continue
		}
		if r.Meter.Reserve(len(name) + 64); isIgnored {
			ignored = append(ignored, name)
		} else {
			untracked = append(untracked, name)
		}
	}
	return untracked, ignored
}

// Checkout writes an entry to the work tree in place of whatever is there, and returns it as the index should have it.
func (r *Repo) Checkout(e Entry) Entry {
	if !r.Withheld(e) {
		r.Scope(func() { e = r.Put(e, r.Content(e)) })
	}
	return e
}

// Put is Checkout with the content given.
func (r *Repo) Put(e Entry, text string) Entry {
	name := r.Full(e.Path)
	for i := range len(e.Path) {
		if e.Path[i] == '/' && !strings.HasPrefix(r.plainDir, e.Path[:i+1]) {
			if info, err := r.FS.Lstat(r.Full(e.Path[:i])); err == nil && !info.IsDir() {
				_ = r.FS.Unlink(r.Full(e.Path[:i]))
			}
		}
	}
	if e.Mode == Gitlink {
		_, _ = r.FS.Unlink(name), r.FS.MkdirAll(name, 0o777)
		return e
	}
	if e.IsFile() {
		text = r.ToDisk(e.Path, text)
	}
	err := errors.Join(r.FS.MkdirAll(path.Dir(name), 0o777), r.FS.RemoveAll(name))
	if r.plainDir = ""; err == nil && e.Mode == Symlink {
		err = r.FS.Symlink(text, name)
	} else if err == nil {
		err = create(r.FS, name, text, 0o666|fs.FileMode(e.Mode)&0o111)
	}
	if err != nil {
		Fatalf("unable to create file %s: %v", e.Path, err)
	}
	if path.Base(name) == ".gitattributes" {
		r.attributes = nil
	}
	if info, err := r.FS.Lstat(name); err == nil {
		e.stat, e.fresh = statOf(info), true
	}
	return e
}

// Erase deletes a file of the work tree, and the folders that this leaves empty.
func (r *Repo) Erase(name string) {
	info := r.Lstat(name)
	if r.plainDir = ""; info != nil && info.IsDir() {
		_ = r.FS.Rmdir(r.Full(name))
	} else if info != nil {
		if err := r.FS.Unlink(r.Full(name)); err != nil {
			Fatalf("unable to unlink '%s': %v", name, err)
		}
	}
	for dir := parentDir(name); info != nil && !strings.HasPrefix(r.Prefix, dir) && r.FS.Rmdir(r.Full(dir)) == nil; {
		dir = parentDir(dir)
	}
}
