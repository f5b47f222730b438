package overlay

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// Errors of Commit and Discard.
var (
	ErrConflict = errors.New("changed by someone else")
	ErrNoChange = errors.New("no pending change")
)

// CommitOptions say what Commit writes.
type CommitOptions struct {
	Paths         []string // files or folders of the workspace; all by default
	Overwrite     bool     // replace what someone else has changed
	SkipConflicts bool     // leave such paths pending, and write the others
	AllowGitHooks bool     // also write what would make the host's git run a program
}

// A CommitReport says what Commit did. What was not written stays pending.
type CommitReport struct {
	Written   []Change `json:"written"`
	Conflicts []string `json:"conflicts,omitempty"`
	HeldBack  []string `json:"heldBack,omitempty"` // git's hooks and settings, and FIFOs
}

// Commit writes pending changes to the workspace's source. Unless the options say otherwise, it
// writes nothing if there is a conflict, and the error is ErrConflict. Each file is replaced
// atomically, and after any other error calling it again finishes the job.
func (f *FS) Commit(o CommitOptions) (report CommitReport, err error) {
	f.Hold()
	defer f.Release()
	f.mu.Lock()
	defer f.mu.Unlock()
	all := f.deltas(budget.Unlimited(), &state{}, f.workspace)
	chosen, err := f.selection(o.Paths, all)
	if err != nil || len(all) == 0 {
		return report, err
	} else if f.workspace.source == nil {
		return report, errors.New("there is no workspace to commit to")
	} else if f.workspace.readOnly {
		return report, syscall.EROFS
	}
	var work, rest, done []delta
	guard := f.newGitGuard(f.workspace)
	for _, d := range all {
		switch isDir := d.after != nil && d.after.mode.IsDir(); {
		case !chosen.covers(d.path) && (!isDir || !chosen.leadsTo(d.path)):
			rest = append(rest, d)
		case f.isVoid(d):
			done = append(done, d)
		case d.after != nil && d.after.mode.Type() == fs.ModeNamedPipe, !o.AllowGitHooks && guard.runsProgram(d):
			rest, report.HeldBack = append(rest, d), append(report.HeldBack, d.path)
		case f.conflicts(d, o.Overwrite):
			rest, report.Conflicts = append(rest, d), append(report.Conflicts, d.path)
		default:
			work = append(work, d)
		}
	}
	if len(report.Conflicts) > 0 && !o.SkipConflicts {
		return report, fmt.Errorf("%s: %w", strings.Join(report.Conflicts, ", "), ErrConflict)
	}
	if err := protectSources(work, rest); err != nil {
		return report, err
	}
	written, left, err := f.writeOut(work)
	for _, d := range append(done, written...) {
		if d.after != nil && f.isOpen(d.after.ino) {
			d.settled = true
			rest = append(rest, d)
		}
	}
	rest = append(rest, left...)
	slices.SortFunc(rest, compareDeltas)
	report.Written = summarize(written)
	return report, errors.Join(err, f.keepOnly(rest))
}

func compareDeltas(a, b delta) int { return strings.Compare(a.path, b.path) }

func (f *FS) isOpen(ino uint64) bool {
	f.openMu.Lock()
	defer f.openMu.Unlock()
	return f.open[ino] != nil
}

// onHost returns what the source has at a path now. Blocked says that the path cannot be
// written: it is ignored there, or leads through something that is no folder.
func (f *FS) onHost(name string) (v *version, blocked bool) {
	view, p := f.Unseal(f.View()), (&state{}).top(f.workspace)
	for part := range strings.SplitSeq(name, "/") {
		if !p.kind.IsDir() { // a file that this commit will replace by a folder, or an obstacle
			o, known := f.origins.Get(p.lower)
			return nil, !known || o.mode.IsDir()
		}
		var err error
		if p, err = f.child(&state{}, &p, join(p.path, part), unknownKind); err != nil || !p.exists {
			return nil, err != nil
		}
		if p.mount != f.workspace || view.hides(&p) || p.isAlias() {
			return nil, true
		}
	}
	return f.presentVersion(&p), false
}

