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

// layout returns the options of bubblewrap that make the jail.
func (d *door) layout(p *proc.Proc, m *mirror) ([]string, error) {
	id := strconv.Itoa(vfs.UID)
	args := []string{"--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL", "--die-with-parent", "--new-session",
		"--uid", id, "--gid", id, "--hostname", "vsh", "--proc", "/proc", "--dev", "/dev",
		"--size", strconv.FormatInt(d.Memory/4+1, 10), "--tmpfs", "/dev/shm", "--remount-ro", "/dev"}
	settings := strings.Fields("alternatives ld.so.cache ssl/certs ssl/openssl.cnf pki/tls/certs pki/ca-trust/extracted terminfo protocols services")
	own := []string{"passwd", "group", "hosts"}
	if d.Network {
		args, settings, own = append(args, "--share-net"), append(settings, "resolv.conf", "hosts"), own[:2]
	}
	for _, name := range settings {
		args = append(args, "--ro-bind-try", "/etc/"+name, "/etc/"+name)
	}
	for _, name := range own {
		args = append(args, "--ro-bind", filepath.Join(m.store, name), "/etc/"+name)
	}
	for _, folder := range systemFolders() {
		if target, err := os.Readlink(folder); err == nil {
			args = append(args, "--symlink", target, folder)
		} else {
			args = append(args, "--ro-bind-try", folder, folder)
		}
	}
	for _, folder := range d.Folders {
		shown, err := m.show(folder)
		if err != nil {
			return nil, err
		}
		args = append(args, shown...)
	}
	for _, folder := range slices.Sorted(maps.Keys(m.pinned)) {
		bind := "--bind"
		if m.pinned[folder].readOnly {
			bind = "--ro-bind"
		}
		args = append(args, bind, m.onHost(folder), folder)
	}
	args = append(args, "--remount-ro", "/", "--chdir", p.FS.Dir())
	for _, variable := range p.Env {
		if name, value, _ := strings.Cut(variable, "="); name != "" {
			args = append(args, "--setenv", name, value)
		}
	}
	return append(args, "--setenv", "PATH", d.searchPath(p)), nil
}

// show returns the options that show a host folder, but not the real workspace if that lies in it.
func (m *mirror) show(folder string) ([]string, error) {
	source, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return nil, fmt.Errorf("host folder %s: %s", folder, proc.Reason(err))
	}
	for _, mount := range m.mounts {
		if within(folder, mount.Path) {
			return nil, fmt.Errorf("host folder %s would be covered by the shell's %s", folder, mount.Path)
		}
	}
	args := []string{"--ro-bind", source, folder}
	for _, secret := range m.secrets {
		if within(source, secret) {
			return nil, fmt.Errorf("host folder %s is part of the workspace or a mount, whose rules it would bypass", folder)
		} else if rest, ok := strings.CutPrefix(secret, strings.TrimSuffix(source, "/")+"/"); ok {
			args = append(args, "--ro-bind", filepath.Join(m.store, "empty"), filepath.Join(folder, rest))
		}
	}
	return args, nil
}

// searchPath is the script's PATH, with the programs' own folders ahead of the system's.
func (d *door) searchPath(p *proc.Proc) string {
	folders := strings.Split(cmp.Or(p.Getenv("PATH"), proc.DefaultPath), ":")
	at := slices.Index(folders, "/usr/bin")
	if at < 0 {
		at = len(folders)
	}
	return strings.Join(append(slices.Insert(folders, at, d.path...), "/usr/local/bin"), ":")
}
