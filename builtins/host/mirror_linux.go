package host

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

// A mirror is a private copy on the host of all that one shell can see. Its manifest holds the
// stat data of both sides as they last agreed, so that only what differs is copied.
type mirror struct {
	door    *Door
	store   string
	cache   *buildCache
	mounts  []vfs.MountPoint
	secrets []string // host folders that no jail may show
	// pinned holds the mounts and the folders between nested ones. Each is a mount point in every
	// jail, so that no program can swap it for a link that the next bubblewrap would follow.
	pinned map[string]pin
	known  atomic.Int64 // the weight of what the shell has too

	mu       sync.Mutex
	manifest map[string]*entry // by mount
	running  int
	buffer   []byte
}

type pin struct{ readOnly, isMount bool }

type entry struct {
	shell, host stamp
	children    map[string]*entry // nil unless it is a folder
	listed      int64             // the ctime at which the mirror's folder had just these names
	settled     bool              // it is a folder that the pass under way may skip
	seen        bool              // by the pass under way
}

// A stamp changes when its file does.
type stamp struct {
	mode               uint32
	ino                uint64
	size, mtime, ctime int64
}

func hostStamp(s *unix.Stat_t) stamp {
	return stamp{s.Mode, s.Ino, s.Size, s.Mtim.Nano(), s.Ctim.Nano()}
}

func shellStamp(info *vfs.Info) stamp {
	kind := uint32(unix.S_IFIFO)
	switch info.Mode().Type() {
	case 0:
		kind = unix.S_IFREG
	case fs.ModeDir:
		kind = unix.S_IFDIR
	case fs.ModeSymlink:
		kind = unix.S_IFLNK
	}
	return stamp{kind | uint32(info.Mode().Perm()), info.Ino, info.Size(), info.ModTime().UnixNano(), info.ChangeTime().UnixNano()}
}

func (s stamp) kind() uint32   { return s.mode & unix.S_IFMT }
func (s stamp) isFolder() bool { return s.kind() == unix.S_IFDIR }

// isCopied is false of sockets and FIFOs, which stay on their own side.
func (s stamp) isCopied() bool {
	return s.isFolder() || s.kind() == unix.S_IFREG || s.kind() == unix.S_IFLNK
}

// weight is what a file counts as toward the disk limit. Even an empty one takes an inode.
func (s stamp) weight() int64 {
	if s.isFolder() {
		return 4096
	}
	return s.size + 4096
}

func (e *entry) weight() int64 {
	sum := e.host.weight()
	for _, child := range e.children {
		sum += child.weight()
	}
	return sum
}

func (m *mirror) onHost(name string) string { return filepath.Join(m.store, "files", name) }

// makeStore makes the mirror's folder where the shell does not see it, or it would be copied into itself.
func (m *mirror) makeStore(mounts []vfs.MountPoint) error {
	m.secrets = nil
	for _, mount := range mounts {
		if source, err := filepath.EvalSymlinks(mount.HostDir); mount.HostDir != "" && err == nil {
			m.secrets = append(m.secrets, source)
		}
	}
	for _, parent := range []string{os.TempDir(), "/var/tmp"} {
		if parent, err := filepath.EvalSymlinks(parent); err == nil && filepath.IsAbs(parent) && !withinAny(parent, m.secrets) {
			m.store, err = os.MkdirTemp(parent, "vsh-host-")
			m.secrets = append(m.secrets, m.store)
			return err
		}
	}
	return errors.New("set TMPDIR to a folder outside the workspace")
}

func (m *mirror) create(view *vfs.View) (err error) {
	mounts := view.MountPoints()
	if outer := view.OuterRepository(); outer != nil { // the first call comes from a hook of git's
		mounts = slices.DeleteFunc(mounts, func(mount vfs.MountPoint) bool { return within(outer.GitDir, mount.Path) })
	}
	if err := m.makeStore(mounts); err != nil {
		return err
	}
	workspace := mounts[0]
	m.mounts = slices.DeleteFunc(mounts, func(mount vfs.MountPoint) bool { return mount != workspace && within(mount.Path, "/usr") })
	slices.SortFunc(m.mounts, func(a, b vfs.MountPoint) int { return strings.Compare(a.Path, b.Path) })
	m.pinned, m.manifest, m.buffer = map[string]pin{}, map[string]*entry{}, make([]byte, bufferSize)
	for _, mount := range m.mounts {
		var between []string
		for dir := path.Dir(mount.Path); dir != "/"; dir = path.Dir(dir) {
			if outer, ok := m.pinned[dir]; ok {
				for _, dir := range between {
					m.pinned[dir] = pin{readOnly: outer.readOnly}
				}
				break
			}
			between = append(between, dir)
		}
		m.pinned[mount.Path], m.manifest[mount.Path] = pin{mount.ReadOnly, true}, &entry{children: map[string]*entry{}}
		err = cmp.Or(err, os.MkdirAll(m.onHost(mount.Path), 0o755))
	}
	passwd, _ := view.ReadFile("/etc/passwd")
	group, _ := view.ReadFile("/etc/group")
	for name, content := range map[string][]byte{"passwd": passwd, "group": group, "hosts": []byte("127.0.0.1 localhost vsh\n::1 localhost\n")} {
		err = cmp.Or(err, os.WriteFile(filepath.Join(m.store, name), content, 0o644))
	}
	return cmp.Or(err, os.Mkdir(filepath.Join(m.store, "empty"), 0o755), os.MkdirAll(m.onHost(cache), 0o755), m.openCache())
}

