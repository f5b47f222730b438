package file

import (
	"errors"
	"path"
	"syscall"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

const lnUsage = `ln [OPTION]... TARGET... [NAME | DIRECTORY]
Make links, which are hard unless -s is given.

  -s, --symbolic              make symlinks
  -r, --relative              make them lead from where they are
  -f, --force                 replace what is there
  -i, --interactive           ask before doing so
  -n, --no-dereference        take a symlink to a folder as the NAME to make
  -L, --logical               link to what a symlink leads to
  -P, --physical              link to the symlink itself
  -d, -F, --directory         try to link folders, which fails
` + targetOptions

func ln(p *proc.Proc) error {
	o := p.Options(lnUsage)
	if len(o.Args) == 1 && !o.Has("t", "T") {
		o.Args = append(o.Args, ".")
	}
	if o.Has("r") && !o.Has("s") {
		p.Fatalf("cannot do --relative without --symbolic")
	}
	sources, target, into := splitTarget(p, o, !o.Has("n"))
	backup := parseBackup(p, o)
	for _, source := range sources {
		name := target
		if into {
			name = proc.JoinPath(target, path.Base(source))
		}
		makeLink(p, o, backup, source, name)
	}
	return nil
}

func makeLink(p *proc.Proc, o *proc.Options, backup backupRule, source, name string) {
	symbolic, content := o.Has("s"), source
	create, arrow, kind := func(name string) error { return p.FS.Link(content, name) }, " => ", "hard"
	if symbolic {
		create, arrow, kind = func(name string) error { return p.FS.Symlink(content, name) }, " -> ", "symbolic"
	} else if info, err := statFile(p, source, o.Last("L", "P") == "L"); err != nil {
		p.Warnf("failed to access %s: %v", q(source), err)
		return
	} else if info.IsDir() && !o.Has("d") {
		p.Warnf("%s: hard link not allowed for directory", quote.Name(source))
		return
	} else if o.Last("L", "P") == "L" {
		content, _ = p.FS.Realpath(source)
	}
	if o.Has("r") {
		from, _ := canonical(p, parentOf(name), "m", true)
		if to, err := canonical(p, source, "m", true); err == nil {
			content, source = relativePath(from, to), relativePath(from, to)
		}
	}
	err, saved := create(name), ""
	if old, statErr := statFile(p, name, false); errors.Is(err, syscall.EEXIST) && statErr == nil && (o.Has("f", "i") || backup.suffix != "") {
		switch {
		case old.IsDir():
			p.Warnf("%s: cannot overwrite directory", quote.Name(name))
			return
		case (!symbolic || backup.suffix == "" && !old.IsSymlink()) && sameEntry(p, source, name):
			p.Warnf("%s and %s are the same file", q(source), q(name))
			return
		case o.Last("f", "i") == "i" && !p.Confirm("replace %s", q(name)):
			return
		case backup.suffix == "":
			err = replace(p, name, create)
		default:
			saved = backup.name(p, name)
			if err = p.FS.Rename(name, saved); err != nil {
				p.Warnf("cannot backup %s: %v", q(name), err)
				return
			} else if err = create(name); err != nil {
				_ = p.FS.Rename(saved, name) // it just came from there
			}
			saved = q(saved) + " ~ "
		}
	}
	switch {
	case err == nil && o.Has("v"):
		p.Stdout.Println(saved, q(name), arrow, q(source))
	case err == nil:
	case symbolic && source != "", errors.Is(err, syscall.EEXIST), errors.Is(err, syscall.EROFS), errors.Is(err, syscall.ENOSPC):
		p.Warnf("failed to create %s link %s: %v", kind, q(name), err)
	default:
		p.Warnf("failed to create %s link %s%s%s: %v", kind, q(name), arrow, q(source), err)
	}
}
