package host

import (
	"cmp"
	"encoding/gob"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/vsh/vsh/vfs"
)

// cache is where the jail has its build cache. The shell does not see it, as compilers keep more there than an overlay should hold.
const cache = vfs.Home + "/.cache"

// A buildCache is a folder of the host whose part "files" the jails write. It may outlast the
// shell, and other processes may be using it too.
type buildCache struct {
	dir      string
	isLinked bool
	times    map[string]sourceTime // nil unless a tool needs them watched
	changed  bool                  // they are not yet saved
}

// A sourceTime is a file of the workspace as the jail last got it, and the time that it was given there.
type sourceTime struct{ Size, Modified, Given int64 }

func (c *buildCache) files() string { return filepath.Join(c.dir, "files") }

func openBuildCache(dir string, limit int64, watchesTimes bool) (*buildCache, error) {
	c := &buildCache{dir: dir}
	if err := os.MkdirAll(c.files(), 0o700); err != nil {
		return nil, err
	}
	c.trimDaily(limit)
	if watchesTimes {
		c.loadTimes()
	}
	return c, nil
}

// trimDaily empties a cache that has come near the limit, so that no call is ended for what earlier ones left.
func (c *buildCache) trimDaily(limit int64) {
	note := filepath.Join(c.dir, "weighed")
	if info, err := os.Stat(note); err == nil && time.Since(info.ModTime()) < 24*time.Hour {
		return
	}
	_ = os.WriteFile(note, []byte("The cache's size was checked.\n"), 0o600) // or it is weighed again next time
	room := limit / 4 * 3
	folder(unix.AT_FDCWD).spend(c.files(), 0, &room)
	if room < 0 {
		c.empty()
	}
}

func (c *buildCache) empty() {
	c.isLinked = false
	dir, err := folder(unix.AT_FDCWD).enter(c.files())
	if err != nil {
		return
	}
	defer dir.close()
	names, _ := dir.names()
	for _, name := range names {
		_ = dir.remove(name) // what stays will count against the limit again
	}
}

// linkPackages offers the user's packages to the tools that read them from their own cache.
// A package that is not offered is only missed, so failures are passed over.
func (c *buildCache) linkPackages(packages []packageCache, secrets []string) {
	if c.isLinked {
		return
	}
	c.isLinked = true
	root, err := os.OpenRoot(c.files()) // no link that a program has left in it leads out
	if err != nil {
		return
	}
	defer func() { _ = root.Close() }()
	for _, p := range packages {
		if p.linkedAt != "" && !withinAny(realPath(p.source), secrets) && root.MkdirAll(p.linkedAt, 0o755) == nil {
			linkFolder(root, p.linkedAt, p, "")
		}
	}
}

// linkFolder fills the folder name of parent from the one at a path within a package cache.
func linkFolder(parent *os.Root, name string, p packageCache, path string) {
	dir, err := parent.OpenRoot(name)
	if err != nil {
		return
	}
	defer func() { _ = dir.Close() }()
	entries, _ := os.ReadDir(p.source + path)
	for _, e := range entries {
		inner := path + "/" + e.Name()
		switch {
		case e.Name() == ".git": // an old index of Cargo's, whose settings may hold credentials
		case e.IsDir():
			_ = dir.Mkdir(e.Name(), 0o755)
			linkFolder(dir, e.Name(), p, inner)
		case p.copies:
			copyIfAbsent(dir, e.Name(), p.source+inner)
		default:
			_ = dir.Symlink(packagesDir+"/"+p.name+inner, e.Name())
		}
	}
}

func copyIfAbsent(dir *os.Root, name, source string) {
	file, err := dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err == nil {
		_, _ = file.WriteString(readText(source))
		closeAll(file)
	}
}

// timeFor returns the time that a source must have in the jail. When an edit is discarded, the
// file goes back to an older time, and a tool that only looks for newer files would keep the edit's build.
func (c *buildCache) timeFor(path string, s stamp) int64 {
	if c.times == nil {
		return s.mtime
	}
	last, isKnown := c.times[path]
	if isKnown && last.Size == s.size && last.Modified == s.mtime {
		return last.Given
	}
	given := s.mtime
	if isKnown {
		given = max(given, time.Now().UnixNano())
	}
	c.note(path, s, given)
	return given
}

func (c *buildCache) note(path string, s stamp, given int64) {
	if c.times != nil {
		c.times[path] = sourceTime{s.size, s.mtime, given}
		c.changed = true
	}
}

func (c *buildCache) loadTimes() {
	c.times = map[string]sourceTime{}
	file, err := os.Open(filepath.Join(c.dir, "times"))
	if err == nil {
		err = gob.NewDecoder(file).Decode(&c.times)
		closeAll(file)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // then no build in it can be trusted
		c.empty()
	}
}

// saveTimes comes before any program can build from what they describe.
func (c *buildCache) saveTimes() error {
	if !c.changed {
		return nil
	}
	file, err := os.CreateTemp(c.dir, "times-")
	if err != nil {
		return err
	}
	err = cmp.Or(gob.NewEncoder(file).Encode(c.times), file.Close())
	if err == nil {
		err = os.Rename(file.Name(), filepath.Join(c.dir, "times"))
	}
	c.changed = err != nil
	return err
}
