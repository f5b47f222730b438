package host

import (
	"cmp"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// A folder is an open folder of the mirror. Jailed programs can put links and FIFOs anywhere in
// it at any time, so it is only entered a name at a time, following no link and waiting for nothing.
type folder int

const (
	safely = unix.O_NOFOLLOW | unix.O_NONBLOCK | unix.O_CLOEXEC
	// longestPath bounds recursion: the shell can name nothing deeper.
	longestPath = 4096
)

// enter opens a folder, and takes back the owner's permissions on it if they were removed.
func (f folder) enter(name string) (folder, error) {
	fd, err := unix.Openat(int(f), name, unix.O_PATH|unix.O_DIRECTORY|safely, 0)
	if err != nil {
		return -1, err
	}
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) == nil && stat.Mode&0o700 != 0o700 {
		folder(fd).chmod(stat.Mode)
	}
	return folder(fd), nil
}

// reach opens a folder far below in one step, where the kernel can do that without following a link.
func (f folder) reach(path string) (folder, error) {
	fd, err := unix.Openat2(int(f), "."+path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS | unix.RESOLVE_BENEATH})
	return folder(fd), err
}

func (f folder) chmod(mode uint32) {
	_ = unix.Chmod("/proc/self/fd/"+strconv.Itoa(int(f)), mode&0o777|0o700) // its next use reports a failure
}

func (f folder) close() { _ = unix.Close(int(f)) }

func (f folder) open(name string, flags int) (*os.File, error) {
	fd, err := unix.Openat(int(f), name, flags|safely, 0o600)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}

func (f folder) names() ([]string, error) {
	file, err := f.open(".", unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	defer closeAll(file)
	return file.Readdirnames(-1)
}

func (f folder) stamp(name string) (stamp, error) {
	var stat unix.Stat_t
	err := unix.Fstatat(int(f), name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	return hostStamp(&stat), err
}

// remove removes a name and all below it.
func (f folder) remove(name string) error {
	if err := unix.Unlinkat(int(f), name, 0); err == unix.ENOENT {
		return nil
	} else if err != unix.EISDIR {
		return err
	}
	inner, err := f.enter(name)
	if err != nil {
		return err
	}
	defer inner.close()
	names, err := inner.names()
	for _, name := range names {
		err = cmp.Or(err, inner.remove(name))
	}
	return cmp.Or(err, unix.Unlinkat(int(f), name, unix.AT_REMOVEDIR))
}

// spend takes the weight of all below a name from room, and stops when none is left.
func (f folder) spend(name string, depth int, room *int64) {
	s, err := f.stamp(name)
	if err != nil {
		return
	}
	if *room -= s.weight(); depth > longestPath/2 {
		*room = -1
	}
	if !s.isFolder() || *room < 0 {
		return
	}
	if inner, err := f.enter(name); err == nil {
		defer inner.close()
		names, _ := inner.names()
		for _, name := range names {
			inner.spend(name, depth+1, room)
		}
	}
}
