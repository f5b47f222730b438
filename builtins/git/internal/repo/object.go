package repo

import (
	"bytes"
	"errors"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/zlib"

	"github.com/vsh/vsh/internal/text/gitformat"
)

// An ID names an object.
type ID = gitformat.ID

// ParseID reads forty hexadecimal digits.
func ParseID(text string) (id ID, ok bool) { return gitformat.ParseID(text) }

// Hash returns the id of an object. Its kind is "blob", "tree", "commit" or "tag".
func Hash(kind, data string) ID { return gitformat.Hash(kind, data) }

// objects is what a Repo knows of its stores. All of it can be read again.
type objects struct {
	shelves      []*shelf
	loose        map[byte][]string // the ids in a folder, for abbreviations
	commits      map[ID]*Commit    // nil until the packs are open
	replacements map[ID]ID
	shallow      string
	deflater     *zlib.Writer
}

// HasObject reports whether the repository has an object.
func (r *Repo) HasObject(id ID) bool { return r.shelfOf(id) != nil }

func (r *Repo) shelfOf(id ID) *shelf {
	r.openObjects()
	for _, s := range r.shelves {
		if s.reader.Has(id) {
			return s
		}
	}
	return nil
}

// readStored returns an object whatever the seal says, and its shelf, which is nil if there is none.
// It fits the budget, but is not charged.
func (r *Repo) readStored(id ID) (gitformat.Object, *shelf) {
	r.openObjects()
	for _, s := range r.shelves {
		if o, found := s.reader.Read(id); found {
			return o, s
		}
	}
	return gitformat.Object{}, nil
}

// read is readStored for the object that stands for id.
func (r *Repo) read(id ID) (o gitformat.Object, found bool) {
	o, from := r.readStored(r.replacement(id))
	return o, from != nil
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
	stored := r.replacement(id)
	o, from := r.readStored(stored)
	if from == nil {
		Fatalf("unable to read %s %s", kind, id)
	}
	if o.Kind != kind {
		Fatalf("object %s is a %s, not a %s", id, o.Kind, kind)
	}
	if kind == "blob" {
		r.Meter.Reserve(len(o.Data))
	}
	if from.vault != nil {
		from.vault.noteRead(stored, o)
	}
	return o.Data
}

// Store writes an object that a script has made, unless the repository has it.
func (r *Repo) Store(kind, data string) ID {
	if v := r.ownVault(); v != nil && kind == "commit" && !v.shelf.Has(gitformat.LoosePath(Hash(kind, data))) {
		v.checkUntampered(data)
	}
	return r.receive(kind, data)
}

// receive is Store for an object of the history, which may have done what it likes with hidden files.
func (r *Repo) receive(kind, data string) ID {
	r.Meter.Scan(len(data))
	id := Hash(kind, data)
	if kind == "blob" {
		r.know(id)
	}
	if r.holds(id, kind) {
		return id
	}
	if v := r.ownVault(); v != nil && kind == "commit" {
		v.checkCommit(data)
	}
	r.writeLoose(id, gitformat.Object{Kind: kind, Data: data})
	return id
}

// holds reports whether an object need not be written. A borrowed vault might not give a blob out later.
func (r *Repo) holds(id ID, kind string) bool {
	s := r.shelfOf(id)
	return s != nil && (s == r.shelves[0] || s.vault == nil || kind != "blob" || s.vault.visible[id])
}

func (r *Repo) writeLoose(id ID, o gitformat.Object) {
	if r.deflater == nil {
		r.keep(1 << 20)
		r.deflater, _ = zlib.NewWriterLevel(nil, zlib.BestSpeed)
	}
	r.Meter.Fit(2 * len(o.Data))
	r.Meter.Work(len(o.Data) / 32)
	var packed bytes.Buffer
	r.deflater.Reset(&packed)
	_, _ = r.deflater.Write([]byte(o.Header()))
	_, _ = r.deflater.Write(bytesOf(o.Data))
	_ = r.deflater.Close()

	own := r.shelves[0]
	err := own.view.MkdirAll(path.Dir(own.path(id)), 0o777)
	if err == nil {
		err = create(own.view, own.path(id), asString(packed.Bytes()), 0o444)
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		Fatalf("unable to write an object to the repository: %v", err)
	}
	delete(r.loose, id[0])
}

// packs ranges over the packs of all shelves.
func (r *Repo) packs() iter.Seq2[*shelf, *gitformat.Pack] {
	r.openObjects()
	return func(yield func(*shelf, *gitformat.Pack) bool) {
		for _, s := range r.shelves {
			for _, p := range s.reader.Packs() {
				if !yield(s, p) {
					return
				}
			}
		}
	}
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
	for s, p := range r.packs() {
		for id := range s.reader.PackedFrom(p, lowest) {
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
		for _, p := range r.packs() {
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
