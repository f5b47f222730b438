package overlay

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/vsh/vsh/internal/kernel/chunks"
	"github.com/vsh/vsh/internal/kernel/pmap"
	"github.com/vsh/vsh/internal/kernel/sched"
)

// A script may read a file in one run, and write it back in a much later one. So the base of a
// file is what the script last saw, and is noted on reading. That must be cheap, as a search reads
// every file: it is one stamp for each, and the bytes of only the first few files of a run.
const (
	maxStamps    = 1 << 18
	textsPerRun  = 16
	maxText      = 256 << 10
	maxTextTotal = 4 << 20
	maxTexts     = 1024
	maxUnfolded  = 1 << 16
)

// settleTime is at least the tick of a filesystem's clock, by which its times may lag.
const settleTime = 2 * time.Second

// Stamps that no file has.
const (
	forgetStamp = 0 // the script has read the file with all that the host had put in it
	mergedStamp = 1 // the host's file is a merge, of which the script has seen only its own side; or what it saw is unknown
	absentStamp = 2 // the script has tried to read it, and there was none
)

// reads is what scripts have seen of the host's files, by the files' numbers.
type reads struct {
	stamps pmap.Map[uint64, uint64]
	texts  pmap.Map[uint64, *origin]
	size   int64 // of the texts
	// since is when the first stamp was noted. If forgotten is set the table has overflowed, so any
	// file that has changed since then may have been read.
	since     int64
	forgotten bool
	indexes   []string // the labels of git's indexes that a script has replaced; never changed in place
}

// sightings are the reads that are not in the tables yet. Noting one needs only a shared lock on the FS.
type sightings struct {
	mu    sync.Mutex
	list  []sighting
	texts atomic.Int32 // how many this run has kept
	many  atomic.Bool
	era   atomic.Uint64 // changes whenever the table of stamps may have lost one
}

type sighting struct {
	ino, stamp uint64
	changed    int64 // when the host last changed it
	text       *origin
	isGlance   bool // git or a search has read it, which shows a script too little to replace what it saw before
}

// glanceKey is where the stamp of a glance is, if that differs from what the script has seen.
func glanceKey(ino uint64) uint64 { return ino ^ 0x5bd1e995 }

func (s sighting) repeats(other sighting) bool {
	return s.ino == other.ino && s.stamp == other.stamp && s.isGlance == other.isGlance
}

func (s *sightings) newRun() { s.texts.Store(0) }

func (s *sightings) newEra() { s.era.Add(1) }

func (s *sightings) add(seen sighting) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.list) - 1; last >= 0 && s.list[last].repeats(seen) {
		return
	}
	s.list = append(s.list, seen)
	if len(s.list) == maxUnfolded {
		s.many.Store(true)
	}
}

func (s *sightings) take() []sighting {
	s.mu.Lock()
	defer s.mu.Unlock()
	list := s.list
	s.list = nil
	s.many.Store(false)
	return list
}

func (f *FS) canCommit(m *mount) bool {
	return m.reviewed && m.source != nil && !m.readOnly && !f.config.ReviewOnly
}

// SkipReads says whether reads go unnoted from now on. Should there be a commit after all, any
// file that the host has changed since counts as read before that.
func (f *FS) SkipReads(skips bool) {
	f.skipsReads.Store(skips)
	if !skips {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.reads.forgotten = true
	if since := sched.RealNow().Add(-settleTime).UnixNano(); f.reads.since == 0 || since < f.reads.since {
		f.reads.since = since
	}
}

func (f *FS) notesReads(m *mount) bool { return f.canCommit(m) && !f.skipsReads.Load() }

// noteGlance is told of a file that a search has passed over for its sketch.
func (f *FS) noteGlance(m *mount, lower string, sketch *fileSketch) {
	era := f.sightings.era.Load() + 1 // a new sketch has 0
	if f.notesReads(m) && sketch.notedIn.Swap(era) != era {
		f.sightings.add(sighting{ino: lowerIno(m.seed, lower), stamp: sketch.stamp, changed: sketch.changed, isGlance: true})
	}
}

// noteRead is told of each regular file that is opened for reading.
func (f *FS) noteRead(p *place, file *File) {
	if !f.notesReads(p.mount) {
		return
	}
	if p.node != nil && !p.node.isBorrowed() {
		_, known := f.reads.stamps.Get(p.node.ino)
		if p.node.ino >= firstLowerIno && !file.skims && (known || f.sightings.any()) {
			f.sightings.add(sighting{ino: p.node.ino, stamp: forgetStamp})
		}
		return
	}
	attrs, err := file.statLower(p)
	if err != nil {
		return
	}
	file.opened = attrs
	file.knowsOpened.Store(true)
	seen := sighting{ino: lowerIno(p.mount.seed, p.lower), stamp: attrs.stamp(), changed: attrs.changed(), isGlance: file.skims}
	if attrs.size <= maxText && f.sightings.texts.Load() < textsPerRun && !isSlow(p.mount) {
		seen.text = f.textOf(seen, attrs, file.lower)
	}
	f.sightings.add(seen)
}

// noteAbsence is told of each name that is opened for reading and is not there.
func (f *FS) noteAbsence(p *place) {
	if !f.notesReads(p.mount) || HasGitName(p.path) { // git looks for many files, and is judged by its own rules
		return
	}
	name := p.relative()
	if _, err := p.mount.layer.kind(name); err != nil { // or else the script has deleted it
		f.sightings.add(sighting{ino: lowerIno(p.mount.seed, name), stamp: absentStamp})
	}
}

func (s *sightings) any() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.list) > 0
}

