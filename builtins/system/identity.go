package system

import (
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

// The machine is the same on every host.
const (
	architecture = "x86_64"
	hostName     = "vsh"
)

func fixedAnswer(usage, answer string) proc.Command {
	return func(p *proc.Proc) error {
		p.Options(usage).Need(0, 0)
		p.Stdout.Print(answer)
		return nil
	}
}

const unameUsage = `uname [OPTION]...
Describe the virtual machine.

  -a, --all                all that is known
  -s, --kernel-name        the kernel's name, as by default
  -n, --nodename           the host's name
  -r, --kernel-release     the kernel's release
  -v, --kernel-version     the kernel's version
  -m, --machine            the architecture
  -p, --processor          the processor
  -i, --hardware-platform  the platform
  -o, --operating-system   the operating system
`

func uname(p *proc.Proc) error {
	o := p.Options(unameUsage)
	o.Need(0, 0)
	var words []string
	for i, value := range [...]string{"Linux", hostName, "6.1.0-vsh", "#1 SMP vsh " + proc.Version, architecture, "unknown", "unknown", "GNU/Linux"} {
		if o.Has("a") && value != "unknown" || !o.Has("a") && o.Has("snrvmpio"[i:i+1]) || len(o.All) == 0 && i == 0 {
			words = append(words, value)
		}
	}
	p.Stdout.Println(strings.Join(words, " "))
	return nil
}

const hostnameUsage = `hostname [OPTION]...
Print the virtual machine's name.

  -s, --short             the name up to its first dot
  -f, --fqdn, --long      the full name
  -d, --domain            the domain, of which there is none
  -i, --ip-address        the loopback address
  -I, --all-ip-addresses  the other addresses, of which there are none
  -a, -A, --alias, --all-fqdns  the other names, of which there are none
Unsupported: -b --boot -F --file -y --yp --nis
`

func hostname(p *proc.Proc) error {
	o := p.Options(hostnameUsage)
	if len(o.Args) > 0 {
		p.Fatalf("you must be root to change the host name")
	}
	switch o.Last("s", "f", "d", "i", "I", "a") {
	case "d":
	case "i":
		p.Stdout.Println("127.0.0.1")
	case "I", "a":
		p.Stdout.Println()
	default:
		p.Stdout.Println(hostName)
	}
	return nil
}

const idUsage = `id [OPTION]... [USER]...
Print the ids of a user.

  -u, --user    only the user's
  -g, --group   only the group's
  -G, --groups  those of all groups
  -n, --name    names, not numbers
  -r, --real    the real ids, which are the same
  -z, --zero    end with NUL
  -a            ignored
Unsupported: -Z --context
`

func id(p *proc.Proc) error {
	o := p.Options(idUsage)
	switch only := o.Has("u", "g", "G"); {
	case o.Has("u") && o.Has("g", "G") || o.Has("g") && o.Has("G"):
		p.Fatalf(`cannot print "only" of more than one choice`)
	case !only && o.Has("n", "r"):
		p.Fatalf("cannot print only names or real IDs in default format")
	case !only && o.Has("z"):
		p.Fatalf("option --zero not permitted in default format")
	case len(o.Args) == 0:
		o.Args = []string{"user"}
	}
	for _, name := range o.Args {
		uid, ok := vfs.LookupUser(name)
		switch {
		case !ok || vfs.UserName(uid) == strconv.Itoa(uid):
			p.Warnf("%s: no such user", quote.Curly(name))
			continue
		case o.Has("n"):
			p.Stdout.Print(vfs.UserName(uid))
		case o.Has("u", "g", "G"):
			p.Stdout.Int(int64(uid), 0)
		default:
			p.Stdout.Printf("uid=%[1]d(%[2]s) gid=%[1]d(%[2]s) groups=%[1]d(%[2]s)", uid, vfs.UserName(uid))
		}
		p.Stdout.Byte(o.Delimiter("z"))
	}
	return nil
}

const groupsUsage = `groups [USER]...
Print the groups that a user is in.
`

func groups(p *proc.Proc) error {
	names := p.Options(groupsUsage).Args
	if len(names) == 0 {
		p.Stdout.Println("user")
	}
	for _, name := range names {
		if name == "user" || name == "root" {
			p.Stdout.Println(name, " : ", name)
		} else {
			p.Warnf("%s: no such user", quote.Curly(name))
		}
	}
	return nil
}
