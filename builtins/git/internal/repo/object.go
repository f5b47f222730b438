package repo

import (
	"bytes"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zlib"

	"github.com/vsh/vsh/vfs"
)

// An ID names an object.
type ID [sha1.Size]byte

func (id ID) String() string { return hex.EncodeToString(id[:]) }

// IsZero reports whether id names nothing.
func (id ID) IsZero() bool { return id == ID{} }

// ParseID reads forty hexadecimal digits.
func ParseID(text string) (id ID, ok bool) {
	if len(text) != 2*len(id) {
		return id, false
	}
	_, err := hex.Decode(id[:], bytesOf(text))
	return id, err == nil
}

// Hash returns the id of an object. Its kind is "blob", "tree", "commit" or "tag".
func Hash(kind, data string) (id ID) {
	h := sha1.New()
	h.Write([]byte(objectHeader(kind, data)))
	h.Write(bytesOf(data))
	h.Sum(id[:0])
	return id
}

func objectHeader(kind, data string) string { return kind + " " + strconv.Itoa(len(data)) + "\x00" }

type object struct{ kind, data string }

// A shelf is a folder of objects: the repository's own, or one that it borrows from.
type shelf struct {
	view *vfs.View
	dir  string
}

type objects struct {
	shelves  []shelf
	packs    []*pack
	loose    map[byte][]string // the ids in a folder, for abbreviations
	bases    map[packed]object
	baseSize int
	commits  map[ID]*Commit
	shallow  string
	inflater io.ReadCloser
	deflater *zlib.Writer
}

func (r *Repo) openObjects() {
	if r.shelves != nil || r.Dir == "" {
		return
	}
	r.shelves = []shelf{{r.store, r.Path("objects")}}
	r.loose, r.bases, r.commits, r.shallow = map[byte][]string{}, map[packed]object{}, map[ID]*Commit{}, r.Read("shallow")
	alternates, _ := r.slurp(r.store, r.Path("objects/info/alternates"))
	for line := range strings.Lines(alternates) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			r.keep(64 + len(r.Common) + len(line))
			r.shelves = append(r.shelves, shelf{r.FS, relativeTo(r.Path("objects"), line)})
		}
	}
	for _, s := range r.shelves {
		entries, _ := s.view.ReadDir(s.dir + "/pack")
		for _, e := range entries {
			if name, ok := strings.CutSuffix(e.Name, ".idx"); ok {
				r.packs = append(r.packs, r.openPack(s.view, s.dir+"/pack/"+name))
			}
		}
	}
}

// Close closes the files that the repository holds open.
func (r *Repo) Close() {
	for _, p := range r.packs {
		_, _ = p.index.Close(), p.data.Close()
	}
}

func (s shelf) path(id ID) string {
	name := id.String()
	return s.dir + "/" + name[:2] + "/" + name[2:]
}

// HasObject reports whether the repository has an object.
func (r *Repo) HasObject(id ID) bool {
	r.openObjects()
	_, found := r.findPacked(id)
	return found || slices.ContainsFunc(r.shelves, func(s shelf) bool {
		_, err := s.view.Lstat(s.path(id))
		return err == nil
	})
}

// read returns an object whatever the seal says. It fits the budget, but is not charged.
func (r *Repo) read(id ID) (o object, found bool) {
	r.openObjects()
	if at, ok := r.findPacked(id); ok {
		return r.unpack(at), true
	}
	for _, s := range r.shelves {
		raw, err := r.slurp(s.view, s.path(id))
		if err == nil {
			defer r.Meter.Release(len(raw))
			return r.readLoose(id, raw), true
		} else if !isAbsent(err) {
			Fatalf("unable to open loose object %s: %v", id, err)
		}
	}
	if id == Hash("tree", "") {
		return object{kind: "tree"}, true
	}
	return o, false
}

func (r *Repo) readLoose(id ID, raw string) object {
	var header []byte
	one, err := make([]byte, 1), r.startInflating(strings.NewReader(raw))
	for err == nil && len(header) < 32 && !bytes.HasSuffix(header, []byte{0}) {
		_, err = io.ReadFull(r.inflater, one)
		header = append(header, one...)
	}
	kind, digits, _ := strings.Cut(strings.TrimSuffix(string(header), "\x00"), " ")
	size, err := strconv.ParseUint(digits, 10, 31)
	data, ok := "", err == nil && slices.Contains(packKinds[1:], kind)
	if ok {
		data, ok = r.inflate(int(size))
	}
	if !ok {
		Fatalf("loose object %s (stored in %s) is corrupt", id, shelf{dir: ".git/objects"}.path(id))
	}
	return object{kind, data}
}

