package git

import (
	"os"
	"sync/atomic"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/kernel/overlay"
	"github.com/vsh/vsh/internal/text/regex"
	"github.com/vsh/vsh/proc"
)

// sift drops the files of the work tree that have no match. Nearly all have none, and finding
// that needs no order, so it is done on every core.
func (s *searcher) sift(files repo.Files) (left repo.Files) {
	const worthSharing, portion = 64, 32
	if len(files) < worthSharing {
		return files
	}
	lacksMatch := make([]bool, len(files))
	needs := s.any.Needs()
	var taken atomic.Int64
	s.Parallel(func(p *proc.Proc, _ int) {
		pattern := s.any.Clone(p.Meter)
		p.FS.Skims = true
		sieve := overlay.NewSieve(p.FS, p.Meter, needs)
		var paths []string
		for {
			from := int(taken.Add(portion)) - portion
			if from >= len(files) {
				return
			}
			paths = paths[:0]
			for _, e := range files[from:min(from+portion, len(files))] {
				paths = append(paths, s.Full(e.Path))
			}
			if sieve != nil {
				sieve.Sift(paths, func(i int, _ bool) { lacksMatch[from+i] = true })
			}
			for i, path := range paths {
				lacksMatch[from+i] = files[from+i].IsFile() && (lacksMatch[from+i] || hasNoMatch(p, pattern, path))
			}
		}
	})
	for i, e := range files {
		if !lacksMatch[i] {
			left = append(left, e)
		}
	}
	return left
}

// hasNoMatch reports whether a regular file was read whole, and has no match.
func hasNoMatch(p *proc.Proc, pattern *regex.Regexp, name string) bool {
	file, err := p.FS.Open(name, os.O_RDONLY, 0)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	if !file.Type().IsRegular() {
		return false
	}
	p.Meter.Work(10)
	in := p.NewInput(file, name)
	defer func() { _ = in.Close() }()
	for lines := in.Block('\n'); len(lines) > 0; lines = in.Block('\n') {
		if start, _ := pattern.FindLine(lines, 0); start >= 0 {
			return false
		}
	}
	return in.Err == nil
}