// unchanged reports whether the host still has what the overlay took.
func (f *FS) unchanged(taken, now *version) bool {
	switch {
	case taken == nil || now == nil:
		return taken == now
	case taken.mode.IsDir():
		return now.mode.IsDir()
	case taken.lower != "": // only its fingerprint was kept
		return taken.mode == now.mode && taken.size == now.size && taken.mtime == now.mtime
	}
	present := *now
	present.ino = 0 // so that the bytes decide
	return f.same(taken, &present)
}

func (f *FS) conflicts(d delta, overwrite bool) bool {
	now, blocked := f.onHost(d.path)
	if blocked {
		return d.after != nil
	}
	if now == nil && d.after == nil || f.isWritten(d, now) {
		return false
	}
	if now != nil && now.mode.IsDir() && d.after != nil && !d.after.mode.IsDir() && f.hostAddedTo(d.path) {
		return true // no option deletes what the overlay has never seen
	}
	if v := d.after; v != nil && v.mode.IsRegular() && v.lower != "" && v.lower != d.path {
		source, _ := f.onHost(v.lower)
		taken := f.versionAt(&state{}, &place{mount: f.workspace, lower: v.lower})
		if source == nil || !overwrite && !f.unchanged(taken, source) {
			return true
		}
	}
	return !overwrite && !f.unchanged(d.before, now) && !f.unchanged(f.workspace.withPasswords(d.path, d.before), now)
}

// isWritten reports whether the host has the new version already, as after an interrupted commit.
func (f *FS) isWritten(d delta, now *version) bool {
	if d.after == nil || now == nil {
		return false
	} else if d.after.mode.IsDir() {
		return now.mode.IsDir()
	}
	wanted := *d.after
	wanted.ino, wanted.mode = 0, wanted.mode&^(fs.ModeSetuid|fs.ModeSetgid)
	return f.same(&wanted, now)
}

func (f *FS) hostAddedTo(dir string) bool {
	top := f.locate(&state{}, f.workspace, dir)
	return f.descend(&state{}, &top, func(p *place) error {
		if _, known := f.origins.Get(p.lower); !known {
			return ErrConflict
		}
		return nil
	}) != nil
}

// protectSources reads into memory the moved files whose source the commit would take away too soon.
func protectSources(work, rest []delta) error {
	changed := map[string]*delta{}
	for i, d := range work {
		changed[d.path] = &work[i]
	}
	for _, d := range slices.Concat(work, rest) {
		if d.after == nil || d.after.lower == "" || d.after.lower == d.path {
			continue
		}
		late := changed[d.path] == nil || d.before != nil && d.before.mode.IsDir()
		if source := changed[d.after.lower]; source != nil && (late || source.after != nil) {
			if err := d.after.load(); err != nil {
				return &fs.PathError{Op: "commit", Path: d.path, Err: err}
			}
		}
	}
	return nil
}

// writeOut makes files before it deletes any, so that no content is ever nowhere on the host.
func (f *FS) writeOut(work []delta) (written, left []delta, err error) {
	w, finished := f.newHostWriter(), map[string]bool{}
	replacesDir := func(d delta) bool {
		kind, err := f.workspace.layer.kind(d.path)
		return d.after != nil && !d.after.mode.IsDir() && err == nil && kind.IsDir()
	}
	step := func(d delta, do func(delta) error) {
		if err != nil {
			return
		} else if cause := do(d); cause != nil {
			err = &fs.PathError{Op: "commit", Path: d.path, Err: toErrno(cause)}
		} else if d.after == nil || !d.after.mode.IsDir() {
			finished[d.path] = true
		}
	}
	for _, d := range work {
		if d.after != nil && !replacesDir(d) {
			step(d, w.write)
		}
	}
	for _, d := range slices.Backward(work) {
		switch {
		case d.after == nil:
			step(d, w.remove)
		case d.after.mode.IsDir():
			if step(d, w.finishDir); err == nil {
				finished[d.path] = true
			}
		case !finished[d.path]:
			step(d, w.remove)
			finished[d.path] = false
			step(d, w.write)
		}
	}
	for _, d := range work {
		if finished[d.path] {
			written = append(written, d)
		} else {
			left = append(left, d)
		}
	}
	return written, left, err
}

func temporaryName(name string) string {
	return path.Join(path.Dir(name), fmt.Sprintf(".vsh-commit-%x", lowerIno(0, path.Base(name))))
}