func (r *Repo) startInflating(source io.Reader) (err error) {
	if r.inflater != nil {
		return r.inflater.(zlib.Resetter).Reset(source, nil)
	}
	r.keep(64 << 10)
	inflater, err := zlib.NewReader(source)
	if err == nil {
		r.inflater = inflater
	}
	return err
}

// inflate reads the rest of a compressed stream, which must be size bytes.
func (r *Repo) inflate(size int) (string, bool) {
	r.Meter.Fit(size + 1)
	r.Meter.Work(20)
	data, n := make([]byte, size+1), 0
	var err error
	for read := 0; err == nil && n <= size; n += read {
		read, err = r.inflater.Read(data[n:])
	}
	return asString(data[:size]), n == size && err == io.EOF
}

// Kind returns the kind of an object, or "" if there is none.
func (r *Repo) Kind(id ID) string {
	if r.commits[id] != nil {
		return "commit"
	}
	o, _ := r.read(id)
	return o.kind
}

// Object returns the content of an object that must be of the given kind. A blob stays charged.
func (r *Repo) Object(id ID, kind string) string {
	o, found := r.read(id)
	if !found {
		Fatalf("unable to read %s %s", kind, id)
	} else if o.kind != kind {
		Fatalf("object %s is a %s, not a %s", id, o.kind, kind)
	} else if kind == "blob" {
		r.Meter.Reserve(len(o.data))
		r.Permit(id)
	}
	return o.data
}

// Store writes an object unless the repository has it.
func (r *Repo) Store(kind, data string) ID {
	id := Hash(kind, data)
	if r.Meter.Scan(len(data)); kind == "blob" {
		r.clear(id)
	} else if kind == "commit" && r.Sealed {
		r.permitAll(r.Files(r.parseCommit(id, data).Tree))
	}
	if r.HasObject(id) {
		return id
	}
	if r.deflater == nil {
		r.keep(1 << 20)
		r.deflater, _ = zlib.NewWriterLevel(nil, zlib.BestSpeed)
	}
	r.Meter.Fit(2 * len(data))
	r.Meter.Work(len(data) / 32)
	var packed bytes.Buffer
	r.deflater.Reset(&packed)
	_, _ = r.deflater.Write([]byte(objectHeader(kind, data)))
	_, _ = r.deflater.Write(bytesOf(data))
	_ = r.deflater.Close()
	name := r.shelves[0].path(id)
	err := r.store.MkdirAll(path.Dir(name), 0o777)
	if err == nil {
		err = create(r.store, name, asString(packed.Bytes()), 0o444)
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		Fatalf("unable to write an object to the repository: %v", err)
	}
	delete(r.loose, id[0])
	return id
}

// withPrefix returns the objects whose ids start with at least two hexadecimal digits.
func (r *Repo) withPrefix(prefix string) (ids []ID) {
	r.openObjects()
	lowest, ok := ParseID(prefix + strings.Repeat("0", max(0, 40-len(prefix))))
	if !ok || r.Dir == "" {
		return nil
	}
	names, listed := r.loose[lowest[0]]
	if !listed {
		for _, s := range r.shelves {
			entries, _ := s.view.ReadDir(s.dir + "/" + prefix[:2])
			r.keep(64 * len(entries))
			for _, e := range entries {
				names = append(names, prefix[:2]+e.Name)
			}
		}
		r.loose[lowest[0]] = names
	}
	for _, name := range names {
		if id, ok := ParseID(name); ok && strings.HasPrefix(name, prefix) {
			ids = append(ids, id)
		}
	}
	for _, p := range r.packs {
		b := r.bucket(p, lowest[0])
		for i := b.search(lowest); i < b.len() && strings.HasPrefix(b.id(i).String(), prefix); i++ {
			if !slices.Contains(ids, b.id(i)) {
				ids = append(ids, b.id(i))
			}
		}
	}
	return ids
}

// Abbrev returns the shortest start of an id that is unique and has at least the given number
// of digits, or with 0 as many as the size of the repository calls for.
func (r *Repo) Abbrev(id ID, digits int) string {
	r.openObjects()
	if digits == 0 {
		digits = Number(r.Config.Get("core.abbrev"))
	}
	if count := 0; digits == 0 {
		for _, p := range r.packs {
			count += p.count
		}
		for digits = 7; count>>(2*digits) > 0; {
			digits++
		}
	}
	name := id.String()
	digits = min(max(4, digits), len(name))
	for _, other := range r.withPrefix(name[:digits]) {
		for other != id && strings.HasPrefix(other.String(), name[:digits]) {
			digits++
		}
	}
	return name[:digits]
}

// Short is Abbrev with the usual number of digits.
func (r *Repo) Short(id ID) string { return r.Abbrev(id, 0) }
