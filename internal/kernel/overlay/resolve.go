package overlay

import (
	"io/fs"
	"strings"
	"syscall"
)

// The resolver is the way of every name that a script uses. It goes one part at a time, and
// judges each place that it comes to, so a rule holds whatever links and dots led there. It never
// lets the host follow a link. Callers hold the lock.

const (
	maxPath     = 4096
	maxName     = 255
	maxSymlinks = 40
	// maxDetour bounds the work of a walk through links whose targets are full of "." and "..".
	maxDetour = 256 << 10
)

// A walk is a name that is being resolved. What comes before at is the path of the trail's end
// and a slash, so the path of each place is a slice of the name, and costs no copy.
type walk struct {
	name   string
	at     int
	links  int // that have been followed
	copied int // bytes, in rewriting the name
}

// next returns the part of the name at which the walk is, and whether a slash follows it.
func (w *walk) next() (part string, more bool) {
	part, _, more = strings.Cut(w.name[w.at:], "/")
	return part, more
}

// skip leaves a part out, and goes on from a folder.
func (w *walk) skip(part, dir string) error {
	rest := strings.TrimPrefix(w.name[w.at+len(part):], "/")
	w.name = join(dir, rest)
	w.at = len(w.name) - len(rest)
	w.copied += len(w.name) + 256
	if w.links > 0 && w.copied > maxDetour {
		return syscall.ELOOP
	}
	return nil
}

// replace puts a target in the place of a part, and reports whether the walk starts again at the root.
func (w *walk) replace(part, target string) (restarts bool) {
	target += w.name[w.at+len(part):]
	if !strings.HasPrefix(target, "/") {
		w.name = w.name[:w.at] + target
		return false
	}
	w.name = target
	w.at = 1
	return true
}

// follow replaces a part that is a symlink.
func (w *walk) follow(part string, p *place) (restarts bool, err error) {
	target, err := p.readlink()
	w.links++
	if err != nil || w.links > maxSymlinks {
		return false, firstError(err, syscall.ELOOP)
	}
	return w.replace(part, target), nil
}

// resolve walks name from the view's folder, and returns the way there, in t's memory if it fits.
// Only the last place of the trail may be missing. With follow unset, it may be a symlink.
func (v *View) resolve(t trail, name string, follow bool) (trail, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	if name[0] != '/' {
		name = join(v.dir, name)
	}
	t, at := v.start(t, name)
	for w := (walk{name: name, at: at}); w.at < len(w.name); {
		dir := t.end()
		if !dir.exists && strings.Trim(w.name[w.at:], "/") == "" {
			break
		}
		part, more := w.next()
		path := w.name[:w.at+len(part)]
		if err := checkDescent(dir, part, path); err != nil {
			return nil, err
		}
		if part == "" || part == "." || part == ".." {
			if part == ".." && len(t) > 1 {
				t = t[:len(t)-1]
			}
			if err := w.skip(part, t.end().path); err != nil {
				return nil, err
			}
			continue
		}
		if v.fs.isOtherPath(path) {
			w.replace(part, v.fs.workspace.path)
			t = t[:1]
			continue
		}
		kind := unknownKind
		if more {
			kind = likelyFolder
		}
		p, err := v.step(dir, path, kind)
		switch {
		case err != nil:
			return nil, err
		case p.kind == fs.ModeSymlink && (more || follow):
			restarts, err := w.follow(part, &p)
			if err != nil {
				return nil, err
			}
			if restarts {
				t = t[:1]
			}
		case more && p.exists && !p.kind.IsDir():
			return nil, syscall.ENOTDIR
		default:
			t = append(t, p)
			w.at = len(path) + 1
		}
	}
	return t, nil
}

func checkName(name string) error {
	switch {
	case name == "":
		return syscall.ENOENT
	case len(name) >= maxPath:
		return syscall.ENAMETOOLONG
	case strings.IndexByte(name, 0) >= 0:
		return syscall.EINVAL
	}
	return nil
}

// checkDescent returns why a walk cannot go from dir to the path that ends in part.
func checkDescent(dir *place, part, path string) error {
	switch {
	case !dir.exists:
		return syscall.ENOENT
	case !dir.kind.IsDir():
		return syscall.ENOTDIR
	case len(part) > maxName || len(path) >= maxPath:
		return syscall.ENAMETOOLONG
	}
	return nil
}

// step is child as a view sees it: under the rules, and with the files that are its process's own.
func (v *View) step(dir *place, path string, kind fs.FileMode) (place, error) {
	if dir.node != nil && dir.node.mode&0o100 == 0 {
		return place{}, syscall.EACCES
	}
	p, err := v.fs.child(&v.fs.state, dir, path, kind)
	if refusal := v.checkStep(&p, isListed(kind)); refusal != nil {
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

// find is resolve for a name that must exist.
func (v *View) find(t trail, name string, follow bool) (trail, error) {
	t, err := v.resolve(t, name, follow)
	if err == nil && !t.end().exists {
		return nil, syscall.ENOENT
	}
	return t, err
}
