package repo

import (
	"container/heap"
	"iter"
	"slices"
)

// A Node is a commit in a walk.
type Node struct {
	*Commit
	Links  []*Node // its parents, less those that the walk's paths make needless
	Source string  // the name that it was reached from
	Left   bool    // it is on the left side of A...B
	Mark   string  // for callers: "=" if the other side has its like, "-" on the boundary

	turn                     int
	queued, expanded, hidden bool
	named                    bool // it was excluded by name
	idle                     bool // it does not change the paths
	children                 int
}

// A queue gives the latest commit first, and among equals the one that came first.
type queue []*Node

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(n any)   { *q = append(*q, n.(*Node)) }

func (q queue) Less(i, j int) bool {
	a, b := q[i].Committer.When, q[j].Committer.When
	return a > b || a == b && q[i].turn < q[j].turn
}

func (q *queue) Pop() any {
	n := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return n
}

// A Walk lists history.
type Walk struct {
	Paths       Pathspec
	FirstParent bool
	FullHistory bool
	Keeps       func(*Commit) bool // if not nil, it judges commits in place of the paths
	Ancestry    bool               // only descendants of what is excluded
	Order       string             // "topo" or "date" to show no parent before its children
	Rewrite     bool               // Links skip the commits that do not change the paths

	r       *Repo
	nodes   map[ID]*Node
	queue   queue
	turns   int
	limited bool
}

// NewWalk returns a walk with nothing in it.
func (r *Repo) NewWalk() *Walk { return &Walk{r: r, nodes: map[ID]*Node{}} }

// Node returns the walk's node for a commit.
func (w *Walk) Node(id ID) *Node {
	n := w.nodes[id]
	if n == nil {
		w.r.keep(160)
		n = &Node{Commit: w.r.Commit(id)}
		w.nodes[id] = n
	}
	return n
}

func (w *Walk) push(n *Node) {
	if !n.queued {
		w.turns++
		n.queued, n.turn = true, w.turns
		heap.Push(&w.queue, n)
	}
}

// Include adds a commit and its ancestors. It returns nil if id leads to no commit.
func (w *Walk) Include(id ID, source string) *Node {
	id, ok := w.r.Peel(id, "commit")
	if !ok {
		return nil
	}
	n := w.Node(id)
	if !n.queued {
		n.Source = source
	}
	w.push(n)
	return n
}

// Exclude leaves out a commit and its ancestors.
func (w *Walk) Exclude(id ID) {
	if n := w.Include(id, ""); n != nil {
		n.hidden, n.named, w.limited = true, true, true
	}
}

// Shows reports whether a node is in the walk's range and changes its paths.
func (w *Walk) Shows(n *Node) bool {
	return !n.hidden && (!n.idle || w.Rewrite && len(slices.DeleteFunc(slices.Clone(n.Links), (*Node).isOutside)) > 1)
}

func (n *Node) isOutside() bool { return n.hidden && !n.named }

func (w *Walk) hide(n *Node) {
	for stack := []*Node{n}; len(stack) > 0; {
		n, stack = stack[len(stack)-1], stack[:len(stack)-1]
		for _, id := range n.Parents {
			parent := w.Node(id)
			if w.push(parent); !parent.hidden && parent.expanded {
				stack = append(stack, parent)
			}
			parent.hidden = true
		}
	}
}

func (w *Walk) expand(n *Node) {
	if w.r.Meter.Work(4); n.hidden {
		w.hide(n)
		return
	}
	for i, id := range n.Parents {
		if i == 0 || !w.FirstParent {
			n.Links = append(n.Links, w.Node(id))
		}
	}
	if n.expanded = true; w.Keeps != nil {
		n.idle = !w.Keeps(n.Commit) && len(n.Links) > 0
	} else if w.Paths != nil {
		w.simplify(n)
	}
	for _, parent := range n.Links {
		if parent.Left = parent.Left || n.Left; !parent.queued {
			parent.Source = n.Source
		}
		w.push(parent)
	}
}

// simplify follows only a parent that has the paths as the commit has them, if there is one.
func (w *Walk) simplify(n *Node) {
	if len(n.Links) == 0 {
		n.idle = w.r.SameTrees(ID{}, n.Tree, w.Paths)
		return
	}
	relevant, changes, otherChanges := false, false, false
	for _, parent := range n.Links {
		same := w.r.SameTrees(parent.Tree, n.Tree, w.Paths)
		if parent.isOutside() {
			otherChanges = otherChanges || !same
		} else if relevant, changes = true, changes || !same; same && !w.FullHistory {
			n.Links, n.idle = []*Node{parent}, true
			return
		}
	}
	n.idle = !changes && (relevant || !otherChanges)
}

// Commits ranges over the history, the latest commit first.
func (w *Walk) Commits() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		if w.limited || w.Order != "" || w.Rewrite {
			for _, n := range w.all() {
				if w.Shows(n) && !yield(n) {
					return
				}
			}
		}
		for len(w.queue) > 0 {
			n := heap.Pop(&w.queue).(*Node)
			if w.expand(n); !n.idle && !yield(n) {
				return
			}
		}
	}
}

