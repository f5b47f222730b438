// Package host lets scripts run chosen programs of the host, in a bubblewrap jail that shows them
// the shell's own view of the files. It works on Linux only. docs/host.md is its manual.
package host

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vsh/vsh/proc"
)

// Config says which programs scripts may run, and what their jail is given.
type Config struct {
	Programs []string // names in the host's PATH, or paths
	Folders  []string // shown read-only at their own paths, besides the system's
	Network  bool     // the host's whole network, its loopback included

	Memory    int64 // resident bytes of a call's processes together; 4 GiB by default
	Processes int   // of a call; 256 by default
	Disk      int64 // bytes written that are not in the overlay, caches included; 2 GiB by default
}

type door struct {
	Config
	bubblewrap string
	path       []string // the folders of the programs, for those that start each other
}

// Commands returns a command for each program, for vsh.Config.Commands.
func Commands(config Config) (map[string]proc.Command, error) {
	d := &door{Config: config}
	if min(d.Memory, d.Disk, int64(d.Processes)) < 0 {
		return nil, errors.New("a limit on host programs is negative")
	}
	d.Memory, d.Processes, d.Disk = cmp.Or(d.Memory, 4<<30), cmp.Or(d.Processes, 256), cmp.Or(d.Disk, 2<<30)
	var err error
	if d.bubblewrap, err = findBubblewrap(); err != nil {
		return nil, err
	}
	d.Folders = []string{"/usr"}
	for _, folder := range config.Folders {
		if folder, err = filepath.Abs(folder); err == nil {
			_, err = filepath.EvalSymlinks(folder)
		}
		if err != nil {
			return nil, fmt.Errorf("host folder %s: %s", folder, proc.Reason(err))
		}
		d.Folders = append(d.Folders, folder)
	}
	commands := map[string]proc.Command{}
	for _, name := range config.Programs {
		program, err := d.locate(name)
		if err != nil {
			return nil, fmt.Errorf("host program %s: %w", name, err)
		}
		if dir := filepath.Dir(program); dir != "/usr/bin" && dir != "/bin" && !slices.Contains(d.path, dir) {
			d.path = append(d.path, dir)
		}
		commands[filepath.Base(name)] = func(p *proc.Proc) error { return d.run(p, program) }
	}
	return commands, nil
}

// systemFolders are links into /usr on most hosts.
func systemFolders() []string { return []string{"/bin", "/sbin", "/lib", "/lib32", "/lib64"} }

// locate returns a path of the program that is good inside the jail.
func (d *door) locate(name string) (string, error) {
	found, err := exec.LookPath(name)
	if err != nil {
		return "", errors.Unwrap(err)
	}
	if found, err = filepath.Abs(found); err != nil {
		return "", err
	}
	target, err := filepath.EvalSymlinks(found)
	shown := append(systemFolders(), d.Folders...)
	switch {
	case err != nil:
		return "", err
	case !withinAny(target, shown):
		return "", fmt.Errorf("%s is outside the jail's folders; add its installation with --host-folder", target)
	case withinAny(found, shown):
		return found, nil // some programs go by the name that they were called by
	}
	return target, nil
}

func within(name, folder string) bool {
	return strings.HasPrefix(name+"/", strings.TrimSuffix(folder, "/")+"/")
}

func withinAny(name string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return within(name, folder) })
}
