package repo

import (
	"cmp"
	"math"
	"slices"

	"github.com/vsh/vsh/internal/kernel/overlay"
	"github.com/vsh/vsh/vfs"
)

// A suspect is a host file with the size and mtime that the index noted, but not the inode or ctime. It was replaced,
// or the whole repository was copied. Git reads all its suspects once, and then refreshes the index. vsh leaves the
// host's index alone, so in a large copy it would read every file for every command. There it finds out from a
// sample when the copy was made, and reads only the suspects that have changed since.

const (
	maxSuspects     = 1000
	maxSuspectBytes = 32 << 20 // of them all, and of one that is read
	glimpseSize     = 8
	sampleSize      = 256

	noCopy = math.MinInt64
)

type suspect struct {
	Entry
	changed, size int64
}

func changeTimeOf(info *vfs.Info) int64 {
	_, changed := overlay.OnHost(info)
	return changed.UnixNano()
}

// trusts reports whether a file of the given mode is taken to have the content of its entry.
func (r *Repo) trusts(e Entry, mode uint32, info *vfs.Info) bool {
	switch r.Index().verdictOn(e, mode, info) {
	case asNoted:
		return true
	case suspected:
		return changeTimeOf(info) <= r.timeOfCopy() || !r.canRead(e, info)
	}
	return false
}

// canRead is false for a suspect whose reading might stop the command.
func (r *Repo) canRead(e Entry, info *vfs.Info) bool {
	return info.Size() <= maxSuspectBytes && Try(func() { r.usesLFS(e.Path) }) == ""
}

// timeOfCopy returns the ctime up to which a suspect is put down to copying.
func (r *Repo) timeOfCopy() int64 {
	if overlay.IsDeterministic(r.FS) { // the host's ctimes are no part of its input
		return math.MaxInt64
	}
	index := r.Index()
	if index.copied == nil {
		index.copied = new(int64(noCopy)) // so that the sample is read
		*index.copied = r.findTimeOfCopy(index.Files)
	}
	return *index.copied
}

func (r *Repo) findTimeOfCopy(files Files) int64 {
	if len(r.suspectsAmong(files, glimpseSize)) == 0 {
		return noCopy
	}
	suspects := r.suspectsAmong(files, sampleSize)
	var bytes int64
	for _, s := range suspects {
		bytes += s.size
	}
	standsFor := max(1, float64(len(files))/sampleSize)
	if standsFor*float64(len(suspects)) <= maxSuspects && standsFor*float64(bytes) <= maxSuspectBytes {
		return noCopy
	}
	slices.SortFunc(suspects, func(a, b suspect) int { return cmp.Compare(b.changed, a.changed) })
	for _, s := range suspects {
		if r.OnDisk(s.Entry).Same(s.Entry) {
			return s.changed
		}
	}
	return noCopy
}

// suspectsAmong looks at so many files, which are evenly spread, and returns the suspects that can be read.
func (r *Repo) suspectsAmong(files Files, count int) (suspects []suspect) {
	count = min(count, len(files))
	for i := range count {
		e := files[i*len(files)/count]
		if e.Assume || e.Skip {
			continue
		}
		var info *vfs.Info
		_ = Try(func() { info = r.Lstat(e.Path) }) // the command may not be about this file
		if info != nil && r.Index().verdictOn(e, modeOf(info), info) == suspected && r.canRead(e, info) {
			suspects = append(suspects, suspect{e, changeTimeOf(info), info.Size()})
		}
	}
	return suspects
}