func (w *Walk) all() (list []*Node) {
	const patience = 5 // how far it goes on after all seems hidden, as clocks can be wrong
	for left := patience; len(w.queue) > 0 && left > 0; {
		n := heap.Pop(&w.queue).(*Node)
		if w.expand(n); !n.hidden {
			list = append(list, n)
		} else if left--; len(w.queue) > 0 && len(list) > 0 && list[len(list)-1].Committer.When <= w.queue[0].Committer.When ||
			slices.ContainsFunc(w.queue, func(n *Node) bool { return !n.hidden }) {
			left = patience
		}
	}
	w.queue, list = nil, slices.DeleteFunc(list, func(n *Node) bool { return n.hidden })
	if w.Ancestry {
		descends := map[*Node]bool{}
		for _, n := range slices.Backward(sortByLinks(list, false)) {
			descends[n] = slices.ContainsFunc(n.Links, func(parent *Node) bool { return parent.named || descends[parent] })
			n.hidden = !descends[n]
		}
	}
	if w.Order != "" {
		list = sortByLinks(list, w.Order == "date")
	}
	if w.Keeps != nil {
		w.dropNeedlessMerges(list)
	}
	for _, n := range list {
		if w.Rewrite && w.Shows(n) {
			n.Links = w.rewritten(n.Links)
		}
	}
	return list
}

// dropNeedlessMerges unlinks the parents that another parent leads to once idle commits are skipped. Children come first in list.
func (w *Walk) dropNeedlessMerges(list []*Node) {
	for _, n := range slices.Backward(list) {
		links := w.rewritten(n.Links)
		n.Links = slices.DeleteFunc(slices.Clone(links), func(parent *Node) bool {
			return slices.ContainsFunc(links, func(other *Node) bool { return other != parent && w.r.IsAncestor(parent.ID, other.ID) })
		})
	}
}

func (w *Walk) rewritten(links []*Node) (result []*Node) {
	for _, n := range links {
		for n != nil && !n.hidden && !w.Shows(n) {
			w.r.Meter.Tick()
			n = append(slices.Clip(n.Links), nil)[max(0, slices.IndexFunc(n.Links, func(parent *Node) bool { return !parent.isOutside() }))]
		}
		if n != nil && !slices.Contains(result, n) {
			result = append(result, n)
		}
	}
	return result
}

// sortByLinks puts children before parents, and otherwise goes by date or keeps lines of history together.
func sortByLinks(list []*Node, byDate bool) (sorted []*Node) {
	for _, n := range list {
		n.children = 1
	}
	for _, n := range list {
		for _, parent := range n.Links {
			parent.children += min(1, parent.children)
		}
	}
	ready := queue(slices.DeleteFunc(slices.Clone(list), func(n *Node) bool { return n.children > 1 }))
	if slices.Reverse(ready); byDate {
		heap.Init(&ready)
	}
	for turn := len(list) << 8; len(ready) > 0; {
		var n *Node
		if byDate {
			n = heap.Pop(&ready).(*Node)
		} else {
			n = ready.Pop().(*Node)
		}
		for _, parent := range n.Links {
			if parent.children -= min(1, parent.children); parent.children == 1 {
				if turn++; byDate {
					parent.turn = turn
					heap.Push(&ready, parent)
				} else {
					ready.Push(parent)
				}
			}
		}
		n.children, sorted = 0, append(sorted, n)
	}
	return sorted
}

// Range returns the commits that lead to one commit and not to another.
func (r *Repo) Range(from, to ID) []*Node {
	w := r.NewWalk()
	w.Exclude(from)
	w.Include(to, "")
	return slices.Collect(w.Commits())
}

// MergeBases returns the best common ancestors of one commit and any of some others, the latest first.
func (r *Repo) MergeBases(one ID, others ...ID) []ID {
	return r.Independent(r.commonAncestors(one, others))
}

// Independent returns the commits that are not ancestors of the others.
func (r *Repo) Independent(ids []ID) []ID {
	return slices.DeleteFunc(slices.Clone(ids), func(id ID) bool {
		return slices.ContainsFunc(ids, func(other ID) bool { return other != id && r.IsAncestor(id, other) })
	})
}

func (r *Repo) commonAncestors(one ID, others []ID) (bases []ID) {
	const left, right, stale = 1, 2, 4
	w, marks := r.NewWalk(), map[*Node]int{}
	mark := func(id ID, flags int) {
		if n := w.Node(id); marks[n]&flags != flags {
			marks[n] |= flags
			w.push(n)
		}
	}
	mark(one, left)
	for _, id := range others {
		mark(id, right)
	}
	for slices.ContainsFunc(w.queue, func(n *Node) bool { return marks[n]&stale == 0 }) {
		r.Meter.Work(4)
		n := heap.Pop(&w.queue).(*Node)
		flags := marks[n]
		if n.queued = false; flags == left|right {
			bases, flags = append(bases, n.ID), flags|stale
		}
		for _, parent := range n.Parents {
			mark(parent, flags)
		}
	}
	r.Meter.Release(160 * len(w.nodes))
	r.kept -= 160 * len(w.nodes)
	return bases
}

// IsAncestor reports whether one commit is another or leads to it.
func (r *Repo) IsAncestor(ancestor, id ID) bool {
	return slices.Contains(r.commonAncestors(ancestor, []ID{id}), ancestor)
}
