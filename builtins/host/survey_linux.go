package host

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vsh/vsh/vfs"
)

// A site is a folder of the manifest.
type site struct {
	*entry
	path  string
	above int // the index of its parent, or -1
}

// survey marks the folders that need no visit, as nothing in or below them differs from the manifest.
// Nearly all of a later call's cost is here, so agrees runs on every processor.
func (m *mirror) survey(agrees func(site) bool) {
	var sites []site
	for path, root := range m.manifest {
		sites = append(sites, site{root, path, -1})
	}
	for i := 0; i < len(sites); i++ {
		for name, e := range sites[i].children {
			if e.children != nil {
				sites = append(sites, site{e, sites[i].path + "/" + name, i})
			}
		}
	}
	const batch = 16 // neighbours share their open folders
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), 8, 1+len(sites)/batch) {
		workers.Go(func() {
			for end := int(taken.Add(batch)); end-batch < len(sites); end = int(taken.Add(batch)) {
				for _, s := range sites[end-batch : min(end, len(sites))] {
					s.settled = agrees(s)
				}
			}
		})
	}
	workers.Wait()
	for i := len(sites) - 1; i >= 0; i-- {
		if s := sites[i]; !s.settled && s.above >= 0 {
			sites[s.above].settled = false
		}
	}
}

// agreesInShell reports whether the shell has a folder and its files as the manifest does.
func (s site) agreesInShell(view *vfs.View) bool {
	listing, err := view.ReadDir(s.path)
	if err != nil || len(listing) != len(s.children) {
		return false
	}
	var files []string
	for _, item := range listing {
		if e := s.children[item.Name]; e == nil {
			return false
		} else if item.Type.IsRegular() {
			files = append(files, item.Name)
		} else if info, err := view.Lstat(s.path + "/" + item.Name); err != nil || shellStamp(info) != e.shell {
			return false
		}
	}
	same := 0
	view.StatFiles(s.path, files, func(i int, info *vfs.Info) {
		if shellStamp(info) == s.children[files[i]].shell {
			same++
		}
	})
	return same == len(files)
}

// agreesInMirror reports the same of the mirror, whose top folder is given.
func (s site) agreesInMirror(top folder) bool {
	start := time.Now()
	dir, err := top.reach(s.path)
	if err != nil {
		return false
	}
	defer dir.close()
	own, err := dir.stamp(".")
	if err != nil {
		return false
	}
	if own.ctime != s.listed {
		if names, err := dir.names(); err != nil || len(names) != len(s.children) {
			return false
		}
	}
	for name, e := range s.children {
		now, err := dir.stamp(name)
		if now.isFolder() {
			now = stamp{mode: now.mode}
		}
		if err != nil || e.host != now {
			return false
		}
	}
	if time.Unix(0, own.ctime).Before(start.Add(-clockTick)) {
		s.listed = own.ctime
	}
	return true
}
