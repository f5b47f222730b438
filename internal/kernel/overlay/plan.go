package overlay

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// A plan is what a commit would do, worked out from the overlay and the host. The list of
// changes, the review, the commit and the discard are all views of one, so they cannot disagree.
//
// It is made in steps, each in a file of its own:
//
//  1. Each touched path becomes an item, and is judged alone against the host (judge.go).
//  2. A file's other names on the host get items too (hardlinks.go).
//  3. What lies in a git directory is decided by git's rules (repository.go), and the guard holds
//     back what would make the host's git run a program.
//  4. Items that must not be parted become a group, which is chosen or stopped whole (groups.go).
//
// A plan is good only while its maker holds the lock.
type plan struct {
	fs      *FS
	base    *state // what the changes are measured from: nothing, or the baseline
	options CommitOptions
	meter   *budget.Meter
	memory  Memory
	parts   []*part
	exactly map[string]bool // if set, the labels to choose, in place of the options' paths
	trusted map[string]bool // labels that an undo gives back to the host as the host had them
}

// Memory is what a review or a commit may use.
type Memory struct {
	Pool   *budget.Pool
	Depth  int
	Poller budget.Poller // is told of the work; may be nil
}

func (m Memory) meter() *budget.Meter { return new(budget.NewMeter(m.Pool, m.Depth, m.Poller)) }

// A part is the items of one mount.
type part struct {
	mount        *mount
	items        []*item // in order of path
	byPath       map[string]*item
	repositories []*repository
	linkedFiles  map[uint64][]string // the host's files that have several names, once they are needed
}

// An item is one path.
type item struct {
	delta
	mount *mount
	now   *version // what the host has
	write *version // what it is to have

	verdict verdict
	reason  string // for a conflict, or for holding it back
	implied bool   // it is no change of the script's, but follows from one
	merged  bool
	parted  bool // it gets a file of its own, although the host's has other names
	spread  bool // its verdict is that of another in its group

	repository *repository // that it lies in
	leader     *item       // the way to the one that stands for its group; nil for that one
	chosen     bool
}

type verdict int

const (
	toWrite verdict = iota
	settled         // the host needs no change for it
	heldBack
	inConflict
)

func (it *item) label() string { return it.mount.label(it.path) }

func (it *item) stop(v verdict, reason string) {
	it.verdict = v
	it.reason = reason
}

// itemCost is about what an item takes in memory, with its versions and beside its path.
const itemCost = 900

// makePlan panics with a breach if the plan does not fit the meter.
func (f *FS) makePlan(p *plan) (*plan, error) {
	troubled := f.watch()
	p.fs = f
	p.base = cmp.Or(f.baseline, &state{})
	for m := range f.reviewedMounts {
		part := p.collect(m)
		if len(part.items) == 0 {
			continue
		}
		for _, it := range part.items {
			p.meter.Work(stepsPerPath)
			p.judge(part, it)
		}
		p.addOtherNames(part)
		p.decideRepositories(part)
		p.guard(part)
		part.uniteRepositories()
		p.parts = append(p.parts, part)
	}
	p.group()
	p.spreadVerdicts()
	if err := troubled(); err != nil {
		return nil, err
	}
	return p, p.choose()
}

func (p *plan) collect(m *mount) *part {
	deltas := p.fs.deltas(p.meter, p.base, m)
	p.meter.Reserve(budget.Times(len(deltas), itemCost))
	part := &part{mount: m, byPath: make(map[string]*item, len(deltas))}
	for _, d := range deltas {
		it := &item{delta: d, mount: m, write: d.after}
		part.items = append(part.items, it)
		part.byPath[d.path] = it
	}
	return part
}

// imply adds an item for a path that the script has not touched. The caller sorts them again.
func (p *plan) imply(part *part, path string) *item {
	p.meter.Reserve(itemCost + len(path))
	it := &item{delta: delta{path: path}, mount: part.mount, implied: true}
	it.now, _ = p.onHost(part.mount, path)
	it.before = it.now
	part.items = append(part.items, it)
	part.byPath[path] = it
	return it
}

func (part *part) sort() {
	slices.SortFunc(part.items, func(a, b *item) int { return strings.Compare(a.path, b.path) })
}

func (p *plan) guard(part *part) {
	if p.options.AllowGitHooks || part.mount.source == nil {
		return
	}
	guard := p.fs.newGitGuard(part.mount)
	for _, it := range part.items {
		if it.verdict == settled || it.verdict == heldBack || p.trusted[it.label()] {
			continue
		}
		if guard.runsProgram(delta{it.path, it.now, it.write}) {
			it.stop(heldBack, "git could run a program because of it")
		}
	}
}

func (p *plan) items(yield func(*item) bool) {
	for _, part := range p.parts {
		for _, it := range part.items {
			if !yield(it) {
				return
			}
		}
	}
}

// shown returns the change that a review shows for an item: the one that the host would get, or
// for a conflict the one that the script made.
func (it *item) shown() delta {
	if it.verdict == inConflict && !it.spread && (it.before != nil || it.after != nil) && !it.implied {
		return it.delta
	}
	if it.now == nil && it.write == nil {
		return it.delta
	}
	return delta{it.path, it.now, it.write}
}

// shownDeltas returns the changes of the items that are not settled and that keep accepts.
func (part *part) shownDeltas(keep func(*item) bool) (deltas []delta) {
	for _, it := range part.items {
		if d := it.shown(); it.verdict != settled && keep(it) && (d.before != nil || d.after != nil) {
			deltas = append(deltas, d)
		}
	}
	return deltas
}

func (p *plan) close() {
	if p == nil {
		return
	}
	for _, part := range p.parts {
		for _, r := range part.repositories {
			r.close()
		}
	}
}

// withPlan calls use with a plan. A breach of the memory is its error. The caller holds the lock.
func (f *FS) withPlan(p *plan, use func(*plan) error) (err error) {
	f.hold(1)
	defer f.hold(-1)
	if p.meter == nil {
		p.meter = p.memory.meter()
	}
	defer p.meter.Close()
	defer p.close()
	breach := budget.Catch(func() {
		if _, err = f.makePlan(p); err == nil {
			err = use(p)
		}
	})
	if breach != nil {
		return &TooLargeError{breach}
	}
	return err
}

// A TooLargeError says that the pending changes are too many to go through within a limit.
type TooLargeError struct{ Breach *budget.Breach }

func (e *TooLargeError) Error() string {
	return "the pending changes are too many to go through: " + e.Breach.Error()
}

func (e *TooLargeError) Unwrap() error { return e.Breach }
