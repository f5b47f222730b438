package repo

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/gitformat"
)

// A receivedPack is a pack that has been fetched and indexed, but is not yet part of the repository.
// It is a shelf that has only that pack, and a Source.
type receivedPack struct {
	own    *shelf
	file   string
	index  []byte
	reader *gitformat.Store
}

type memoryFile struct{ *bytes.Reader }

func (memoryFile) Close() error { return nil }

func (p *receivedPack) List(string) []string { return []string{"received.idx"} }

func (p *receivedPack) Has(string) bool { return false }

func (p *receivedPack) Open(name string) (gitformat.File, error) {
	switch name {
	case "pack/received.idx":
		return memoryFile{bytes.NewReader(p.index)}, nil
	case "pack/received.pack":
		return p.own.view.Open(p.file, os.O_RDONLY, 0)
	}
	return nil, os.ErrNotExist
}

func (p *receivedPack) Inspect(id ID) (kind string, links []ID) {
	o, _ := p.reader.Read(id)
	return o.Kind, linksOf(o)
}

func (p *receivedPack) Give(id ID, _ string) (string, bool) {
	o, found := p.reader.Read(id)
	return o.Data, found
}

func (p *receivedPack) IsFromHistory(ID) bool { return true }

// linksOf returns the objects that one names. A commit's tree comes first.
func linksOf(o gitformat.Object) (links []ID) {
	switch o.Kind {
	case "commit":
		named := gitformat.ParseLinks(o.Data)
		return append([]ID{named.Tree}, named.Parents...)
	case "tag":
		return gitformat.ParseLinks(o.Data).Parents
	case "tree":
		for e := range gitformat.TreeEntries(o.Data) {
			if e.Mode != Gitlink {
				links = append(links, e.ID)
			}
		}
	}
	return links
}

// ReceivePack takes in a pack that should have all that the repository lacks of the wanted
// objects, down to the commits at which a shallow history ends. If it has not, nothing of it is used.
func (r *Repo) ReceivePack(stream io.Reader, wanted, ends []ID) {
	r.openObjects()
	own := r.shelves[0]
	p := &receivedPack{own: own, file: own.dir + "/pack/tmp_pack_" + strconv.Itoa(r.PID())}
	defer func() { _ = own.view.Unlink(p.file) }()
	checksum := r.download(p, stream)
	p.reader = gitformat.OpenStore(r.Meter, &r.kept, p)
	defer p.reader.Close()
	r.checkConnected(p, wanted, ends)

	// A vault must check each commit. Git keeps few objects loose, too.
	const fewObjects = 100
	if own.vault != nil || p.reader.Packs()[0].Count < fewObjects {
		for _, id := range slices.Concat(p.commits(), wanted) {
			r.copyObjects(p, id, ends)
		}
		return
	}
	name := own.dir + "/pack/pack-" + checksum.String()
	if own.Has("pack/pack-" + checksum.String() + ".idx") {
		return
	}
	if err := cmp.Or(own.view.Rename(p.file, name+".pack"), create(own.view, name+".idx", asString(p.index), 0o444)); err != nil {
		Fatalf("cannot store the pack: %v", err)
	}
	r.Reopen()
}

// commits lists all in the pack, as those below the old end of a shallow history are not reached from what is wanted.
func (p *receivedPack) commits() (ids []ID) {
	for first := range 256 {
		for id := range p.reader.PackedFrom(p.reader.Packs()[0], ID{byte(first)}) {
			if o, _ := p.reader.Read(id); o.Kind == "commit" {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// download writes the pack to its file, within the limit on disk, and indexes it.
func (r *Repo) download(p *receivedPack, stream io.Reader) (checksum ID) {
	_ = p.own.view.MkdirAll(p.own.dir+"/pack", 0o777) // the next step reports a failure
	file, err := p.own.view.Open(p.file, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o444)
	if err != nil {
		Fatalf("cannot store the pack: %v", err)
	}
	defer func() { _ = file.Close() }()
	size, err := io.Copy(file, stream)
	if err != nil {
		Fatalf("cannot store the pack: %v", err)
	}
	p.index, checksum = gitformat.IndexPack(r.Meter, file, size)
	return checksum
}

// checkConnected stops the command unless each object that the wanted ones lead to is in the pack or the repository.
func (r *Repo) checkConnected(p *receivedPack, wanted, ends []ID) {
	seen := map[ID]bool{}
	for stack := slices.Clone(wanted); len(stack) > 0; {
		id := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if !p.reader.Has(id) {
			r.requireObject(id)
			continue
		}
		o, _ := p.reader.Read(id)
		blobs := blobsOf(o)
		links := linksOf(o)
		if o.Kind == "commit" && slices.Contains(ends, id) {
			links = links[:1]
		}
		r.Meter.Work(len(links))
		for _, link := range links {
			if seen[link] {
				continue
			}
			r.Meter.Reserve(48)
			seen[link] = true
			if !blobs[link] || !p.reader.Has(link) { // a blob leads nowhere, and need not be unpacked
				stack = append(budget.Grow(r.Meter, stack, 1, len(id)), link)
			}
		}
	}
}

func blobsOf(o gitformat.Object) map[ID]bool {
	if o.Kind != "tree" {
		return nil
	}
	blobs := make(map[ID]bool, strings.Count(o.Data, "100644 "))
	for e := range gitformat.TreeEntries(o.Data) {
		blobs[e.ID] = e.Mode != Folder
	}
	return blobs
}

func (r *Repo) requireObject(id ID) {
	if !r.HasObject(id) && id != Hash("tree", "") {
		Fatalf("remote did not send all necessary objects")
	}
}

// Pack returns a pack of what some objects lead to, less what a repository that has the others must have.
func (r *Repo) Pack(wanted, others []ID) []byte {
	w := r.NewWalk()
	pack := gitformat.NewPackWriter(r.Meter)
	seen := map[ID]bool{}
	add := func(id ID, kind string) {
		data, ok := r.Give(id, kind)
		if !ok {
			Fatalf("cannot send a hidden file")
		}
		pack.Add(gitformat.Object{Kind: kind, Data: data})
	}
	addEntry := func(e Entry) { add(e.ID, e.Kind()) }
	for _, id := range others {
		w.Exclude(id)
	}
	for _, id := range wanted {
		for ; r.Kind(id) == "tag" && !seen[id]; id, _ = ParseID(Header(r.Object(id, "tag"), "object")) {
			seen[id] = true
			add(id, "tag")
		}
		switch r.Kind(id) {
		case "commit":
			w.Include(id, "")
		case "tree":
			r.WalkTree(id, seen, addEntry)
		case "blob":
			add(id, "blob")
		}
	}
	commits := slices.Collect(w.Commits())
	for _, n := range commits {
		for _, parent := range n.Links {
			if !w.Shows(parent) {
				r.WalkTree(parent.Tree, seen, func(Entry) {})
			}
		}
	}
	for _, n := range commits {
		add(n.ID, "commit")
		r.WalkTree(n.Tree, seen, addEntry)
	}
	return pack.Finish()
}
