package tool

import (
	"errors"
	"fmt"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/app/statefile"
)

const reloadNotice = "[vsh: someone has changed the saved shell, so it was loaded again; background jobs were ended, " +
	"and what they wrote since the last call is gone]"

// withState holds the state file while fn uses the shell, which is loaded first if someone else
// has saved it. Fn is told what the model should know of that.
func (s *Set) withState(fn func(notice string)) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("the state file %s: %w", s.options.State, err)
		}
	}()
	file, err := statefile.Lock(s.options.State)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	notice := ""
	if sum := file.Sum(); s.sh == nil || sum != "" && sum != s.stateSum {
		if notice, err = s.load(file); err != nil {
			return err
		}
		s.stateSum = sum
	}
	fn(notice)
	_, err = file.Save(s.sh)
	s.stateSum = file.Sum()
	return err
}

// load replaces the shell by the saved one.
func (s *Set) load(file *statefile.File) (notice string, _ error) {
	if s.options.SharedState && s.config.WriteThrough {
		if err := s.checkNothingAwaitsReview(file); err != nil {
			return "", err
		}
	}
	loaded, err := file.Load(*s.config)
	if err != nil {
		return "", err
	}
	old := s.sh
	switch {
	case s.options.SharedState && old == nil:
		err = loaded.Restart()
	case s.options.SharedState:
		err = loaded.RestartAs(old)
	}
	if err != nil {
		return "", errors.Join(err, loaded.Close())
	}
	s.sh = loaded
	if old == nil {
		return "", nil
	}
	notice = "[vsh: someone else has used the saved shell since the last call, perhaps to commit, discard or undo changes]"
	if len(old.Processes()) > 0 {
		notice = reloadNotice
	}
	_ = old.Close() // it has been replaced
	return notice, nil
}

// checkNothingAwaitsReview keeps a shell that writes through from committing what another left for a person to look at.
func (s *Set) checkNothingAwaitsReview(file *statefile.File) error {
	config := *s.config
	config.WriteThrough = false
	sh, err := file.Load(config)
	if err != nil {
		return err
	}
	defer func() { _ = sh.Close() }()
	status, err := sh.Status()
	if err != nil {
		return err
	}
	if awaitsReview(status) {
		return errors.New("it has pending changes, which writing through would commit unseen; " +
			"review them with `vsh -w DIR --status`, and then --commit or --discard them")
	}
	return nil
}

// awaitsReview passes over what no commit would write by itself.
func awaitsReview(status *vsh.Status) bool {
	for _, file := range status.Files {
		if file.HeldBack == "" {
			return true
		}
	}
	for _, change := range status.Git {
		if change.HeldBack == "" {
			return true
		}
	}
	return len(status.Ignored) > 0
}
