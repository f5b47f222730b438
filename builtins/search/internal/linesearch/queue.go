package linesearch

import (
	"slices"
	"sync/atomic"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/overlay"
	"github.com/vsh/vsh/internal/text/grams"
	"github.com/vsh/vsh/proc"
)

const (
	firstBatch  = 64 // is small, so that the other cores have work early
	maxBatch    = 1024
	minParallel = 8         // fewer files are not worth a goroutine
	maxPortion  = 32        // of the files that a worker takes at a time
	maxHeld     = 512 << 10 // of a worker's output
)

// A Queue searches files in batches on every core, and prints what it finds in the order that they were added.
// One batch is searched while the caller gathers the next.
type Queue struct {
	main             searcher
	needs            *grams.Query // nil until there are enough files to sift
	gathering, begun batch
	batchSize        int
}

type batch struct {
	jobs    []job
	charged int
	join    func() (taken int) // nil if no workers have begun on the jobs
}

type job struct {
	Result
	output []byte
	done   bool
}

// NewQueue returns a queue that prints to p's standard output.
func NewQueue(p *proc.Proc, q *Query) *Queue {
	main := searcher{Query: q, p: p, re: q.Pattern, out: output{direct: p.Stdout}}
	return &Queue{main: main, batchSize: firstBatch}
}

// Add searches a file, by the next Flush at the latest.
func (q *Queue) Add(file File) {
	size := 256 + len(file.Path)
	q.main.p.Meter.Reserve(size)
	b := &q.gathering
	b.jobs, b.charged = append(b.jobs, job{Result: Result{File: file}}), b.charged+size
	if q.main.Report == Nothing {
		q.Flush()
	} else if len(b.jobs) == q.batchSize {
		q.advance()
		q.batchSize = min(4*q.batchSize, maxBatch)
		q.gathering.jobs = slices.Grow(q.gathering.jobs, q.batchSize)
	}
}

// advance begins on the gathered batch, and completes the one before. If there is
// ample memory it does them in that order, so that no core waits between the two.
func (q *Queue) advance() {
	const ample = 16
	if budget.LimitOf(q.main.p.Meter) < ample*int64(q.workersRoom()) {
		q.complete(&q.begun)
	}
	q.gathering.join = q.searchAhead(q.gathering.jobs)
	q.complete(&q.begun)
	q.gathering, q.begun = q.begun, q.gathering
}

// Flush searches the files that are waiting.
func (q *Queue) Flush() {
	q.advance()
	q.complete(&q.begun)
}

// complete searches and prints the rest of a batch, and leaves it empty.
func (q *Queue) complete(b *batch) {
	for jobs, join := b.jobs, b.join; len(jobs) > 0; join = nil {
		if join == nil {
			join = q.searchAhead(jobs)
		}
		n, held := len(jobs), 0
		if join != nil {
			n, held = join(), q.workersRoom()
		} else if n >= minParallel {
			q.siftAlone(jobs)
		}
		for i := range jobs[:n] {
			q.finish(&jobs[i])
		}
		q.main.p.Meter.Release(held)
		jobs = jobs[n:]
	}
	q.main.p.Meter.Release(b.charged)
	*b = batch{jobs: b.jobs[:0]}
}

func (q *Queue) workersRoom() int { return 2 * maxHeld * q.main.p.Workers() }

func (q *Queue) finish(j *job) {
	s := &q.main
	if j.done {
		if s.Result = j.Result; s.follows && s.Shown {
			s.out.Print(s.betweenFiles())
		}
		s.out.Put(j.output)
		j.output = nil
	} else {
		s.search(j.File)
	}
	s.follows = s.follows || s.Shown
	s.Finish(&s.Result)
}

// searchAhead lets workers take jobs until one has no room for its output. Its result waits for
// them and tells how many they took; those that they left undone are for the caller. It is nil
// if workers would not pay, or there is no room for them.
func (q *Queue) searchAhead(jobs []job) func() int {
	p := q.main.p
	if len(jobs) < minParallel || p.Workers() == 1 || !p.Meter.TryReserve(q.workersRoom()) {
		return nil
	}
	needs := q.neededGrams()
	portion := min(max(len(jobs)/(8*p.Workers()), 1), maxPortion)
	var next atomic.Int64
	var full atomic.Bool
	join := p.StartParallel(func(worker *proc.Proc, _ int) {
		s := searcher{Query: q.main.Query, p: worker, re: q.main.re.Clone(worker.Meter)}
		overlay.TakeShortcuts(worker.FS)
		sifter := newSifter(worker, needs)
		for !full.Load() {
			from := int(next.Add(int64(portion))) - portion
			if from >= len(jobs) {
				return
			}
			taken := jobs[from:min(from+portion, len(jobs))]
			sifter.sift(s.Query, taken)
			if !s.searchHolding(taken) {
				full.Store(true)
			}
		}
	})
	return func() int {
		join()
		return min(max(int(next.Load()), 1), len(jobs))
	}
}

// searchHolding does the jobs that a worker may, and reports whether it had room for their output.
func (s *searcher) searchHolding(jobs []job) bool {
	for i := range jobs {
		j, start := &jobs[i], len(s.out.held)
		if j.done || !j.Regular {
			continue
		}
		if s.search(j.File); s.out.full {
			return false
		}
		j.Result, j.output, j.done = s.Result, s.out.held[start:], true
	}
	return true
}
