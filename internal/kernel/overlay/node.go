package overlay

import (
	"io/fs"
	"slices"
	"time"

	"github.com/vsh/vsh/internal/kernel/chunks"
	"github.com/vsh/vsh/internal/kernel/pmap"
)

// state is the whole overlay. Copies share their structure.
type state struct {
	inodes  pmap.Map[uint64, *node]
	origins pmap.Map[string, *origin] // by label
	reads   reads
	history history
	// baseline, if there is one, has the inodes that changes are measured from.
	baseline *state

	bytes   int64 // the cost of all nodes
	entries int64 // in all folders, whiteouts too
	kept    int64 // the cost of all origins
}

// A node is a file that the overlay has made or touched. Untouched files have none.
//
// Each of its links is an entry of a folder's node, and only a mount's top has none.
type node struct {
	owner               pmap.Owner
	ino                 uint64 // that of the host's file if it began as one, and so says which
	source              uint64 // the number of the host's file that it was copied from or has replaced
	mount               int
	mode                fs.FileMode
	ownMode             bool // a script has set the mode, so it does not follow the host's
	atime, mtime, ctime int64
	links               []link

	// lower is the path in the mount's layer that supplies a folder's other entries, or a file's
	// content: all of it, or if inherited is not 0, so many bytes under the node's own chunks.
	lower     string
	inherited int64
	stamp     uint64 // of the lower file, when the node was made

	entries pmap.Map[string, uint64] // inode numbers, or whiteout
	content chunks.Content
	target  string
}

// identity returns the number of the host's file that n is or stems from, or 0.
func (n *node) identity() uint64 {
	if n.ino >= firstLowerIno {
		return n.ino
	}
	return n.source
}

// isBorrowed reports whether n is a regular file whose content is all the host's.
func (n *node) isBorrowed() bool { return n.lower != "" && n.inherited == 0 && n.mode.IsRegular() }

// whiteout marks a name that the layer below has and the overlay has deleted.
const whiteout = 0

// A link is one of a node's names.
type link struct {
	dir  uint64
	name string
}

const firstLowerIno = 1 << 62

// lowerIno numbers a file of a layer by its path, apart from the numbers of new files.
func lowerIno(seed uint64, path string) uint64 {
	hash := 14695981039346656037 + seed
	for i := range len(path) {
		hash = (hash ^ uint64(path[i])) * 1099511628211
	}
	return hash>>2 | firstLowerIno
}

func (s *state) node(ino uint64) *node {
	n, _ := s.inodes.Get(ino)
	return n
}

// own returns the version of n that may be changed in place.
func (f *FS) own(n *node) *node {
	if n.owner == f.owner {
		return n
	}
	c := *n
	c.owner, c.links = f.owner, slices.Clip(n.links)
	if f.node(n.ino) != nil {
		f.inodes.Set(f.owner, n.ino, &c)
	}
	return &c
}

func (f *FS) now() int64 { return f.config.Sched.Now().UnixNano() }

func (n *node) cost() int64 { return n.content.Cost + int64(len(n.target)) }

// Info describes a file. It is an fs.FileInfo.
type Info struct {
	Ino, Dev uint64
	Links    int
	UID      int   // also the group
	Blocks   int64 // of 512 bytes

	name                string
	mode                fs.FileMode
	size                int64
	atime, mtime, ctime int64

	hostInode   uint64 // these two are for git alone
	hostChanged int64
}

// OnHost returns the inode and the time of change of the host's file that supplies all of one, or zeros.
func OnHost(i *Info) (inode uint64, changed time.Time) {
	return i.hostInode, time.Unix(0, i.hostChanged)
}

// UID is the user and group that scripts run as.
const UID = 1000

// Name returns the last part of the path that was asked for.
func (i *Info) Name() string { return i.name }

// Size returns the length in bytes.
func (i *Info) Size() int64 { return i.size }

// Mode returns the type and permissions.
func (i *Info) Mode() fs.FileMode { return i.mode }

// ModTime returns when the content last changed.
func (i *Info) ModTime() time.Time { return time.Unix(0, i.mtime).UTC() }

// AccessTime returns the time of access that was last set. Reading does not move it.
func (i *Info) AccessTime() time.Time { return time.Unix(0, i.atime).UTC() }

// ChangeTime returns when the content or attributes last changed.
func (i *Info) ChangeTime() time.Time { return time.Unix(0, i.ctime).UTC() }

// IsDir reports whether the file is a folder.
func (i *Info) IsDir() bool { return i.mode.IsDir() }

// IsRegular reports whether it is an ordinary file.
func (i *Info) IsRegular() bool { return i.mode.IsRegular() }

// IsSymlink reports whether it is a symbolic link.
func (i *Info) IsSymlink() bool { return i.mode&fs.ModeSymlink != 0 }

// Sys returns nil.
func (i *Info) Sys() any { return nil }

// Same reports whether both describe one file.
func (i *Info) Same(other *Info) bool { return i.Ino == other.Ino && i.Dev == other.Dev }

// StreamInfo describes something open that has no name, such as a pipe.
func StreamInfo(mode fs.FileMode, ino uint64, t time.Time) *Info {
	at := t.UnixNano()
	return &Info{Ino: ino, Links: 1, UID: UID, mode: mode, atime: at, mtime: at, ctime: at}
}

const modeBits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

var specialBits = [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid}

// UnixMode returns the twelve permission bits of m as chmod numbers them.
func UnixMode(m fs.FileMode) uint32 {
	bits := uint32(m.Perm())
	for i, special := range specialBits {
		if m&special != 0 {
			bits |= 0o1000 << i
		}
	}
	return bits
}

// FileMode undoes UnixMode.
func FileMode(bits uint32) fs.FileMode {
	m := fs.FileMode(bits).Perm()
	for i, special := range specialBits {
		if bits&(0o1000<<i) != 0 {
			m |= special
		}
	}
	return m
}
