package linesearch

import (
	"github.com/vsh/vsh/internal/kernel/overlay"
	"github.com/vsh/vsh/internal/text/grams"
	"github.com/vsh/vsh/proc"
)

// neededGrams returns what a file must hold for its search to tell more than that of any file without a match.
func (q *Queue) neededGrams() grams.Query {
	s := &q.main
	if s.Invert || s.Passthru || s.CountAll || s.JSON {
		return grams.Query{}
	}
	if q.needs == nil {
		q.needs = new(s.Pattern.Needs())
	}
	return *q.needs
}

// siftAlone is for when there are no workers.
func (q *Queue) siftAlone(jobs []job) {
	p := q.main.p
	before := p.Meter.Held()
	newSifter(p, q.neededGrams()).sift(q.main.Query, jobs)
	p.Meter.Release(p.Meter.Held() - before)
}

// A sifter finishes the jobs whose files the shell knows to have no match.
type sifter struct {
	sieve *overlay.Sieve // nil if it can know none
	paths []string
	jobs  []*job // of the paths
}

func newSifter(p *proc.Proc, needs grams.Query) *sifter {
	return &sifter{sieve: overlay.NewSieve(p.FS, p.Meter, needs)}
}

func (s *sifter) sift(q *Query, jobs []job) {
	if s.sieve == nil {
		return
	}
	s.paths, s.jobs = s.paths[:0], s.jobs[:0]
	for i := range jobs {
		j := &jobs[i]
		if j.Regular && j.Err == nil && j.Encoding == nil && j.Path != "-" {
			s.paths = append(s.paths, j.Path)
			s.jobs = append(s.jobs, j)
		}
	}
	s.sieve.Sift(s.paths, func(i int, isBinary bool) {
		j := s.jobs[i]
		j.done, j.Opened, j.NUL = true, true, -1
		if isBinary && j.Binary != AsText && q.EOL != 0 {
			j.NUL = 0 // its place is told only with a match
		}
	})
}
