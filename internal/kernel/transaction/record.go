package transaction

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/kernel/codec"
)

// The files of the record.
const (
	markerFile  = Folder + "/.gitignore" // its identity shows that the record was made here
	foldersFile = Folder + "/folders"    // where temporary files may be
	draftFile   = Folder + "/draft"
	lockFile    = Folder + "/lock"   // is linked to git's locks, which shows them to be ours
	stepsFile   = Folder + "/steps"  // once it is whole, the transaction is decided
	phasePrefix = Folder + "/after-" // with a phase's number: that one is over

	lockText      = "vsh is committing\n"
	recordVersion = 1
)

// ErrForeign is the error of a record that came with a copy of the folder. Whoever made the
// copy could have written any steps in it.
var ErrForeign = fmt.Errorf("%s is from a commit in another folder or by a newer vsh; look through it, and remove it", Folder)

// announce says where the temporary files will be, for whoever clears up after a crash.
func (t *Transaction) announce() error {
	folders := map[string]bool{}
	locks := false
	for _, s := range t.steps {
		if s.temporary != "" {
			folders[path.Dir(s.temporary)] = true
		}
		locks = locks || s.Locks
	}
	err := t.host.writeFile(markerFile, []byte("*\n"), false)
	if err == nil && locks {
		err = t.host.writeFile(lockFile, []byte(lockText), false)
	}
	if err != nil {
		return err
	}
	list := strings.Join(slices.Sorted(maps.Keys(folders)), "\x00")
	if err := t.host.writeFile(draftFile, []byte(list), false); err != nil {
		return err
	}
	// This finds a host whose renames fail while there is still a way back.
	if err := t.host.rename(draftFile, foldersFile); !cannotRename(err) {
		return err
	}
	return t.host.writeFile(foldersFile, []byte(list), false)
}

// Decide writes the steps down. After an error the caller abandons the transaction.
func (t *Transaction) Decide() error {
	marker, err := t.host.lstat(markerFile)
	if err != nil {
		return fault(Folder, err)
	}
	for _, s := range t.steps {
		if s.temporary != "" {
			t.touched[path.Dir(s.temporary)] = true
		}
	}
	t.touched["."] = true
	t.syncTouched()

	var record bytes.Buffer
	w := codec.Writer{Writer: bufio.NewWriter(&record)}
	w.Int(recordVersion, int64(marker.Inode), marker.Changed, marker.modTime)
	w.Len(len(t.steps))
	for _, s := range t.steps {
		s.encode(w)
	}
	_ = w.Flush() // to memory
	sum := sha256.Sum256(record.Bytes())
	if err := t.host.writeFile(stepsFile, append(record.Bytes(), sum[:]...), true); err != nil {
		return fault(Folder, err)
	}
	t.host.syncDir(Folder)
	return nil
}

func (s *Step) encode(w codec.Writer) {
	w.Text(s.Path, s.Source, s.Unit, s.Digest, s.temporary)
	w.Int(int64(s.Action), int64(s.Phase), int64(s.Mode), s.ModTime, s.Keep, s.Size, s.From)
	e := s.expected
	w.Bool(s.Vacates, s.Locks, s.LiveOnly, s.Follows, e.exists)
	w.Int(int64(e.mode), e.size, e.modTime, int64(e.Inode), e.Changed, int64(e.Links))
	w.Len(len(s.extents))
	for _, part := range s.extents {
		w.Int(part.offset, part.length)
	}
}

func decodeStep(r *codec.Reader) *Step {
	s := &Step{Path: r.Text(), Source: r.Text(), Unit: r.Text(), Digest: r.Text(), temporary: r.Text()}
	s.Action = Action(r.Int())
	s.Phase = Phase(r.Int())
	s.Mode = fs.FileMode(r.Int())
	for _, field := range []*int64{&s.ModTime, &s.Keep, &s.Size, &s.From} {
		*field = r.Int()
	}
	e := &s.expected
	for _, field := range []*bool{&s.Vacates, &s.Locks, &s.LiveOnly, &s.Follows, &e.exists} {
		*field = r.Bool()
	}
	e.mode = fs.FileMode(r.Int())
	e.size = r.Int()
	e.modTime = r.Int()
	e.Inode = uint64(r.Int())
	e.Changed = r.Int()
	e.Links = int(r.Int())
	r.Each(func() { s.extents = append(s.extents, extent{r.Int(), r.Int()}) })
	return s
}

