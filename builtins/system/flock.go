package system

import (
	"cmp"
	"os"
	"strconv"

	"github.com/vsh/vsh/internal/text/units"
	"github.com/vsh/vsh/proc"
)

const flockUsage = `flock [OPTION]... FILE COMMAND [ARG]...
Run a command while holding a lock on FILE. "FILE -c TEXT" runs TEXT in the shell, and a lone number locks that descriptor.

  -s, --shared                 take a lock that others may share
  -x, -e, --exclusive          take one that they may not, as by default
  -u, --unlock                 give up the lock
  -n, --nb, --nonblock, --nonblocking  fail rather than wait
  -w, --wait, --timeout=SECS   wait only so long
  -E, --conflict-exit-code=N   fail with this status, not 1
  -o, --close                  ignored: the command never holds the lock itself
  -F, --no-fork                ignored
Unsupported: --verbose
`

func flock(p *proc.Proc) error {
	const usageStatus, badDescriptor, noInput, unavailable = 64, 65, 66, 69
	p.FailStatus = usageStatus
	o := p.LeadingOptions(flockUsage)
	if len(o.Args) == 0 {
		p.Usagef("not enough arguments")
	}
	mode, patience, conflict := proc.Exclusive, proc.Forever, o.Int("E", 1, 0, "exit code")
	switch o.Last("s", "x", "u") {
	case "s":
		mode = proc.Shared
	case "u":
		mode = proc.Unlocked
	}
	if d, ok := units.Duration(o.Value("w", "0")); !ok {
		p.Fatalf("invalid timeout value: '%s'", o.Value("w", ""))
	} else if o.Has("n") {
		patience = 0
	} else if o.Has("w") {
		patience = d
	}
	name, args := o.Args[0], o.Args[1:]
	if len(args) > 0 && (args[0] == "-c" || args[0] == "--command") {
		if len(args) != 2 {
			p.Fatalf("%s requires exactly one command argument", args[0])
		}
		args = []string{cmp.Or(p.Getenv("SHELL"), "/bin/sh"), "-c", args[1]}
	}
	var file *proc.File
	if fd, err := strconv.Atoi(name); len(args) == 0 && (err != nil || fd < 0) {
		p.Fatalf("bad file descriptor: '%s'", name)
	} else if len(args) == 0 {
		file = p.Descriptor(fd)
	} else if file, err = p.Open(name); err != nil {
		if file, err = p.OpenFile(name, os.O_RDONLY|os.O_CREATE, 0o666); err != nil {
			p.FailStatus = noInput
			p.Fatalf("cannot open lock file %s: %v", name, err)
		}
	}
	switch locked, err := file.Lock(mode, patience); {
	case err != nil:
		p.FailStatus = badDescriptor
		p.Fatalf("%s: %v", name, err)
	case !locked:
		return proc.Exit(conflict)
	case len(args) == 0:
		return nil
	}
	command, err := p.Find(args)
	if err != nil {
		return failedToExecute(p, err, unavailable)
	}
	return proc.Exit(p.Child().Run(command))
}
