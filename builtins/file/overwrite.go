package file

import (
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

// An overwriter decides, for cp, mv and install, what happens to a target that exists.
type overwriter struct {
	p                          *proc.Proc
	backup                     backupRule
	keep, ask, update, verbose bool
	made                       map[string]bool // the targets of earlier operands
}

// allows reports whether source may take the place of old. A refusal that is an error is told.
func (w *overwriter) allows(source, target string, info, old *vfs.Info) bool {
	switch p := w.p; {
	case !info.IsDir() && w.update && !info.ModTime().After(old.ModTime()):
	case info.IsDir() && !old.IsDir() && p.Name() == "cp" && w.backup.suffix == "":
		p.Warnf("cannot overwrite non-directory %s with directory %s", q(target), q(source))
	case w.keep, w.ask && !p.Confirm("overwrite %s", q(target)):
	case w.backup.suffix != "" && p.Name() == "mv":
		return true
	case info.IsDir() && !old.IsDir():
		p.Warnf("cannot overwrite non-directory %s with directory %s", q(target), q(source))
	case !info.IsDir() && old.IsDir():
		p.Warnf("cannot overwrite directory %s with non-directory", q(target))
	case w.made[target] && !old.IsDir() && !w.backup.numbered:
		p.Warnf("will not overwrite just-created %s with %s", q(target), q(source))
	default:
		return true
	}
	return false
}

// save renames target to its backup, if one is wanted, and returns that name.
func (w *overwriter) save(source, target string) (saved string, ok bool) {
	if w.backup.suffix == "" {
		return "", true
	}
	if saved = w.backup.name(w.p, target); sameEntry(w.p, source, saved) {
		w.p.Warnf("backing up %s might destroy source;  %s not copied", q(target), q(source))
		return "", false
	}
	err := w.p.FS.Rename(target, saved)
	if err != nil {
		w.p.Warnf("cannot backup %s: %v", q(target), err)
	}
	return saved, err == nil
}

func (w *overwriter) report(verb, source, target, saved string) {
	if !w.verbose {
		return
	}
	if saved != "" {
		saved = " (backup: " + q(saved) + ")"
	}
	w.p.Stdout.Println(verb, q(source), " -> ", q(target), saved)
}

func (w *overwriter) remember(target string) {
	if w.made == nil {
		w.made = map[string]bool{}
	}
	w.p.Meter.Reserve(len(target) + 48)
	w.made[target] = true
}
