package repo

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/diff"
)

// A Change is a difference in one file. Both entries have a path, even if one has no mode.
type Change struct {
	Old, New Entry
	Status   byte // one of ADMTRCU
	Score    int  // of a rename or a copy, in percent
}

// NewChange returns the change between two entries that differ.
func NewChange(old, fresh Entry) Change {
	c := Change{Old: old, New: fresh, Status: 'M'}
	switch {
	case old.Stage != 0 || fresh.Stage != 0:
		c.Status = 'U'
	case old.Mode == 0:
		c.Status = 'A'
	case fresh.Mode == 0:
		c.Status = 'D'
	case old.Mode>>12 != fresh.Mode>>12:
		c.Status = 'T'
	}
	return c
}

const changeSize = 2*entrySize + 16

// Compare returns the changes between two lists, to the files that are selected and not hidden.
func (r *Repo) Compare(from, to Files, spec Pathspec) (changes []Change) {
	r.Meter.Work(len(from) / 4)
	for name, row := range Zip(from, to) {
		for i, e := range row {
			if e.Intent {
				row[i] = Entry{Path: name}
			}
		}
		if (!row[0].Same(row[1]) || row[0].Stage+row[1].Stage != 0) && spec.Match(name) && !r.hidesChange(row[0], row[1]) {
			changes = append(budget.Grow(r.Meter, changes, 1, changeSize), NewChange(row[0], row[1]))
		}
	}
	return changes
}

// Unstaged returns the changes from the index to the work tree.
func (r *Repo) Unstaged(spec Pathspec) []Change {
	return r.unstaged(r.startSurvey(r.toSurvey(spec), false).finish(), spec)
}

// StartUnstaged is Unstaged for a caller that has something else to read meanwhile, and may then look for untracked files.
func (r *Repo) StartUnstaged(spec Pathspec, findsTidy bool) func() ([]Change, TidyFolders) {
	begun := r.startSurvey(r.toSurvey(spec), findsTidy)
	return func() ([]Change, TidyFolders) {
		done := begun.finish()
		return r.unstaged(done, spec), done.tidy()
	}
}

// toSurvey may leave in the hidden files. The filesystem keeps those from the survey, and they are dropped from the few in doubt.
func (r *Repo) toSurvey(spec Pathspec) Files {
	if spec == nil && r.Above == "" {
		return r.Index().Files
	}
	return r.Select(r.Index().Files, spec)
}

func (r *Repo) unstaged(done *survey, spec Pathspec) []Change {
	var doubtful Files
	for i, isUnchanged := range done.unchanged {
		if !isUnchanged {
			doubtful = append(budget.Grow(r.Meter, doubtful, 1, entrySize), done.staged[i])
		}
	}
	doubtful = r.Select(doubtful, nil)
	changes := r.Compare(doubtful, r.workFiles(doubtful, make([]bool, len(doubtful))), spec)
	for _, e := range doubtful {
		if e.Intent && r.Lstat(e.Path) == nil {
			changes = append(changes, NewChange(e, Entry{Path: e.Path}))
		}
	}
	return changes
}

// CompareTrees is Compare for two trees. It reads only the subtrees that differ.
func (r *Repo) CompareTrees(from, to ID, spec Pathspec) (changes []Change) {
	r.compareTrees(from, to, "", spec, func(c Change) bool {
		r.Meter.Reserve(len(c.New.Path))
		changes = append(budget.Grow(r.Meter, changes, 1, changeSize), c)
		return true
	})
	return changes
}

// SameTrees reports whether CompareTrees would find nothing.
func (r *Repo) SameTrees(from, to ID, spec Pathspec) bool {
	return r.compareTrees(from, to, "", spec, func(Change) bool { return false })
}

func (c *cursor) sortKey() string {
	if c.Mode == Folder {
		return c.Path + "/"
	}
	return c.Path
}

func (r *Repo) compareTrees(from, to ID, dir string, spec Pathspec, yield func(Change) bool) bool {
	if from == to {
		return true
	}
	r.Meter.Call()
	defer r.Meter.Return()
	a, b := r.cursor(from), r.cursor(to)
	size := len(a.rest) + len(b.rest) + len(dir)
	r.Meter.Reserve(size)
	defer r.Meter.Release(size)
	for a.Mode != 0 || b.Mode != 0 {
		if a.Same(b.Entry) && a.Path == b.Path {
			a.next()
			b.next()
			continue
		}
		order := cmp.Compare(b.Mode, a.Mode)
		if a.Mode != 0 && b.Mode != 0 {
			order = strings.Compare(a.sortKey(), b.sortKey())
		}
		var old, fresh Entry
		if order <= 0 {
			old = a.Entry
			a.next()
		}
		if order >= 0 {
			fresh = b.Entry
			b.next()
		}
		name := dir + cmp.Or(old.Path, fresh.Path)
		if old.Path, fresh.Path = name, name; old.Mode == Folder || fresh.Mode == Folder {
			if spec.Enters(name+"/") && !r.isHiddenPath(name, true) && !r.compareTrees(old.ID, fresh.ID, name+"/", spec, yield) {
				return false
			}
		} else if spec.Match(name) && !r.hidesChange(old, fresh) && !yield(NewChange(old, fresh)) {
			return false
		}
	}
	return true
}

// Renames say how alike files must be to count as renamed or copied.
type Renames struct {
	Least  int // up to diff.Identical; half of that by default
	Copies bool
	Limit  int // on the files whose contents are compared; 1,000 by default, as in git
}