// Recover finishes or clears away a transaction that another has left, if there is one. It
// returns that transaction if it had been decided. The caller holds the lock.
func Recover(host *Host) (*Transaction, error) {
	folder, err := host.lstat(Folder)
	if err != nil || !folder.exists {
		return nil, fault(Folder, err)
	}
	if !folder.mode.IsDir() {
		return nil, ErrForeign
	}
	t, err := host.readRecord()
	switch {
	case errors.Is(err, ErrForeign):
		return nil, err
	case err != nil:
		return nil, fault(Folder, err)
	case t == nil:
		return nil, fault(Folder, host.clearStaged())
	}
	t.recovering = true
	return t, Run(t)
}

// readRecord returns nil if no transaction was decided.
func (h *Host) readRecord() (*Transaction, error) {
	file, err := h.lstat(stepsFile)
	if err != nil || !file.exists {
		return nil, err
	}
	if !file.mode.IsRegular() {
		return nil, ErrForeign
	}
	data, err := h.readFile(stepsFile)
	if err != nil {
		return nil, err
	}
	body := data[:max(0, len(data)-sha256.Size)]
	if sum := sha256.Sum256(body); !bytes.Equal(sum[:], data[len(body):]) {
		return nil, nil
	}
	marker, err := h.lstat(markerFile)
	if err != nil {
		return nil, err
	}
	r := &codec.Reader{Data: body}
	if r.Int() != recordVersion || uint64(r.Int()) != marker.Inode || r.Int() != marker.Changed || r.Int() != marker.modTime {
		return nil, ErrForeign
	}
	var steps []*Step
	r.Each(func() { steps = append(steps, decodeStep(r)) })
	if r.Err != nil || !marker.exists {
		return nil, ErrForeign
	}
	t := newTransaction(h, steps)
	for phase := range phases {
		mark, err := h.lstat(fmt.Sprint(phasePrefix, phase))
		if err != nil {
			return nil, err
		}
		if mark.exists {
			t.done = phase + 1
		}
	}
	return t, nil
}

// clearStaged removes the temporary files of a transaction that was never decided.
func (h *Host) clearStaged() error {
	file, err := h.lstat(foldersFile)
	var list []byte
	if file.exists && file.mode.IsRegular() {
		list, err = h.readFile(foldersFile)
	}
	for dir := range strings.SplitSeq(string(list), "\x00") {
		if err == nil && dir != "" && dir == path.Clean(dir) && !path.IsAbs(dir) && !strings.HasPrefix(dir+"/", "../") {
			err = h.removeTemporaries(dir)
		}
	}
	if err != nil {
		return err
	}
	return h.clearRecord()
}

func (h *Host) removeTemporaries(dir string) error {
	found, _, err := h.look(dir)
	if err != nil || !found.mode.IsDir() {
		return err
	}
	names, err := h.list(dir)
	for _, name := range names {
		if err == nil && strings.HasPrefix(name, Folder+"-") {
			err = h.remove(path.Join(dir, name))
		}
	}
	return err
}

// clearRecord removes the steps before the marks that say how far they have come, and the list
// of folders before either, as what is left there after the last step is to be kept.
func (h *Host) clearRecord() error {
	names := []string{foldersFile, stepsFile, lockFile, draftFile}
	for phase := range phases {
		names = append(names, fmt.Sprint(phasePrefix, phase))
	}
	for _, name := range append(names, markerFile, Folder) {
		if err := h.remove(name); err != nil {
			return err
		}
	}
	return nil
}
