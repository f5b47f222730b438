package vsh

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"time"

	"github.com/vsh/vsh/internal/kernel/codec"
	"github.com/vsh/vsh/internal/kernel/record"
)

// loadVersion1 reads the rest of a saved shell of version 1. It checks all of it before it believes any.
func (s *Shell) loadVersion1(start []byte, rest io.Reader, limits record.Limits) error {
	limit := limits.Description + limits.Blobs
	if limits.Charge != nil {
		rest = io.TeeReader(rest, chargedTwice(limits.Charge))
	}
	data, err := io.ReadAll(io.MultiReader(bytes.NewReader(start), io.LimitReader(rest, limit)))
	if err != nil {
		return err
	}
	if int64(len(data)) > limit {
		return fmt.Errorf("it is larger than the %d bytes that the limits allow", limit)
	}
	end := len(data) - sha256.Size
	if end < len(start) || sha256.Sum256(data[:end]) != [sha256.Size]byte(data[end:]) {
		return record.ErrDamaged
	}
	in := &codec.Reader{Data: data[len(start):end], Charge: limits.Charge}
	s.scheduler.Resume(time.Duration(max(in.Int(), 0)))
	s.fs.DecodeVersion1(in)
	s.decodeSession(in, func() { s.session.Decode(in) })
	return in.Err
}

// chargedTwice charges for what is written to it as for all of that being gathered in one slice.
type chargedTwice func(bytes int64) error

func (charge chargedTwice) Write(data []byte) (int, error) {
	return len(data), charge(2 * int64(len(data)))
}

// applyVersion1 applies a delta of version 1, which the stores of servers hold.
func (s *Shell) applyVersion1(delta []byte) error {
	end := len(delta) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(delta[:end]) != binary.LittleEndian.Uint32(delta[end:]) {
		return record.ErrDamaged
	}
	in := &codec.Reader{Data: delta[:end]}
	ownVersion := in.Int()
	shellVersion := in.Int()
	if ownVersion != 1 || shellVersion != 1 {
		return codec.ErrMalformed
	}
	isWhole := in.Bool()
	elapsed := time.Duration(in.Int())
	if isWhole {
		s.fs.Restore(Checkpoint{}.files)
	}
	s.fs.DecodeDeltaVersion1(in)
	s.decodeSession(in, func() { s.session.DecodeIncrement(in, isWhole) })
	if in.Err == nil {
		s.scheduler.Resume(elapsed)
	}
	return in.Err
}
