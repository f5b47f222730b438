package vsh

import "context"

// Runs, commits and saves take turns with a shell. Whoever holds the turn may use its session and
// machine freely, while Close, Dir and the journal's notes reach it from outside, under its mutex.

// acquire takes the shell's turn.
func (s *Shell) acquire(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		s.release()
		return ErrClosed
	}
	s.dir = s.session.Dir()
	return nil
}

func (s *Shell) release() { <-s.turn }

// onClose sets what Close calls to end the wait that the turn's holder is in, or nil for none.
func (s *Shell) onClose(abort func(cause error)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.abort = abort
	if s.closed && abort != nil {
		abort(ErrClosed)
	}
}

// noteDir publishes the working folder, for those who ask while the turn is taken.
func (s *Shell) noteDir() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dir = s.session.Dir()
}

// Dir returns the working folder. While a script runs, that is the one in which it began.
func (s *Shell) Dir() string {
	select {
	case s.turn <- struct{}{}:
		s.noteDir()
		s.release()
	default:
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.dir
}
