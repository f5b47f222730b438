package proc

import (
	"io/fs"
	"slices"
	"syscall"
	"time"
)

// A LockMode is a kind of advisory lock, as flock takes.
type LockMode int

// The lock modes.
const (
	Unlocked LockMode = iota
	Shared
	Exclusive
)

// Lock sets the advisory lock of an open file, which lasts until its last descriptor is
// closed. It reports false if another's lock was still in the way after the timeout.
// With a timeout of 0, a lock that is held is converted in one step or kept.
func (f *File) Lock(mode LockMode, timeout time.Duration) (locked bool, err error) {
	info, err := f.Stat()
	if err != nil || info.Mode()&fs.ModeNamedPipe != 0 {
		return false, syscall.EBADF
	}
	m, d := f.p.machine, f.description()
	release := func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.locks[info.Ino] = slices.DeleteFunc(m.locks[info.Ino], func(o *description) bool { return o == d }); len(m.locks[info.Ino]) == 0 {
			delete(m.locks, info.Ino)
		}
		m.exits.WakeAll()
	}
	m.mu.Lock()
	if m.locks == nil {
		m.locks = map[uint64][]*description{}
	}
	m.mu.Unlock()
	if mode == Unlocked || timeout != 0 {
		release() // two that wait to upgrade would wait for each other
	}
	if mode == Unlocked {
		return true, nil
	}
	f.p.await(func() bool {
		holders := slices.DeleteFunc(slices.Clone(m.locks[info.Ino]), func(o *description) bool { return o == d })
		if locked = len(holders) == 0 || mode == Shared && !holders[0].exclusive; locked {
			m.locks[info.Ino], d.exclusive, d.release = append(holders, d), mode == Exclusive, release
			m.exits.WakeAll()
		}
		return locked
	}, timeout)
	return locked, nil
}
