package main

import "github.com/vsh/vsh"

// keepsChanges reports whether the program goes on to show, write or save what the script changed.
// It then waits for the script's jobs first, whose files would otherwise be cut short.
func (s *settings) keepsChanges() bool { return s.commit || s.shows() || s.state != "" }

// distrustEndedJobs says that jobs were killed, and calls off the commit. The run's status is already a failure.
func (p program) distrustEndedJobs(s *settings, r *vsh.Result) {
	if !r.EndedJobs || !s.keepsChanges() {
		return
	}
	p.note("background jobs were still running and had to be ended, so the files that they wrote may be incomplete")
	if s.commit {
		p.note("nothing was committed; end the jobs in the script, or raise --timeout")
		s.commit = false
	}
}
