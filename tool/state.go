package tool

import (
	"errors"
	"fmt"

	"github.com/vsh/vsh/internal/app/statefile"
)

const reloadNotice = "[vsh: someone has changed the saved shell, so it was loaded again; background jobs were ended, " +
	"and what they wrote since the last call is gone]"

// withState holds the state file while fn uses the shell, which is loaded first if someone else has saved it.
func (s *Set) withState(fn func(endedJobs bool)) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("the state file: %w", err)
		}
	}()
	file, err := statefile.Lock(s.options.State)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	endedJobs := false
	if sum := file.Sum(); s.sh == nil || sum != "" && sum != s.stateSum {
		loaded, err := file.Load(*s.config)
		if err != nil {
			return err
		}
		if s.sh != nil {
			endedJobs = len(s.sh.Processes()) > 0
			_ = s.sh.Close() // it has been replaced
		}
		s.sh, s.stateSum = loaded, sum
	}
	fn(endedJobs)
	_, err = file.Save(s.sh)
	s.stateSum = file.Sum()
	return err
}
