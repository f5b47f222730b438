package file

import (
	"errors"
	"syscall"

	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

const mvUsage = `mv [OPTION]... SOURCE... TARGET
Move or rename files.

  -f, --force                 overwrite without asking
  -i, --interactive           ask before overwriting
  -n, --no-clobber            never overwrite
  -u, --update                overwrite only older files
      --strip-trailing-slashes  drop slashes from the end of each source
  -Z, --context               ignored
` + targetOptions

func mv(p *proc.Proc) error {
	o := p.Options(mvUsage)
	w := newOverwriter(p, o, o.Last("f", "i", "n"))
	sources, target, into := splitTarget(p, o, true)
	for _, source := range sources {
		w.move(stripSlashes(o, source), targetName(source, target, into))
	}
	return nil
}

func (w *overwriter) move(source, target string) {
	p, saved := w.p, ""
	info, err := statFile(p, source, false)
	if err != nil {
		p.Warnf("cannot stat %s: %v", q(source), err)
		return
	}
	if old, err := p.FS.Lstat(target); errors.Is(err, syscall.ENOTDIR) {
		p.Warnf("cannot stat %s: %v", q(target), err)
		return
	} else if err == nil {
		resolved, _ := p.FS.Realpath(source)
		if !w.keep && (sameEntry(p, source, target) || w.backup.suffix == "" && (old.Same(info) || resolved != "" && sameEntry(p, resolved, target))) {
			p.Warnf("%s and %s are the same file", q(source), q(target))
			return
		}
		ok := w.allows(source, target, info, old)
		if ok {
			saved, ok = w.save(source, target)
		}
		if !ok {
			return
		}
	}
	switch err = p.FS.Rename(source, target); {
	case err == nil:
		w.report("renamed ", source, target, saved)
		w.remember(target)
		return
	case errors.Is(err, syscall.EINVAL):
		p.Warnf("cannot move %s to a subdirectory of itself, %s", q(source), q(target))
	case !errors.Is(err, syscall.EXDEV):
		p.Warnf("cannot move %s to %s: %v", q(source), q(target), err)
	case w.moveAcross(source, target, info):
		w.remember(target)
		return
	}
	if saved != "" {
		_ = p.FS.Rename(saved, target) // failing that, it stays as the backup
	}
}

// moveAcross copies to another mount, and removes the source only once all of it has arrived.
// It reports whether it has. Until then, what was at the target is kept under a passing name.
func (w *overwriter) moveAcross(source, target string, info *vfs.Info) bool {
	p, aside := w.p, ""
	if _, err := p.FS.Lstat(target); err == nil {
		aside = proc.JoinPath(parentOf(target), "vsh"+randomName(p, 10))
		if entries, _ := p.FS.ReadDir(target); info.IsDir() && len(entries) > 0 {
			err = syscall.ENOTEMPTY
		} else {
			err = p.FS.Rename(target, aside)
		}
		if err != nil {
			p.Warnf("inter-device move failed: %s to %s; unable to remove target: %v", q(source), q(target), err)
			return false
		}
	}
	arrived := false
	settle := func() {
		if !arrived {
			_ = p.FS.RemoveAll(target) // only copies are there
		}
		if aside != "" && arrived {
			_ = p.FS.RemoveAll(aside)
		} else if aside != "" {
			_ = p.FS.Rename(aside, target)
		}
	}
	n, _ := p.Root(source, proc.FollowNone)
	func() {
		defer settle() // also if the process is killed
		c := copier{overwriter: overwriter{p: p, verbose: w.verbose}, recursive: true, keepMode: true, keepTimes: true, keepLinks: true, moving: true}
		arrived = c.copy(n, target)
	}()
	if arrived {
		(&remover{p: p, recursive: true, verbose: w.verbose}).remove(n)
	}
	return arrived
}
