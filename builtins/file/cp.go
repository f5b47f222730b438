package file

import (
	"cmp"
	"io/fs"
	"strings"
	"syscall"

	"github.com/vsh/vsh/proc"
)

const cpUsage = `cp [OPTION]... SOURCE... TARGET
Copy files.

  -r, -R, --recursive         copy folders with all that they hold
  -a, --archive               the same as -dR --preserve=all
  -d                          the same as -P --preserve=links
  -p                          the same as --preserve=mode,ownership,timestamps
      --preserve[=LIST]       keep mode, ownership, timestamps, links or all
      --no-preserve=LIST      do not keep these
  -f, --force                 remove a target that cannot be opened
      --remove-destination    remove each target first
  -i, --interactive           ask before overwriting
  -n, --no-clobber            never overwrite
  -u, --update                overwrite only older files
  -H                          follow the symlinks that are operands
  -L, --dereference           follow all symlinks
  -P, --no-dereference        follow none
  -l, --link                  make hard links, not copies
  -s, --symbolic-link         make symlinks, not copies
      --parents, --parent     keep each source's path under the target
      --attributes-only       copy no content
      --strip-trailing-slashes  drop slashes from the end of each source
  -x, --one-file-system       stay out of other mounts
      --reflink[=WHEN]        ignored: copies share memory when they can
      --sparse=WHEN           ignored
  -Z, --context               ignored
      --copy-contents         with -r, read special files as if they were plain
` + targetOptions

func cp(p *proc.Proc) error {
	o := p.Options(cpUsage)
	c := copier{overwriter: newOverwriter(p, o, o.Last("i", "n")), recursive: o.Has("r", "a"), force: o.Has("f"), oneMount: o.Has("x"),
		unlinkFirst: o.Has("remove-destination"), hardLinks: o.Has("l"), symlinks: o.Has("s"), attributesOnly: o.Has("attributes-only"), allAsData: o.Has("copy-contents")}
	if c.hardLinks && c.symlinks {
		p.Usagef("cannot make both hard and symbolic links")
	}
	c.parsePreserve(o)
	follow := proc.FollowNone
	if last := o.Last("a", "d", "P", "H", "L"); last == "L" || last == "" && (!c.recursive || c.hardLinks) {
		follow = proc.FollowAll
	} else if last == "H" {
		follow = proc.FollowRoot
	}
	sources, folder, into := splitTarget(p, o, true)
	if o.Has("parents") && !into {
		p.Usagef("with --parents, the destination must be a directory")
	}
	seen := map[string]bool{}
	for _, source := range sources {
		source = stripSlashes(o, source)
		target := targetName(source, folder, into)
		n, err := p.Root(source, follow)
		if err == nil && n.Type == fs.ModeSymlink && follow != proc.FollowNone {
			err = syscall.ENOENT
		}
		switch {
		case err != nil && o.Has("parents") && statErr(p, parentOf(source)) != nil:
			p.Warnf("failed to get attributes of %s: %v", q(parentOf(source)), err)
		case err != nil:
			p.Warnf("cannot stat %s: %v", q(source), err)
		case seen[source] && c.backup.suffix == "" && !n.IsDir():
			p.Notef("warning: source file %s specified more than once", q(source))
		case !o.Has("parents"):
			c.copy(n, target)
		case c.copyParents(source, folder) && c.copy(n, proc.JoinPath(folder, strings.TrimLeft(source, "/"))):
			for dir := parentOf(source); dir != "." && dir != "/"; dir = parentOf(dir) {
				if info, err := p.FS.Stat(dir); err == nil {
					c.preserve(info, proc.JoinPath(folder, strings.TrimLeft(dir, "/")))
				}
			}
		}
		seen[source] = true
	}
	return nil
}

func newOverwriter(p *proc.Proc, o *proc.Options, last string) overwriter {
	w := overwriter{p: p, backup: parseBackup(p, o), keep: last == "n", ask: last == "i", update: o.Has("u"), verbose: o.Has("v")}
	if w.keep && w.backup.suffix != "" {
		p.Usagef("options --backup and --no-clobber are mutually exclusive")
	}
	return w
}

func statErr(p *proc.Proc, name string) error {
	_, err := statFile(p, name, true)
	return err
}

func stripSlashes(o *proc.Options, name string) string {
	if o.Has("strip-trailing-slashes") {
		return cmp.Or(strings.TrimRight(name, "/"), name)
	}
	return name
}

func (c *copier) parsePreserve(o *proc.Options) {
	for _, option := range o.All {
		list, keep := "mode,timestamps", option.Name != "no-preserve"
		switch option.Name {
		case "a":
			list = "all"
		case "d":
			list = "links"
		case "p", "preserve", "no-preserve":
			list = cmp.Or(option.Value, list)
		default:
			continue
		}
		for word := range strings.SplitSeq(list, ",") {
			word = c.p.Choose("--"+option.Name, word, "mode", "timestamps", "ownership", "links", "context", "xattr", "all")
			if word == "mode" || word == "all" {
				c.keepMode, c.plainMode = keep, !keep
			}
			if word == "timestamps" || word == "all" {
				c.keepTimes = keep
			}
			if word == "links" || word == "all" {
				c.keepLinks = keep
			}
		}
	}
}

// copyParents makes the folders of a source's path under another folder.
func (c *copier) copyParents(source, folder string) bool {
	for i := 1; i < len(strings.TrimRight(source, "/")); i++ {
		target := proc.JoinPath(folder, strings.TrimLeft(source[:i], "/"))
		if source[i] != '/' || isFolder(c.p, target) {
			continue
		}
		info, err := c.p.FS.Stat(source[:i])
		if err == nil {
			err = c.p.FS.Mkdir(target, c.newMode(info, 0o777)|0o700)
		}
		if err != nil {
			return c.fail("cannot make directory %s: %v", q(target), err)
		} else if c.verbose {
			c.p.Stdout.Println(source[:i], " -> ", target)
		}
	}
	return true
}
