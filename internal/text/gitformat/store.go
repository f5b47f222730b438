package gitformat

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/klauspost/compress/zlib"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// A File is an open file of a store.
type File interface {
	io.ReaderAt
	io.Closer
}

// A Shelf is a folder of objects: a repository's own, or one that it borrows from. Names are
// relative to it.
type Shelf interface {
	Open(name string) (File, error)
	Has(name string) bool
	List(dir string) []string
}

// A Store reads the objects of some shelves. Its caches stay charged to its meter.
type Store struct {
	meter   *budget.Meter
	kept    *int // the owner's count of what the caches have reserved
	shelves []Shelf
	packs   []*Pack

	bases    map[packed]Object // objects that others may be deltas of
	baseSize int
	source   *bufio.Reader
	inflater io.ReadCloser
}

// OpenStore opens the packs of the shelves. What its caches reserve is added to kept.
func OpenStore(meter *budget.Meter, kept *int, shelves ...Shelf) *Store {
	s := &Store{meter: meter, kept: kept, shelves: shelves, bases: map[packed]Object{}}
	s.source = bufio.NewReaderSize(nil, 2048)
	for _, shelf := range shelves {
		for _, name := range shelf.List("pack") {
			if stem, ok := strings.CutSuffix(name, ".idx"); ok {
				s.packs = append(s.packs, s.openPack(shelf, "pack/"+stem))
			}
		}
	}
	return s
}

// Close closes the packs.
func (s *Store) Close() {
	for _, p := range s.packs {
		_ = p.index.Close() // they were only read
		_ = p.data.Close()
	}
}

func (s *Store) keep(n int) {
	s.meter.Reserve(n)
	*s.kept += n
}

// Packs returns the packs of all shelves.
func (s *Store) Packs() []*Pack { return s.packs }

// LoosePath returns where an object lies in a shelf if it is not packed.
func LoosePath(id ID) string {
	name := id.String()
	return name[:2] + "/" + name[2:]
}

// IsPacked reports whether a pack has an object.
func (s *Store) IsPacked(id ID) bool {
	_, found := s.findPacked(id)
	return found
}

// Has reports whether the store has an object.
func (s *Store) Has(id ID) bool {
	return s.IsPacked(id) || slices.ContainsFunc(s.shelves, func(shelf Shelf) bool { return shelf.Has(LoosePath(id)) })
}

// Read returns an object. It fits the budget, but is not charged.
func (s *Store) Read(id ID) (o Object, found bool) {
	if at, ok := s.findPacked(id); ok {
		return s.unpack(at), true
	}
	for _, shelf := range s.shelves {
		file, err := shelf.Open(LoosePath(id))
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		}
		if err != nil {
			fatalf("unable to open loose object %s: %v", id, err)
		}
		defer func() { _ = file.Close() }()
		return s.readLoose(id, file), true
	}
	if id == Hash("tree", "") { // git knows this one without storing it
		return Object{Kind: "tree"}, true
	}
	return o, false
}

// PackedFrom yields the packed ids that have the first byte of lowest and are not below it.
// Each pack's are in order.
func (s *Store) PackedFrom(p *Pack, lowest ID) iter.Seq[ID] {
	return func(yield func(ID) bool) {
		b := s.bucket(p, lowest[0])
		for i := b.search(lowest); i < b.len(); i++ {
			if !yield(b.id(i)) {
				return
			}
		}
	}
}

func (s *Store) readLoose(id ID, file File) Object {
	const longestHeader = 32
	s.source.Reset(io.NewSectionReader(file, 0, math.MaxInt64))
	err := s.startInflating()
	var header []byte
	one := make([]byte, 1)
	for err == nil && len(header) < longestHeader && !bytes.HasSuffix(header, []byte{0}) {
		_, err = io.ReadFull(s.inflater, one)
		header = append(header, one...)
	}
	kind, digits, _ := strings.Cut(strings.TrimSuffix(string(header), "\x00"), " ")
	size, err := strconv.ParseUint(digits, 10, 31)
	if err == nil && slices.Contains(packKinds[1:], kind) {
		if data, ok := s.inflate(int(size)); ok {
			return Object{kind, data}
		}
	}
	fatalf("loose object %s (stored in .git/objects/%s) is corrupt", id, LoosePath(id))
	return Object{}
}

// startInflating points the inflater at the compressed stream that the source has come to.
func (s *Store) startInflating() error {
	if s.inflater != nil {
		return s.inflater.(zlib.Resetter).Reset(s.source, nil)
	}
	s.keep(64 << 10)
	inflater, err := zlib.NewReader(s.source)
	if err == nil {
		s.inflater = inflater
	}
	return err
}

// inflate reads the rest of a compressed stream, which must be size bytes.
func (s *Store) inflate(size int) (string, bool) {
	s.meter.Fit(size + 1)
	s.meter.Work(20)
	data := make([]byte, size+1)
	filled := 0
	var err error
	for err == nil && filled <= size {
		var n int
		n, err = s.inflater.Read(data[filled:])
		filled += n
	}
	return asString(data[:size]), filled == size && err == io.EOF
}
