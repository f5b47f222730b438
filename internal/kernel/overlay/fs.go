// Package overlay is the filesystem behind package vfs: an overlay on folders that it
// never writes unless asked to commit.
//
// One resolver (resolve.go) walks every path and hides what is ignored. One gate (gate.go)
// precedes every change and holds read-only mode and the quotas. One plan (plan.go) says what a
// commit would do, and every review, commit and discard is a view of it.
//
// The state is a few persistent maps (node.go), so a snapshot or a fork copies nothing, and
// comparing two costs what differs. A file of the host has no node until it is changed.
package overlay

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/spf13/afero"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/chunks"
	"github.com/vsh/vsh/internal/kernel/memo"
	"github.com/vsh/vsh/internal/kernel/pmap"
	"github.com/vsh/vsh/internal/kernel/sched"
)

// A Mount places a filesystem in the tree. Changes to it are reviewed and committed as the workspace's are.
type Mount struct {
	Path     string   // absolute
	Source   afero.Fs // nil for an empty folder
	ReadOnly bool
	Scratch  bool     // changes to it stay in the shell: they are neither listed nor committed
	Ignore   []string // gitignore patterns, relative to Path
}

// A Denial is an access that an ignore pattern or read-only mode refused.
type Denial struct {
	Op   string
	Path string // absolute, in the virtual tree
	Rule string // "ignore", "secret" or "read-only"
}

// Config is what package vsh builds a filesystem from. Embedders use vsh.Config.
type Config struct {
	Workspace   Mount
	Mounts      []Mount
	OtherPaths  []string  // at which the workspace is found too
	Commands    *Commands // shown in /usr/bin
	MaxBytes    int64
	MaxEntries  int64
	Unsealed    bool // git's object stores stay readable despite ignore patterns
	HideSecrets bool // the host's files with the names of secrets are hidden, and the passwords in git's settings
	OuterGit    bool // git gets the workspace's repository even if that lies outside
	Sched       *sched.Scheduler
	OnDenied    func(Denial)

	ReviewOnly bool         // nothing is ever committed
	History    int64        // the most bytes of the history
	Budget     *budget.Pool // is charged for what the overlay holds in memory; may be nil
	Spill      *budget.Pool // with Budget, is charged for the content that is on disk; may be nil
	Memo       *memo.Store  // for what is known of the host's folders and files; may be nil
}

// An FS is safe for concurrent use.
type FS struct {
	config     Config
	mounts     []*mount // the system's is first, and the workspace second
	workspace  *mount
	otherPaths []string
	born       int64
	outer      *OuterRepository
	refused    refusedSecrets

	mu countingLock
	state
	owner   pmap.Owner
	lastIno uint64
	orphans int64 // bytes of files that are open but have no name

	cache        chunks.Cache
	charged      int64 // to the budget
	spilled      int64 // charged to Spill
	isGitsChange bool  // the change that is being made is git's
	replaying    bool  // the changes that are being made are not a script's
	recovery     recovery
	damage       atomic.Pointer[error] // why a part of a loaded shell could not be read
	sightings    sightings
	troubles     troubles
	skipsReads   atomic.Bool
	isLastRun    atomic.Bool
	hasSketched  atomic.Bool

	openMu sync.Mutex
	open   map[uint64]*openInode
}

type mount struct {
	index          int
	path           string
	layer          layer // nil if there is nothing under the overlay
	source         afero.Fs
	readOnly       bool
	ignore         *hiding     // nil if nothing is hidden
	holdsHistoryOf *historyTop // of the mount of an outer repository
	windowsNames   bool
	findsNested    sync.Once
	nested         []string // the host's work trees below it, as the first commit found them
	frozen         atomic.Bool
	caseSensitive  atomic.Bool // the layer has been seen to tell letter cases apart

	seed         uint64 // of its inode numbers
	reviewed     bool   // changes to it are listed, and committed if it has a source
	packedRefs   packedRefs
	realPath     string // of its folder on the host, once identity has been called
	realPathOnce sync.Once
}

// Home is the user's home folder.
const Home = "/home/user"

// New returns a filesystem with no changes. It reads nothing but the mounts' top folders, and the paths in patterns.
func New(config Config) (*FS, error) {
	f := &FS{config: config, owner: pmap.NewOwner(), lastIno: 1000, born: config.Sched.Now().UnixNano()}
	f.mounts = []*mount{{path: "/", layer: systemLayer{config.Commands}, readOnly: true}}
	// The scratch folders come before other mounts, so that stored increments fit a shell that has gained one.
	mounts := append([]Mount{config.Workspace}, config.Mounts...)
	for _, scratch := range []string{Home, "/tmp"} {
		if !slices.ContainsFunc(mounts, func(m Mount) bool { return path.Clean(m.Path) == scratch }) {
			mounts = slices.Insert(mounts, 1, Mount{Path: scratch})
		}
	}
	for _, m := range mounts {
		if err := f.addMount(m); err != nil {
			return nil, err
		}
	}
	f.workspace = f.mounts[1]
	f.workspace.reviewed = true
	f.cache.Limit = cacheLimit(config.Budget)
	for _, name := range config.OtherPaths {
		f.addOtherPath(name)
	}
	if err := f.setRules(); err != nil {
		return nil, err
	}
	return f, nil
}

