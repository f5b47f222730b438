package repo

import (
	"time"

	"github.com/vsh/vsh/internal/kernel/overlay"
	"github.com/vsh/vsh/internal/text/gitformat"
	"github.com/vsh/vsh/vfs"
)

// A stat is what the index notes of a file so as not to read it again. If the file still has that
// size and those times, it still has the content of its entry, unless the entry is racy.
type stat gitformat.Stat

// The places of fields in a stat. Each time is its seconds, and then its nanoseconds.
const (
	statChanged  = 0
	statModified = 2
	statDevice   = 4
	statInode    = 5
	statMode     = gitformat.StatMode
	statSize     = gitformat.StatSize
)

func statOf(info *vfs.Info) (s stat) {
	s.setTime(statChanged, info.ChangeTime())
	s.setTime(statModified, info.ModTime())
	s[statSize] = uint32(info.Size())
	return s
}

// notedByVsh is the device of an entry in which vsh has noted a host file's own ctime. Git ignores that field.
const notedByVsh = 0x767368

// noteOf is statOf for a new entry. A deterministic shell leaves the host's ctime out, as that is no part of its input.
func (r *Repo) noteOf(info *vfs.Info) stat {
	s := statOf(info)
	if inode, changed := overlay.OnHost(info); inode != 0 && !overlay.IsDeterministic(r.FS) {
		s.setTime(statChanged, changed)
		s[statDevice] = notedByVsh
	}
	return s
}

func (s *stat) setTime(field int, t time.Time) {
	s[field] = uint32(t.Unix())
	s[field+1] = uint32(t.Nanosecond())
}

func (s *stat) time(field int) time.Time { return time.Unix(int64(s[field]), int64(s[field+1])) }

func (s *stat) rawTime(field int) [2]uint32 { return [2]uint32(s[field:]) }

func (s *stat) isUnknown() bool { return *s == stat{} }

// matches reports whether a file is as the index noted it.
func (s *stat) matches(noted *stat) bool {
	if s[statSize] != noted[statSize] || s.rawTime(statModified) != noted.rawTime(statModified) {
		return false
	}
	// The filesystem gives a host file's mtime for its ctime too, and then the ctime says nothing.
	changed := s.rawTime(statChanged)
	return changed == s.rawTime(statModified) || changed == noted.rawTime(statChanged)
}

// A verdict is what a stat tells of a file.
type verdict int

const (
	doubtful  verdict = iota // only reading it can tell
	suspected                // as copied.go has it
	asNoted
)

// verdictOfHost goes by the host's ctime, which shows an edit whose mtime was put back.
func (s *stat) verdictOfHost(info *vfs.Info) verdict {
	inode, changed := overlay.OnHost(info)
	switch {
	case inode == 0, changed.Equal(s.time(statChanged)):
		return asNoted
	case uint32(inode) == s[statInode], s[statDevice] == notedByVsh:
		return doubtful
	}
	return suspected
}

// isRacy reports whether a file could have changed again without its time showing it: it was
// modified no earlier than the index was written, and this process has not compared it.
func (x *Index) isRacy(e Entry) bool {
	return !e.fresh && !e.stat.time(statModified).Before(x.written)
}

// verdictOn tells whether a file of the given mode must have the content of its entry.
func (x *Index) verdictOn(e Entry, mode uint32, info *vfs.Info) verdict {
	now := statOf(info)
	isSettled := e.Stage == 0 && !e.Intent
	if !isSettled || mode != e.Mode || !now.matches(&e.stat) || x.isRacy(e) {
		return doubtful
	}
	return e.stat.verdictOfHost(info)
}
