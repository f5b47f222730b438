package transaction

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"
)

// Run takes the steps of decided transactions. Each phase is over in all of them before the next
// starts in any, so a file that moves from one to another arrives before it is removed.
// Unless the error is ErrUnfinished, they are over.
func Run(all ...*Transaction) error {
	for phase := range phases {
		for _, t := range all {
			err := t.runPhase(phase)
			if err != nil && phase == Gathering && isFinal(err) && turnBack(all) {
				return err
			}
			if err != nil {
				return fmt.Errorf("%w; %w", err, ErrUnfinished)
			}
		}
		if slices.ContainsFunc(all, func(t *Transaction) bool { return len(t.Failures) > 0 }) {
			for _, t := range all {
				t.givenUp[liveOnly] = true
			}
		}
	}
	for _, t := range all {
		t.syncTouched()
		if err := t.host.clearRecord(); err != nil {
			return fmt.Errorf("%w; %w", fault(Folder, err), ErrUnfinished)
		}
	}
	return nil
}

// liveOnly is the unit of the steps that depend on another transaction. It is no path.
const liveOnly = "\x00"

func isFinal(err error) bool {
	return isRefusal(err) || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EFBIG)
}

func (t *Transaction) runPhase(phase Phase) error {
	if phase < t.done {
		return nil
	}
	worked := false
	for _, s := range t.steps {
		var err error
		switch {
		case phase == Gathering && s.Source != "":
			err = t.gather(s)
		case s.Phase == phase:
			err = t.attempt(s)
		default:
			continue
		}
		if err != nil {
			return fault(s.Path, err)
		}
		worked = true
	}
	t.done = phase + 1
	if !worked || !slices.ContainsFunc(t.steps, func(s *Step) bool { return s.Phase > phase }) {
		return nil
	}
	t.syncTouched()
	if err := t.host.writeFile(fmt.Sprint(phasePrefix, phase), nil, false); err != nil {
		return fault(Folder, err)
	}
	t.host.syncDir(Folder)
	return nil
}

func (t *Transaction) syncTouched() {
	for dir := range t.touched {
		t.host.syncDir(dir)
	}
	clear(t.touched)
}

// attempt takes a step, or gives it up if the host refuses it. Any other error stops the transaction.
func (t *Transaction) attempt(s *Step) error {
	if s.temporary != "" {
		staged, err := t.host.lstat(s.temporary)
		if err != nil {
			return err
		}
		if !staged.exists { // it is done, or its source was gone
			return t.unlock(s)
		}
	}
	var err error
	switch {
	case s.LiveOnly && t.recovering:
		return nil
	case s.LiveOnly && t.givenUp[liveOnly], t.givenUp[s.Unit]:
		err = fmt.Errorf("it goes with a file that was %w", ErrChanged)
	default:
		err = t.take(s)
	}
	if err == nil || !isRefusal(err) {
		return err
	}
	return t.giveUp(s, err)
}

func (t *Transaction) take(s *Step) (err error) {
	if s.Locks {
		if err := t.lock(s); err != nil {
			return err
		}
		defer func() { err = first(t.unlock(s), err) }()
	}
	now, obstructed, err := t.host.look(s.Path)
	if err != nil {
		return err
	}
	t.touched[path.Dir(s.Path)] = true
	switch {
	case s.Action == Remove:
		return t.remove(s, now)
	case s.Action == SetMode && now.mode.IsDir():
		return t.host.setMode(s.Path, s.Mode)
	case s.Action == SetMode:
		return nil
	case obstructed:
		return ErrChanged
	case s.Action == MakeDir && now.mode.IsDir():
		return nil
	case s.Action == MakeDir && now.exists:
		return ErrChanged
	case s.Action == MakeDir:
		return t.makeDirs(s.Path, s.Mode.Perm()|0o700)
	case s.Action == Put:
		return t.put(s, now)
	}
	return t.amend(s, now)
}

// lock takes git's lock by a link, so that it is never there without the text that shows it to be ours.
func (t *Transaction) lock(s *Step) error {
	if err := t.checkUnlocked(s); err != nil {
		return err
	}
	if errors.Is(t.host.link(lockFile, s.Path+".lock"), fs.ErrExist) {
		return errLocked(s)
	}
	return nil // if there is no lock now, the host has no links or the folder is new
}

