package overlay

import (
	"slices"
	"strings"
	"sync"
	"syscall"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/gitignore"
)

// A hiding is what one mount keeps from scripts: what patterns match, the host's secrets, and
// the stores in which git has copies of both. A mount that keeps nothing has none.
// Its rules do not change once New has returned.
type hiding struct {
	rules       gitignore.Rules
	hasAccents  bool            // some pattern is not ASCII, so names are compared in one normal form
	secrets     bool            // the host's files with the names of secrets are hidden
	secretLinks map[string]bool // the files that links with such names lead to
	checkouts   []checkout
	seals       bool

	stores  sync.Map // a storeCheck for each folder that could be a store of objects
	owned   sync.Map // for each store, whether this shell wrote all that is in it
	written sync.Map // the attributes of the files with a secret's name, and of those of its own stores, that it has put on the host
}

// A denial is an errno that a rule caused.
type denial struct {
	errno      syscall.Errno
	path, rule string
}

func (d *denial) Error() string { return d.errno.Error() }

func (h *hiding) judge(path string, isDir bool) gitignore.Verdict {
	if h.rules == nil {
		return gitignore.Unmatched
	}
	if h.hasAccents {
		path = norm.NFC.String(path)
	}
	// The patterns are the embedder's and paths are short, so the work needs no script's budget.
	meter := budget.NewMeter(nil, 0, nil)
	return h.rules.Match(&meter, path, isDir)
}

// ignores reports whether a pattern hides a path, given that none hides its parents.
func (h *hiding) ignores(path string, isDir bool) bool {
	return h.judge(path, isDir) == gitignore.Ignored
}

// covers reports whether a pattern hides a path or a folder above it.
func (h *hiding) covers(path string, isDir bool) bool {
	if h.rules == nil {
		return false
	}
	for i := range len(path) {
		if path[i] == '/' && h.ignores(path[:i], true) {
			return true
		}
	}
	return h.ignores(path, isDir)
}

// Ignores returns a test of whether an absolute path that has no symlinks is hidden: by a
// pattern, whether or not it exists, or as a secret of the host. It returns nil if nothing is hidden.
func (v *View) Ignores() func(path string, isDir bool) bool {
	f := v.fs
	if !slices.ContainsFunc(f.mounts, func(m *mount) bool { return m.ignore != nil }) {
		return nil
	}
	return func(path string, isDir bool) bool {
		m, relative := f.mountOf(path)
		if m.ignore == nil || relative == "." {
			return false
		}
		return m.ignore.covers(relative, isDir) || f.hasSecretAt(m, relative)
	}
}

// mountOf returns the innermost mount that holds an absolute path, and the path within it.
func (f *FS) mountOf(path string) (*mount, string) {
	inner := f.mounts[0]
	for _, m := range f.mounts {
		if len(m.path) > len(inner.path) && within(path, m.path) {
			inner = m
		}
	}
	return inner, (&place{path: path, mount: inner}).relative()
}

// hides reports whether p is hidden, given that its parents are not.
func (v *View) hides(p *place) bool { return v.ruleAgainst(p) != "" }

// ruleAgainst returns the kind of rule that hides p, given that none hides its parents, or "".
func (v *View) ruleAgainst(p *place) string {
	h := p.mount.ignore
	if h == nil {
		return ""
	}
	path := p.relative()
	isDir := p.kind.IsDir()
	switch {
	case !p.exists && (h.ignores(path, false) || h.ignores(path, true)): // so the answer does not tell whether it exists
		return "ignore"
	case p.exists && h.ignores(path, isDir):
		return "ignore"
	case p.lower != "" && p.lower != path && h.ignores(p.lower, isDir): // the host put it in a folder that was moved
		return "ignore"
	case p.lower != "" && !isDir && !v.restoring && h.isSecret(p.lower) && !p.mount.wroteItself(p.lower):
		return "secret"
	case v.isSealed(p):
		return "ignore"
	}
	return ""
}

// checkStep returns why a view may not come to p from its folder. Listed says that a listing gave its name.
func (v *View) checkStep(p *place, listed bool) error {
	m := p.mount
	if m.holdsHistoryOf != nil && !v.isGits {
		return syscall.ENOENT
	}
	if m.ignore == nil && !m.windowsNames || p.isMountPoint() {
		return nil
	}
	if m.windowsNames && !listed && !p.isPlainOnWindows() {
		return syscall.EINVAL
	}
	if m.ignore == nil {
		return nil
	}
	if rule := v.ruleAgainst(p); rule != "" {
		return &denial{syscall.EACCES, p.path, rule}
	}
	if !listed && p.isAlias() {
		return &denial{syscall.EACCES, p.path, "ignore"}
	}
	return nil
}

// isAlias reports whether the host took p's name for another, as one that folds letter case
// does. The patterns have judged the name as it was written, so it must be the real one.
func (p *place) isAlias() bool {
	if p.node != nil || p.lower == "" {
		return false
	}
	m := p.mount
	dir, name := splitLower(p.lower)
	if hasOneSpelling(name) {
		if m.caseSensitive.Load() {
			return false
		}
		other := strings.ToUpper(name)
		if other == name {
			other = strings.ToLower(name)
		}
		if other == name {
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

// hasOneSpelling reports whether a host that tells letter case apart could take a name for no other.
func hasOneSpelling(name string) bool {
	for i := range len(name) {
		if name[i] > unicode.MaxASCII || name[i] == '~' {
			return false
		}
	}
	return !strings.HasSuffix(name, ".") && !strings.HasSuffix(name, " ")
}

// checkMove refuses to move a folder if that would move, expose or newly hide an entry.
func (v *View) checkMove(from, to *place) error {
	if from.mount.ignore == nil {
		return nil
	}
	return v.fs.descend(&v.fs.state, from, func(p *place) error {
		moved := *p
		moved.path = to.path + p.path[len(from.path):]
		if v.ruleAgainst(p) == "secret" {
			return &denial{syscall.EACCES, p.path, "secret"}
		}
		if v.hides(p) || v.hides(&moved) || p.isPinned() {
			return &denial{syscall.EACCES, from.path, "ignore"}
		}
		return nil
	})
}
