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

// A Repo is a repository as one process sees it.
type Repo struct {
	*proc.Proc
	Dir    string // the git folder, absolute; "" outside a repository
	Common string // what linked work trees share; otherwise Dir
	Root   string // the work tree, absolute; "" if there is none
	Prefix string // the working folder within Root, with a slash at its end
	Config Config

	objects
	seal
	packed     map[string]ID
	index      *Index
	attributes map[string][]attributeLine
	ignores    map[string]*ignoreFile
	lent       map[ID]string
	plainDir   string // a folder that was last found to have no symlink above it
	kept       int    // bytes of caches, which outlive a Scope
	walked     int    // the length of the path that nested calls of Tree have come to, which each level pays for
}

// Open finds the repository that the working folder is in. Without one it returns a Repo that
// has only the user's settings. Overrides are settings from the command line.
func Open(p *proc.Proc, overrides []Setting) *Repo {
	r := &Repo{Proc: p}
	if dir := p.Getenv("GIT_DIR"); dir != "" {
		if r.Dir = r.gitDirAt(p.FS.Abs(dir)); r.Dir == "" {
			r.Dir = r.linkedDir(p.FS.Abs(dir))
		}
		r.Root = p.FS.Dir()
	} else {
		r.discover()
	}
	r.load(overrides)
	return r
}

// OpenAt opens the repository whose work tree or git folder is dir.
func OpenAt(p *proc.Proc, dir string, overrides []Setting) *Repo {
	r := &Repo{Proc: p}
	if real, err := p.FS.Realpath(dir); err == nil {
		r.findAt(real)
	}
	r.load(overrides)
	return r
}

func (r *Repo) discover() {
	ceilings := ":" + r.Getenv("GIT_CEILING_DIRECTORIES") + ":"
	for dir := r.FS.Dir(); !r.findAt(dir) && dir != "/" && !strings.Contains(ceilings, ":"+path.Dir(dir)+":"); {
		dir = path.Dir(dir)
	}
}

func (r *Repo) findAt(dir string) bool {
	if r.Dir = cmp.Or(r.gitDirAt(path.Join(dir, ".git")), r.linkedDir(path.Join(dir, ".git"))); r.Dir != "" {
		r.Root = dir
	} else {
		r.Dir = r.gitDirAt(dir)
	}
	return r.Dir != ""
}

func (r *Repo) gitDirAt(dir string) string {
	if !r.exists(dir+"/HEAD") || !r.exists(dir+"/refs") && !r.exists(dir+"/commondir") {
		return ""
	}
	real, _ := r.FS.Realpath(dir)
	return real
}

func (r *Repo) linkedDir(file string) string {
	text, ok := r.ReadAt(file)
	if !ok {
		return ""
	}
	target, ok := strings.CutPrefix(strings.TrimSpace(text), "gitdir: ")
	if !ok {
		Fatalf("invalid gitfile format: %s", file)
	}
	dir := r.gitDirAt(relativeTo(path.Dir(file), target))
	if dir == "" {
		Fatalf("not a git repository: %s (the git folder that %s names is not in the sandbox)", target, file)
	}
	return dir
}

func relativeTo(dir, name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(dir, name)
}

func (r *Repo) load(overrides []Setting) {
	if r.Common = r.Dir; r.Dir != "" {
		if text, ok := r.ReadAt(r.Dir + "/commondir"); ok {
			r.Common = relativeTo(r.Dir, strings.TrimSpace(text))
		}
	}
	if r.readSettings(overrides); r.Dir == "" {
		r.Root = ""
		return
	}
	for _, s := range r.Config {
		if name, ok := strings.CutPrefix(s.Key, "extensions."); ok && s.Value != "sha1" && s.Value != "files" && (name == "objectformat" || name == "refstorage") {
			Fatalf("a repository with %s = %s is not supported in vsh", s.Key, s.Value)
		}
	}
	switch {
	case r.Getenv("GIT_WORK_TREE") != "":
		r.Root, _ = r.FS.Realpath(r.Getenv("GIT_WORK_TREE"))
	case r.Config.Bool("core.bare", false) && r.Common == r.Dir:
		r.Root = ""
	case r.Config.Get("core.worktree") != "":
		r.Root, _ = r.FS.Realpath(relativeTo(r.Dir, r.Config.Get("core.worktree")))
	}
	if rest, ok := strings.CutPrefix(r.FS.Dir()+"/", r.Root+"/"); ok && r.Root != "" {
		r.Prefix = rest
	}
	r.openSeal()
}

// Scope runs fn, and then gives back what it charged, except for the repository's caches.
func (r *Repo) Scope(fn func()) {
	before := r.Meter.Held() - r.kept
	fn()
	r.Meter.Release(max(0, r.Meter.Held()-r.kept-before))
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
	case "refs", "logs", "objects", "packed-refs", "config", "info", "hooks", "shallow":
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

// Full returns the absolute name of a path in the work tree.
func (r *Repo) Full(name string) string { return proc.JoinPath(r.Root, name) }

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
