package vsh

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/codec"
	"github.com/vsh/vsh/internal/kernel/record"
)

// deltaVersion starts a delta, and a record follows it. See docs/formats.md.
const deltaVersion = 2

// A Delta is what has changed in a shell's files and state since one of its checkpoints. Its size
// and cost follow the change, not the shell: an append to a large file is the bytes appended.
// A changed variable is written whole.
type Delta struct {
	// Checkpoint is what the delta leads to.
	Checkpoint *Checkpoint
	record     *record.Sealed
}

// NewDelta returns the delta since a checkpoint, or with nil that of the whole shell. It holds no
// copy of the files, and stays as it is while the shell goes on.
func (s *Shell) NewDelta(since *Checkpoint) (delta *Delta, err error) {
	if since != nil && since.of != s {
		return nil, errors.New("vsh: the checkpoint is not this shell's")
	}
	err = s.locked(func() (err error) {
		delta = &Delta{Checkpoint: s.checkpoint()}
		follows := link{offset: 1, checkpoint: since}
		if since == nil {
			follows = link{}
		}
		delta.record, err = s.encode(follows, delta.Checkpoint, true)
		return err
	})
	if err != nil {
		return nil, err
	}
	return delta, nil
}

// Size returns how many bytes WriteTo writes.
func (d *Delta) Size() int64 { return 1 + d.record.Size() }

// WriteTo writes the delta, for Apply. It may be called again.
func (d *Delta) WriteTo(w io.Writer) (int64, error) {
	if _, err := w.Write(binary.AppendVarint(nil, deltaVersion)); err != nil {
		return 0, err
	}
	n, err := d.record.WriteTo(w)
	return 1 + n, err
}

// Delta is NewDelta as bytes, with the checkpoint that it leads to.
func (s *Shell) Delta(since *Checkpoint) (delta []byte, now *Checkpoint, err error) {
	d, err := s.NewDelta(since)
	if err != nil {
		return nil, nil, err
	}
	buffer := bytes.NewBuffer(make([]byte, 0, d.Size()))
	_, err = d.WriteTo(buffer)
	return buffer.Bytes(), d.Checkpoint, err
}

// Apply ends the shell's jobs and makes the changes of a delta. The shell must have the mounts
// that the delta changes, and be as its shell was at the checkpoint; a whole delta fits any shell.
// After an error, which is ErrBadState for a faulty delta, files and state are as they were.
//
// Apply detects damage but not forgery. Use Save and Load for data that others may have written.
func (s *Shell) Apply(delta []byte) error { return s.ApplyFrom(bytes.NewReader(delta)) }

// ApplyFrom is Apply for a delta that is read to its end as a stream.
func (s *Shell) ApplyFrom(delta io.Reader) error {
	return s.apply(delta, func() (*record.Record, error) {
		return record.Read(delta, record.Limits{Description: math.MaxInt64, Blobs: math.MaxInt64}, s.fs.Cache())
	})
}

// ApplyOnDemand is Apply for a delta whose files are read only when they are needed. So it must
// stay readable, and the same, for as long as the shell or a fork or checkpoint of it lives.
func (s *Shell) ApplyOnDemand(delta io.ReaderAt, size int64) error {
	return s.apply(io.NewSectionReader(delta, 0, size), func() (*record.Record, error) { return record.Open(delta, 1, size) })
}

func (s *Shell) apply(delta io.Reader, read func() (*record.Record, error)) error {
	var first [1]byte
	if _, err := io.ReadFull(delta, first[:]); err != nil {
		return badState(asDamage(err))
	}
	return s.locked(func() error {
		var decode func() error
		switch version, _ := binary.Varint(first[:]); version {
		case 1:
			data, err := io.ReadAll(io.MultiReader(bytes.NewReader(first[:]), delta))
			if err != nil {
				return err
			}
			decode = func() error { return s.applyVersion1(data) }
		case deltaVersion:
			r, err := read()
			if err != nil {
				return badState(err)
			}
			decode = func() error {
				_, err := s.decode(r, "")
				return err
			}
		default:
			return badState(fmt.Errorf("a delta is damaged, or its format is version %d, from a newer vsh", version))
		}
		s.machine.KillJobs()
		before := s.checkpoint()
		err := decode()
		if err != nil {
			err = badState(err)
		} else {
			err = s.fs.Charge()
		}
		if err != nil {
			s.restore(before)
		}
		return err
	})
}

// asDamage takes an early end for damage.
func asDamage(err error) error {
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		return record.ErrDamaged
	}
	return err
}

// A link is a record that another can follow: its place, and the shell as it leaves it.
// The zero link is the start, which a whole record follows.
type link struct {
	offset     int64
	size       int64
	sum        string
	checkpoint *Checkpoint
}

// encode returns the record that leads from a link to the shell as it is now.
func (s *Shell) encode(follows link, now *Checkpoint, anywhere bool) (sealed *record.Sealed, err error) {
	since := follows.checkpoint
	if since == nil {
		since = &Checkpoint{}
	}
	var builder record.Builder
	description := builder.Draft(func(w codec.Writer) {
		w.Text(follows.sum)
		w.Int(int64(s.scheduler.Elapsed()))
		err = s.fs.Encode(w, &builder, since.files, now.files, anywhere)
		if breach := budget.Catch(func() { s.session.EncodeSince(w, since.state) }); breach != nil {
			err = breach
		}
	})
	if err == nil {
		sealed, err = builder.Seal(follows.offset, description)
	}
	if err != nil {
		return nil, fmt.Errorf("vsh: %w", err)
	}
	return sealed, nil
}

// decode applies a record, and returns the host's folders that it was for.
func (s *Shell) decode(r *record.Record, parentSum string) (folders map[string]string, err error) {
	in := &codec.Reader{Data: r.Description, Charge: r.Charge}
	if in.Text() != parentSum {
		return nil, record.ErrDamaged
	}
	elapsed := time.Duration(max(in.Int(), 0))
	isWhole := r.Parent == 0
	if isWhole {
		s.fs.Restore(Checkpoint{}.files)
	}
	folders = s.fs.Decode(in, r)
	s.decodeSession(in, func() { s.session.DecodeIncrement(in, isWhole) })
	if in.Err == nil {
		s.scheduler.Resume(elapsed)
	}
	return folders, in.Err
}

// decodeSession reads the last part of a description.
func (s *Shell) decodeSession(in *codec.Reader, decode func()) {
	if in.Err != nil {
		return
	}
	if breach := budget.Catch(decode); breach != nil {
		in.Fail(breach)
	} else if len(in.Data) > 0 {
		in.Fail(codec.ErrMalformed)
	}
}

// Size estimates the bytes that the checkpoint's files and state take as a whole delta.
func (c *Checkpoint) Size() int64 { return c.files.Size() + c.state.Size() }
