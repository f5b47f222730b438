package overlay

import (
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/vsh/vsh/internal/kernel/gitguard"
	"github.com/vsh/vsh/internal/kernel/hostgit"
)

// A gitGuard puts the changes of one mount to package gitguard. It is used under the lock.
type gitGuard struct {
	guard *gitguard.Guard
	mount *mount
}

func (f *FS) newGitGuard(m *mount) gitGuard {
	config := gitguard.Config{Top: m.path, Host: layerTree{m.layer, m.path}}
	if dir := m.hostDir(); dir != "" {
		config = gitguard.Config{Top: filepath.ToSlash(realHostPath(dir)), Host: hostgit.Files{}, Places: hostgit.Find()}
		m.findsNested.Do(func() { m.nested = gitguard.FindWorkTrees(config.Host, config.Top) })
		config.Nested = m.nested
	}
	config.Pending = func(dir string) []string {
		return f.pendingNames(m, strings.TrimPrefix(dir[len(config.Top):], "/"))
	}
	return gitGuard{gitguard.New(config), m}
}

// pendingNames lists what the overlay has made or touched in a folder, or all that it holds if it was moved.
func (f *FS) pendingNames(m *mount, dir string) (names []string) {
	p := f.top(m)
	if dir != "" {
		p = f.locate(&f.state, m, dir)
	}
	if p.lower != "" && p.lower != p.relative() && p.kind.IsDir() {
		entries, _ := f.list(&f.state, &p)
		for _, e := range entries {
			names = append(names, e.Name)
		}
		return names
	}
	if p.node != nil {
		for name := range p.node.entries.All() {
			names = append(names, name)
		}
	}
	return names
}

func (g gitGuard) runsProgram(d delta) bool {
	if d.after == nil {
		return false
	}
	if d.after.mode.IsDir() {
		return g.guard.WakesRepository(d.path)
	}
	return g.guard.RunsProgram(gitguard.Change{
		Path:   d.path,
		IsLink: d.after.mode.Type() == fs.ModeSymlink,
		Before: func() string { return g.guard.Host.Read(path.Join(g.guard.Top, d.path)) },
		After: func() (string, bool) {
			if d.after.size > hostgit.LongestFile { // a sparse file may be vast
				return "", false
			}
			text, err := d.after.bytes()
			return string(g.mount.restorePasswords(d.path, text)), err == nil
		},
	})
}

// A layerTree is a mount's layer at the mount's path, with nothing around it.
type layerTree struct {
	layer layer
	top   string
}

func (t layerTree) lower(name string) (string, bool) {
	name = path.Clean(name)
	if name == t.top {
		return ".", true
	}
	return strings.CutPrefix(name, t.top+"/")
}

func (t layerTree) Read(name string) string {
	mode, exists := t.Mode(name)
	if !exists || !mode.IsRegular() {
		return ""
	}
	lower, _ := t.lower(name)
	file, err := t.layer.open(lower)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	text, _ := io.ReadAll(io.NewSectionReader(unmasked(file), 0, hostgit.LongestFile))
	return string(text)
}

func (t layerTree) Mode(name string) (fs.FileMode, bool) {
	lower, inside := t.lower(name)
	if !inside {
		return 0, false
	}
	attrs, err := t.layer.lstat(lower)
	return attrs.mode, err == nil
}

func (t layerTree) Readlink(name string) string {
	lower, _ := t.lower(name)
	target, _ := t.layer.readlink(lower)
	return target
}

func (t layerTree) List(dir string) map[string]fs.FileMode {
	types := map[string]fs.FileMode{}
	if lower, inside := t.lower(dir); inside {
		entries, _ := t.layer.list(lower)
		for _, e := range entries {
			types[e.Name] = e.Type
		}
	}
	return types
}
