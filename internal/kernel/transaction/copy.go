package transaction

import (
	"bytes"
	"io"
	"os"
	"path"
	"runtime"

	"github.com/spf13/afero"
)

// gather gives a moved file its temporary name: by a link, so that it never lacks a name of its
// own, or else by a rename or a copy.
func (t *Transaction) gather(s *Step) error {
	source, _, err := t.host.look(s.Source)
	if err != nil || !source.exists { // it has been renamed, or someone has removed it
		return err
	}
	if !source.mode.IsRegular() {
		return ErrChanged
	}
	if t.recovering { // a copy may be half made
		if err := t.host.remove(s.temporary); err != nil {
			return err
		}
	}
	t.touched[path.Dir(s.temporary)] = true
	err = t.host.link(s.Source, s.temporary)
	if !cannotRename(err) {
		return err
	}
	if s.Vacates {
		t.touched[path.Dir(s.Source)] = true
		if err := t.host.rename(s.Source, s.temporary); !cannotRename(err) {
			return err
		}
	}
	return t.copyFile(s.Source, source, s.temporary)
}

func (t *Transaction) copyFile(from string, model stamp, to string) error {
	source, err := t.host.open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	target, err := t.host.openToWrite(to, os.O_CREATE|os.O_EXCL, model.mode.Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	if err == nil {
		if err = t.copyMetadata(to, target, from, model); isRefusal(err) {
			err = nil
		}
	}
	if err = first(err, optional(target.Sync()), target.Close()); err != nil {
		return err
	}
	return first(t.host.setMode(to, model.mode), t.host.setTime(to, model.modTime))
}

// turnBack ends transactions that could not gather their files, which have destroyed nothing so
// far. It reports whether it could.
func turnBack(all []*Transaction) bool {
	for _, t := range all {
		if t.recovering || t.ungather() != nil { // after a crash, what is staged may be all that is left
			return false
		}
	}
	for _, t := range all {
		t.Abandon()
	}
	return true
}

func (t *Transaction) ungather() error {
	if err := t.host.remove(phasePrefix + "0"); err != nil {
		return err
	}
	for _, s := range t.steps {
		if s.Action == SetMode && s.Phase == Gathering {
			defer func() { _ = t.host.setMode(s.Path, s.expected.mode) }() // last, as the renames need the folder
		}
		if !s.Vacates {
			continue
		}
		source, err := t.host.lstat(s.Source)
		if err == nil && !source.exists {
			err = t.host.rename(s.temporary, s.Source)
		}
		if err != nil && !isAbsent(err) {
			return err
		}
	}
	return nil
}

// stagedExtents returns the parts of a step's file that its temporary one has.
func (t *Transaction) stagedExtents(s *Step) (extents []extent, size int64, err error) {
	if s.Source == "" {
		return s.extents, s.Size, nil
	}
	staged, err := t.host.lstat(s.temporary)
	return []extent{{0, staged.size}}, staged.size, err
}

// copyIntoPlace writes the staged content into the file itself. That is not atomic, so the
// temporary file stays until it is over.
func (t *Transaction) copyIntoPlace(s *Step) error {
	extents, size, err := t.stagedExtents(s)
	if err != nil {
		return err
	}
	staged, err := t.host.open(s.temporary)
	if err != nil {
		return err
	}
	err = first(t.overwrite(s, staged, extents, size), staged.Close())
	if err == nil {
		err = first(t.host.setMode(s.Path, s.Mode), t.host.setTime(s.Path, s.ModTime))
	}
	if err != nil {
		return err
	}
	return t.host.remove(s.temporary)
}

func (t *Transaction) overwrite(s *Step, staged afero.File, extents []extent, size int64) error {
	flag := os.O_CREATE | os.O_TRUNC
	if s.Keep > 0 || runtime.GOOS == "wasip1" { // Node's WASI refuses O_TRUNC here
		flag = os.O_CREATE
	}
	file, err := t.host.openToWrite(s.Path, flag, s.Mode.Perm())
	if err != nil {
		return err
	}
	if flag&os.O_TRUNC == 0 {
		err = file.Truncate(s.Keep)
	}
	out := &extentWriter{file: file}
	for _, part := range extents {
		if err == nil {
			from := io.NewSectionReader(staged, part.offset-s.From, part.length)
			_, err = io.CopyN(io.NewOffsetWriter(out, part.offset), from, part.length)
		}
	}
	if err == nil && max(out.end, s.Keep) < size {
		err = file.Truncate(size)
	}
	return first(err, optional(file.Sync()), file.Close())
}

// isPartlyWritten reports whether a file is as a crash in copyIntoPlace would have left it.
func (t *Transaction) isPartlyWritten(s *Step, now stamp) (bool, error) {
	if !t.recovering || !now.mode.IsRegular() || !s.Mode.IsRegular() || s.expected.exists && now.Inode != s.expected.Inode {
		return false, nil
	}
	_, size, err := t.stagedExtents(s)
	if err != nil || now.size < s.Keep || now.size > size {
		return false, err
	}
	staged, err := t.host.open(s.temporary)
	if err != nil {
		return false, err
	}
	defer func() { _ = staged.Close() }()
	file, err := t.host.open(s.Path)
	if err != nil {
		return false, err
	}
	defer func() { _ = file.Close() }()
	wanted := make([]byte, 64<<10)
	found := make([]byte, len(wanted))
	for at := max(s.Keep, s.From); at < now.size; at += int64(len(wanted)) {
		length := min(int64(len(wanted)), now.size-at)
		if err := first(readAt(staged, wanted[:length], at-s.From), readAt(file, found[:length], at)); err != nil {
			return false, err
		}
		if !bytes.Equal(wanted[:length], found[:length]) {
			return false, nil
		}
	}
	return true, nil
}

// readAt gives zeros for what lies past the end.
func readAt(file afero.File, b []byte, off int64) error {
	n, err := file.ReadAt(b, off)
	clear(b[max(n, 0):])
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		return nil
	}
	return err
}
