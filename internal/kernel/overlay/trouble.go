package overlay

import (
	"fmt"
	"io"
	"io/fs"
	"sync/atomic"
	"syscall"
)

// A file that cannot be looked at must never be taken for one that is not there: a plan would
// delete the old name of a move and not write the new. So a layer notes each error that says
// nothing about its files, and whatever was worked out meanwhile is thrown away.
type troubles struct{ last atomic.Pointer[error] }

// note returns the errno of err.
func (t *troubles) note(err error) error {
	errno := toErrno(err)
	switch errno {
	case nil, syscall.ENOENT, syscall.ENOTDIR, syscall.EACCES, syscall.ELOOP, syscall.ENAMETOOLONG:
	default:
		if onPath, ok := err.(*fs.PathError); ok { // which names the host's paths
			err = onPath.Err
		}
		if t != nil {
			t.last.Store(new(err))
		}
	}
	return errno
}

// noteRead is told of the error of reading a version.
func (v *version) noteRead(err error) {
	if err == nil || err == io.EOF || err == io.ErrUnexpectedEOF || err == syscall.ESTALE {
		return
	}
	switch l := v.layer.(type) {
	case *hostLayer:
		_ = l.troubles.note(err)
	case aferoLayer:
		_ = l.troubles.note(err)
	}
}

// watch returns a function that gives the last trouble that any mount has had since, or why a part
// of a loaded shell could not be read.
func (f *FS) watch() func() error {
	before := f.troubles.last.Load()
	return func() error {
		if damage := f.damage.Load(); damage != nil {
			return *damage
		}
		if last := f.troubles.last.Load(); last != before {
			return fmt.Errorf("reading the host's files: %w", *last)
		}
		return nil
	}
}
