package file

import (
	"strings"
	"syscall"

	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

const rmUsage = `rm [OPTION]... FILE...
Remove files.

  -f, --force                ignore missing files, and never ask
  -i                         ask about each file
  -I                         ask once, for more than three files or a tree
      --interactive[=WHEN]   ask never, once or always
  -r, -R, --recursive        remove folders with all that they hold
  -d, --dir                  remove empty folders
  -v, --verbose              name what is removed
      --one-file-system      stay out of other mounts
      --no-preserve-root     allow removing /
      --preserve-root[=all]  refuse to remove /
`

type remover struct {
	p                                              *proc.Proc
	force, ask, recursive, dirs, verbose, oneMount bool
}

func rm(p *proc.Proc) error {
	o := p.Options(rmUsage)
	r := remover{p: p, recursive: o.Has("r"), dirs: o.Has("d"), verbose: o.Has("v"), oneMount: o.Has("one-file-system")}
	when := o.Last("f", "i", "I", "interactive")
	if when == "interactive" {
		when = o.Choice(when, "--interactive", "always", "never no none", "once", "always yes")
	}
	once := when == "I" || when == "once"
	r.ask = when == "i" || when == "always"
	if r.force = o.Has("f") && !r.ask && !once; !r.force {
		o.Need(1, proc.Any)
	}
	if n := len(o.Args); once && (r.recursive || n > 3) {
		question := "remove %d argument" + strings.Repeat("s", min(1, n-1))
		if r.recursive {
			question += " recursively"
		}
		if !p.Confirm(question, n) {
			return nil
		}
	}
	for _, name := range o.Args {
		n, err := p.Root(name, proc.FollowNone)
		switch {
		case err != nil:
			r.check(name, err)
		case n.IsDir() && r.recursive && (n.Name == "." || n.Name == ".."):
			p.Warnf("refusing to remove '.' or '..' directory: skipping %s", q(name))
		case n.IsDir() && r.recursive && o.Last("preserve-root", "no-preserve-root") != "no-preserve-root" && refusesRoot(p, name):
		default:
			r.remove(n)
		}
	}
	return nil
}

// refusesRoot warns if name is the top of the tree.
func refusesRoot(p *proc.Proc, name string) bool {
	if resolved, _ := p.FS.Realpath(name); resolved != "/" {
		return false
	}
	if name = q(name); name != "'/'" {
		name += " (same as '/')"
	}
	p.Warnf("it is dangerous to operate recursively on %s", name)
	p.Warnf("use --no-preserve-root to override this failsafe")
	return true
}

func (r *remover) check(name string, err error) bool {
	if err != nil && (!r.force || !isMissing(err)) {
		r.p.Warnf("cannot remove %s: %v", q(name), err)
		return false
	}
	return true
}

// remove reports false if the file stays for a reason that has been told.
func (r *remover) remove(n *proc.Node) bool {
	p, remove, kind := r.p, r.p.FS.Unlink, ""
	if n.IsDir() {
		if !r.recursive && !r.dirs {
			return r.check(n.Path, syscall.EISDIR)
		}
		if !r.recursive {
			if entries, _ := p.FS.ReadDir(n.Path); len(entries) > 0 {
				return r.check(n.Path, syscall.ENOTEMPTY)
			}
		}
		if remove, kind = p.FS.Rmdir, "directory "; r.recursive && !r.empty(n) {
			return false
		}
	}
	if r.ask {
		info, err := n.Info()
		if err != nil {
			return r.check(n.Path, err)
		}
		what := describeType(info)
		if !info.IsSymlink() && info.Mode()&vfs.Writable == 0 {
			what = "write-protected " + what
		}
		if !p.Confirm("remove %s %s", what, q(n.Path)) {
			return true
		}
	}
	p.Meter.Work(10)
	err := remove(n.Path)
	if err == nil && r.verbose {
		p.Stdout.Println("removed ", kind, q(n.Path))
	}
	return r.check(n.Path, err)
}

func (r *remover) empty(dir *proc.Node) bool {
	if r.oneMount && dir.CrossesMount() {
		r.p.Warnf("skipping %s, since it's on a different device", q(dir.Path))
		return false
	}
	if r.ask {
		if entries, _ := r.p.FS.ReadDir(dir.Path); len(entries) > 0 && !r.p.Confirm("descend into directory %s", q(dir.Path)) {
			return false
		}
	}
	all := true
	err := dir.Children(func(child *proc.Node) { all = r.remove(child) && all })
	if err != nil && r.p.FS.Rmdir(dir.Path) != nil {
		r.check(dir.Path, err)
	}
	return all && err == nil
}
