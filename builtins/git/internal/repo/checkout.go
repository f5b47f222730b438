package repo

import (
	"path"
	"slices"
)

// Obstacles are the files whose content a Switch would lose.
type Obstacles struct {
	Staged    []string // the index has changes to them
	Changed   []string // the work tree has
	Untracked []string // they would be overwritten
	Doomed    []string // they are untracked, and at paths that it removes
}

func (o *Obstacles) isEmpty() bool {
	return len(o.Staged)+len(o.Changed)+len(o.Untracked)+len(o.Doomed) == 0
}

// Switch carries the index and the work tree from one set of files to another, and keeps local
// changes to the files that are the same in both. If there are obstacles it changes nothing.
// Of a hidden file only the entry changes.
func (r *Repo) Switch(from, to Files) *Obstacles {
	var updates Files
	var obstacles Obstacles
	index := r.Index().Files
	for name, row := range Zip(from, to, index) {
		old, wanted, staged := row[0], row[1], row[2]
		isUnstagedAndGoing := old.Mode != 0 && wanted.Mode == 0 && staged.Mode == 0
		isStagedAlready := staged.Same(wanted) && staged.Stage == 0
		switch {
		case isUnstagedAndGoing && !r.Hidden(name):
			obstacles.Doomed = append(obstacles.Doomed, r.inTheWay(name, index)...)
		case old.Same(wanted) || isStagedAlready:
		case r.Hidden(name) || staged.Mode == 0 && r.Withheld(wanted):
			updates = append(updates, wanted)
		default:
			r.findObstacles(&obstacles, old, staged)
			updates = append(updates, wanted)
		}
	}
	if !obstacles.isEmpty() {
		obstacles.Untracked = slices.Compact(obstacles.Untracked)
		return &obstacles
	}
	r.Stage(r.Update(updates))
	return nil
}

// findObstacles notes what would be lost by replacing a path that should hold old.
func (r *Repo) findObstacles(o *Obstacles, old, staged Entry) {
	name := staged.Path
	switch {
	case !staged.Same(old) || staged.Stage != 0:
		o.Staged = append(o.Staged, name)
	case staged.Mode == 0:
		o.Untracked = append(o.Untracked, r.inTheWay(name, r.Index().Files)...)
	case staged.Mode != Gitlink:
		onDisk := r.AtRisk(staged)
		if onDisk.Mode != 0 && !onDisk.Same(staged) {
			o.Changed = append(o.Changed, name)
		}
	}
}

// inTheWay returns the untracked files that a new file at a path would replace: one at that
// path or where it needs a folder, or those in a folder of its name. Ignored files do not count.
func (r *Repo) inTheWay(name string, index Files) []string {
	for end := range len(name) + 1 {
		if end < len(name) && name[end] != '/' {
			continue
		}
		part := name[:end]
		info := r.Lstat(part)
		if info == nil || index.Get(part).Mode != 0 || r.IgnoredAt(part, info.IsDir()) != "" {
			return nil
		}
		if !info.IsDir() {
			return []string{part}
		}
	}
	untracked, _ := r.Others(Scan{Spec: Only(name)})
	return untracked
}

// Update writes entries to the work tree, or deletes the files of those that have no mode. It
// returns them as the index should have them. What can be foreseen to fail does so before any change.
func (r *Repo) Update(updates Files) Files {
	r.CheckWritable()
	for _, e := range updates {
		r.checkAvailable(e)
	}
	for _, e := range updates { // first, as a folder may take a deleted file's place
		if e.Mode == 0 && !r.Hidden(e.Path) {
			r.Erase(e.Path)
		}
	}
	for _, rulesFirst := range []bool{true, false} { // they say how the other files are written
		for i, e := range updates {
			if e.Mode != 0 && (path.Base(e.Path) == ".gitattributes") == rulesFirst {
				updates[i] = r.checkoutUnlessSkipped(e)
			}
		}
	}
	return updates
}

func (r *Repo) checkoutUnlessSkipped(e Entry) Entry {
	e.Skip = r.Index().Files.Get(e.Path).Skip
	if e.Skip {
		return e
	}
	return r.Checkout(e)
}

func (r *Repo) checkAvailable(e Entry) {
	if e.Mode == 0 || e.Mode == Gitlink || r.Withheld(e) {
		return
	}
	if !r.HasObject(e.ID) {
		Fatalf("unable to read sha1 file of %s (%s)", e.Path, e.ID)
	}
	r.Permit(e.ID)
	if e.IsFile() { // these refuse a filter or an encoding that is not supported
		r.usesLFS(e.Path)
		r.encodingOf(e.Path)
	}
}

// Reset makes the index and the work tree hold the given files, whatever is lost. Unless thorough
// is set, it leaves the files alone whose entries are right already.
func (r *Repo) Reset(to Files, thorough bool) {
	var updates Files
	for name, row := range Zip(to, r.Index().Files) {
		wanted, staged := row[0], row[1]
		isStagedRight := wanted.Same(staged) && staged.Stage == 0 && !staged.Intent
		if !isStagedRight || thorough && !r.Hidden(name) && !r.OnDisk(staged).Same(wanted) {
			updates = append(updates, wanted)
		}
	}
	r.Stage(r.Update(updates))
}
