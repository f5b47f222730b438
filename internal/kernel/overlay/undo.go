package overlay

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/gitplan"
)

// ErrNothingToUndo is the error of an undo for which the history has too few entries.
var ErrNothingToUndo = errors.New("nothing to undo")

// An undo works out what the paths of some entries are to be again. Until it is over nothing changes.
type undo struct {
	fs      *FS
	memory  Memory
	wanted  map[*mount]map[string]*version
	done    *Undone
	finders map[*mount]*gitDirFinder
	packed  map[*mount]*packedValues // as they are with what has been taken back so far
	blocked []string
}

// Undone is what an undo has done to the overlay.
type Undone struct {
	Entries   []HistoryEntry  // the latest first
	trusted   map[string]bool // the labels that have again what the host once had
	committed map[string]bool // those whose undone change had reached the host
}

// Undo takes back the latest count entries that changed files and have not been undone. If someone
// else has changed one of their paths since, and the two changes cannot be merged, nothing is
// undone and the error is ErrConflict.
func (f *FS) Undo(memory Memory, count int) (*Undone, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	defer f.recharge(0)
	f.hold(1)
	defer f.hold(-1)
	troubled := f.watch()
	entries, err := f.latestChanging(count)
	if err != nil {
		return nil, err
	}
	done := &Undone{trusted: map[string]bool{}, committed: map[string]bool{}}
	u := &undo{f, memory, map[*mount]map[string]*version{}, done, map[*mount]*gitDirFinder{}, map[*mount]*packedValues{}, nil}
	if err := u.takeBackAll(entries); err != nil {
		return nil, err
	}
	if err := troubled(); err != nil {
		return nil, err
	}
	if err := f.putVersions(u.wanted); err != nil {
		return nil, err
	}
	for _, e := range entries {
		marked := *e
		marked.Undone = true
		f.history.put(f.owner, e.Number, &marked)
		done.Entries = append(done.Entries, marked.HistoryEntry)
	}
	return done, nil
}

// CommitUndone writes to the host what an undo has taken back of committed changes.
func (f *FS) CommitUndone(memory Memory, done *Undone) (CommitReport, error) {
	if len(done.committed) == 0 {
		return CommitReport{}, nil
	}
	return f.commit(&plan{memory: memory, trusted: done.trusted, exactly: done.committed})
}

func (f *FS) latestChanging(count int) (entries []*entry, err error) {
	for _, e := range f.history.entries.All() {
		if !e.Undone && (len(e.Changes) > 0 || e.TooLarge) {
			entries = append(entries, e)
		}
	}
	switch {
	case count < 1:
		return nil, fmt.Errorf("cannot undo %d runs", count)
	case len(entries) == 0:
		return nil, ErrNothingToUndo
	case len(entries) < count:
		return nil, fmt.Errorf("%w beyond the last %d run(s) that changed files", ErrNothingToUndo, len(entries))
	}
	slices.Reverse(entries)
	return entries[:count], nil
}

func (u *undo) takeBackAll(entries []*entry) (err error) {
	breach := budget.Catch(func() {
		for _, e := range entries {
			if err = u.takeBack(e); err != nil {
				return
			}
		}
	})
	for m := range u.packed {
		u.forgetPacked(m)
	}
	if breach != nil {
		return fmt.Errorf("nothing was undone: %w", breach)
	}
	return err
}

func (u *undo) takeBack(e *entry) error {
	if e.TooLarge {
		return fmt.Errorf("entry %d cannot be undone: what it changed did not fit the history", e.Number)
	}
	for label, r := range e.reverts.All() {
		m, name := u.fs.unlabel(label)
		switch {
		case m == nil || !m.reviewed || m.readOnly:
			return fmt.Errorf("entry %d cannot be undone: %s is read-only or not mounted", e.Number, label)
		case !u.fs.mayShow(m, name, r):
			return fmt.Errorf("entry %d cannot be undone: the rules now hide a file that it changed", e.Number)
		case !u.revert(m, name, r):
			u.blocked = append(u.blocked, label)
		}
	}
	for m, versions := range u.wanted {
		u.checkFolders(m, versions)
	}
	if len(u.blocked) == 0 {
		return nil
	}
	slices.Sort(u.blocked)
	named := strings.Join(slices.Compact(u.blocked[:min(len(u.blocked), 10)]), ", ")
	return fmt.Errorf("entry %d cannot be undone: %s: %w since, or discarded", e.Number, named, ErrConflict)
}

// mayShow reports whether the rules, which may be others than when it was recorded, allow a revert.
func (f *FS) mayShow(m *mount, name string, r *revert) bool {
	if h := m.ignore; h != nil {
		wasSecret := r.before.isRegular() && r.before.isHosts && h.isSecret(name) && !m.wroteItself(name)
		if wasSecret || h.covers(name, r.before.isDir() || r.after.isDir()) {
			return false
		}
	}
	return !slices.ContainsFunc([]*version{f.resolve(m, r.before), f.resolve(m, r.after)}, func(v *version) bool {
		return v.isRegular() && v.lower != "" && (m.layer == nil || v.lower != name && !f.mayReadLower(m, v.lower))
	})
}

