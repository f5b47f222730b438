package main

import (
	"errors"
	"maps"

	"github.com/spf13/pflag"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/builtins/host"
)

type hostFlags host.Config

func (h *hostFlags) declare(f *pflag.FlagSet) {
	f.StringArrayVar(&h.Programs, "host-command", nil, "let scripts run the host's `PROGRAM`, in a jail (repeatable)")
	f.StringArrayVar(&h.Folders, "host-folder", nil, "show that jail the host's `DIR`, read-only (repeatable)")
	f.BoolVar(&h.Network, "host-network", false, "give that jail the host's whole network")
	f.Func("host-memory", "limit a host program's memory to `SIZE` (default 4GiB)", sizeFlag(&h.Memory))
	f.Func("host-processes", "limit a host program to `N` processes (default 256)", sizeFlag(&h.Processes))
	f.Func("host-disk", "limit host programs' caches and unfinished writes to `SIZE` (default 2GiB)", sizeFlag(&h.Disk))
}

func (h *hostFlags) apply(c *vsh.Config) error {
	if len(h.Programs) == 0 {
		if h.Network || len(h.Folders) > 0 || h.Memory > 0 || h.Processes > 0 || h.Disk > 0 {
			return errors.New("the other --host flags need --host-command")
		}
		return nil
	}
	commands, err := host.Commands(host.Config(*h))
	if err != nil {
		return err
	}
	maps.Copy(commands, c.Commands)
	c.Commands = commands
	return nil
}
