package overlay

import (
	"sync"

	"golang.org/x/sys/unix"

	"github.com/vsh/vsh/internal/kernel/memo"
	"github.com/vsh/vsh/internal/kernel/sched"
	"github.com/vsh/vsh/internal/text/grams"
)

// What is remembered of a host's folder or file is used only after a fresh stat has shown the same
// fingerprint. So it is remembered only if any later change is sure to move the time of change:
//
//   - The filesystem is a local one that is known to keep that time. A network's may answer from a cache.
//   - The time is not recent. Two changes within one tick of the filesystem's clock get the same.
//   - A file has no dirty page. A write through mmap moves the time only if it finds its page clean.
//
// The time belongs to the inode, so a change through another hard link shows too.

const remembersHost = true

type fingerprint struct {
	device uint64
	attributes
}

func fingerprintOf(st *unix.Stat_t) fingerprint {
	return fingerprint{uint64(st.Dev), attributesOfStat(st)} //nolint:unconvert // it is narrower on some processors
}

func (d *openDir) stillHas(name string, known fingerprint) bool {
	var st unix.Stat_t
	return unix.Fstatat(d.fd, name, &st, unix.AT_SYMLINK_NOFOLLOW) == nil && fingerprintOf(&st) == known
}

func (d *openDir) stillIs(known fingerprint) bool {
	var st unix.Stat_t
	return unix.Fstat(d.fd, &st) == nil && fingerprintOf(&st) == known
}

// settledFingerprint returns that of an open file or folder, and which changes its filesystem would show in it.
// It must be taken before the reading.
func (l *hostLayer) settledFingerprint(fd int) (fingerprint, trust) {
	settled := sched.RealNow().Add(-settleTime).UnixNano()
	var st unix.Stat_t
	if unix.Fstat(fd, &st) != nil || st.Ctim.Nano() >= settled {
		return fingerprint{}, trustsNothing
	}
	taken := fingerprintOf(&st)
	return taken, l.trustIn(taken.device, fd)
}

// A trust says which changes are sure to move a time.
type trust int

const (
	trustsNothing trust = iota
	trustsFolders       // a write through mmap may go unmarked
	trustsFiles
)

// trustIn asks about each device once in a run.
func (l *hostLayer) trustIn(device uint64, fd int) trust {
	if known, ok := l.devices.Load(device); ok {
		return known.(trust)
	}
	found := trustsNothing
	var system unix.Statfs_t
	if unix.Fstatfs(fd, &system) == nil {
		switch uint32(system.Type) {
		case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC:
			found = trustsFiles
		case unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC:
			found = trustsFolders
		}
	}
	if _, err := isClean(fd); found == trustsFiles && err == unix.ENOSYS {
		found = trustsFolders
	}
	l.devices.Store(device, found)
	return found
}

func isClean(fd int) (bool, error) {
	var pages unix.Cachestat_t
	err := unix.Cachestat(uint(fd), &unix.CachestatRange{}, &pages, 0)
	return err == nil && pages.Dirty == 0, err
}

type rememberedListing struct {
	fingerprint
	entries []Entry
}

// recallListing returns the entries of a folder if they are known, and still as they were.
func (l *hostLayer) recallListing(path string) (entries []Entry, holds bool) {
	known, ok := l.memo.Get(l.key(memo.Listing, path)).(*rememberedListing)
	if !ok {
		return nil, false
	}
	// A folder that is held open is the one in which this run opens files, even if the host has replaced it.
	dir, name := path, "."
	if !l.isHeld(path) {
		dir, name = splitLower(path)
	}
	held, err := l.reach(dir)
	if err != nil {
		return nil, false
	}
	defer held.release()
	return known.entries, held.host.stillHas(name, known.fingerprint)
}

// listOpen returns the entries of an open folder, which others may hold too, or nil.
func (l *hostLayer) listOpen(path string, dir *openDir) []Entry {
	known, ok := l.memo.Get(l.key(memo.Listing, path)).(*rememberedListing)
	if ok && dir.stillIs(known.fingerprint) {
		return known.entries
	}
	entries, err := l.learnListing(path, dir)
	if err != nil {
		return nil
	}
	return entries
}

