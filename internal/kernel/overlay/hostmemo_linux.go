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

// settledFingerprint returns that of an open file or folder, and its filesystem, whose trust says which changes would show in it.
// It must be taken before the reading.
func (l *hostLayer) settledFingerprint(fd int) (fingerprint, filesystem) {
	settled := sched.RealNow().Add(-settleTime).UnixNano()
	var st unix.Stat_t
	if unix.Fstat(fd, &st) != nil {
		return fingerprint{}, filesystem{}
	}
	taken := fingerprintOf(&st)
	system := l.filesystemOf(taken.device, fd)
	if st.Ctim.Nano() >= settled {
		system.trust = trustsNothing
	}
	return taken, system
}

// A trust says which changes are sure to move a time.
type trust int

const (
	trustsNothing trust = iota
	trustsFolders       // a write through mmap may go unmarked
	trustsFiles
)

// A filesystem is what is known of one of the host's.
type filesystem struct {
	trust   trust
	isLocal bool // it is one of the kernel's own for disks or memory
}

func askFilesystem(fd int) filesystem {
	var system unix.Statfs_t
	if unix.Fstatfs(fd, &system) != nil {
		return filesystem{}
	}
	switch uint32(system.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC:
		return filesystem{trust: trustsFiles, isLocal: true}
	case unix.TMPFS_MAGIC:
		return filesystem{trust: trustsFolders, isLocal: true}
	case unix.OVERLAYFS_SUPER_MAGIC:
		return filesystem{trust: trustsFolders}
	}
	return filesystem{}
}

// filesystemOf asks about each device once in a run.
func (l *hostLayer) filesystemOf(device uint64, fd int) filesystem {
	if known, ok := l.devices.Load(device); ok {
		return known.(filesystem)
	}
	found := askFilesystem(fd)
	if _, err := isClean(fd); found.trust == trustsFiles && err == unix.ENOSYS {
		found.trust = trustsFolders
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
	isLocal bool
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
	var st unix.Stat_t
	known, ok := l.memo.Get(l.key(memo.Listing, path)).(*rememberedListing)
	if ok && unix.Fstat(dir.fd, &st) == nil && fingerprintOf(&st) == known.fingerprint {
		return known.entries
	}
	entries, err := l.learnListing(path, dir)
	if err != nil {
		return nil
	}
	return entries
}

// learnListing lists an open folder.
func (l *hostLayer) learnListing(path string, dir *openDir) ([]Entry, error) {
	if !l.memo.HasRoom(0) {
		return dir.sortedList()
	}
	taken, system := l.settledFingerprint(dir.fd)
	dir.askOnce.Do(func() { dir.isLocal = system.isLocal })
	entries, err := dir.sortedList()
	if err == nil && system.trust >= trustsFolders {
		size := 112 + 24*cap(entries)
		for _, e := range entries {
			size += len(e.Name) + 8
		}
		l.memo.Put(l.key(memo.Listing, path), &rememberedListing{taken, entries, system.isLocal}, size)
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
		s.trust.holds = unix.Fstat(dir.fd, &st) == nil && l.filesystemOf(fingerprintOf(&st).device, dir.fd).trust == trustsFiles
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
	taken, system := l.settledFingerprint(file.fd)
	if system.trust != trustsFiles || !taken.mode.IsRegular() || taken.size > maxSketched {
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
