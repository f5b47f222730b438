package repo

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/overlay"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

// TidyFolders hold tracked files and nothing else, at any depth. Their paths have no slash at the end.
type TidyFolders map[string]bool

// A survey marks the plain files whose stat data is as the index noted it. This is most of the work
// of status and diff, so it asks about a folder at a time, and workers start on a large index at once.
type survey struct {
	*layout
	repo      *Repo
	index     *Index
	copied    int64 // timeOfCopy
	staged    Files
	unchanged []bool
	isExact   []bool // by folder, whether it has the tracked names and no other; nil unless it finds the tidy ones
	taken     atomic.Int64
	join      func()
}

// A layout is a list of files by folder.
type layout struct {
	folders []trackedFolder // each comes before those in it
	lots    []lot
}

type trackedFolder struct {
	path       string // with its slash
	parent     int
	subfolders []string
	files      []int32
}

// A lot is some files of a folder. Each folder has at least one.
type lot struct{ folder, from int }

const (
	lotSize = 256
	// These are what a layout and its survey take at most.
	layoutPerFile, layoutPerFolder = 9, 208
)

func newLayout(meter *budget.Meter, files Files) *layout {
	meter.Reserve(budget.Times(len(files), layoutPerFile))
	l := &layout{folders: []trackedFolder{{}}}
	at := 0
	for i := range files {
		dir := parentDir(files[i].Path)
		for !strings.HasPrefix(dir, l.folders[at].path) {
			at = l.folders[at].parent
		}
		for known := len(l.folders[at].path); known < len(dir); {
			name, _, _ := strings.Cut(dir[known:], "/")
			known += len(name) + 1
			meter.Reserve(layoutPerFolder)
			l.folders[at].subfolders = append(l.folders[at].subfolders, name)
			l.folders = append(l.folders, trackedFolder{path: dir[:known], parent: at})
			at = len(l.folders) - 1
		}
		l.folders[at].files = append(l.folders[at].files, int32(i))
	}
	for i, folder := range l.folders {
		for from := 0; from == 0 || from < len(folder.files); from += lotSize {
			l.lots = append(l.lots, lot{i, from})
		}
	}
	return l
}

// layoutOf remembers that of a whole index with the index.
func (r *Repo) layoutOf(staged Files) *layout {
	read := r.Index().read
	if read == nil || !read.has(staged) {
		return newLayout(r.Meter, staged)
	}
	known := read.layout.Load()
	if known == nil {
		known = newLayout(r.Meter, staged)
		read.layout.Store(known)
	} else {
		r.Meter.Reserve(len(staged)*layoutPerFile + (len(known.folders)-1)*layoutPerFolder)
	}
	return known
}

func (r *Repo) startSurvey(staged Files, findsTidy bool) *survey {
	const worthSharing = 2000
	s := &survey{layout: r.layoutOf(staged), repo: r, index: r.Index(), staged: staged, unchanged: make([]bool, len(staged))}
	s.copied = r.timeOfCopy()
	if findsTidy {
		s.isExact = make([]bool, len(s.folders))
	}
	if len(staged) < worthSharing {
		s.join = func() { s.work(r.Proc) }
	} else {
		s.join = r.StartParallel(func(worker *proc.Proc, _ int) { s.work(worker) })
	}
	return s
}

func (s *survey) finish() *survey {
	s.join()
	return s
}

func (s *survey) work(p *proc.Proc) {
	surveyor := overlay.NewSurveyor(p.FS, s.repo.Root)
	defer surveyor.Close()
	var names []string
	for lots := s.take(); len(lots) > 0; lots = s.take() {
		for _, lot := range lots {
			names = s.check(p.Meter, surveyor, lot, names[:0])
		}
	}
}

// take returns the next lots for a worker. Neighbours share their way, so it gives many at first, and few at the end, for all to finish together.
func (s *survey) take() []lot {
	const most, shares = 64, 16
	left := len(s.lots) - int(s.taken.Load())
	count := min(max(left/shares, 1), most)
	end := int(s.taken.Add(int64(count)))
	return s.lots[min(end-count, len(s.lots)):min(end, len(s.lots))]
}

// check takes room for names, and gives it back.
func (s *survey) check(meter *budget.Meter, surveyor *overlay.Surveyor, lot lot, names []string) []string {
	folder := &s.folders[lot.folder]
	files := folder.files[lot.from:min(lot.from+lotSize, len(folder.files))]
	lists := s.isExact != nil && lot.from == 0
	if len(files) == 0 && !lists {
		return names
	}
	for _, i := range files {
		names = append(names, s.staged[i].Path[len(folder.path):])
	}
	meter.Work(10 * (1 + len(names)))
	entries := surveyor.Survey(strings.TrimSuffix(s.repo.Full(folder.path), "/"), names, lists, func(i int, info *vfs.Info) {
		e := &s.staged[files[i]]
		verdict := s.index.verdictOn(*e, modeOf(info), info)
		isTrusted := verdict == asNoted || verdict == suspected && changeTimeOf(info) <= s.copied
		s.unchanged[files[i]] = isTrusted && !e.Assume && !e.Skip
	})
	if lists {
		s.isExact[lot.folder] = s.isListingOf(folder, entries)
	}
	return names
}

// isListingOf reports whether entries are a folder's tracked files and subfolders, and no more.
// It compares the names, as a host that folds letter case finds one file under two.
func (s *survey) isListingOf(folder *trackedFolder, entries []vfs.Entry) bool {
	if len(entries) != len(folder.files)+len(folder.subfolders) {
		return false
	}
	files := folder.files
	for _, e := range entries {
		if len(files) > 0 && !e.Type.IsDir() && s.staged[files[0]].Path[len(folder.path):] == e.Name {
			files = files[1:]
		}
	}
	isMissing := func(name string) bool {
		i, found := slices.BinarySearchFunc(entries, name, func(e vfs.Entry, name string) int { return strings.Compare(e.Name, name) })
		return !found || !entries[i].Type.IsDir()
	}
	return len(files) == 0 && !slices.ContainsFunc(folder.subfolders, isMissing)
}

// tidy returns the topmost of the tidy folders. One is so if each of its entries is a tracked file or a tidy folder.
func (s *survey) tidy() TidyFolders {
	if s.isExact == nil {
		return nil
	}
	isUntidy := make([]bool, len(s.folders))
	for i, folder := range slices.Backward(s.folders) {
		if isUntidy[i] || !s.isExact[i] || len(folder.path) <= len(s.repo.Above) {
			isUntidy[i], isUntidy[folder.parent] = true, true
		}
	}
	tidy := TidyFolders{}
	for i, folder := range s.folders {
		if !isUntidy[i] && isUntidy[folder.parent] {
			tidy[strings.TrimSuffix(folder.path, "/")] = true
		}
	}
	return tidy
}
