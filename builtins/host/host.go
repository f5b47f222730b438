// Package host lets scripts run chosen programs of the host, in a bubblewrap jail that shows them
// the shell's own view of the files. It works on Linux only. docs/host.md is its manual.
package host

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vsh/vsh/proc"
)

// Config says which programs scripts may run, and what their jail is given.
type Config struct {
	Programs []string // names in the host's PATH, or paths
	Folders  []string // shown read-only at their own paths, besides the system's and the programs' own
	Network  bool     // the host's whole network, its loopback included
	// Cache is a folder that keeps the jail's ~/.cache. Shells that share one can read and change
	// each other's builds. Without it, each shell has its own until it closes.
	Cache string

	Memory    int64 // resident bytes of a call's processes together; 4 GiB by default
	Processes int   // of a call; 256 by default
	Disk      int64 // bytes written that are not in the overlay, caches included; 2 GiB by default
}

// A Door leads from any number of shells to their jails. Give its Commands to vsh.Config.Commands,
// and add it to vsh.Config.Loaders so that scripts can run what those commands build.
type Door struct {
	config     Config
	bubblewrap string
	tools      toolchains
	commands   map[string]proc.Command
}

// New finds the programs and their installations. It runs none of them.
func New(config Config) (*Door, error) {
	if min(config.Memory, config.Disk, int64(config.Processes)) < 0 {
		return nil, errors.New("a limit on host programs is negative")
	}
	config.Memory = cmp.Or(config.Memory, 4<<30)
	config.Processes = cmp.Or(config.Processes, 256)
	config.Disk = cmp.Or(config.Disk, 2<<30)
	bubblewrap, err := findBubblewrap()
	if err != nil {
		return nil, err
	}
	d := &Door{config: config, bubblewrap: bubblewrap, commands: map[string]proc.Command{}}
	d.config.Folders, err = absoluteFolders(config.Folders)
	if err != nil {
		return nil, err
	}
	d.tools = newToolchains(config.Network)
	for _, name := range config.Programs {
		program, err := d.tools.add(name)
		if err != nil {
			return nil, fmt.Errorf("host program %s: %w", name, err)
		}
		d.commands[filepath.Base(name)] = func(p *proc.Proc) error { return d.run(p, call{installed: program}) }
	}
	return d, nil
}

// Commands returns a command for each program, for vsh.Config.Commands.
func Commands(config Config) (map[string]proc.Command, error) {
	d, err := New(config)
	if err != nil {
		return nil, err
	}
	return d.Commands(), nil
}

// Commands returns a command for each program.
func (d *Door) Commands() map[string]proc.Command { return maps.Clone(d.commands) }

// Load runs a native executable of the shell's files in the jail. It is a proc.Loader.
func (d *Door) Load(path string, head []byte) proc.Command {
	if !bytes.HasPrefix(head, []byte("\x7fELF")) {
		return nil
	}
	return func(p *proc.Proc) error { return d.run(p, call{built: p.FS.Abs(path)}) }
}

// A call is of a program that the host has installed, or else of one that lies among the shell's files.
type call struct{ installed, built string }

func absoluteFolders(folders []string) (absolute []string, err error) {
	for _, folder := range folders {
		folder, err := filepath.Abs(folder)
		if err == nil {
			_, err = filepath.EvalSymlinks(folder)
		}
		if err != nil {
			return nil, fmt.Errorf("host folder %s: %s", folder, proc.Reason(err))
		}
		absolute = append(absolute, folder)
	}
	return absolute, nil
}

// systemFolders are links into /usr on most hosts.
func systemFolders() []string { return []string{"/bin", "/sbin", "/lib", "/lib32", "/lib64"} }

func within(name, folder string) bool {
	return strings.HasPrefix(name+"/", strings.TrimSuffix(folder, "/")+"/")
}

func withinAny(name string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return within(name, folder) })
}
