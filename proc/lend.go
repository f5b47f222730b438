package proc

import (
	"bytes"
	"io"
	"slices"
	"time"
)

// ReadWithin is Read that gives os.ErrDeadlineExceeded if nothing comes within the timeout.
func (f *File) ReadWithin(b []byte, timeout time.Duration) (int, error) {
	return f.read(b, noDelimiter, timeout)
}

// Same reports whether one of two files is a duplicate of the other, as after 2>&1.
func (f *File) Same(other *File) bool { return f.description() == other.description() }

// Unread gives back the bytes that were read last, for a command that read on another's behalf.
func (f *File) Unread(b []byte) {
	d := f.description()
	if d == nil || len(b) == 0 {
		return
	}
	switch s := d.stream.(type) {
	case diskFile:
		_, _ = s.Seek(-int64(len(b)), io.SeekCurrent) // a device has no position to restore
	case *hostInput:
		s.mu.Lock()
		defer s.mu.Unlock()
		s.unread = slices.Concat(b, s.unread)
	case *pipeEnd:
		s.mu.Lock()
		defer s.mu.Unlock()
		if bytes.HasSuffix(s.data[:s.head], b) {
			s.head -= len(b)
		} else {
			data := slices.Concat(b, s.data[s.head:])
			if breach := s.pool.Take(int64(cap(data))); breach != nil {
				panic(breach)
			}
			s.pool.Give(int64(s.charged))
			s.data, s.head, s.charged = data, 0, cap(data)
		}
		s.changed.WakeAll()
	}
}
