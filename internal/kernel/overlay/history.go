package overlay

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/gitplan"
	"github.com/vsh/vsh/internal/kernel/pmap"
)

// DefaultHistory is the size to which a history is kept that the configuration says nothing of.
const DefaultHistory = 1 << 30

const (
	maxHistoryEntries = 1000
	maxListedChanges  = 100
	maxAfterSide      = 8 << 20 // a larger new side is known only by its size and time
	revertCost        = 300
)

// history is the latest runs, each with both sides of every path that it changed. So a run can be
// taken back whether its changes are still pending or have been committed.
type history struct {
	entries pmap.Map[int64, *entry]
	relics  pmap.Map[uint64, *relic]
	last    int64 // the number of the latest entry
	size    int64
	items   int64 // how many entries, reverts and relics there are
}

// A HistoryEntry is one run.
type HistoryEntry struct {
	Number      int64     `json:"number"`
	Time        time.Time `json:"time"`
	Script      string    `json:"script"`
	ExitCode    int       `json:"exitCode"`
	Changes     []Change  `json:"changes"`               // the first hundred
	MoreChanges int       `json:"moreChanges,omitempty"` // how many others there are
	Undone      bool      `json:"undone,omitempty"`
	TooLarge    bool      `json:"tooLarge,omitempty"` // what it changed did not fit the history, so it cannot be undone
}

// An entry is never changed in place.
type entry struct {
	HistoryEntry
	reverts pmap.Map[string, *revert] // by label
	size    int64
	borrows bool // some of its versions are read from the host
}

type revert struct {
	before, after *version
	afterIsLost   bool   // its content was too large to keep
	isCommitted   bool   // a commit has written the path since
	wasPacked     string // of a ref: its value in packed-refs before the run
}

func (h *history) put(owner pmap.Owner, number int64, e *entry) {
	if old, known := h.entries.Get(number); known {
		h.size -= old.size
		h.items -= 1 + int64(old.reverts.Len())
	}
	if e == nil {
		h.entries.Delete(owner, number)
		return
	}
	h.entries.Set(owner, number, e)
	h.size += e.size
	h.items += 1 + int64(e.reverts.Len())
}

func (f *FS) historyLimit() int64 {
	if f.config.History > 0 {
		return f.config.History
	}
	return DefaultHistory
}

// Record adds an entry for the changes since a snapshot, and drops the oldest ones that no longer fit.
func (f *FS) Record(memory Memory, since Snapshot, run HistoryEntry) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.hold(1)
	defer f.hold(-1)
	f.history.last++
	e := &entry{HistoryEntry: run}
	e.Number = f.history.last
	e.Changes = []Change{}
	meter := memory.meter()
	defer meter.Close()
	breach := budget.Catch(func() {
		for m := range f.reviewedMounts {
			f.addReverts(meter, e, m, f.differences(meter, &since.state, m), f.newPackedValues(meter, m, &since.state))
		}
	})
	if breach != nil || e.size > f.historyLimit() {
		e = e.withoutReverts()
	}
	e.size += e.ownSize()
	f.newOwner() // the files may no longer change their chunks in place
	f.history.put(f.owner, e.Number, e)
	f.trimHistory(0, e.Number)
	for !f.recharge(0) && f.dropOldest(e.Number) {
	}
}

func (e *entry) ownSize() int64 {
	size := revertCost + int64(len(e.Script))
	for _, c := range e.Changes {
		size += int64(len(c.Path) + len(c.From))
	}
	return size
}

func (e *entry) withoutReverts() *entry {
	bare := &entry{HistoryEntry: e.HistoryEntry}
	bare.TooLarge = true
	return bare
}

func (f *FS) addReverts(meter *budget.Meter, e *entry, m *mount, deltas []delta, packed *packedValues) {
	for _, c := range summarize(m, deltas) {
		if len(e.Changes) < maxListedChanges {
			e.Changes = append(e.Changes, c)
		} else {
			e.MoreChanges++
		}
	}
	for _, d := range deltas {
		meter.Work(stepsPerPath)
		r := &revert{before: d.before, after: d.after, wasPacked: packed.of(d.path)}
		var before, after version
		if d.before != nil {
			before = *d.before
		}
		if d.after != nil {
			after = *d.after
		}
		e.size += revertCost + int64(len(d.path)) + before.content.Unshared(&after.content)
		if after.content.Cost > maxAfterSide && after.lower == "" {
			r.after = &version{ino: after.ino, mode: after.mode, size: after.size, mtime: after.mtime}
			r.afterIsLost = true
		} else {
			e.size += after.content.Unshared(&before.content)
		}
		for _, v := range []*version{r.before, r.after} {
			if v.isRegular() && v.lower != "" {
				f.wantRelic(m, v, e.Number)
				e.borrows = true
			}
		}
		e.reverts.Set(f.owner, m.label(d.path), r)
	}
}