// openRemembered returns a folder in parent with its entries, if those are known and still hold, or else nil.
// The descriptor is of the cheaper kind that cannot be read, and only serves to look up names. To open one of those
// takes no right to read the folder, but the fingerprint shows that its mode is still the one under which it was read.
func (l *hostLayer) openRemembered(parent *openDir, path string) (*openDir, []Entry) {
	known, ok := l.memo.Get(l.key(memo.Listing, path)).(*rememberedListing)
	if !ok {
		return nil, nil
	}
	_, name := splitLower(path)
	fd, err := openAt(parent.fd, name, unix.O_PATH|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC)
	if err != nil {
		return nil, nil
	}
	dir := &openDir{fd: fd}
	if !dir.stillIs(known.fingerprint) {
		dir.close()
		return nil, nil
	}
	return dir, known.entries
}

// learnListing lists an open folder.
func (l *hostLayer) learnListing(path string, dir *openDir) ([]Entry, error) {
	if !l.memo.HasRoom(0) {
		return dir.sortedList()
	}
	taken, trusted := l.settledFingerprint(dir.fd)
	entries, err := dir.sortedList()
	if err == nil && trusted >= trustsFolders {
		size := 96 + 24*cap(entries)
		for _, e := range entries {
			size += len(e.Name) + 8
		}
		l.memo.Put(l.key(memo.Listing, path), &rememberedListing{taken, entries}, size)
	}
	return entries, err
}

// A folderTrust is whether the files of the latest folder may be sketched.
type folderTrust struct {
	about *openDir
	holds bool
}

// sketchOf returns the sketch that holds for a file now, or nil.
func (s *Sieve) sketchOf(l *hostLayer, dir *openDir, path string) *fileSketch {
	_, name := splitLower(path)
	key := l.key(memo.Sketch, path)
	if known, ok := l.memo.Get(key).(*rememberedSketch); ok && dir.stillHas(name, known.fingerprint) {
		return &known.fileSketch
	}
	if !s.learns || !l.memo.HasRoom(grams.MaxSize) || !s.mayTrustFilesIn(l, dir) {
		return nil
	}
	// The name may come from git's index, and merely opening a FIFO or a device has effects on the host.
	if attrs, err := dir.lstat(name); err != nil || !attrs.mode.IsRegular() {
		return nil
	}
	file, err := dir.open(name)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }() // it was only read
	learned := s.learn(l, file.(hostFile))
	if learned == nil {
		return nil
	}
	l.memo.Put(key, learned, 128+cap(learned.grams))
	return &learned.fileSketch
}

// mayTrustFilesIn saves opening each file of a folder in vain.
func (s *Sieve) mayTrustFilesIn(l *hostLayer, dir *openDir) bool {
	if s.trust.about != dir {
		var st unix.Stat_t
		s.trust.about = dir
		s.trust.holds = unix.Fstat(dir.fd, &st) == nil && l.trustIn(fingerprintOf(&st).device, dir.fd) == trustsFiles
	}
	return s.trust.holds
}

// maxSketched is the size of the largest file that gets a sketch.
const maxSketched = 8 << 20

type rememberedSketch struct {
	fingerprint
	fileSketch
}

func (s *Sieve) learn(l *hostLayer, file hostFile) *rememberedSketch {
	taken, trusted := l.settledFingerprint(file.fd)
	if trusted != trustsFiles || !taken.mode.IsRegular() || taken.size > maxSketched {
		return nil
	}
	if clean, _ := isClean(file.fd); !clean {
		return nil
	}
	s.meter.Scan(int(taken.size))
	builder := sketchBuilders.Get().(*grams.Builder)
	defer sketchBuilders.Put(builder)
	sketch, hasNUL, err := builder.Sketch(file, taken.size)
	if err != nil {
		return nil
	}
	return &rememberedSketch{taken, fileSketch{grams: sketch, isBinary: hasNUL, stamp: taken.stamp(), changed: taken.changed()}}
}

var sketchBuilders = sync.Pool{New: func() any { return &grams.Builder{} }}