// openCache falls back on one that goes with the mirror, if the lasting one cannot be used or would be among the shell's files.
func (m *mirror) openCache() (err error) {
	config, watchesTimes := m.door.config, m.door.tools.watchesTimes
	lasting, err := filepath.Abs(config.Cache)
	if config.Cache != "" && err == nil && !withinAny(lasting, m.secrets) && !withinAny(realPath(lasting), m.secrets) {
		m.cache, _ = openBuildCache(lasting, config.Disk, watchesTimes)
	}
	if m.cache != nil {
		m.secrets = append(m.secrets, realPath(lasting))
		return nil
	}
	m.cache, err = openBuildCache(filepath.Join(m.store, "cache"), config.Disk, watchesTimes)
	return err
}

// enter brings the mirror up to date for a program that is about to start. Leave must follow unless it fails.
func (m *mirror) enter(p *proc.Proc) error {
	m.lock(p)
	defer m.mu.Unlock()
	if m.store == "" {
		if err := m.create(p.FS); err != nil {
			return errors.Join(errors.New("cannot make a temporary folder on the host: "+proc.Reason(err)), m.Close())
		}
	}
	if m.running > 0 {
		m.pull(p.FS, whileRunning)
	}
	m.cache.linkPackages(m.door.tools.packages, m.secrets)
	err := m.push(p)
	if err == nil {
		m.running++
	}
	return err
}

// lock waits without keeping the shell's other processes from running.
func (m *mirror) lock(p *proc.Proc) {
	for !m.mu.TryLock() {
		p.Sleep(longestWait / 10)
	}
}

// exchange lets a program that runs for long, and the script beside it, see each other's writes.
func (m *mirror) exchange(p *proc.Proc) {
	if m.mu.TryLock() {
		defer m.mu.Unlock()
		m.pull(p.FS, whileRunning)
		_ = m.push(p) // it is tried again, and the next call reports it
	}
}

// exchangeNow is exchange for one who depends on it.
func (m *mirror) exchangeNow(p *proc.Proc) {
	m.lock(p)
	defer m.mu.Unlock()
	m.pull(p.FS, whileRunning)
	_ = m.push(p) // as in exchange
}

// leave takes in what was written, or drops it, and returns why any change was refused.
func (m *mirror) leave(view *vfs.View, drop bool) []error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.running--; drop {
		m.cache.empty()
		return m.pull(view, dropAll)
	}
	refused := m.pull(view, atExit)
	_ = m.cache.saveTimes() // the next push reports a failure
	return refused
}

func (m *mirror) weigh() {
	var sum int64
	for _, root := range m.manifest {
		sum += root.weight()
	}
	m.known.Store(sum)
}

// exceeds reports whether the mirror holds more than limit beyond what the shell has.
func (m *mirror) exceeds(limit int64) bool {
	room := limit + m.known.Load()
	before := room
	folder(unix.AT_FDCWD).spend(m.onHost("/"), 0, &room)
	folder(unix.AT_FDCWD).spend(m.cache.files(), 0, &room)
	return room < 0 && limit+m.known.Load() <= before // unless more came from the shell meanwhile
}

// Close removes the mirror.
func (m *mirror) Close() error {
	store := m.store
	if m.store = ""; store == "" {
		return nil
	}
	return folder(unix.AT_FDCWD).remove(store)
}

// eachMount opens the top folder of each mount.
func (m *mirror) eachMount(visit func(mount vfs.MountPoint, dir folder, root *entry) error) error {
	defer m.weigh()
	for _, mount := range m.mounts {
		dir, err := folder(unix.AT_FDCWD).enter(m.onHost(mount.Path))
		if err != nil {
			return err
		}
		if err = func() error { defer dir.close(); return visit(mount, dir, m.manifest[mount.Path]) }(); err != nil {
			return err
		}
	}
	return nil
}
