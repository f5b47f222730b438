package overlay

import (
	"strings"
	"sync/atomic"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/memo"
	"github.com/vsh/vsh/internal/text/grams"
)

// A Sieve tells a search which of the host's files it need not read, from sketches that the shell
// remembers. Each name passes the rules first, as for opening it. A Sieve belongs to one goroutine.
type Sieve struct {
	view   *View
	meter  *budget.Meter
	query  grams.Query
	learns bool // it sketches the files that it does not know

	names []string
	found []siftedFile
	trust folderTrust
}

type siftedFile struct {
	index int
	mount *mount
	lower string
}

type fileSketch struct {
	grams    grams.Sketch
	isBinary bool
	stamp    uint64
	changed  int64
	notedIn  atomic.Uint64 // the era of the table of reads that has a glance at this version
}

// MemoOf returns what a view's shell remembers, which may be nil.
func MemoOf(v *View) *memo.Store { return v.fs.config.Memo }

// SetLastRun says whether the shell is to end with the coming run, which then sketches no file.
func (f *FS) SetLastRun(isLast bool) { f.isLastRun.Store(isLast) }

// NewSieve returns a sieve for a search, or nil if it could rule nothing out.
func NewSieve(v *View, meter *budget.Meter, query grams.Query) *Sieve {
	if !remembersHost || MemoOf(v) == nil || query.IsEmpty() || !v.Skims && !v.isGits {
		return nil
	}
	learns := !v.fs.isLastRun.Load() && meter.TryReserve(grams.BuilderSize)
	if !learns && !v.fs.hasSketched.Load() {
		return nil
	}
	v.fs.hasSketched.Store(true)
	return &Sieve{view: v, meter: meter, query: query, learns: learns}
}

// Sift calls ruledOut for each path that leads to a regular file which lacks what is searched for,
// and says whether that holds a NUL. It is fastest if the files of a folder come together.
func (s *Sieve) Sift(paths []string, ruledOut func(i int, isBinary bool)) {
	for from := 0; remembersHost && from < len(paths); from += len(s.names) {
		folder := paths[from][:strings.LastIndexByte(paths[from], '/')+1]
		s.names = s.names[:0]
		for _, path := range paths[from:] {
			name, isBelow := strings.CutPrefix(path, folder)
			if !isBelow || strings.Contains(name, "/") {
				break
			}
			s.names = append(s.names, name)
		}
		s.meter.Work(10 * len(s.names))
		s.findHostFiles(folder, from)
		s.judge(ruledOut)
	}
}

// findHostFiles lists those of the names that the view may read, and that the host alone supplies.
func (s *Sieve) findHostFiles(folder string, first int) {
	v := s.view
	s.found = s.found[:0]
	var room [8]place
	v.fs.mu.RLock()
	defer v.fs.mu.RUnlock()
	if folder == "" {
		folder = "."
	}
	t, err := v.find(room[:], folder, true)
	if err != nil {
		return
	}
	dir := t.end()
	if _, isHosts := dir.mount.layer.(*hostLayer); !isHosts {
		return
	}
	screen := v.fs.screenOf(dir)
	for i, name := range s.names {
		file := siftedFile{index: first + i, mount: dir.mount}
		if screen.passesFile(name) {
			file.lower = join(dir.lower, name)
		} else if p, ok := v.fileIn(dir, name); ok && p.node == nil {
			file.mount = p.mount
			file.lower = p.lower
		} else {
			continue
		}
		if !mayHoldPasswords(file.mount.layer, file.lower) {
			s.found = append(s.found, file)
		}
	}
}

// judge goes through the files that were found, which lie in one folder.
func (s *Sieve) judge(ruledOut func(i int, isBinary bool)) {
	if len(s.found) == 0 {
		return
	}
	l := s.found[0].mount.layer.(*hostLayer)
	folder, _ := splitLower(s.found[0].lower)
	dir, err := l.reach(folder)
	if err != nil {
		return // the search meets it again
	}
	defer dir.release()
	for _, file := range s.found {
		sketch := s.sketchOf(l, dir.host, file.lower)
		if sketch != nil && !s.query.Admits(sketch.grams) {
			s.view.fs.noteGlance(file.mount, file.lower, sketch)
			ruledOut(file.index, sketch.isBinary)
		}
	}
	s.view.fs.foldManySightings()
}
