package linesearch

import (
	"sync/atomic"

	"github.com/vsh/vsh/proc"
)

const (
	batchSize   = 1024
	minParallel = 8         // fewer files are not worth a goroutine
	maxHeld     = 512 << 10 // of a worker's output
)

// A Queue searches files in batches on every core, and prints what it finds in the order that they were added.
type Queue struct {
	main    searcher
	jobs    []job
	charged int
}

type job struct {
	Result
	output []byte
	done   bool
}

// NewQueue returns a queue that prints to p's standard output.
func NewQueue(p *proc.Proc, q *Query) *Queue {
	return &Queue{main: searcher{Query: q, p: p, re: q.Pattern, out: output{direct: p.Stdout}}}
}

// Add searches a file, by the next Flush at the latest.
func (q *Queue) Add(file File) {
	size := 256 + len(file.Path)
	q.main.p.Meter.Reserve(size)
	q.jobs, q.charged = append(q.jobs, job{Result: Result{File: file}}), q.charged+size
	if len(q.jobs) == batchSize || q.main.Report == Nothing {
		q.Flush()
	}
}

// Flush searches the files that are waiting.
func (q *Queue) Flush() {
	s := &q.main
	for jobs := q.jobs; len(jobs) > 0; {
		n, held := len(jobs), 2*maxHeld*s.p.Workers()
		if n >= minParallel && s.p.Workers() > 1 && s.p.Meter.TryReserve(held) {
			n = q.searchAhead(jobs)
		} else {
			held = 0
		}
		for i := range jobs[:n] {
			q.finish(&jobs[i])
		}
		s.p.Meter.Release(held)
		jobs = jobs[n:]
	}
	s.p.Meter.Release(q.charged)
	q.jobs, q.charged = q.jobs[:0], 0
}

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

// searchAhead lets workers take jobs until one has no room for its output, and returns how many
// they took. Those that they left undone are for the caller.
func (q *Queue) searchAhead(jobs []job) int {
	var next atomic.Int64
	var full atomic.Bool
	q.main.p.Parallel(func(worker *proc.Proc, _ int) {
		s := searcher{Query: q.main.Query, p: worker, re: q.main.re.Clone(worker.Meter)}
		for !full.Load() {
			i := int(next.Add(1)) - 1
			if i >= len(jobs) {
				return
			}
			if j, start := &jobs[i], len(s.out.held); j.Regular {
				if s.search(j.File); s.out.full {
					full.Store(true)
				} else {
					j.Result, j.output, j.done = s.Result, s.out.held[start:], true
				}
			}
		}
	})
	return min(max(int(next.Load()), 1), len(jobs))
}