// markCommitted notes in each entry which of its paths have reached the host. Only those does an undo write there.
func (f *FS) markCommitted(labels map[string]bool) {
	var changed []*entry
	for _, e := range f.history.entries.All() {
		candidates := maps.Keys(labels)
		if e.reverts.Len() < len(labels) {
			candidates = e.labels
		}
		var marked *entry
		for label := range candidates {
			r, _ := e.reverts.Get(label)
			if r == nil || r.isCommitted || e.Undone || !labels[label] {
				continue
			}
			if marked == nil {
				marked = new(*e)
				changed = append(changed, marked)
			}
			r = new(*r)
			r.isCommitted = true
			marked.reverts.Set(f.owner, label, r)
		}
	}
	for _, e := range changed {
		f.history.put(f.owner, e.Number, e)
	}
}

func (e *entry) labels(yield func(string) bool) {
	for label := range e.reverts.All() {
		if !yield(label) {
			return
		}
	}
}

// trimHistory drops the oldest entries, up to the one with a number, until there is room for more bytes.
func (f *FS) trimHistory(more, keep int64) {
	for f.history.size+more > f.historyLimit() || f.history.entries.Len() > maxHistoryEntries {
		if !f.dropOldest(keep) {
			return
		}
	}
}

func (f *FS) dropOldest(keep int64) bool {
	for number, e := range f.history.entries.All() {
		if number >= keep {
			return false
		}
		f.history.put(f.owner, number, nil)
		if e.borrows || f.history.entries.Len() == 1 {
			f.dropRelics(number)
		}
		return true
	}
	return false
}

// ClearHistory drops all entries. The numbers go on.
func (f *FS) ClearHistory() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.history = history{last: f.history.last}
	f.recharge(0)
}

// History returns the entries, the oldest first.
func (f *FS) History() (entries []HistoryEntry) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	for _, e := range f.history.entries.All() {
		entries = append(entries, e.HistoryEntry)
	}
	return entries
}

// ReviewEntry calls show with what one run changed. Show must not use the filesystem.
func (f *FS) ReviewEntry(number int64, paths []string, show func(*Review) error) error {
	f.mu.RLock()
	defer f.mu.RUnlock()
	e, known := f.history.entries.Get(number)
	if !known {
		return fmt.Errorf("the history has no entry %d", number)
	}
	if e.TooLarge {
		return fmt.Errorf("what entry %d changed did not fit the history", number)
	}
	p := &plan{fs: f, options: CommitOptions{Paths: paths}}
	lost := map[string]bool{}
	for label, r := range e.reverts.All() {
		m, name := f.unlabel(label)
		if m == nil || !f.mayShow(m, name, r) {
			continue
		}
		if len(p.parts) == 0 || p.parts[len(p.parts)-1].mount != m {
			p.parts = append(p.parts, &part{mount: m})
		}
		part := p.parts[len(p.parts)-1]
		before, after := f.resolve(m, r.before), f.resolve(m, r.after)
		part.items = append(part.items, &item{delta: delta{path: name}, mount: m, now: before, write: after})
		lost[label] = r.afterIsLost
	}
	if err := p.choose(); err != nil {
		return err
	}
	review := &Review{}
	for _, part := range p.parts {
		finder := f.newGitDirFinder(part.mount, &state{})
		inGit := map[string][]string{}
		isFile := func(it *item) bool {
			dir := finder.around(path.Dir(it.path))
			if dir != "" && it.chosen {
				inGit[dir] = append(inGit[dir], strings.TrimPrefix(it.path, dir+"/"))
			}
			return dir == "" && it.chosen
		}
		deltas := part.shownDeltas(isFile)
		for _, dir := range slices.Sorted(maps.Keys(inGit)) {
			review.Git = append(review.Git, gitplan.Outline(part.mount.label(dir), inGit[dir]))
		}
		for _, c := range fileChanges(part.mount, deltas) {
			c.IsLost = lost[c.Path]
			review.Files = append(review.Files, c)
		}
	}
	return show(review)
}
