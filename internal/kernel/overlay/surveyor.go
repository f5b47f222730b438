package overlay

import (
	"io/fs"
	"strings"
)

// A Surveyor is StatFiles for git, which goes through a whole tree in order. It keeps the way to the latest
// folder open, so the next is mostly one step from there. It is for one goroutine, and must be closed.
type Surveyor struct {
	view   *View
	top    string
	way    []stop // has passed the rules
	writes uint64 // of the overlay, for which the way holds
	info   Info
	batch  statBatch
}

// A stop is a folder on a Surveyor's way.
type stop struct {
	place
	held    *heldDir // the host's folder that supplies it, or nil
	entries []Entry  // the host's, if entering it has told them
}

// maxOpenStops bounds the host descriptors of one Surveyor.
const maxOpenStops = 16

// NewSurveyor returns one for the tree at top, whose path is absolute and has no symlinks.
func NewSurveyor(v *View, top string) *Surveyor { return &Surveyor{view: v, top: top} }

// Close gives back the host's descriptors.
func (s *Surveyor) Close() {
	for len(s.way) > 0 {
		s.leave()
	}
}

// Survey is as StatFiles, but an Info may lack a name and an inode. If lists is set and the host alone supplies the folder,
// it returns the entries in order. Hidden ones are among them, so they are never to be shown, nor changed.
func (s *Surveyor) Survey(folder string, names []string, lists bool, visit func(i int, info *Info)) (entries []Entry) {
	f := s.view.fs
	f.mu.RLock()
	defer f.mu.RUnlock()
	if !s.goTo(folder, lists) {
		return nil
	}
	dir := s.latest()
	if lists && dir.held != nil && dir.node == nil && !f.holdsMount(dir.path) {
		if entries = dir.entries; entries == nil {
			entries = dir.mount.layer.(*hostLayer).listOpen(dir.lower, dir.held.host)
		}
	}
	screen := f.screenOf(&dir.place)
	for i, name := range names {
		switch {
		case dir.held == nil || !screen.passesFile(name):
			if s.view.statIn(&dir.place, dir.held, name, &s.info) {
				visit(i, &s.info)
			}
		case s.batch.add(i):
			s.batch.flush(dir.held.host, names, &s.info, visit)
		}
	}
	if s.batch.count > 0 {
		s.batch.flush(dir.held.host, names, &s.info, visit)
	}
	return entries
}

func (s *Surveyor) latest() *stop { return &s.way[len(s.way)-1] }

func (s *Surveyor) leave() {
	s.latest().release()
	s.way = s.way[:len(s.way)-1]
}

func (s *stop) release() {
	if s.held != nil {
		s.held.release()
		s.held = nil
	}
}

// goTo reports whether the way now ends in the folder.
func (s *Surveyor) goTo(folder string, lists bool) bool {
	if folder == "" || !within(folder, s.top) {
		return false
	}
	if s.writes != s.view.fs.mu.writes {
		s.Close()
		s.writes = s.view.fs.mu.writes
	}
	if len(s.way) == 0 {
		top, ok := s.view.plainFolder(s.top)
		if !ok {
			return false
		}
		s.way = append(s.way, stop{place: top, held: top.reachOnHost()})
	}
	for !within(folder, s.latest().path) {
		s.leave()
	}
	for s.latest().path != folder {
		next, ok := s.enter(s.latest(), folder, lists)
		if !ok {
			return false
		}
		if len(s.way) >= maxOpenStops {
			s.latest().release()
		}
		s.way = append(s.way, next)
	}
	return true
}

// enter takes one step from dir towards a folder that lies below it.
func (s *Surveyor) enter(dir *stop, folder string, lists bool) (_ stop, ok bool) {
	start := len(strings.TrimSuffix(dir.path, "/")) + 1
	name, _, _ := strings.Cut(folder[start:], "/")
	path := folder[:start+len(name)]
	if !isPlainName(name) || checkDescent(&dir.place, name, path) != nil || s.view.fs.isOtherPath(path) {
		return stop{}, false
	}
	kind := likelyFolder
	if dir.held != nil {
		kind = fs.ModeDir // opening it confirms that
	}
	p, err := s.view.step(&dir.place, path, kind)
	switch {
	case err != nil || !p.exists || !p.kind.IsDir():
		return stop{}, false
	case dir.held == nil || p.node != nil || p.mount != dir.mount:
		return stop{place: p, held: p.reachOnHost()}, true
	case p.mount.ignore != nil && p.isAlias():
		return stop{}, false
	}
	return dir.open(p, lists)
}

// open returns the stop at p, which the host alone supplies, and which lies directly in s.
func (s *stop) open(p place, lists bool) (_ stop, ok bool) {
	if lists {
		if host, entries := p.mount.layer.(*hostLayer).openRemembered(s.held.host, p.lower); host != nil {
			return stop{p, newHeldDir(host), entries}, true
		}
	}
	host, err := s.held.host.openDir(p.name())
	if err != nil {
		return stop{}, false
	}
	return stop{place: p, held: newHeldDir(host)}, true
}
