package repo

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/zlib"

	"github.com/vsh/vsh/internal/text/gitformat"
	"github.com/vsh/vsh/vfs"
)

// An ID names an object.
type ID = gitformat.ID

// ParseID reads forty hexadecimal digits.
func ParseID(text string) (id ID, ok bool) { return gitformat.ParseID(text) }

// Hash returns the id of an object. Its kind is "blob", "tree", "commit" or "tag".
func Hash(kind, data string) ID { return gitformat.Hash(kind, data) }

// A shelf is a folder of objects: the repository's own, or one that it borrows from.
type shelf struct {
	view *vfs.View
	dir  string
}

func (s shelf) path(id ID) string { return s.dir + "/" + gitformat.LoosePath(id) }

func (s shelf) Open(name string) (gitformat.File, error) {
	return s.view.Open(s.dir+"/"+name, os.O_RDONLY, 0)
}

func (s shelf) Has(name string) bool {
	_, err := s.view.Lstat(s.dir + "/" + name)
	return err == nil
}

func (s shelf) List(dir string) (names []string) {
	entries, _ := s.view.ReadDir(s.dir + "/" + dir)
	for _, e := range entries {
		names = append(names, e.Name)
	}
	return names
}

type objects struct {
	shelves  []shelf
	reader   *gitformat.Store
	loose    map[byte][]string // the ids in a folder, for abbreviations
	commits  map[ID]*Commit
	shallow  string
	deflater *zlib.Writer
}

func (r *Repo) openObjects() {
	if r.reader != nil {
		return
	}
	if r.Dir != "" {
		r.findShelves()
		r.loose = map[byte][]string{}
		r.commits = map[ID]*Commit{}
		r.shallow = r.Read("shallow")
	}
	var shelves []gitformat.Shelf
	for _, s := range r.shelves {
		shelves = append(shelves, s)
	}
	r.reader = gitformat.OpenStore(r.Meter, &r.kept, shelves...)
}

func (r *Repo) findShelves() {
	r.shelves = []shelf{{r.store, r.Path("objects")}}
	alternates, _ := r.slurp(r.store, r.Path("objects/info/alternates"))
	for line := range strings.Lines(alternates) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			r.keep(64 + len(r.Common) + len(line))
			r.shelves = append(r.shelves, shelf{r.FS, relativeTo(r.Path("objects"), line)})
		}
	}
}

// Close closes the files that the repository holds open.
func (r *Repo) Close() {
	if r.reader != nil {
		r.reader.Close()
	}
}

// HasObject reports whether the repository has an object.
func (r *Repo) HasObject(id ID) bool {
	r.openObjects()
	return r.reader.Has(id)
}

// read returns an object whatever the seal says. It fits the budget, but is not charged.
func (r *Repo) read(id ID) (o gitformat.Object, found bool) {
	r.openObjects()
	return r.reader.Read(id)
}

// Kind returns the kind of an object, or "" if there is none.
func (r *Repo) Kind(id ID) string {
	if r.commits[id] != nil {
		return "commit"
	}
	o, _ := r.read(id)
	return o.Kind
}

// Object returns the content of an object that must be of the given kind. A blob stays charged.
func (r *Repo) Object(id ID, kind string) string {
	o, found := r.read(id)
	if !found {
		Fatalf("unable to read %s %s", kind, id)
	} else if o.Kind != kind {
		Fatalf("object %s is a %s, not a %s", id, o.Kind, kind)
	} else if kind == "blob" {
		r.Meter.Reserve(len(o.Data))
		r.Permit(id)
	}
	return o.Data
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
	_, _ = r.deflater.Write([]byte(gitformat.Object{Kind: kind, Data: data}.Header()))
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
	for _, p := range r.reader.Packs() {
		for id := range r.reader.PackedFrom(p, lowest) {
			if !strings.HasPrefix(id.String(), prefix) {
				break
			}
			if !slices.Contains(ids, id) {
				ids = append(ids, id)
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
		for _, p := range r.reader.Packs() {
			count += p.Count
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
