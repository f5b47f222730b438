package gitplan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/text/gitformat"
)

// only returns the commits that some ids lead to and none of the excluded does, the newest first.
func (o *objects) only(from, excluded []gitformat.ID) (commits []gitformat.ID) {
	// The walk goes by date, and on for a little after the last wanted commit in case a clock was wrong.
	const slop = 32
	isExcluded := map[gitformat.ID]bool{}
	var queue, wanted []gitformat.ID // the queue has the newest last
	push := func(id gitformat.ID, exclude bool) {
		if was, seen := isExcluded[id]; seen && (was || !exclude) {
			return
		}
		isExcluded[id] = exclude
		at, _ := slices.BinarySearchFunc(queue, id, func(a, b gitformat.ID) int {
			return cmp.Compare(o.links(a).Time, o.links(b).Time)
		})
		queue = slices.Insert(queue, at, id)
	}
	for _, id := range excluded {
		push(id, true)
	}
	for _, id := range from {
		push(id, false)
	}
	for spare := slop; len(queue) > 0 && spare > 0; {
		id := queue[len(queue)-1]
		queue = queue[:len(queue)-1]
		o.in.Meter.Tick()
		if !isExcluded[id] {
			wanted = append(wanted, id)
		}
		for _, parent := range o.links(id).Parents {
			push(parent, isExcluded[id])
		}
		if !slices.ContainsFunc(queue, func(id gitformat.ID) bool { return !isExcluded[id] }) {
			spare--
		}
	}
	return slices.DeleteFunc(wanted, func(id gitformat.ID) bool { return isExcluded[id] || !o.isCommit(id) })
}

// leadsTo reports whether one commit has another in its history.
func (o *objects) leadsTo(from, to gitformat.ID) bool {
	return o.isCommit(to) && len(o.only([]gitformat.ID{to}, []gitformat.ID{from})) == 0
}

// newCommits returns the commits that an id leads to and that the host does not have, children first.
// It passes over those that have been seen.
func (o *objects) newCommits(from gitformat.ID, seen map[gitformat.ID]bool) (commits []gitformat.ID) {
	for queue := []gitformat.ID{from}; len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		if seen[id] || o.host.Has(id) {
			continue
		}
		seen[id] = true
		if o.isCommit(id) {
			commits = append(commits, id)
		}
		queue = append(queue, o.links(id).Parents...)
	}
	return commits
}

func (o *objects) tree(id gitformat.ID) string {
	data, known := o.trees[id]
	if known || id.IsZero() {
		return data
	}
	if object, _ := o.all.Read(id); object.Kind == "tree" {
		data = object.Data
	}
	o.in.Meter.Reserve(len(data) + 64)
	o.trees[id] = data
	return data
}

// entry returns what a tree has at a path, without its name.
func (o *objects) entry(tree gitformat.ID, file string) gitformat.TreeEntry {
	found := gitformat.TreeEntry{ID: tree}
	for name := range strings.SplitSeq(file, "/") {
		entries := gitformat.TreeEntries(o.tree(found.ID))
		found = gitformat.TreeEntry{}
		for e := range entries {
			if e.Name == name {
				found = gitformat.TreeEntry{Mode: e.Mode, ID: e.ID}
				break
			}
		}
	}
	return found
}

func (o *objects) parentTree(commit gitformat.ID) gitformat.ID {
	if parents := o.links(commit).Parents; len(parents) > 0 {
		return o.links(parents[0]).Tree
	}
	return gitformat.ID{}
}

// changes reports whether a commit has something else at a path than its first parent has.
func (o *objects) changes(commit gitformat.ID, file string) bool {
	return o.entry(o.links(commit).Tree, file) != o.entry(o.parentTree(commit), file)
}

// eachDifference calls visit with the files in which two trees differ, until it returns false.
func (o *objects) eachDifference(a, b gitformat.ID, dir string, visit func(file string) bool) bool {
	const deepest = 4096
	if a == b || len(dir) > deepest {
		return true
	}
	sides := map[string][2]gitformat.TreeEntry{}
	for i, tree := range []gitformat.ID{a, b} {
		for e := range gitformat.TreeEntries(o.tree(tree)) {
			pair := sides[e.Name]
			pair[i] = e
			sides[e.Name] = pair
		}
	}
	o.in.Meter.Work(len(sides))
	for _, name := range slices.Sorted(maps.Keys(sides)) {
		pair := sides[name]
		var folders [2]gitformat.ID
		isFile := false
		for i, e := range pair {
			if e.Mode == gitformat.Folder {
				folders[i] = e.ID
			} else if e.Mode != 0 {
				isFile = true
			}
		}
		if isFile && pair[0] != pair[1] && !visit(dir+name) {
			return false
		}
		if !o.eachDifference(folders[0], folders[1], dir+name+"/", visit) {
			return false
		}
	}
	return true
}
