package git

import (
	"io"
	"os"
	"sync/atomic"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/regex"
	"github.com/vsh/vsh/proc"
)

// sift drops the files of the work tree that have no match. Nearly all have none, and finding
// that needs no order, so it is done on every core and with one buffer for each.
func (s *searcher) sift(files repo.Files) (left repo.Files) {
	const worthSharing, portion = 64, 32
	if len(files) < worthSharing {
		return files
	}
	lacksMatch := make([]bool, len(files))
	var taken atomic.Int64
	s.Parallel(func(p *proc.Proc, _ int) {
		sieve := &sieve{p: p, pattern: s.any.Clone(p.Meter)}
		for {
			from := int(taken.Add(portion)) - portion
			if from >= len(files) {
				return
			}
			for i := from; i < min(from+portion, len(files)); i++ {
				lacksMatch[i] = files[i].IsFile() && sieve.rulesOut(s.Full(files[i].Path))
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

type sieve struct {
	p       *proc.Proc
	pattern *regex.Regexp
	buffer  []byte
}

// rulesOut reports whether a file was read whole, and has no match.
func (s *sieve) rulesOut(name string) bool {
	const largest = 8 << 20
	file, err := s.p.FS.Open(name, os.O_RDONLY, 0)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil || !info.IsRegular() || info.Size() > largest {
		return false
	}
	size := int(info.Size())
	if size > len(s.buffer) {
		room := min(max(2*size, 256<<10), largest)
		if !s.p.Meter.TryReserve(room - len(s.buffer)) {
			return false
		}
		s.buffer = make([]byte, room)
	}
	s.p.Meter.Work(10 + size>>8)
	n, err := file.ReadAt(s.buffer[:size], 0)
	if err != nil && err != io.EOF || n < size {
		return false
	}
	start, _ := s.pattern.FindLine(s.buffer[:size], 0)
	return start < 0
}
