package repo

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// A Stored is an object as the repository's own folder holds it.
type Stored struct {
	ID
	Loose   bool
	Size    int64 // on disk, if it is loose
	Written time.Time
}

// Inventory returns all objects in order of id. One that is stored twice is listed twice.
func (r *Repo) Inventory() (all []Stored) {
	r.openObjects()
	own := r.shelves[0]
	for first := range 256 {
		dir := fmt.Sprintf("%s/%02x", own.dir, first)
		entries, _ := own.view.ReadDir(dir)
		for _, e := range entries {
			id, ok := ParseID(dir[len(dir)-2:] + e.Name)
			if info, err := own.view.Lstat(dir + "/" + e.Name); ok && err == nil {
				all = append(budget.Grow(r.Meter, all, 1, 64), Stored{id, true, info.Blocks * 512, info.ModTime()})
			}
		}
		for _, p := range own.reader.Packs() {
			for id := range own.reader.PackedFrom(p, ID{byte(first)}) {
				all = append(budget.Grow(r.Meter, all, 1, 64), Stored{ID: id})
			}
		}
	}
	r.Meter.Work(len(all))
	slices.SortStableFunc(all, func(a, b Stored) int { return bytes.Compare(a.ID[:], b.ID[:]) })
	return all
}

// Packs returns how many packs there are, and their size with their indexes.
func (r *Repo) Packs() (count int, size int64) {
	r.openObjects()
	home := r.shelves[0]
	for _, p := range home.reader.Packs() {
		for _, suffix := range []string{".idx", ".pack"} {
			if info, err := home.view.Stat(home.dir + "/" + p.Name + suffix); err == nil {
				size += info.Size()
			}
		}
	}
	return len(home.reader.Packs()), size
}

// Inspect returns an object's kind and the objects that it names, or "" if it is missing. It stops
// the command if the content does not have that id. No content leaves it, so the seal does not apply.
func (r *Repo) Inspect(id ID) (kind string, links []ID) {
	o, from := r.readStored(id)
	r.Meter.Scan(len(o.Data))
	if from != nil && Hash(o.Kind, o.Data) != id {
		Fatalf("hash mismatch for object %s", id)
	}
	links = linksOf(o)
	if o.Kind == "commit" && r.isShallowEnd(id) {
		links = links[:1]
	}
	return o.Kind, links
}

// Reachable returns the objects that some others lead to, each with whether the repository has it.
func (r *Repo) Reachable(roots []ID) map[ID]bool {
	reached := map[ID]bool{}
	for stack := slices.Clone(roots); len(stack) > 0; {
		id := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if _, seen := reached[id]; seen || id.IsZero() {
			continue
		}
		kind, links := r.Inspect(id)
		r.keep(48)
		reached[id] = kind != ""
		for _, link := range links {
			if _, seen := reached[link]; !seen {
				stack = append(budget.Grow(r.Meter, stack, 1, len(id)), link)
			}
		}
	}
	return reached
}

// Drop deletes a loose object.
func (r *Repo) Drop(id ID) {
	name := r.shelves[0].path(id)
	if err := r.shelves[0].view.Unlink(name); err != nil {
		Fatalf("unable to remove object %s: %v", id, err)
	}
	_ = r.shelves[0].view.Rmdir(path.Dir(name)) // if it was the last
	delete(r.loose, id[0])
}
