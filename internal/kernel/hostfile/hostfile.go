// Package hostfile asks the host what afero's interfaces leave out: a file's identity, its owner
// and extended attributes, and locks. Where the host or the afero.Fs cannot tell, it gives zeros
// or does nothing.
package hostfile

import "io/fs"

// Details is what a file's Sys has to add to its fs.FileInfo.
type Details struct {
	Inode    uint64
	Changed  int64 // the change time in nanoseconds, which nobody can set
	Links    int
	Sparse   bool
	UID, GID int
	HasOwner bool
}

// DetailsOf returns the details of a file.
func DetailsOf(info fs.FileInfo) Details { return detailsOf(info) }
