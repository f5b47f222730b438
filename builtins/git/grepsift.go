package git

import (
	"os"
	"path"
	"slices"
	"sync/atomic"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/kernel/overlay"
	"github.com/vsh/vsh/internal/text/grams"
	"github.com/vsh/vsh/internal/text/regex"
	"github.com/vsh/vsh/proc"
)

// Nearly all files have no match, and finding that needs no order, so it is done on every core, a portion at a time.
const siftPortion = 32

// A sifting marks the files of the work tree that have no match.
type sifting struct {
	*searcher
	all        repo.Files
	needs      grams.Query
	lacksMatch []bool
	isDone     []atomic.Bool // by portion
	taken      atomic.Int64  // how many portions
	shown      int
}

// siftAndSearch is files for the work tree. It shows what the others have left, between portions of its own.
func (s *searcher) siftAndSearch(files repo.Files) {
	portions := (len(files) + siftPortion - 1) / siftPortion
	job := &sifting{searcher: s, all: files, needs: s.any.Needs()}
	job.lacksMatch = make([]bool, len(files))
	job.isDone = make([]atomic.Bool, portions)
	join := s.StartParallel(func(p *proc.Proc, _ int) { job.work(p, func() {}) })
	job.work(s.Proc, job.show)
	join()
	job.show()
}

func (j *sifting) bounds(portion int) (from, to int) {
	return portion * siftPortion, min((portion+1)*siftPortion, len(j.all))
}

func (j *sifting) work(p *proc.Proc, afterEach func()) {
	portion := int(j.taken.Add(1)) - 1
	if portion >= len(j.isDone) {
		return
	}
	pattern := j.any.Clone(p.Meter)
	p.FS.Skims = true
	overlay.TakeShortcuts(p.FS)
	sieve := overlay.NewSieve(p.FS, p.Meter, j.needs)
	var paths []string
	for ; portion < len(j.isDone); portion = int(j.taken.Add(1)) - 1 {
		from, to := j.bounds(portion)
		lacksMatch := j.lacksMatch[from:to]
		paths = paths[:0]
		for _, e := range j.all[from:to] {
			paths = append(paths, j.Full(e.Path))
		}
		if sieve != nil {
			sieve.Sift(paths, func(i int, _ bool) { lacksMatch[i] = true })
		} else {
			foreseeFolders(p, paths)
		}
		for i, name := range paths {
			lacksMatch[i] = j.all[from+i].IsFile() && (lacksMatch[i] || hasNoMatch(p, pattern, name))
		}
		j.isDone[portion].Store(true)
		afterEach()
	}
}

// show searches the files that are left of the portions which are done, in order.
func (j *sifting) show() {
	for ; j.shown < len(j.isDone) && j.isDone[j.shown].Load(); j.shown++ {
		for i, to := j.bounds(j.shown); i < to; i++ {
			isLaterStage := i > 0 && j.all[i].Path == j.all[i-1].Path
			if !j.lacksMatch[i] && !isLaterStage {
				j.files("", j.all[i:i+1], true)
			}
		}
	}
}

// foreseeFolders names those of which several files in a row are about to be opened.
func foreseeFolders(p *proc.Proc, paths []string) {
	const several = 4
	var folders []string
	for i := several - 1; i < len(paths); i++ {
		folder, _ := path.Split(paths[i])
		if earlier, _ := path.Split(paths[i-several+1]); earlier == folder {
			folders = append(folders, folder)
		}
	}
	for _, folder := range slices.Compact(folders) {
		overlay.Foresee(p.FS, folder)
	}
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
