package host

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

// A layout is the options of bubblewrap that make one jail. A later mount covers an earlier one.
type layout struct {
	*Door
	mirror *mirror
	p      *proc.Proc
	args   []string
	shown  []string // the host's folders that it has so far
}

// movedDir holds the installations whose own paths the shell uses for its files.
const movedDir = "/run/host"

// layOut returns the options for a call. With a desk, the jail's git is the shell's.
func (d *Door) layOut(p *proc.Proc, m *mirror, desk *gitDesk) ([]string, error) {
	l := &layout{Door: d, mirror: m, p: p}
	l.addNamespaces()
	l.addSystem()
	if err := l.addFolders(); err != nil {
		return nil, err
	}
	if err := l.addToolchains(); err != nil {
		return nil, err
	}
	l.addShellsFiles()
	search := l.searchPath()
	if desk != nil {
		l.add("--ro-bind", desk.dir, gitDeskDir)
		search = gitDeskDir + "/bin:" + search
	}
	l.add("--remount-ro", "/", "--chdir", p.FS.Dir())
	l.addVariables()
	l.add("--setenv", "PATH", search)
	return l.args, nil
}

func (l *layout) add(args ...string) { l.args = append(l.args, args...) }

func (l *layout) addNamespaces() {
	id := strconv.Itoa(vfs.UID)
	l.add("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL", "--die-with-parent", "--new-session")
	l.add("--uid", id, "--gid", id, "--hostname", "vsh", "--proc", "/proc", "--dev", "/dev")
	l.add("--size", strconv.FormatInt(l.config.Memory/4+1, 10), "--tmpfs", "/dev/shm", "--remount-ro", "/dev")
	if l.config.Network {
		l.add("--share-net")
	}
}

// systemSettings are the patterns of what programs need from /etc. None of it is secret.
const systemSettings = `alternatives ld.so.cache ssl/certs ssl/openssl.cnf pki/tls/certs pki/ca-trust/extracted pki/java crypto-policies
	terminfo protocols services java*/*.properties java*/jvm*.cfg java*/security java/java*/*/conf/security java/java*/*/lib`

func (l *layout) addSystem() {
	settings := strings.Fields(systemSettings)
	own := []string{"passwd", "group"}
	if l.config.Network {
		settings = append(settings, "resolv.conf", "hosts")
	} else {
		own = append(own, "hosts")
	}
	for _, pattern := range settings {
		names, _ := filepath.Glob("/etc/" + pattern)
		for _, name := range names {
			l.add("--ro-bind-try", name, name)
		}
	}
	for _, name := range own {
		l.add("--ro-bind", filepath.Join(l.mirror.store, name), "/etc/"+name)
	}
	for _, folder := range systemFolders() {
		if target, err := os.Readlink(folder); err == nil {
			l.add("--symlink", target, folder)
		} else {
			l.add("--ro-bind-try", folder, folder)
		}
	}
}

// addFolders shows /usr, and the folders that the operator has named.
func (l *layout) addFolders() error {
	for _, folder := range append([]string{"/usr"}, l.config.Folders...) {
		source, err := filepath.EvalSymlinks(folder)
		switch {
		case err != nil:
			return fmt.Errorf("host folder %s: %s", folder, proc.Reason(err))
		case l.mirror.covers(folder):
			return fmt.Errorf("host folder %s would be covered by the shell's own files", folder)
		case withinAny(source, l.mirror.secrets):
			return fmt.Errorf("host folder %s is part of the workspace or a mount, whose rules it would bypass", folder)
		}
		l.show(source, folder)
		l.shown = append(l.shown, folder)
	}
	return nil
}

// show shows a host folder, but not the real workspace if that lies in it.
func (l *layout) show(source, at string) {
	l.add("--ro-bind", source, at)
	for _, secret := range l.mirror.secrets {
		if rest, ok := strings.CutPrefix(secret, strings.TrimSuffix(source, "/")+"/"); ok {
			l.add("--ro-bind", filepath.Join(l.mirror.store, "empty"), filepath.Join(at, rest))
		}
	}
}

// addToolchains passes over what lies in the workspace, such as a virtual environment, since the jail has a copy of that.
func (l *layout) addToolchains() error {
	isOutside := func(name string) bool { return !withinAny(realPath(name), l.mirror.secrets) }
	isShells := func(name string) bool {
		_, ok := l.p.FS.FromHost(name)
		return ok || !isOutside(filepath.Dir(name))
	}
	for _, i := range l.tools.folders {
		isTrusted := i.foundBy == "" || !isShells(i.foundBy)
		if isTrusted && !isShells(i.path) && isOutside(i.path) && !withinAny(i.path, l.shown) {
			l.show(realPath(i.path), l.inJail(i.path))
			l.shown = append(l.shown, i.path)
		}
	}
	for _, c := range l.tools.packages {
		if isOutside(c.source) {
			l.show(realPath(c.source), packagesDir+"/"+c.name)
		}
	}
	for i, file := range slices.Sorted(maps.Keys(l.tools.masks)) {
		if !exists(file) || !isOutside(file) || !withinAny(file, l.shown) {
			continue
		}
		standIn := filepath.Join(l.mirror.store, "mask-"+strconv.Itoa(i))
		if !exists(standIn) {
			if err := os.WriteFile(standIn, []byte(l.tools.masks[file]), 0o644); err != nil {
				return err
			}
		}
		l.add("--ro-bind", standIn, l.inJail(file))
	}
	return nil
}

func (l *layout) inJail(name string) string { return l.mirror.inJail(l.p.FS, name) }

// inJail returns where the jail has a path of the host.
func (m *mirror) inJail(view *vfs.View, name string) string {
	if inShell, ok := view.FromHost(name); ok {
		return inShell
	}
	if m.covers(name) {
		return movedDir + name
	}
	return name
}

func (m *mirror) covers(name string) bool {
	return slices.ContainsFunc(m.mounts, func(mount vfs.MountPoint) bool { return within(name, mount.Path) })
}

func (l *layout) addShellsFiles() {
	m := l.mirror
	for _, folder := range slices.Sorted(maps.Keys(m.pinned)) {
		bind := "--bind"
		if m.pinned[folder].readOnly {
			bind = "--ro-bind"
		}
		l.add(bind, m.onHost(folder), folder)
	}
	l.add("--bind", m.cache.files(), cache)
}

// addVariables lets the script's own override those of the toolchains.
func (l *layout) addVariables() {
	for name, value := range l.tools.vars {
		l.add("--setenv", name, value)
	}
	for name, value := range l.tools.hostVars {
		l.add("--setenv", name, l.inJail(value))
	}
	for _, variable := range l.p.Env {
		if name, value, _ := strings.Cut(variable, "="); name != "" {
			l.add("--setenv", name, value)
		}
	}
}

// searchPath is the script's PATH, with the programs' own folders ahead of the system's.
func (l *layout) searchPath() string {
	folders := strings.Split(cmp.Or(l.p.Getenv("PATH"), proc.DefaultPath), ":")
	at := slices.Index(folders, "/usr/bin")
	if at < 0 {
		at = len(folders)
	}
	for i, dir := range l.tools.path {
		folders = slices.Insert(folders, at+i, l.inJail(dir))
	}
	return strings.Join(append(folders, "/usr/local/bin"), ":")
}
