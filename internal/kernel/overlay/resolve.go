package overlay

import (
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

const (
	maxPath     = 4096
	maxName     = 255
	maxSymlinks = 40
	// maxDetour bounds the work of a walk through links whose targets are full of "." and "..".
	maxDetour = 256 << 10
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

// child looks up path, which lies directly in dir, with no regard to ignore patterns.
func (f *FS) child(s *state, dir *place, path string, kind fs.FileMode) (place, error) {
	if m := f.mountAt(path); m != nil {
		return s.top(m), nil
	}
	p := place{path: path, mount: dir.mount}
	if dir.node != nil {
		if ino, ok := dir.node.entries.Get(p.name()); ok {
			if p.node = s.node(ino); p.node != nil && f.isGhost(dir.node, p.node) {
				p.node = nil
			} else if p.node != nil {
				p.lower, p.kind, p.exists = p.node.lower, p.node.mode.Type(), true
			}
			return p, nil
		}
	}
	if dir.lower != "" {
		lower := p.relative()
		if dir.lower != dir.relative() { // the folder was moved
			lower = join(dir.lower, p.name())
		}
		var err error
		if kind == unknownKind {
			kind, err = p.mount.layer.kind(lower)
		}
		if err == nil {
			p.lower, p.kind, p.exists = lower, kind, true
		} else if err != syscall.ENOENT && err != syscall.ENOTDIR {
			return p, err
		}
	}
	if !p.exists && f.holdsMount(path) {
		p.kind, p.exists, p.fixed = fs.ModeDir, true, true
	}
	return p, nil
}

// step is child as a view sees it.
func (v *View) step(dir *place, path string, kind fs.FileMode) (place, error) {
	if dir.node != nil && dir.node.mode&0o100 == 0 {
		return place{}, syscall.EACCES
	}
	p, err := v.fs.child(&v.fs.state, dir, path, kind)
	if refusal := v.checkStep(&p, kind != unknownKind); refusal != nil {
		return place{}, refusal
	}
	if path == "/proc" && v.Descriptors != nil && p.mount == dir.mount {
		return v.procPlace(), nil
	}
	if dir.path == "/dev/fd" && v.Descriptors != nil {
		fd, ok := p.descriptor()
		p.kind, p.exists = fs.ModeIrregular, ok && v.Descriptors.HasDescriptor(fd)
	}
	return p, err
}

// resolve walks name from the view's folder. Only the last place of the trail may be missing.
// The caller holds the lock.
func (v *View) resolve(t trail, name string, follow bool) (trail, error) {
	switch {
	case name == "":
		return nil, syscall.ENOENT
	case len(name) >= maxPath:
		return nil, syscall.ENAMETOOLONG
	case strings.IndexByte(name, 0) >= 0:
		return nil, syscall.EINVAL
	case name[0] != '/':
		name = join(v.dir, name)
	}
	t = append(t[:0], v.fs.top(v.fs.mounts[0]))
	// name[:at] is the path of the trail's end and a slash, so each path is a slice of name.
	for at, links, copied := 1, 0, 0; at < len(name); {
		part, rest, slash := strings.Cut(name[at:], "/")
		dir := t.end()
		switch {
		case !dir.exists:
			if strings.Trim(name[at:], "/") == "" {
				return t, nil
			}
			return nil, syscall.ENOENT
		case !dir.kind.IsDir():
			return nil, syscall.ENOTDIR
		case len(part) > maxName || at+len(part) >= maxPath:
			return nil, syscall.ENAMETOOLONG
		case part == "" || part == "." || part == "..":
			if part == ".." && len(t) > 1 {
				t = t[:len(t)-1]
			}
			name = join(t.end().path, rest)
			at = len(name) - len(rest)
			if copied += len(name) + 256; links > 0 && copied > maxDetour {
				return nil, syscall.ELOOP
			}
			continue
		}
		if v.fs.isOtherPath(name[:at+len(part)]) {
			t, name, at = t[:1], v.fs.workspace.path+name[at+len(part):], 1
			continue
		}
		p, err := v.step(dir, name[:at+len(part)], unknownKind)
		if err != nil {
			return nil, err
		}
		if p.kind == fs.ModeSymlink && (slash || follow) {
			target, err := p.readlink()
			if links++; err != nil || links > maxSymlinks {
				return nil, firstError(err, syscall.ELOOP)
			}
			if target += name[at+len(part):]; strings.HasPrefix(target, "/") {
				t, name, at = t[:1], target, 1
			} else {
				name = name[:at] + target
			}
			continue
		}
		if slash && p.exists && !p.kind.IsDir() {
			return nil, syscall.ENOTDIR
		}
		t, at = append(t, p), at+len(part)+1
	}
	return t, nil
}

// find is resolve for a name that must exist.
func (v *View) find(t trail, name string, follow bool) (trail, error) {
	t, err := v.resolve(t, name, follow)
	if err == nil && !t.end().exists {
		return nil, syscall.ENOENT
	}
	return t, err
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
