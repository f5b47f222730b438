package vsh

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/overlay"
	"github.com/vsh/vsh/internal/kernel/record"
)

// ErrBadState is the error of Load for data that is not a whole saved shell that it can open.
var ErrBadState = errors.New("cannot load the saved shell")

// A WrongFolderError is part of the error of Load for a shell that was Saved on another folder of
// the host than the Given one. The option Moved says that they are the same.
type WrongFolderError = overlay.WrongFolderError

func badState(cause error) error { return fmt.Errorf("vsh: %w: %w", ErrBadState, cause) }

// A LoadOption changes how a saved shell is loaded.
type LoadOption func(*overlay.Admission)

// Moved says that the workspace and mounts are those that the shell was saved on, or copies of
// them, although they are in other places.
func Moved() LoadOption { return func(a *overlay.Admission) { a.Moved = true } }

// maxChain is more records than an update ever leaves in a row.
const maxChain = 64

// Load returns the shell that Save wrote, and believes nothing of it unchecked. The workspace,
// mounts, ignore patterns, commands and limits are config's, never the data's; the variables are
// the data's, so config.Env is not used.
func Load(r io.Reader, config Config, options ...LoadOption) (*Shell, error) {
	source := bufio.NewReader(r)
	return load(source, config, options, func(s *Shell, h header, limits record.Limits, a *overlay.Admission) (err error) {
		a.Folders, err = s.readRecords(source, h, limits)
		return err
	})
}

// Open is Load for a file that this user's own vsh wrote. It reads the content of files and the
// large tables only when they are needed, so it costs little whatever the shell holds. The file
// must stay open for as long as the shell lives, and may only be changed by Update.
func Open(file io.ReaderAt, config Config, options ...LoadOption) (*Shell, error) {
	source := io.NewSectionReader(file, 0, 1<<62)
	return load(source, config, options, func(s *Shell, h header, _ record.Limits, a *overlay.Admission) (err error) {
		a.Trusted = true
		a.Folders, err = s.openRecords(file, h)
		return err
	})
}

// A recordsReader applies the records that follow a header.
type recordsReader func(*Shell, header, record.Limits, *overlay.Admission) error

func load(source io.Reader, config Config, options []LoadOption, read recordsReader) (*Shell, error) {
	s, err := newShell(config, 0)
	if err != nil {
		return nil, err
	}
	var admission overlay.Admission
	for _, option := range options {
		option(&admission)
	}
	limits := s.recordLimits()
	release := s.chargeReading(&limits)
	defer release()
	start, version, err := readVersion(source)
	if err == nil && version == 1 {
		err = s.loadVersion1(start, source, limits)
	} else if err == nil {
		var h header
		if h, err = readHeader(source); err == nil {
			err = read(s, h, limits, &admission)
		}
		release()
		if err == nil {
			err = s.fs.Admit(admission)
		}
	}
	if err != nil {
		s.machine.Close()
		s.memo.Close()
		s.fs.Discharge()
		return nil, badState(err)
	}
	return s, nil
}

// chargeReading makes what is read count towards the budget as it comes, until the shell takes that over.
func (s *Shell) chargeReading(limits *record.Limits) (release func()) {
	if s.config.Budget == nil {
		return func() {}
	}
	meter := budget.NewMeter(s.config.Budget.pool(), 1, nil)
	limits.Charge = func(bytes int64) error {
		if !meter.TryReserve(int(bytes)) {
			return overlay.ErrOverBudget
		}
		return nil
	}
	return func() { meter.Close() }
}

func readVersion(source io.Reader) (start []byte, version int64, err error) {
	start = make([]byte, headerPlace)
	n, err := io.ReadFull(source, start)
	version, _ = binary.Varint(start[len(stateMagic):])
	switch {
	case err != nil && asDamage(err) == err:
		return nil, 0, err
	case n == 0 || !strings.HasPrefix(stateMagic, string(start[:min(n, len(stateMagic))])):
		return nil, 0, errors.New("it is not one")
	case version > stateVersion:
		return nil, 0, fmt.Errorf("its format is version %d, from a newer vsh; this one reads up to %d", version, stateVersion)
	case version < 1:
		return nil, 0, record.ErrDamaged
	}
	return start, version, nil
}

// recordLimits are what a shell with these limits can have saved: its files, a baseline of as
// many, the originals, the history, and tables that name the host's files too.
func (s *Shell) recordLimits() record.Limits {
	const originals, perEntry = 512 << 20, 512
	limits := s.config.Limits
	tables := min(limits.Memory, 1<<50) + min(limits.Entries, 1<<40)*perEntry + 64<<20
	history := min(max(s.config.History, DefaultHistory), 1<<50)
	return record.Limits{Description: tables, Blobs: 2*min(limits.Disk, 1<<50) + originals + history + tables}
}

// readRecords applies each record to the shell as the one that it follows left it.
func (s *Shell) readRecords(source io.Reader, h header, limits record.Limits) (folders map[string]string, err error) {
	chain := []link{{}}
	for offset := firstRecord; offset < h.length; {
		r, err := record.Read(source, limits, s.fs.Cache())
		if err != nil {
			return nil, err
		}
		at := slices.IndexFunc(chain, func(l link) bool { return l.offset == r.Parent })
		if at < 0 || at >= maxChain || offset+r.Size > h.length || (offset == h.last) != (offset+r.Size == h.length) {
			return nil, record.ErrDamaged
		}
		if at > 0 && at < len(chain)-1 {
			s.restore(chain[at].checkpoint)
		}
		if folders, err = s.decode(r, chain[at].sum); err != nil {
			return nil, err
		}
		chain = append(chain[:at+1], link{offset, r.Size, r.Sum, s.checkpoint()})
		offset += r.Size
	}
	return folders, nil
}

// openRecords goes back from the last record to the whole one, and applies only those.
func (s *Shell) openRecords(file io.ReaderAt, h header) (folders map[string]string, err error) {
	if n, _ := file.ReadAt(make([]byte, 1), h.length-1); n == 0 {
		return nil, record.ErrDamaged
	}
	var records []*record.Record
	var chain []link
	for offset, end := h.last, h.length; offset != 0; {
		r, err := record.Open(file, offset, end)
		if err != nil {
			return nil, err
		}
		records = append(records, r)
		chain = append(chain, link{offset: offset, size: r.Size, sum: r.Sum})
		offset, end = r.Parent, offset
	}
	slices.Reverse(records)
	slices.Reverse(chain)
	parentSum := ""
	for i, r := range records {
		if folders, err = s.decode(r, parentSum); err != nil {
			return nil, err
		}
		chain[i].checkpoint = s.checkpoint()
		parentSum = r.Sum
	}
	s.saved = newSavedLog(h, chain)
	return folders, nil
}
