package overlay

import (
	"cmp"
	"path"
	"sync"
)

// A countingLock tells whether anyone may have changed what it guards.
type countingLock struct {
	sync.RWMutex
	writes uint64
}

func (l *countingLock) Lock() {
	l.RWMutex.Lock()
	l.writes++
}

// A shortcut is the way to the last folder that a view worked in. It has passed the rules, and holds until the overlay
// changes. The host may have changed, as it may between any two steps of a walk: no link is followed there.
type shortcut struct {
	owner  *View // a copy of it may be under other rules
	way    trail
	writes uint64
}

// TakeShortcuts is for a view that goes through many files in turn. From then on, only one goroutine may use it.
func TakeShortcuts(v *View) { v.shortcut = &shortcut{owner: v} }

func (v *View) takesShortcuts() bool { return v.shortcut != nil && v.shortcut.owner == v }

// start returns the way as far as it is known for an absolute name, and where in the name that leaves off.
func (v *View) start(t trail, name string) (_ trail, at int) {
	if s := v.shortcut; v.takesShortcuts() && s.writes == v.fs.mu.writes {
		for known := len(s.way); known > 1; known-- {
			if folder := s.way[known-1].path; len(name) > len(folder) && within(name, folder) {
				return append(t[:0], s.way[:known]...), len(folder) + 1
			}
		}
	}
	return append(t[:0], v.fs.top(v.fs.mounts[0])), 1
}

// noteWay takes a trail to a folder, which was found with the lock held for reading.
func (v *View) noteWay(t trail) {
	if s := v.shortcut; v.takesShortcuts() {
		s.way = append(s.way[:0], t...)
		s.writes = v.fs.mu.writes
	}
}

// opensUnseen reports whether the view may open a host's file without first asking what it is.
func (v *View) opensUnseen() bool { return v.takesShortcuts() && opensOnlyRegular() }

// openAsRegular reports whether the name is a regular file of the host that the rules allow, and is now open.
func (v *View) openAsRegular(t trail, file *File) bool {
	folder, name := path.Split(file.name)
	t, err := v.find(t, cmp.Or(folder, "."), true)
	if err != nil || len(file.name) >= maxPath {
		return false
	}
	p, ok := v.fileIn(t.end(), name)
	if !ok || p.node != nil || p.mount.windowsNames {
		return false
	}
	if _, isHosts := p.mount.layer.(*hostLayer); !isHosts {
		return false
	}
	v.noteWay(t)
	return file.attach(p) == nil
}