type renameFinder struct {
	*Repo
	Renames
	changes          []Change
	sources, targets []int
	uses             map[int]int // of each source
	origins          map[int]candidate
	sketches         map[ID]diff.Sketch
}

type candidate struct{ source, target, score int }

// FindRenames pairs added files with the deleted ones that they are most like.
func (r *Repo) FindRenames(changes []Change, o Renames) []Change {
	o.Least = cmp.Or(o.Least, diff.Identical/2)
	o.Limit = cmp.Or(o.Limit, max(0, Number(r.Config.Get("diff.renamelimit"))), 1000)
	f := renameFinder{r, o, changes, nil, nil, map[int]int{}, map[int]candidate{}, map[ID]diff.Sketch{}}
	for i, c := range changes {
		if c.Status == 'A' {
			f.targets = append(f.targets, i)
		} else if c.Status == 'D' || o.Copies && c.Status != 'U' {
			f.sources = append(f.sources, i)
		}
	}
	if f.sources == nil || f.targets == nil {
		return changes
	}
	r.Scope(func() {
		if f.exact(); o.Least < diff.Identical {
			f.byName()
			f.byContent()
		}
	})
	var result []Change
	for i, c := range changes {
		if origin, ok := f.origins[i]; ok {
			c = Change{changes[origin.source].Old, c.New, 'C', diff.Percent(origin.score)}
			if f.uses[origin.source]--; f.uses[origin.source] == 0 && changes[origin.source].Status == 'D' {
				c.Status = 'R'
			}
		} else if _, used := f.uses[i]; used && c.Status == 'D' {
			continue
		}
		result = append(result, c)
	}
	return result
}

func (f *renameFinder) pair(c candidate) {
	f.origins[c.target] = c
	f.uses[c.source]++
}

func (f *renameFinder) dropPaired() {
	f.targets = slices.DeleteFunc(f.targets, func(i int) bool { return f.origins[i].score > 0 })
	f.sources = slices.DeleteFunc(f.sources, func(i int) bool { return f.uses[i] > 0 && !f.Copies })
}

func (f *renameFinder) sameName(c candidate) int {
	if path.Base(f.changes[c.source].Old.Path) == path.Base(f.changes[c.target].New.Path) {
		return 1
	}
	return 0
}

func (f *renameFinder) exact() {
	byID := map[ID][]int{}
	for _, i := range f.sources {
		byID[f.changes[i].Old.ID] = append(byID[f.changes[i].Old.ID], i)
	}
	for _, target := range f.targets {
		fresh, best, bestRank := f.changes[target].New, candidate{}, -1
		for _, source := range byID[fresh.ID] {
			c := candidate{source, target, diff.Identical}
			if f.Meter.Tick(); f.changes[source].Old.Mode>>12 == fresh.Mode>>12 && (f.uses[source] == 0 || f.Copies) {
				if rank := 1 - min(1, f.uses[source]) + f.sameName(c); rank > bestRank {
					best, bestRank = c, rank
				}
			}
		}
		if bestRank >= 0 {
			f.pair(best)
		}
	}
	f.dropPaired()
}

func (f *renameFinder) sketch(e Entry) diff.Sketch {
	s, known := f.sketches[e.ID]
	if !known {
		text := f.Content(e)
		s = diff.NewSketch(f.Meter, text)
		f.sketches[e.ID] = s
		f.Meter.Release(len(text))
	}
	return s
}

func (f *renameFinder) judge(source, target int) candidate {
	c, old, fresh := candidate{source: source, target: target}, f.changes[source].Old, f.changes[target].New
	if f.Meter.Tick(); old.IsFile() && fresh.IsFile() {
		a, b := f.sketch(old), f.sketch(fresh)
		if int64(min(a.Size, b.Size))*diff.Identical >= int64(max(a.Size, b.Size))*int64(f.Least) {
			f.Meter.Scan(a.Size / 8)
			c.score = diff.Similarity(a, b)
		}
	}
	return c
}

// byName pairs files that have kept a name which no other has, if they are still much alike.
func (f *renameFinder) byName() {
	named := map[string][2][]int{}
	for side, list := range [][]int{f.sources, f.targets} {
		for _, i := range list {
			name := path.Base(f.changes[i].New.Path)
			both := named[name]
			both[side] = append(both[side], i)
			named[name] = both
		}
	}
	for _, source := range f.sources {
		if both := named[path.Base(f.changes[source].New.Path)]; len(both[0]) == 1 && len(both[1]) == 1 && !f.Copies {
			if c := f.judge(source, both[1][0]); c.score >= (f.Least+diff.Identical)/2 {
				f.pair(c)
			}
		}
	}
	f.dropPaired()
}

func (f *renameFinder) byContent() {
	if budget.Times(len(f.sources), len(f.targets)) > budget.Times(f.Limit, f.Limit) {
		_, _ = f.Stderr.WriteString("warning: exhaustive rename detection was skipped due to too many files.\n")
		return
	}
	better := func(a, b candidate) int { return cmp.Or(b.score-a.score, f.sameName(b)-f.sameName(a)) }
	var all []candidate
	for _, target := range f.targets {
		var own []candidate
		for _, source := range f.sources {
			if c := f.judge(source, target); c.score >= f.Least {
				own = append(own, c)
			}
		}
		slices.SortStableFunc(own, better)
		all = append(all, own[:min(4, len(own))]...)
	}
	slices.SortStableFunc(all, better)
	for _, reuse := range []bool{false, f.Copies} {
		for _, c := range all {
			if f.origins[c.target].score == 0 && (reuse || f.uses[c.source] == 0) {
				f.pair(c)
			}
		}
	}
}
