// Package repo is a git repository in the virtual filesystem: its objects, references, index
// and work tree, and the comparisons, walks and merges over them.
//
// A fault that git calls fatal panics with an Error, which Try recovers.
package repo

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"github.com/vsh/vsh/internal/text/gitformat"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

// An Error is a fatal fault, in git's words.
type Error = gitformat.Error

// Fatalf panics with an Error. Errors among args are worded as the C library does.
func Fatalf(format string, args ...any) {
	for i, arg := range args {
		if err, ok := arg.(error); ok {
			args[i] = proc.Reason(err)
		}
	}
	panic(Error(fmt.Sprintf(format, args...)))
}

// Try runs fn, and returns the Error that stopped it, or "".
func Try(fn func()) Error { return gitformat.Try(fn) }

// A Repo is a repository as one process sees it. Paths of the work tree start at its top, which
// is Root unless the workspace is only a folder of it.
type Repo struct {
	*proc.Proc
	Dir    string // the git folder, absolute; "" outside a repository
	Common string // what linked work trees share; otherwise Dir
	Root   string // the work tree, absolute; "" if there is none
	Above  string // the path of Root in a larger work tree, with a slash at its end; usually ""
	Prefix string // the path of the working folder, in the same form
	Config Config

	Renormalizes bool // line ends are converted even in files that are staged with CRLF

	given Settings
	objects
	verbatim int // while it is above 0, no object is replaced

	hides  func(path string, isDir bool) bool // nil if the shell hides nothing
	vaults []*vault                           // of the shelves that are sealed
	known  map[ID]bool

	packed     map[string]ID
	index      *Index
	attributes *attributes
	ignores    map[string]*ignoreFile
	lent       map[ID]string
	plainDir   string // a folder that was last found to have no symlink above it
	kept       int    // bytes of caches, which outlive a Scope
	walked     int    // the length of the path that nested calls of Tree have come to, which each level pays for
}

// Reload forgets what another process may have changed.
func (r *Repo) Reload() {
	r.index = nil
	r.packed = nil
	r.attributes = nil
	r.ignores = nil
	for _, v := range r.vaults {
		v.searchedIndexes = false
		v.searchedHistory = false
	}
}

// Scope runs fn, and then gives back what it charged, except for the repository's caches.
func (r *Repo) Scope(fn func()) {
	before := r.Meter.Held() - r.kept
	fn()
	r.Meter.Release(max(0, r.Meter.Held()-r.kept-before))
}

// Keep runs fn, and makes what it charged outlive any Scope.
func (r *Repo) Keep(fn func()) {
	before := r.Meter.Held() - r.kept
	fn()
	r.kept += max(0, r.Meter.Held()-r.kept-before)
}

func (r *Repo) keep(n int) {
	r.Meter.Reserve(n)
	r.kept += n
}

func (r *Repo) exists(name string) bool {
	_, err := r.FS.Lstat(name)
	return err == nil
}

func asString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// bytesOf returns a string's bytes, for reading only.
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// slurp reads a regular file, and charges for it.
func (r *Repo) slurp(view *vfs.View, name string) (string, error) {
	file, err := view.Open(name, os.O_RDONLY, 0)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return "", err
	} else if !info.IsRegular() {
		return "", syscall.EISDIR
	}
	r.Meter.Reserve(int(info.Size()))
	r.Meter.Work(10 + int(info.Size()>>8))
	data := make([]byte, info.Size())
	n, err := file.ReadAt(data, 0)
	if err == io.EOF {
		err = nil
	}
	return asString(data[:n]), err
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.EISDIR)
}

// ReadAt returns the content of a file, if it can be read.
func (r *Repo) ReadAt(name string) (string, bool) {
	text, err := r.slurp(r.FS, name)
	return text, err == nil
}

// Path returns where a file of the git folder is.
func (r *Repo) Path(name string) string {
	switch first, _, _ := strings.Cut(name, "/"); first {
	case "refs", "logs", "objects", "packed-refs", "config", "info", "hooks", "shallow", "lfs":
		if name != "logs/HEAD" && !strings.HasPrefix(name, "refs/bisect") {
			return r.Common + "/" + name
		}
	}
	return r.Dir + "/" + name
}

// Read returns a file of the git folder, or "" if there is none.
func (r *Repo) Read(name string) string {
	text, err := r.slurp(r.FS, r.Path(name))
	if err != nil && !isAbsent(err) {
		Fatalf("could not read '%s': %v", r.Path(name), err)
	}
	return text
}

// Has reports whether the git folder has a file of that name.
func (r *Repo) Has(name string) bool { return r.exists(r.Path(name)) }

// Write replaces a file of the git folder in one step.
func (r *Repo) Write(name, text string) { r.Replace(r.Path(name), text) }

// Replace replaces any file in one step, by way of a lock file.
func (r *Repo) Replace(name, text string) {
	r.lock(name, text)
	if err := r.FS.Rename(name+".lock", name); err != nil {
		_ = r.FS.Unlink(name + ".lock")
		Fatalf("unable to write '%s': %v", name, err)
	}
}

func (r *Repo) lock(name, text string) {
	_ = r.FS.MkdirAll(path.Dir(name), 0o777) // the next step reports a failure
	if err := create(r.FS, name+".lock", text, 0o666); err != nil {
		Fatalf("Unable to create '%s.lock': %v", name, err)
	}
}

// create makes a new file, or nothing if it cannot write all of it.
func create(view *vfs.View, name, text string, mode fs.FileMode) error {
	file, err := view.Open(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(bytesOf(text))
	if err = cmp.Or(err, file.Close()); err != nil {
		_ = view.Unlink(name)
	}
	return err
}

// Remove deletes files or folders of the git folder, if they are there.
func (r *Repo) Remove(names ...string) {
	for _, name := range names {
		if err := r.FS.RemoveAll(r.Path(name)); err != nil && r.Has(name) {
			Fatalf("could not remove '%s': %v", r.Path(name), err)
		}
	}
}

// Relative returns a path of the work tree as it is reached from the working folder.
func (r *Repo) Relative(name string) string {
	if name+"/" == r.Prefix {
		return "./"
	}
	up, prefix := "", r.Prefix
	for !strings.HasPrefix(name, prefix) {
		up, prefix = up+"../", prefix[:strings.LastIndexByte(prefix[:len(prefix)-1], '/')+1]
	}
	return cmp.Or(up+name[len(prefix):], "./")
}

// Number reads a decimal number, and gives 0 for anything else.
func Number(text string) int {
	n, _ := strconv.ParseInt(strings.TrimSpace(text), 10, 31)
	return int(n)
}
