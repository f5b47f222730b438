package vsh

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/codec"
)

// ErrBadState is the error of Load for data that is not a whole saved shell that it can open.
var ErrBadState = errors.New("cannot load the saved shell")

// The format is described in docs/changes.md.
const (
	stateMagic   = "vsh-state\n"
	stateVersion = 1
)

// Save writes the shell's overlay, folder, variables, functions, aliases, traps and options.
// Jobs go on running but are not saved; it returns how many processes they have.
func (s *Shell) Save(w io.Writer) (unsaved int, err error) {
	err = s.locked(func() error {
		unsaved = len(s.machine.Processes()) - 1
		sum := sha256.New()
		out := codec.Writer{Writer: bufio.NewWriter(io.MultiWriter(w, sum))}
		_, _ = out.WriteString(stateMagic)
		out.Int(stateVersion, int64(s.scheduler.Elapsed()))
		if err := s.fs.Encode(out); err != nil {
			return err
		}
		if breach := budget.Catch(func() { s.session.Encode(out) }); breach != nil {
			return breach
		}
		if err := out.Flush(); err != nil {
			return err
		}
		_, err := w.Write(sum.Sum(nil))
		return err
	})
	return unsaved, err
}

// Load returns the shell that Save wrote. The workspace, mounts, ignore patterns, commands and
// limits are config's, never the data's; the variables are the data's, so config.Env is not used.
func Load(r io.Reader, config Config) (*Shell, error) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, fmt.Errorf("vsh: %w", err)
	}
	in, err := readState(r, config.Limits)
	if err != nil {
		return nil, fmt.Errorf("vsh: %w: %w", ErrBadState, err)
	}
	s, err := newShell(config, time.Duration(max(in.Int(), 0)))
	if err != nil {
		return nil, err
	}
	s.fs.Decode(in)
	if breach := budget.Catch(func() { s.session.Decode(in) }); breach != nil {
		in.Fail(breach)
	} else if len(in.Data) > 0 {
		in.Fail(codec.ErrMalformed)
	}
	if in.Err != nil {
		s.machine.Close()
		return nil, fmt.Errorf("vsh: %w: %w", ErrBadState, in.Err)
	}
	return s, nil
}

// readState checks the whole of the data before any of it is believed.
func readState(r io.Reader, limits Limits) (*codec.Reader, error) {
	const originals, perEntry = 64 << 20, 256
	limit := min(limits.Disk, 1<<50) + min(limits.Memory, 1<<50) + originals + min(limits.Entries, 1<<40)*perEntry
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	body, isState := bytes.CutPrefix(data, []byte(stateMagic))
	in := &codec.Reader{Data: body[:max(0, len(body)-sha256.Size)]}
	switch version := in.Int(); {
	case err != nil:
		return nil, err
	case !isState && (len(data) == 0 || !bytes.HasPrefix([]byte(stateMagic), data)):
		return nil, errors.New("it is not one")
	case int64(len(data)) > limit:
		return nil, fmt.Errorf("it is larger than the %d bytes that the limits allow", limit)
	case version > stateVersion:
		return nil, fmt.Errorf("its format is version %d, from a newer vsh; this one reads up to %d", version, stateVersion)
	case version < 1 || sha256.Sum256(data[:len(data)-sha256.Size]) != [sha256.Size]byte(data[len(data)-sha256.Size:]):
		return nil, errors.New("its checksum is wrong: it was truncated or altered")
	}
	return in, nil
}
