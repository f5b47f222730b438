package repo

import (
	"cmp"
	"math"
	"os"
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
	touchedSince    = 4 // so many of the sample may have had a chmod or the like after the copy

	noCopy = math.MinInt64
)

type suspect struct {
	Entry
	info *vfs.Info
}

func changeTimeOf(info *vfs.Info) int64 {
	_, changed := overlay.OnHost(info)
	return changed.UnixNano()
}

// trusts reports whether a file of the given mode is taken to have the content of its entry.
// A thorough caller has a suspect read even if it seems to date from the copy, and would rather fail than trust it.
func (r *Repo) trusts(e Entry, mode uint32, info *vfs.Info, thorough bool) bool {
	if verdict := r.Index().verdictOn(e, mode, info); verdict != suspected {
		return verdict == asNoted
	}
	if thorough {
		return overlay.IsDeterministic(r.FS)
	}
	return changeTimeOf(info) <= r.timeOfCopy() || !r.canRead(e, info)
}

// canRead is false for a suspect whose reading would take long, or stop the command.
func (r *Repo) canRead(e Entry, info *vfs.Info) bool {
	converts := false
	isSupported := Try(func() { converts = r.mayConvert(e.Path) }) == "" // it may have a filter or an encoding that vsh lacks
	if !isSupported || info.Size() > maxSuspectBytes {
		return false
	}
	const copiesOfText = 6 // that its conversions may hold at once
	room := min(int(info.Size()), worthStreaming)
	if converts {
		room = copiesOfText * int(info.Size())
	}
	if !r.Meter.TryReserve(room) {
		return false
	}
	r.Meter.Release(room)
	if info.IsSymlink() {
		return true
	}
	file, err := r.FS.Open(r.Full(e.Path), os.O_RDONLY, 0)
	return err == nil && file.Close() == nil
}

// timeOfCopy returns the ctime up to which a suspect is put down to copying.
func (r *Repo) timeOfCopy() int64 {
	if overlay.IsDeterministic(r.FS) { // the host's ctimes are no part of its input
		return math.MaxInt64
	}
	index := r.Index()
	if index.copied == nil {
		index.copied = new(r.findTimeOfCopy(r.trackedInWorkspace()))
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
		bytes += s.info.Size()
	}
	standsFor := max(1, float64(len(files))/sampleSize)
	if standsFor*float64(len(suspects)) <= maxSuspects && standsFor*float64(bytes) <= maxSuspectBytes {
		return noCopy
	}
	slices.SortFunc(suspects, func(a, b suspect) int { return cmp.Compare(changeTimeOf(b.info), changeTimeOf(a.info)) })
	unchanged := 0
	for _, s := range suspects {
		if r.canRead(s.Entry, s.info) && r.AtRisk(s.Entry).Same(s.Entry) {
			if unchanged++; unchanged > touchedSince {
				return changeTimeOf(s.info)
			}
		}
	}
	return noCopy
}

// suspectsAmong looks at so many files, which are evenly spread.
func (r *Repo) suspectsAmong(files Files, count int) (suspects []suspect) {
	count = min(count, len(files))
	for i := range count {
		e := files[i*len(files)/count]
		if e.Assume || e.Skip || r.Hidden(e.Path) {
			continue
		}
		var info *vfs.Info
		_ = Try(func() { info = r.Lstat(e.Path) }) // the command may not be about this file
		if info != nil && r.Index().verdictOn(e, modeOf(info), info) == suspected {
			suspects = append(suspects, suspect{e, info})
		}
	}
	return suspects
}
