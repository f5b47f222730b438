package repo

import (
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/gitformat"
)

// A Source is where a repository copies objects from: another one, or a pack that was fetched.
type Source interface {
	// Inspect returns an object's kind and the objects that it names, or "" if it is missing.
	Inspect(id ID) (kind string, links []ID)
	// Give returns an object's content, or false if it is hidden. The content fits the budget, but is not charged.
	Give(id ID, kind string) (data string, ok bool)
	// IsFromHistory reports whether a commit is one that no script has made.
	IsFromHistory(id ID) bool
}

// Give makes a Repo a Source.
func (r *Repo) Give(id ID, kind string) (data string, ok bool) {
	o, from := r.readStored(id)
	if from == nil || o.Kind != kind || Hash(o.Kind, o.Data) != id {
		Fatalf("unable to read %s %s", kind, id)
	}
	if from.vault != nil && kind == "blob" && !from.vault.givesOut(id) {
		return "", false
	}
	return o.Data, true
}

// IsFromHistory makes a Repo a Source.
func (r *Repo) IsFromHistory(id ID) bool {
	s := r.shelfOf(id)
	return s != nil && s.vault != nil
}

// CopyFrom gives the repository what another has of an object's history. No hidden file is ever
// copied: its vault is borrowed instead. A repository that will not last borrows from the start.
func (r *Repo) CopyFrom(source *Repo, id ID) {
	if r.HasObject(id) {
		return
	}
	if source.Sealed() && r.mountOf(r.Common).HostDir == "" && r.ownVault() == nil {
		r.Borrow(source)
	}
	ends := source.ShallowEnds()
	if !r.copyObjects(source, id, ends) {
		r.Borrow(source)
		if !r.copyObjects(source, id, ends) {
			Fatalf("cannot copy a hidden file from %s", source.Common)
		}
	}
	ends = slices.DeleteFunc(ends, func(end ID) bool { return !r.HasObject(end) || r.hasParents(end) })
	r.SetShallowEnds(append(r.ShallowEnds(), ends...))
}

// copyObjects stores each object after all that it names, so that whatever the repository has is
// whole. It stops, and returns false, at a hidden blob.
func (r *Repo) copyObjects(source Source, top ID, ends []ID) bool {
	for stack := []ID{top}; len(stack) > 0; {
		r.Meter.Tick()
		id, depth := stack[len(stack)-1], len(stack)
		if r.HasObject(id) {
			stack = stack[:depth-1]
			continue
		}
		kind, links := source.Inspect(id)
		if kind == "" {
			Fatalf("the other repository lacks the object %s", id)
		}
		if kind == "commit" && slices.Contains(ends, id) {
			links = links[:1]
		}
		for _, link := range links {
			if !r.HasObject(link) {
				stack = append(budget.Grow(r.Meter, stack, 1, len(id)), link)
			}
		}
		if len(stack) == depth && !r.copyObject(source, id, kind) {
			return false
		}
	}
	return true
}

func (r *Repo) copyObject(source Source, id ID, kind string) bool {
	data, ok := source.Give(id, kind)
	if !ok {
		return false
	}
	r.Meter.Reserve(len(data))
	defer r.Meter.Release(len(data))
	if kind == "commit" && source.IsFromHistory(id) {
		r.receive(kind, data)
	} else {
		r.Store(kind, data)
	}
	return true
}

func (r *Repo) hasParents(commit ID) bool {
	o, _ := r.readStored(commit)
	return !slices.ContainsFunc(gitformat.ParseLinks(o.Data).Parents, func(id ID) bool { return !r.HasObject(id) })
}

func (r *Repo) isShallowEnd(id ID) bool {
	return r.shallow != "" && strings.Contains(r.shallow, id.String())
}

// ShallowEnds returns the commits whose parents a shallow repository lacks.
func (r *Repo) ShallowEnds() (ends []ID) {
	for text := range strings.FieldsSeq(r.Read("shallow")) {
		if id, ok := ParseID(text); ok {
			ends = append(ends, id)
		}
	}
	return ends
}

// SetShallowEnds says where the history ends from now on.
func (r *Repo) SetShallowEnds(ends []ID) {
	var lines []string
	for _, id := range ends {
		lines = append(lines, id.String()+"\n")
	}
	slices.Sort(lines)
	text := strings.Join(slices.Compact(lines), "")
	if text == r.Read("shallow") {
		return
	}
	if text == "" {
		r.Remove("shallow")
	} else {
		r.Write("shallow", text)
	}
	r.shallow = text
	clear(r.commits)
}

// Cut returns the commits within some depth of the tips, the oldest first, and those of them at
// which a history of that depth ends.
func (r *Repo) Cut(tips []ID, depth int) (commits, ends []ID) {
	seen := map[ID]bool{}
	var level []ID
	add := func(id ID) {
		if !seen[id] {
			r.Meter.Reserve(128)
			seen[id] = true
			level = append(level, id)
		}
	}
	for _, tip := range tips {
		if id, ok := r.Peel(tip, "commit"); ok {
			add(id)
		}
	}
	for reached := 1; len(level) > 0; reached++ {
		current := level
		level = nil
		for _, id := range current {
			commits = append(commits, id)
			c := r.Commit(id)
			if reached == depth || c.Grafted {
				ends = append(ends, id)
				continue
			}
			for _, parent := range c.Parents {
				add(parent)
			}
		}
	}
	slices.Reverse(commits)
	return commits, ends
}

// CopyToDepth is CopyFrom for the last commits of a history. It also moves the ends of a shallow one.
func (r *Repo) CopyToDepth(source *Repo, tips []ID, depth int) {
	commits, ends := source.Cut(tips, depth)
	if source.Sealed() && r.ownVault() == nil {
		r.Borrow(source)
	}
	for _, id := range append(commits, tips...) {
		if !r.copyObjects(source, id, ends) {
			Fatalf("cannot copy a hidden file from %s", source.Common)
		}
	}
	others := slices.DeleteFunc(r.ShallowEnds(), func(id ID) bool { return slices.Contains(commits, id) })
	r.SetShallowEnds(append(others, ends...))
}