func (f *FS) textOf(seen sighting, attrs attributes, file lowerFile) *origin {
	if text, known := f.reads.texts.Get(seen.ino); known && text.stamp() == seen.stamp {
		return text
	}
	f.sightings.texts.Add(1)
	content, err := chunks.Writer{Owner: pmap.NewOwner()}.Read(file, attrs.size, maxText, false)
	if err != nil || content.Size != attrs.size {
		return nil
	}
	return &origin{attributes: attrs, kept: true, content: content}
}

// foldManySightings keeps their list short. The caller does not hold the lock.
func (f *FS) foldManySightings() {
	if f.sightings.many.Load() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.foldSightings()
	}
}

func (f *FS) foldSightings() {
	for _, seen := range roughlyInOrder(f.sightings.take()) {
		f.setSeen(seen)
	}
}

// roughlyInOrder sorts many sightings by the first bits of their numbers, in linear time, as the
// table takes them twice as fast that way. Those of one file keep their order.
func roughlyInOrder(list []sighting) []sighting {
	const buckets = 1 << 12
	if len(list) < buckets/8 {
		return list
	}
	bucketOf := func(seen sighting) uint64 { return seen.ino / (firstLowerIno / buckets) % buckets }
	starts := make([]int32, buckets+1)
	for _, seen := range list {
		starts[bucketOf(seen)+1]++
	}
	for i := range buckets {
		starts[i+1] += starts[i]
	}
	sorted := make([]sighting, len(list))
	for _, seen := range list {
		next := &starts[bucketOf(seen)]
		sorted[*next] = seen
		*next++
	}
	return sorted
}

func (f *FS) setSeen(seen sighting) {
	r := &f.reads
	stamp, known := r.stamps.Get(seen.ino)
	if seen.isGlance && !known && r.forgotten && seen.changed >= r.since { // the script may have read an older version
		stamp, known = mergedStamp, true
		f.setSeen(sighting{ino: seen.ino, stamp: stamp})
	}
	if seen.isGlance && known && stamp != seen.stamp {
		r.stamps.Set(f.owner, glanceKey(seen.ino), seen.stamp)
		return
	}
	if seen.text != nil || stamp != seen.stamp {
		f.setText(seen.ino, seen.text)
	}
	switch {
	case stamp == seen.stamp:
		return
	case seen.stamp == forgetStamp:
		r.stamps.Delete(f.owner, seen.ino)
		f.sightings.newEra()
		return
	case r.since == 0:
		r.since = sched.RealNow().UnixNano()
	case r.stamps.Len() >= maxStamps:
		r.stamps = pmap.Map[uint64, uint64]{}
		r.forgotten = true
		f.sightings.newEra()
	}
	r.stamps.Set(f.owner, seen.ino, seen.stamp)
}

func (f *FS) setText(ino uint64, text *origin) {
	r := &f.reads
	old, _ := r.texts.Get(ino)
	if old == text {
		return
	}
	r.size += text.cost() - old.cost()
	if text == nil {
		r.texts.Delete(f.owner, ino)
		return
	}
	r.texts.Set(f.owner, ino, text)
	// The numbers are hashes, so the next one after this is as good as a random one to drop.
	for r.size > maxTextTotal || r.texts.Len() > maxTexts {
		victim, _ := r.texts.Last()
		for victim = range r.texts.From(ino + 1) {
			break
		}
		f.setText(victim, nil)
	}
}

// noteOverwrite comes when a script destroys the content at p. If the host had changed that since
// the script last read it, the script has not seen what it destroys.
func (f *FS) noteOverwrite(p *place) {
	if f.replaying || !f.canCommit(p.mount) || !p.kind.IsRegular() {
		return
	}
	lower := p.lower
	if lower == "" {
		lower = p.relative()
	}
	ino := lowerIno(p.mount.seed, lower)
	if p.node.ino != ino {
		return
	}
	f.foldSightings()
	stamp, wasRead := f.reads.stamps.Get(ino)
	if !wasRead && !f.reads.forgotten {
		return
	}
	o := f.origin(p.mount, lower)
	if o == nil || o.stale || stamp == o.stamp() || !wasRead && o.changed() < f.reads.since {
		return
	}
	if glanced, _ := f.reads.stamps.Get(glanceKey(ino)); f.isGitsChange && glanced == o.stamp() {
		return // git acts on what it has read itself, as when it stashes
	}
	seen, _ := f.reads.texts.Get(ino)
	if kept := f.keepOrigin(p.mount, lower); kept != nil {
		o = kept
	}
	if seen != nil && sameContent(seen.version(p.mount, lower), o.version(p.mount, lower)) {
		return
	}
	marked := *o
	marked.stale, marked.seen = true, seen
	f.setOrigin(p.mount.label(lower), &marked)
}
