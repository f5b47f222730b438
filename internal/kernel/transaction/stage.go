package transaction

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/afero"

	"github.com/vsh/vsh/internal/kernel/hostfile"
)

// Stage notes how the host has each file now, and writes the new content under temporary names.
// The caller goes on with Decide or Abandon. After an error nothing has changed.
func Stage(host *Host, steps []*Step) (*Transaction, error) {
	t := newTransaction(host, steps)
	if err := t.survey(); err != nil {
		return nil, err
	}
	if err := host.Fs.Mkdir(host.Prefix+Folder, 0o700); optional(err) != nil {
		return nil, fault(Folder, err)
	}
	err := fault(Folder, t.announce())
	for _, s := range steps {
		if err == nil {
			err = fault(s.Path, t.stage(s))
		}
	}
	if err != nil {
		t.Abandon()
		return nil, err
	}
	return t, nil
}

// survey gives each step what it expects to find, and its temporary name.
func (t *Transaction) survey() error {
	removed := map[string]bool{}
	for _, s := range t.steps {
		if s.Action == Remove {
			removed[strings.ToLower(s.Path)] = true
		}
	}
	places := map[string]string{}
	for i, s := range t.steps {
		var err error
		s.expected, _, err = t.host.look(s.Path)
		if err == nil && s.Locks {
			err = t.checkUnlocked(s)
		}
		if err == nil && (s.Action == Put || s.Write != nil) {
			dir := cmp.Or(s.StageIn, path.Dir(s.Path))
			if places[dir] == "" {
				places[dir], err = t.lastingFolder(dir, removed)
			}
			s.temporary = path.Join(places[dir], fmt.Sprint(Folder, "-", i))
		}
		if err != nil {
			return fault(s.Path, err)
		}
	}
	return nil
}

// lastingFolder returns the nearest folder from dir up that exists, can be written, and stays.
// A file that is made there is on the right device, and inherits the right group.
func (t *Transaction) lastingFolder(dir string, removed map[string]bool) (string, error) {
	for ; dir != "."; dir = path.Dir(dir) {
		found, _, err := t.host.look(dir)
		if err != nil {
			return "", err
		}
		isWritable := found.mode&0o300 == 0o300 || !found.HasOwner
		if found.mode.IsDir() && isWritable && !removed[strings.ToLower(dir)] {
			break
		}
	}
	return dir, nil
}

func (t *Transaction) stage(s *Step) error {
	switch {
	case s.temporary == "":
		return nil
	case s.Mode.Type() == fs.ModeSymlink:
		return t.stageSymlink(s)
	case s.Source != "":
		return nil // it is gathered once the transaction is decided, as that changes the source
	case s.SameAs != nil && t.host.link(s.SameAs.temporary, s.temporary) == nil:
		s.extents = s.SameAs.extents
		return nil
	case s.SameAs != nil && t.host.CanLink():
		return errors.New("the host could not make a hard link")
	}
	return t.stageContent(s)
}

func (t *Transaction) stageSymlink(s *Step) error {
	host, ok := t.host.Fs.(afero.Linker)
	if !ok {
		return afero.ErrNoSymlink
	}
	return host.SymlinkIfPossible(s.Target, t.host.Prefix+s.temporary)
}

func (t *Transaction) stageContent(s *Step) error {
	file, err := t.host.openToWrite(s.temporary, os.O_CREATE|os.O_EXCL, s.Mode.Perm()|0o600)
	if err != nil {
		return err
	}
	out := &extentWriter{file: file, shift: s.From}
	err = s.Write(out)
	s.extents = out.extents
	if err == nil && out.end < s.Size-s.From && s.Action == Put {
		err = file.Truncate(s.Size)
	}
	if err == nil && s.Action == Put {
		err = t.inherit(s, file)
	}
	if err == nil {
		err = optional(file.Sync())
	}
	if err = first(err, file.Close()); err != nil || s.Action != Put {
		return err
	}
	return first(t.host.setMode(s.temporary, s.Mode), t.host.setTime(s.temporary, s.ModTime))
}

// inherit gives a staged file what the script did not change of the one that it replaces. If it
// cannot, the step writes into that file instead.
func (t *Transaction) inherit(s *Step, staged afero.File) error {
	if s.Like == "" {
		return nil
	}
	model, _, err := t.host.look(s.Like)
	if err != nil || !model.exists || !model.mode.IsRegular() {
		return err
	}
	err = t.copyMetadata(s.temporary, staged, s.Like, model)
	if err != nil && !isRefusal(err) {
		return err
	}
	lost := err != nil || runtime.GOOS == "wasip1" // WASI cannot tell or set a mode
	if lost && s.Like == s.Path && model.Links <= 1 && !s.Follows {
		s.Action = Amend
	}
	return nil
}

func (t *Transaction) copyMetadata(name string, file afero.File, modelName string, model stamp) error {
	if !model.HasOwner {
		return nil
	}
	made, err := t.host.lstat(name)
	if err == nil && (made.UID != model.UID || made.GID != model.GID) {
		err = t.host.Fs.Chown(t.host.Prefix+name, model.UID, model.GID)
	}
	if err != nil {
		return err
	}
	source, err := t.host.open(modelName)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	return hostfile.CopyAttributes(file, source)
}

// An extentWriter notes what it writes. It seeks only for holes, as an object store cannot.
type extentWriter struct {
	file    afero.File
	shift   int64
	end     int64
	seeking bool
	extents []extent
}

func (w *extentWriter) WriteAt(b []byte, off int64) (n int, err error) {
	w.seeking = w.seeking || off-w.shift != w.end
	if w.seeking {
		n, err = w.file.WriteAt(b, off-w.shift)
	} else {
		n, err = w.file.Write(b)
	}
	w.end = off - w.shift + int64(n)
	last := len(w.extents) - 1
	if last >= 0 && w.extents[last].offset+w.extents[last].length == off {
		w.extents[last].length += int64(n)
	} else {
		w.extents = append(w.extents, extent{off, int64(n)})
	}
	if err == nil && n < len(b) {
		err = io.ErrShortWrite
	}
	return n, err
}

// Abandon clears away a transaction that has not been decided. What it cannot, the next one does.
func (t *Transaction) Abandon() {
	if t.host.remove(stepsFile) != nil {
		return
	}
	for _, s := range t.steps {
		if s.temporary != "" && t.host.remove(s.temporary) != nil {
			return
		}
	}
	_ = t.host.clearRecord()
}

// errLocked is not a refusal, since git soon lets go of a lock.
func errLocked(s *Step) error {
	return fmt.Errorf("git is at work there, or has left %s.lock behind: %w", path.Base(s.Path), syscall.EAGAIN)
}

// checkUnlocked fails if git has the lock of a step's file. It removes one that a crash has left.
func (t *Transaction) checkUnlocked(s *Step) error {
	lock, _, err := t.host.look(s.Path + ".lock")
	if err != nil || !lock.exists {
		return err
	}
	if lock.mode.IsRegular() && lock.size == int64(len(lockText)) {
		text, err := t.host.readFile(s.Path + ".lock")
		if err != nil && !isRefusal(err) {
			return err
		}
		if string(text) == lockText {
			return t.host.remove(s.Path + ".lock")
		}
	}
	return errLocked(s)
}
