package vfs

import (
	"io/fs"
	"time"

	"github.com/vsh/vsh/internal/kernel/overlay"
)

// A View is the filesystem as one process sees it, from its working folder and under its Umask.
// Its methods are named and behave as those of package os, and fail with Linux's errnos:
//
//   - to read: Open, ReadFile, ReadDir, Stat, Lstat, Readlink, Realpath and Access;
//   - to change: WriteFile, Mkdir, MkdirAll, Rename, Link, Symlink, Unlink, Rmdir, RemoveAll, Chmod and Chtimes;
//   - for the working folder: Dir, Chdir and Abs;
//   - for other libraries: Afero and IOFS.
type View = overlay.View

// A File is an open file. It reads, writes, seeks and truncates as an *os.File does.
type File = overlay.File

// Info describes a file. It is an fs.FileInfo that also has Ino, Dev, Links, UID and Blocks.
type Info = overlay.Info

// An Entry is a Name in a folder, with its Type.
type Entry = overlay.Entry

// A MountPoint is the top of the workspace, of a mount, of /tmp or of the home folder.
type MountPoint = overlay.MountPoint

// What View.Access asks about.
const (
	Readable   = overlay.Readable
	Writable   = overlay.Writable
	Executable = overlay.Executable
)

// UID is the user and group that scripts run as.
const UID = overlay.UID

// UserName returns the name of a user or group.
func UserName(id int) string { return overlay.UserName(id) }

// LookupUser returns the id of the user or group of that name.
func LookupUser(name string) (id int, ok bool) { return overlay.LookupUser(name) }

// UnixMode returns the twelve permission bits of m as chmod numbers them.
func UnixMode(m fs.FileMode) uint32 { return overlay.UnixMode(m) }

// FileMode undoes UnixMode.
func FileMode(bits uint32) fs.FileMode { return overlay.FileMode(bits) }

// StreamInfo describes something open that has no name, such as a pipe.
func StreamInfo(mode fs.FileMode, ino uint64, t time.Time) *Info {
	return overlay.StreamInfo(mode, ino, t)
}
