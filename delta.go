package vsh

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/codec"
)

// A delta is its version, the version of the saved state that it embeds, whether it is whole,
// the virtual clock, the increments of the files and of the shell's state, and a CRC-32.
const deltaVersion = 1

// Delta returns what has changed in the shell's files and state since one of its checkpoints,
// for Apply, and the checkpoint that this leads to. Its size and cost follow the change, not the
// shell: an append to a large file is the bytes appended. A changed variable is written whole.
// With since nil, the delta is the whole shell.
func (s *Shell) Delta(since *Checkpoint) (delta []byte, now *Checkpoint, err error) {
	whole := int64(0)
	if since == nil {
		since, whole = &Checkpoint{}, 1
	} else if since.of != s {
		return nil, nil, errors.New("vsh: the checkpoint is not this shell's")
	}
	var buffer bytes.Buffer
	err = s.locked(func() error {
		now = s.checkpoint()
		buffer.Grow(int(whole * now.Size()))
		out := codec.Writer{Writer: bufio.NewWriterSize(&buffer, 512)}
		out.Int(deltaVersion, stateVersion, whole, int64(s.scheduler.Elapsed()))
		now.files.EncodeSince(out, since.files)
		if breach := budget.Catch(func() { s.session.EncodeSince(out, since.state) }); breach != nil {
			return fmt.Errorf("vsh: %w", breach)
		}
		return out.Flush()
	})
	if err != nil {
		return nil, nil, err
	}
	return binary.LittleEndian.AppendUint32(buffer.Bytes(), crc32.ChecksumIEEE(buffer.Bytes())), now, nil
}

// Apply ends the shell's jobs and makes the changes of a delta. The shell must have the same
// mounts as the delta's, and be as that one was at the checkpoint; a whole delta fits any shell.
// After an error, which is ErrBadState for a faulty delta, files and state are as they were.
//
// Apply detects damage but not forgery. Use Save and Load for data that others may have written.
func (s *Shell) Apply(delta []byte) error {
	body := delta[:max(0, len(delta)-crc32.Size)]
	in := &codec.Reader{Data: body}
	switch version, state := in.Int(), in.Int(); {
	case in.Err != nil || crc32.ChecksumIEEE(body) != binary.LittleEndian.Uint32(delta[len(body):]):
		return fmt.Errorf("vsh: %w: the checksum of a delta is wrong", ErrBadState)
	case version > deltaVersion || state > stateVersion:
		return fmt.Errorf("vsh: %w: a delta's format is version %d.%d, from a newer vsh", ErrBadState, version, state)
	}
	whole, elapsed := in.Int() != 0, time.Duration(in.Int())
	return s.locked(func() error {
		s.machine.KillJobs()
		before := s.checkpoint()
		if whole {
			s.fs.Restore(Checkpoint{}.files)
		}
		if s.fs.DecodeIncrement(in); in.Err == nil {
			if breach := budget.Catch(func() { s.session.DecodeIncrement(in, whole) }); breach != nil {
				in.Fail(breach)
			}
		}
		if in.Err != nil {
			s.restore(before)
			return fmt.Errorf("vsh: %w: %w", ErrBadState, in.Err)
		}
		s.scheduler.Resume(elapsed)
		return nil
	})
}

// Size estimates the bytes that the checkpoint's files and state take, in memory or as a whole delta.
func (c *Checkpoint) Size() int64 { return c.files.Size() + c.state.Size() }