// unlock removes a step's lock if it is ours, as it may still be after a crash.
func (t *Transaction) unlock(s *Step) error {
	if !s.Locks {
		return nil
	}
	if err := t.checkUnlocked(s); !errors.Is(err, syscall.EAGAIN) {
		return err
	}
	return nil
}

// isAsExpected reports whether nobody has changed a step's file since it was staged.
func (t *Transaction) isAsExpected(s *Step, now stamp) (bool, error) {
	was := s.expected
	if !was.exists || was.mode.Type() != now.mode.Type() {
		return false, nil
	}
	// Linking or unlinking another of its names moves a file's change time.
	relinked := was.Links > 1 || t.sources[strings.ToLower(s.Path)]
	same := now.size == was.size && now.modTime == was.modTime && now.Inode == was.Inode
	if same && (relinked || now.Changed == was.Changed) {
		return true, nil
	}
	if s.Digest == "" || !now.mode.IsRegular() {
		return false, nil
	}
	content, err := t.host.readFile(s.Path)
	return err == nil && t.host.Digest(content) == s.Digest, err
}

// remove leaves a folder in which the host has more.
func (t *Transaction) remove(s *Step, now stamp) error {
	if !now.exists {
		return nil
	}
	if now.mode.IsDir() {
		names, err := t.host.list(s.Path)
		if err != nil || len(names) > 0 {
			return err
		}
		return t.host.remove(s.Path)
	}
	unchanged, err := t.isAsExpected(s, now)
	if err != nil || !unchanged {
		return first(err, ErrChanged)
	}
	return t.host.remove(s.Path)
}

func (t *Transaction) makeDirs(dir string, perm fs.FileMode) error {
	if dir == "." || dir == t.host.plainDir {
		return nil
	}
	return optional(t.host.Fs.MkdirAll(t.host.Prefix+dir, perm))
}

func (t *Transaction) put(s *Step, now stamp) error {
	if now.exists {
		unchanged, err := t.isAsExpected(s, now)
		if err == nil && !unchanged {
			unchanged, err = t.isPartlyWritten(s, now)
		}
		if err != nil || !unchanged || now.mode.IsDir() {
			return first(err, ErrChanged)
		}
	}
	if err := t.makeDirs(path.Dir(s.Path), 0o755); err != nil {
		return err
	}
	err := t.host.rename(s.temporary, s.Path)
	if cannotRename(err) && s.Mode.IsRegular() && now.mode.IsRegular() && now.Links <= 1 {
		return t.copyIntoPlace(s)
	}
	if err == nil && s.Source != "" { // if both were names of one file, the rename did nothing
		err = t.host.remove(s.temporary)
	}
	return err
}

func (t *Transaction) amend(s *Step, now stamp) error {
	unchanged, err := t.isAsExpected(s, now)
	switch {
	case err != nil:
		return err
	case !now.exists || !now.mode.IsRegular():
		return ErrChanged
	case s.temporary == "": // a mode destroys nothing
		return t.host.setMode(s.Path, s.Mode)
	case !unchanged && !s.Follows:
		unchanged, err = t.isPartlyWritten(s, now)
		if err != nil || !unchanged {
			return first(err, ErrChanged)
		}
	}
	return t.copyIntoPlace(s)
}

// giveUp keeps the new content of a step under a name that a person will notice.
func (t *Transaction) giveUp(s *Step, why error) error {
	failure := &Failure{Path: s.Path, Kept: s.temporary, Err: cause(why)}
	if s.temporary != "" {
		kept, err := t.freeName(path.Join(path.Dir(s.temporary), path.Base(s.Path)+".vsh-kept"))
		if err == nil {
			err = t.host.rename(s.temporary, kept)
		}
		if err == nil {
			failure.Kept = kept
		} else if !isRefusal(err) {
			return err
		}
	}
	t.Failures = append(t.Failures, failure)
	if s.Unit != "" {
		t.givenUp[s.Unit] = true
	}
	return nil
}

func (t *Transaction) freeName(wanted string) (string, error) {
	name := wanted
	for i := 2; ; i++ {
		found, err := t.host.lstat(name)
		if err != nil || !found.exists {
			return name, err
		}
		name = fmt.Sprint(wanted, "-", i)
	}
}
