package overlay

import (
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// A place is a name in the tree, with what is there.
type place struct {
	path   string // absolute, without symlinks
	mount  *mount
	node   *node
	lower  string // the path in the mount's layer that supplies it, or ""
	kind   fs.FileMode
	exists bool
	fixed  bool // a folder that is there only to lead to a mount point
}

// A trail is the places from the root to a name.
type trail []place

func (t trail) end() *place { return &t[len(t)-1] }

func (p *place) name() string { return p.path[strings.LastIndexByte(p.path, '/')+1:] }

func (p *place) isMountPoint() bool { return p.path == p.mount.path }

// relative returns the path within the mount.
func (p *place) relative() string {
	if p.isMountPoint() {
		return "."
	}
	return strings.TrimPrefix(p.path[len(p.mount.path):], "/")
}

func (p *place) ino() uint64 {
	switch {
	case p.node != nil:
		return p.node.ino
	case p.fixed:
		return lowerIno(0, p.path)
	case p.lower == "":
		return lowerIno(p.mount.seed, ".")
	}
	return lowerIno(p.mount.seed, p.lower)
}

// descriptor returns N for /dev/fd/N.
func (p *place) descriptor() (int, bool) {
	digits, ok := strings.CutPrefix(p.path, "/dev/fd/")
	if !ok {
		return 0, false
	}
	fd, err := strconv.Atoi(digits)
	return fd, err == nil && strconv.Itoa(fd) == digits
}

func join(dir, name string) string {
	switch dir {
	case ".":
		return name
	case "/":
		return "/" + name
	}
	return dir + "/" + name
}

func (s *state) top(m *mount) place {
	p := place{path: m.path, mount: m, kind: fs.ModeDir, exists: true}
	if m.layer != nil {
		p.lower = "."
	}
	p.node = s.node(p.ino())
	return p
}

// unknownKind says that the caller has not seen the entry in a listing.
const unknownKind = fs.ModeType

// likelyFolder is unknownKind for a name that a slash follows.
const likelyFolder = unknownKind | fs.ModeTemporary

func isListed(kind fs.FileMode) bool { return kind != unknownKind && kind != likelyFolder }

// child looks up path, which lies directly in dir, with no regard to the rules. A mount comes
// before the overlay's entry, and that before the host's file.
func (f *FS) child(s *state, dir *place, path string, kind fs.FileMode) (place, error) {
	if m := f.mountAt(path); m != nil {
		return s.top(m), nil
	}
	p := place{path: path, mount: dir.mount}
	if f.findInOverlay(s, dir, &p) {
		return p, nil
	}
	if err := p.findOnHost(dir, kind); err != nil {
		return p, err
	}
	if !p.exists && f.holdsMount(path) {
		p.kind, p.exists, p.fixed = fs.ModeDir, true, true
	}
	return p, nil
}

// findInOverlay reports whether the overlay decides what is at p, be it nothing.
func (f *FS) findInOverlay(s *state, dir, p *place) bool {
	if dir.node == nil {
		return false
	}
	ino, decided := dir.node.entries.Get(p.name())
	if !decided {
		return false
	}
	if n := s.node(ino); n != nil && !f.isGhost(dir.node, n) {
		p.node, p.lower = n, n.lower
		p.kind, p.exists = n.mode.Type(), true
	}
	return true
}

func (p *place) findOnHost(dir *place, kind fs.FileMode) (err error) {
	if dir.lower == "" {
		return nil
	}
	lower := p.relative()
	if dir.lower != dir.relative() { // the folder was moved
		lower = join(dir.lower, p.name())
	}
	if host, ok := p.mount.layer.(*hostLayer); ok && kind == likelyFolder {
		kind, err = host.kindOnTheWay(lower)
	} else if !isListed(kind) {
		kind, err = p.mount.layer.kind(lower)
	}
	switch err {
	case nil:
		p.lower, p.kind, p.exists = lower, kind, true
	case syscall.ENOENT, syscall.ENOTDIR:
		return nil
	}
	return err
}

func firstError(err, otherwise error) error {
	if err != nil {
		return err
	}
	return otherwise
}

func (p *place) readlink() (string, error) {
	if p.node != nil {
		return p.node.target, nil
	}
	return p.mount.layer.readlink(p.lower)
}

// list returns every entry of a folder in order, ignored ones too.
func (f *FS) list(s *state, dir *place) (entries []Entry, err error) {
	if dir.lower != "" {
		if entries, err = dir.mount.layer.list(dir.lower); err != nil && (dir.node == nil || err != syscall.ENOENT) {
			return nil, err
		}
	}
	if dir.node != nil {
		entries = slices.DeleteFunc(entries, func(e Entry) bool {
			_, covered := dir.node.entries.Get(e.Name)
			return covered
		})
		entries = slices.Grow(entries, dir.node.entries.Len())
		for name, ino := range dir.node.entries.All() {
			if ino != whiteout && !f.isGhost(dir.node, s.node(ino)) {
				entries = append(entries, Entry{name, s.node(ino).mode.Type()})
			}
		}
	}
	for _, m := range f.mounts {
		if m.path != dir.path && within(m.path, dir.path) {
			name, _, _ := strings.Cut(strings.TrimPrefix(m.path[len(dir.path):], "/"), "/")
			entries = slices.DeleteFunc(entries, func(e Entry) bool { return e.Name == name })
			entries = append(entries, Entry{name, fs.ModeDir})
		}
	}
	slices.SortFunc(entries, compareEntries)
	return entries, nil
}

// descend calls visit for everything below dir, parents first, ignored entries too.
func (f *FS) descend(s *state, dir *place, visit func(*place) error) error {
	if !dir.kind.IsDir() || !dir.exists || len(dir.path) >= maxPath {
		return nil
	}
	entries, err := f.list(s, dir)
	for _, entry := range entries {
		p, err := f.child(s, dir, join(dir.path, entry.Name), entry.Type)
		if err != nil || p.mount != dir.mount || p.fixed {
			continue
		}
		if err = visit(&p); err == nil {
			err = f.descend(s, &p, visit)
		}
		if err != nil && err != fs.SkipDir {
			return err
		}
	}
	return err
}

// passesAliasOf reports whether the trail goes through a folder under another spelling, as on a
// host that folds letter case.
func (t trail) passesAliasOf(folder *place) bool {
	for i := range t[:len(t)-1] {
		if folder.kind.IsDir() && strings.EqualFold(t[i].path, folder.path) && t[i].isAlias() {
			return true
		}
	}
	return false
}