// current returns what a path has, with what has been taken back so far.
func (u *undo) current(m *mount, name string) *version {
	if v, decided := u.wanted[m][name]; decided {
		return v
	}
	at := u.fs.locate(&u.fs.state, m, name)
	if !at.exists {
		return nil
	}
	return u.fs.presentVersion(&at)
}

// revert reports whether the path could be given its old version.
func (u *undo) revert(m *mount, name string, r *revert) bool {
	f := u.fs
	current := u.current(m, name)
	before, after := f.resolve(m, r.before), f.resolve(m, r.after)
	if ref := u.repackedRef(m, name, r); ref != nil {
		return ref.revert(current, before, after)
	}
	// While the change is pending, going back to the host's version needs none of its bytes.
	origin := f.origin(m, name)
	isPending := before != nil && before.isHosts && origin != nil && origin.attributes == before.taken
	var wanted *version
	switch {
	case before != nil && !isPending && before.check() != nil:
		return false
	case isAsLeft(current, after, r.afterIsLost):
		wanted = before
	case same(current, before):
		return true // it has been discarded, or put back by hand
	case before == nil && u.isObject(m, name):
		return true
	default:
		if wanted = u.merge(m, name, current, after, before); wanted == nil || r.afterIsLost {
			return false
		}
	}
	if wanted.isRegular() && !isPending && wanted.size <= maxAfterSide && wanted.lower == "" {
		restored := *wanted
		restored.mtime = f.now() // so that a build sees that it has changed
		wanted = &restored
	}
	u.want(m, name, wanted, r)
	u.done.trusted[m.label(name)] = r.before != nil && r.before.isHosts && same(wanted, before)
	return true
}

func (u *undo) want(m *mount, name string, v *version, r *revert) {
	if u.wanted[m] == nil {
		u.wanted[m] = map[string]*version{}
	}
	u.wanted[m][name] = v
	if path.Base(name) == "packed-refs" {
		u.forgetPacked(m)
	}
	if r.isCommitted && u.fs.canCommit(m) {
		u.done.committed[m.label(name)] = true
	}
}

// isAsLeft reports whether a path still has what a run left there.
func isAsLeft(current, after *version, contentIsLost bool) bool {
	switch {
	case current == nil || after == nil:
		return current == after
	case after.isDir():
		return current.isDir()
	case contentIsLost:
		return current.isRegular() && current.size == after.size && current.mtime == after.mtime
	case current.isHosts && after.check() != nil:
		return false
	}
	return sameContent(current, after) && current.mode.Perm() == after.mode.Perm()
}

// inGitDir returns a path's name in the git directory that it lies in, if there is one.
func (u *undo) inGitDir(m *mount, name string) (string, bool) {
	if u.finders[m] == nil {
		u.finders[m] = u.fs.newGitDirFinder(m, &state{})
	}
	dir := u.finders[m].around(path.Dir(name))
	return strings.TrimPrefix(name, dir+"/"), dir != ""
}

func (u *undo) isObject(m *mount, name string) bool {
	inGit, ok := u.inGitDir(m, name)
	return ok && gitplan.RoleOf(inGit) <= gitplan.Derived
}

// merge takes a run's change out of a file that has been changed again since. It returns nil if they overlap.
func (u *undo) merge(m *mount, name string, current, after, before *version) (merged *version) {
	if !after.isRegular() || after.check() != nil {
		return nil
	}
	inGit, isGits := u.inGitDir(m, name)
	if role := gitplan.RoleOf(inGit); !isGits || role == gitplan.Settings || role == gitplan.Other {
		if text, ok := mergeTexts(u.memory, after, before, current); ok {
			return current.withText(text)
		}
		return nil
	}
	meter := u.memory.meter()
	defer meter.Close()
	_ = budget.Catch(func() { // one that is too large to merge is a conflict
		if before == nil {
			before = after.withText("")
		}
		texts, ok := readAll(meter, maxKeptIndex, after, before, current)
		if !ok {
			return
		}
		if text, ok := gitplan.MergeFile(meter, inGit, texts[0], texts[1], texts[2]); ok {
			merged = current.withText(text)
		}
	})
	return merged
}

// checkFolders finds a file that needs a folder where something else is now, and one that is to
// take the place of a folder in which someone has put more.
func (u *undo) checkFolders(m *mount, versions map[string]*version) {
	for name, v := range versions {
		if v == nil {
			continue
		}
		if parent := u.current(m, path.Dir(name)); path.Dir(name) != "." && parent != nil && !parent.isDir() {
			u.blocked = append(u.blocked, m.label(path.Dir(name)))
		}
		if v.isDir() {
			continue
		}
		at := u.fs.locate(&u.fs.state, m, name)
		_ = u.fs.descend(&u.fs.state, &at, func(below *place) error { // what cannot be listed stops the commit
			if v, decided := versions[below.relative()]; !decided || v != nil {
				u.blocked = append(u.blocked, m.label(name))
			}
			return nil
		})
	}
}
