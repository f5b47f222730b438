package overlay

import (
	"io/fs"

	"github.com/vsh/vsh/internal/kernel/hostfile"
)

// attributes describe a file of a layer. What the layer cannot tell is zero.
type attributes struct {
	mode   fs.FileMode
	links  int32
	size   int64
	mtime  int64
	ctime  int64
	inode  uint64
	sparse bool
}

func attributesOf(info fs.FileInfo) attributes {
	details := hostfile.DetailsOf(info)
	return attributes{
		mode:   info.Mode(),
		size:   info.Size(),
		mtime:  info.ModTime().UnixNano(),
		ctime:  details.Changed,
		inode:  details.Inode,
		links:  int32(details.Links),
		sparse: details.Sparse,
	}
}

// stamp differs between any two states of a file, and is never one of the small numbers.
// The same size and time are no proof, since a program can set the time, but none can set ctime.
func (a attributes) stamp() uint64 {
	hash := uint64(a.mode)
	for _, field := range [...]uint64{uint64(a.size), uint64(a.mtime), uint64(a.ctime), a.inode} {
		hash = (hash ^ field) * 0x9e3779b97f4a7c15
		hash ^= hash >> 29
	}
	return hash | 1<<8
}

// changed returns the time of the last change, as far as the layer can tell.
func (a attributes) changed() int64 { return max(a.mtime, a.ctime) }

// matches reports whether a file is as it was, by all that is known of both.
func (a attributes) matches(now attributes) bool {
	return a.mode == now.mode && a.isSameFile(now) && (a.ctime == 0 || now.ctime == 0 || a.ctime == now.ctime)
}

// isSameFile is matches for a file that may have been renamed or linked.
func (a attributes) isSameFile(now attributes) bool {
	return a.size == now.size && a.mtime == now.mtime && (a.inode == 0 || now.inode == 0 || a.inode == now.inode)
}

// elsewhere returns what a copy of the file in another folder would have too.
func (a attributes) elsewhere() attributes {
	a.inode, a.ctime = 0, 0
	return a
}
