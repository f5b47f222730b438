package repo

import "slices"

// Obstacles are the files whose content a Switch would lose.
type Obstacles struct {
	Staged, Changed   []string
	Untracked, Doomed []string // it would overwrite the first, and the second are at paths that it removes
}

// Switch carries the index and the work tree from one set of files to another, and keeps local
// changes to the files that are the same in both. If there are obstacles it changes nothing.
func (r *Repo) Switch(from, to Files) *Obstacles {
	var updates Files
	var o Obstacles
	index := r.Index().Files
	for name, row := range Zip(from, to, index) {
		switch old, wanted, staged := row[0], row[1], row[2]; {
		case old.Mode != 0 && wanted.Mode == 0 && staged.Mode == 0 && !r.Hidden(name):
			o.Doomed = append(o.Doomed, r.inTheWay(name, index)...)
			continue
		case old.Same(wanted) || staged.Same(wanted) && staged.Stage == 0:
			continue
		case r.Hidden(name):
		case !staged.Same(old) || staged.Stage != 0:
			o.Staged = append(o.Staged, name)
		case staged.Mode == 0:
			o.Untracked = append(o.Untracked, r.inTheWay(name, index)...)
		case staged.Mode != Gitlink:
			if e := r.OnDisk(staged); e.Mode != 0 && !e.Same(staged) {
				o.Changed = append(o.Changed, name)
			}
		}
		updates = append(updates, row[1])
	}
	if o.Untracked = slices.Compact(o.Untracked); o.Staged != nil || o.Changed != nil || o.Untracked != nil || o.Doomed != nil {
		return &o
	}
	r.Stage(r.Update(updates))
	return nil
}

// inTheWay returns the untracked files that a new file at a path would replace.
func (r *Repo) inTheWay(name string, index Files) []string {
	for i := range len(name) + 1 {
		if i < len(name) && name[i] != '/' {
			continue
		}
		switch info := r.Lstat(name[:i]); {
		case info == nil || index.Get(name[:i]).Mode != 0 || r.IgnoredAt(name[:i], info.IsDir()) != "":
			return nil
		case !info.IsDir():
			return []string{name[:i]}
		}
	}
	untracked, _ := r.Others(Scan{Spec: Only(name)})
	return untracked
}

// Update writes entries to the work tree, or deletes the files of those that have no mode. It
// returns them as the index should have them.
func (r *Repo) Update(updates Files) Files {
	r.CheckWritable()
	for _, e := range updates {
		if e.Mode != 0 && e.Mode != Gitlink && !r.Hidden(e.Path) {
			if !r.HasObject(e.ID) {
				Fatalf("unable to read sha1 file of %s (%s)", e.Path, e.ID)
			}
			r.Permit(e.ID)
		}
	}
	for _, e := range updates {
		if e.Mode == 0 && !r.Hidden(e.Path) {
			r.Erase(e.Path)
		}
	}
	for i, e := range updates {
		if e.Skip = r.Index().Files.Get(e.Path).Skip; e.Mode != 0 && !e.Skip {
			e = r.Checkout(e)
		}
		updates[i] = e
	}
	return updates
}

// Reset makes the index and the work tree hold the given files, whatever is lost. Unless thorough
// is set, it leaves the files alone whose entries are right already.
func (r *Repo) Reset(to Files, thorough bool) {
	var updates Files
	for name, row := range Zip(to, r.Index().Files) {
		if wanted, staged := row[0], row[1]; !wanted.Same(staged) || staged.Stage != 0 || staged.Intent ||
			thorough && !r.Hidden(name) && !r.OnDisk(staged).Same(wanted) {
			updates = append(updates, wanted)
		}
	}
	r.Stage(r.Update(updates))
}
