package overlay

import (
	"slices"
	"strings"
	"syscall"
	"unicode"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/gitignore"
)

// A denial is an errno that a rule caused.
type denial struct {
	errno      syscall.Errno
	path, rule string
}

func (d *denial) Error() string { return d.errno.Error() }

func (m *mount) ignores(path string, isDir bool) bool {
	// The patterns are the embedder's and paths are short, so the work needs no script's budget.
	meter := budget.NewMeter(nil, 0, nil)
	return m.ignore.Match(&meter, path, isDir) == gitignore.Ignored
}

// Ignores returns a test of whether the patterns hide an absolute path that has no symlinks,
// whether or not it exists. It returns nil if there are no patterns.
func (v *View) Ignores() func(path string, isDir bool) bool {
	mounts := slices.DeleteFunc(slices.Clone(v.fs.mounts), func(m *mount) bool { return m.ignore == nil })
	if len(mounts) == 0 {
		return nil
	}
	return func(path string, isDir bool) bool {
		return slices.ContainsFunc(mounts, func(m *mount) bool {
			path, within := strings.CutPrefix(path, m.path+"/")
			for i := 0; within && i < len(path); i++ {
				if path[i] == '/' && m.ignores(path[:i], true) {
					return true
				}
			}
			return within && m.ignores(path, isDir)
		})
	}
}

// hides reports whether p is ignored, given that its parents are not.
func (v *View) hides(p *place) bool {
	m, path := p.mount, p.relative()
	switch {
	case m.ignore == nil:
		return false
	case !v.unsealed && !v.fs.config.Unsealed && m.isIndexOfStore(path):
		return true
	case !p.exists: // either kind, so that the answer does not tell whether it exists
		return m.ignores(path, false) || m.ignores(path, true)
	case m.ignores(path, p.kind.IsDir()):
		return true
	case p.lower == "":
		return false
	}
	// A moved folder may gain, at the host's hands, an entry that is ignored where it really is.
	return p.lower != path && m.ignores(p.lower, p.kind.IsDir()) ||
		!v.unsealed && !v.fs.config.Unsealed && isObjectStore(p.lower)
}

// isObjectStore reports whether path is where a git repository, or one of its submodules,
// keeps the content of every file that it ever had.
func isObjectStore(path string) bool {
	dir, name := splitLower(path)
	return name == "objects" && (strings.HasSuffix(dir, ".git") || strings.Contains(dir, ".git/modules/") || strings.HasSuffix(dir, ".git/lfs"))
}

// isIndexOfStore reports whether path is the index beside an object store of the host. It is sealed
// with the store, as whoever writes it can give any object a visible name.
func (m *mount) isIndexOfStore(path string) bool {
	if m.layer == nil || !strings.HasSuffix(path, ".git/index") {
		return false
	}
	_, err := m.layer.kind(strings.TrimSuffix(path, "index") + "objects")
	return err == nil
}

// isAlias reports whether the host took p's name for another, as one that folds letter case
// does. The patterns have judged the name as it was written, so it must be the real one.
func (p *place) isAlias() bool {
	if p.node != nil || p.lower == "" {
		return false
	}
	m := p.mount
	dir, name := splitLower(p.lower)
	unusual := func(r rune) bool { return r > unicode.MaxASCII || r == '~' }
	if !strings.ContainsFunc(name, unusual) && strings.TrimRight(name, ". ") == name {
		other := strings.ToUpper(name)
		if other == name {
			other = strings.ToLower(name)
		}
		if other == name || m.caseSensitive.Load() {
			return false
		}
		if _, err := m.layer.kind(join(dir, other)); err == syscall.ENOENT {
			m.caseSensitive.Store(true)
			return false
		}
	}
	entries, _ := m.layer.list(dir)
	return !slices.ContainsFunc(entries, func(e Entry) bool { return e.Name == name })
}

// checkMove refuses to move a folder if that would move, expose or newly hide an entry.
func (v *View) checkMove(from, to *place) error {
	if from.mount.ignore == nil {
		return nil
	}
	return v.fs.descend(&v.fs.state, from, func(p *place) error {
		moved := *p
		moved.path = to.path + p.path[len(from.path):]
		if v.hides(p) || v.hides(&moved) {
			return &denial{syscall.EACCES, from.path, "ignore"}
		}
		return nil
	})
}