func (f *FS) addMount(spec Mount) error {
	m := &mount{index: len(f.mounts), path: path.Clean(spec.Path), source: spec.Source, readOnly: spec.ReadOnly}
	m.seed = seedOf(m)
	m.reviewed = spec.Source != nil && !spec.Scratch
	top, _, _ := strings.Cut(strings.TrimPrefix(m.path, "/"), "/")
	switch {
	case !path.IsAbs(m.path):
		return fmt.Errorf("mount point %q is not absolute", spec.Path)
	case f.mountAt(m.path) != nil, top == "dev", top == "bin", m.path == "/usr", within(m.path, "/usr/bin"):
		return fmt.Errorf("mount point %q is taken", spec.Path)
	}
	m.windowsNames = hasWindowsNames(spec.Source)
	if spec.Source != nil {
		m.layer = f.newLayer(m)
		if err := m.layer.check(); err != nil {
			return fmt.Errorf("source of %s: %w", m.path, err)
		}
	}
	f.mounts = append(f.mounts, m)
	return nil
}

// seedOf does not depend on what other mounts there are, so a saved shell fits one that has more.
func seedOf(m *mount) uint64 {
	switch {
	case m.index == 1:
		return 1
	case m.path == "/tmp":
		return 2
	case m.path == Home:
		return 3
	}
	return lowerIno(0, m.path)
}

func (f *FS) mountAt(path string) *mount {
	for _, m := range f.mounts {
		if m.path == path {
			return m
		}
	}
	return nil
}

// holdsMount reports whether there is a mount point below the folder.
func (f *FS) holdsMount(dir string) bool {
	for _, m := range f.mounts {
		if m.path != dir && within(m.path, dir) {
			return true
		}
	}
	return f.holdsOtherPath(dir)
}

// within reports whether path is dir or lies below it.
func within(path, dir string) bool {
	return dir == "/" || strings.HasPrefix(path, dir) && (len(path) == len(dir) || path[len(dir)] == '/')
}

// Hold lets the filesystem keep host folders open until Release, which makes walks faster.
func (f *FS) Hold() {
	f.hold(1)
	f.sightings.newRun()
	f.config.Memo.NextRun()
	f.eachPatient((*patientFs).begin)
}

// Release undoes Hold.
func (f *FS) Release() {
	f.hold(-1)
	f.eachPatient((*patientFs).end)
}

func (f *FS) hold(delta int) {
	for _, m := range f.mounts {
		if host, ok := m.layer.(*hostLayer); ok {
			host.hold(delta)
		}
	}
}

// A Snapshot is the overlay at one moment. Taking one costs the same whatever it holds.
type Snapshot struct {
	state   state
	lastIno uint64
}

// Snapshot returns the overlay as it is now.
func (f *FS) Snapshot() Snapshot {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.foldSightings()
	f.owner = pmap.NewOwner()
	return Snapshot{f.state, f.lastIno}
}

// newOwner makes all that the overlay has now safe to share: it is copied before it is changed.
func (f *FS) newOwner() { f.owner = pmap.NewOwner() }

// Restore replaces the overlay with a snapshot of a filesystem that has the same mounts.
func (f *FS) Restore(s Snapshot) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.sightings.take()
	f.sightings.newEra()
	f.state = s.state
	f.lastIno = max(f.lastIno, s.lastIno)
	f.owner = pmap.NewOwner()
	f.recharge(0)
}

// Usage returns the bytes and entries that the overlay holds, and their quotas.
func (f *FS) Usage() (bytes, maxBytes, entries, maxEntries int64) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.bytes + f.orphans, f.config.MaxBytes, f.entries, f.config.MaxEntries
}

// report tells the embedder of a refusal. It runs outside the lock, as the hook may use the filesystem.
func (f *FS) report(op string, err error) error {
	var denied *denial
	if !errors.As(err, &denied) {
		return err
	}
	if denied.rule == "secret" {
		f.refused.add(denied.path)
	}
	if f.config.OnDenied != nil {
		f.config.OnDenied(Denial{Op: op, Path: denied.path, Rule: denied.rule})
	}
	return denied.errno
}
