package file

import (
	"io/fs"

	"github.com/vsh/vsh/internal/text/filemode"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

const installUsage = `install [OPTION]... SOURCE... TARGET
Copy files and set their mode, or with -d make folders.

  -d, --directory             make each operand a folder, with its parents
  -D                          make the folders above the target
  -m, --mode=MODE             set this mode, not 755
  -o, --owner=OWNER           set the owner
  -g, --group=GROUP           set the group
  -p, --preserve-timestamps   keep the source's times
  -C, --compare               leave a target that has the same content and mode
  -c                          ignored
  -Z, --context               ignored
` + targetOptions + `Unsupported: -s --strip --strip-program --preserve-context
`

func install(p *proc.Proc) error {
	o := p.Options(installUsage)
	change, ok := filemode.Parse(o.Value("m", "755"))
	if !ok {
		p.Fatalf("invalid mode %s", quote.Curly(o.Value("m", "")))
	}
	uid, gid := mustID(p, "user", o.Value("o", ""), o.Value("o", "")), mustID(p, "group", o.Value("g", ""), o.Value("g", ""))
	mode := vfs.FileMode(change.Apply(0, o.Has("d"), 0))
	finish := func(name string) {
		if err := p.FS.Chown(name, uid, gid, true); err != nil {
			p.Warnf("cannot change ownership of %s: %v", q(name), err)
		} else if err := p.FS.Chmod(name, mode); err != nil {
			p.Warnf("cannot change permissions of %s: %v", q(name), err)
		}
	}
	makeAll := func(dir string) bool {
		return makeParents(p, dir, o.Has("v"), "creating") && (makeFolder(p, dir, true, o.Has("v"), "creating") || isFolder(p, dir))
	}
	if p.FS.Umask = 0o022; o.Has("d") && len(o.Args) > 0 {
		for _, name := range o.Args {
			if makeAll(name) {
				finish(name)
			}
		}
		return nil
	}
	if o.Has("D") && (o.Has("t") || len(o.Args) == 2) && !makeAll(o.Value("t", parentOf(o.Arg(1, "")))) {
		return nil
	}
	sources, folder, into := splitTarget(p, o, true)
	c := copier{overwriter: overwriter{p: p, backup: parseBackup(p, o), verbose: o.Has("v")}, unlinkFirst: true, keepTimes: o.Has("p")}
	for _, source := range sources {
		target := targetName(source, folder, into)
		if n, err := p.Root(source, proc.FollowAll); err == nil && n.IsDir() {
			p.Warnf("omitting directory %s", q(source))
		} else if (!o.Has("C") || !isInstalled(p, source, target, mode)) && c.copy(n, target) && c.made[target] {
			finish(target)
		}
	}
	return nil
}

func isInstalled(p *proc.Proc, source, target string, mode fs.FileMode) bool {
	if info, err := p.FS.Lstat(target); err != nil || info.Mode() != mode {
		return false
	}
	held := p.Meter.Held()
	defer func() { p.Meter.Release(p.Meter.Held() - held) }()
	want, wantErr := p.ReadFile(source)
	have, haveErr := p.ReadFile(target)
	return wantErr == nil && haveErr == nil && want == have
}
