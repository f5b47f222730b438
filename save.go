package vsh

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"

	"github.com/vsh/vsh/internal/kernel/record"
)

// A saved shell is a header and then records, of which the first is whole. Each later one follows
// an earlier one. The header says where the last one is, so a record counts only once it has been
// written whole. See docs/formats.md.
const (
	stateMagic   = "vsh-state\n"
	stateVersion = 2

	headerPlace = len(stateMagic) + 1 // after the version
	firstRecord = int64(headerPlace + 2*8 + crc32.Size)
)

// A header is the part of a saved shell that an update changes in place.
type header struct{ length, last int64 }

func (h header) encode() []byte {
	data := binary.LittleEndian.AppendUint64(nil, uint64(h.length))
	data = binary.LittleEndian.AppendUint64(data, uint64(h.last))
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

func readHeader(r io.Reader) (header, error) {
	data := make([]byte, firstRecord-int64(headerPlace))
	if _, err := io.ReadFull(r, data); err != nil {
		return header{}, asDamage(err)
	}
	h := header{int64(binary.LittleEndian.Uint64(data)), int64(binary.LittleEndian.Uint64(data[8:]))}
	if !slices.Equal(h.encode(), data) || h.last < firstRecord || h.last >= h.length {
		return h, record.ErrDamaged
	}
	return h, nil
}

// A savedLog is what a shell knows of the file that it was last saved to or loaded from.
type savedLog struct {
	header
	chain    []link // from the whole record to the last
	underrun int64  // by how much the estimate of its size fell short of the whole record
}

func newSavedLog(h header, chain []link) *savedLog {
	return &savedLog{h, chain, max(0, chain[0].size-chain[0].checkpoint.Size())}
}

// A SaveOption changes what Save writes or remembers.
type SaveOption func(*saveOptions)

type saveOptions struct{ anywhere, updatable bool }

// Anywhere leaves out which folders of the host the shell is on, so that it loads on any copy of them.
func Anywhere() SaveOption { return func(o *saveOptions) { o.anywhere = true } }

// ForUpdate makes the shell remember what it has saved, so that Update can add to it.
func ForUpdate() SaveOption { return func(o *saveOptions) { o.updatable = true } }

// Save writes the shell's overlay, history, folder, variables, functions, aliases, traps and
// options, as a stream. It copies nothing of the host's files that have only been moved or touched.
// Jobs go on running but are not saved; it returns how many processes they have.
func (s *Shell) Save(w io.Writer, options ...SaveOption) (unsaved int, err error) {
	var o saveOptions
	for _, option := range options {
		option(&o)
	}
	err = s.locked(func() error {
		unsaved = len(s.machine.Processes()) - 1
		now := s.checkpoint()
		whole, err := s.encode(link{}, now, o.anywhere)
		if err != nil {
			return err
		}
		h := header{firstRecord + whole.Size(), firstRecord}
		start := binary.AppendVarint([]byte(stateMagic), stateVersion)
		if _, err := w.Write(append(start, h.encode()...)); err != nil {
			return err
		}
		if _, err := whole.WriteTo(w); err != nil {
			return err
		}
		if o.updatable {
			s.saved = newSavedLog(h, []link{{firstRecord, whole.Size(), whole.Sum(), now}})
		}
		return nil
	})
	return unsaved, err
}

// A StateFile is a file that holds a saved shell, such as an *os.File.
type StateFile interface {
	io.ReaderAt
	io.WriterAt
	Sync() error
}

// Update adds what has changed to the file that the shell was saved to with ForUpdate, or loaded
// from with Open. That costs what changed, whatever the shell holds. After an error or a crash
// the file has the shell as it was before.
//
// It does nothing and reports false if the file is another by now, or has grown to twice the size
// of the shell. Then it is time to Save to a new one.
func (s *Shell) Update(file StateFile) (updated bool, err error) {
	err = s.locked(func() error {
		log := s.saved
		if log == nil || !log.isIn(file) {
			return nil
		}
		now := s.checkpoint()
		chain := log.chain[:log.recordsToKeep()]
		added, err := s.encode(chain[len(chain)-1], now, false)
		const slack = 1 << 20
		if err != nil || log.length+added.Size() > 2*(now.Size()+log.underrun)+slack {
			return err
		}
		h := header{log.length + added.Size(), log.length}
		if _, err := added.WriteTo(io.NewOffsetWriter(file, h.last)); err != nil {
			return err
		}
		if err := file.Sync(); err != nil {
			return err
		}
		if _, err := file.WriteAt(h.encode(), int64(headerPlace)); err != nil {
			return err
		}
		log.header = h
		log.chain = append(chain, link{h.last, added.Size(), added.Sum(), now})
		updated = true
		return nil
	})
	return updated, err
}

func (l *savedLog) isIn(file io.ReaderAt) bool {
	sum, h, err := lastSum(file)
	return err == nil && h == l.header && sum == l.chain[len(l.chain)-1].sum
}

func lastSum(file io.ReaderAt) (string, header, error) {
	h, err := readHeader(io.NewSectionReader(file, int64(headerPlace), firstRecord))
	if err != nil {
		return "", h, err
	}
	sum, err := record.SumAt(file, h.last)
	return sum, h, err
}

// recordsToKeep keeps the chain short, so that loading stays quick. Once it is long, the next
// record takes the place of the last ones, as far down as they are small beside what is above them.
func (l *savedLog) recordsToKeep() int {
	const longest, leastMerged, small = 16, 8, 4 << 10
	keep := len(l.chain)
	if keep < longest {
		return keep
	}
	merged := int64(0)
	for keep > 1 && (l.chain[keep-1].size <= 2*merged+small || keep > 3*longest-leastMerged) {
		keep--
		merged += l.chain[keep].size
	}
	return keep
}
