package transaction

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/afero"

	"github.com/vsh/vsh/internal/kernel/hostfile"
)

// A Host is a folder that transactions change. It must be able to open, make and remove files.
// Renaming, linking, modes, times and owners are used where it has them.
type Host struct {
	Fs     afero.Fs
	Prefix string // "/" for a source that keeps absolute names
	Key    any    // the same for all that are one folder
	// Digest returns what matters of a file's content, for Step.Digest.
	Digest func(content []byte) string

	plainDir string // the folder that was last found to have no symlink above it
}

type linker interface {
	Link(existing, name string) error
}

// CanLink reports whether the host may have hard links.
func (h *Host) CanLink() bool {
	_, ok := h.Fs.(linker)
	return ok
}

func (h *Host) link(existing, name string) error {
	if l, ok := h.Fs.(linker); ok {
		return l.Link(h.Prefix+existing, h.Prefix+name)
	}
	return errors.ErrUnsupported
}

// A stamp tells one state of a file from another. The zero stamp is no file.
type stamp struct {
	exists  bool
	mode    fs.FileMode
	size    int64
	modTime int64
	hostfile.Details
}

func (h *Host) lstat(name string) (stamp, error) {
	var info fs.FileInfo
	var err error
	if source, ok := h.Fs.(afero.Lstater); ok {
		info, _, err = source.LstatIfPossible(h.Prefix + name)
	} else {
		info, err = h.Fs.Stat(h.Prefix + name)
	}
	if isAbsent(err) {
		return stamp{}, nil
	}
	if err != nil {
		return stamp{}, err
	}
	s := stamp{true, info.Mode(), info.Size(), info.ModTime().UnixNano(), hostfile.DetailsOf(info)}
	if info.IsDir() {
		s.mode |= fs.ModeDir
	}
	return s, nil
}

// look is lstat that follows no link on the way. Below what is not a folder there is nothing,
// and obstructed is set.
func (h *Host) look(name string) (s stamp, obstructed bool, err error) {
	if dir := path.Dir(name); dir != "." && dir != h.plainDir {
		parent, obstructed, err := h.look(dir)
		if err != nil || !parent.mode.IsDir() {
			return stamp{}, obstructed || parent.exists, err
		}
		h.plainDir = dir
	}
	s, err = h.lstat(name)
	return s, false, err
}

func (h *Host) remove(name string) error {
	if strings.EqualFold(name, h.plainDir) {
		h.plainDir = ""
	}
	if err := h.Fs.Remove(h.Prefix + name); !isAbsent(err) {
		return err
	}
	return nil
}

func (h *Host) rename(from, to string) error { return h.Fs.Rename(h.Prefix+from, h.Prefix+to) }

func (h *Host) open(name string) (afero.File, error) {
	return h.Fs.OpenFile(h.Prefix+name, os.O_RDONLY, 0)
}

func (h *Host) openToWrite(name string, flag int, perm fs.FileMode) (afero.File, error) {
	// Node's WASI reports O_WRONLY as its flag for appending. Go's runtime then sets that flag,
	// and each write lands at the end.
	if runtime.GOOS == "wasip1" {
		return h.Fs.OpenFile(h.Prefix+name, flag|os.O_RDWR, perm)
	}
	return h.Fs.OpenFile(h.Prefix+name, flag|os.O_WRONLY, perm)
}

func (h *Host) readFile(name string) ([]byte, error) {
	file, err := h.open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(file)
}

func (h *Host) writeFile(name string, data []byte, durable bool) error {
	file, err := h.openToWrite(name, os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err == nil && durable {
		err = optional(file.Sync())
	}
	return first(err, file.Close())
}

func (h *Host) list(dir string) ([]string, error) {
	folder, err := h.open(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = folder.Close() }()
	return folder.Readdirnames(-1)
}

// syncDir makes a folder's entries last through a power cut. Not every system can, or needs to.
func (h *Host) syncDir(dir string) {
	if folder, err := h.open(dir); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}

// setMode never sets a set-id bit. A folder keeps the one that it has.
func (h *Host) setMode(name string, mode fs.FileMode) error {
	now, err := h.lstat(name)
	if err != nil {
		return err
	}
	wanted := mode.Perm()
	if now.mode.IsDir() {
		wanted |= mode&fs.ModeSticky | now.mode&fs.ModeSetgid
	}
	if now.mode&^fs.ModeType == wanted {
		return nil
	}
	if err := h.Fs.Chmod(h.Prefix+name, wanted); now.HasOwner || !errors.Is(err, syscall.EPERM) {
		return optional(err)
	}
	return nil // it has no owners, so this is its way to say that it has no modes
}

func (h *Host) setTime(name string, nanoseconds int64) error {
	at := time.Unix(0, nanoseconds)
	if err := h.Fs.Chtimes(h.Prefix+name, at, at); !errors.Is(err, syscall.EPERM) { // only the owner may
		return optional(err)
	}
	return nil
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// isUnsupported reports whether an afero.Fs says that it lacks a method. They have no one way to.
func isUnsupported(err error) bool {
	if err == nil {
		return false
	}
	text := strings.ToLower(cause(err).Error())
	return errors.Is(err, errors.ErrUnsupported) || strings.Contains(text, "support") || strings.Contains(text, "implemented")
}

func optional(err error) error {
	if isUnsupported(err) {
		return nil
	}
	return err
}

// cannotRename reports whether a copy might do what a rename could not.
func cannotRename(err error) bool {
	return isUnsupported(err) || errors.Is(err, syscall.EXDEV) || errors.Is(err, syscall.EBUSY) || errors.Is(err, syscall.EPERM)
}

// isRefusal reports whether trying again would be of no use.
func isRefusal(err error) bool {
	for _, refusal := range []error{
		ErrChanged, fs.ErrPermission, syscall.EROFS, syscall.EBUSY, syscall.ENAMETOOLONG, syscall.EINVAL,
		syscall.EISDIR, syscall.ENOTDIR, fs.ErrExist,
	} {
		if errors.Is(err, refusal) {
			return true
		}
	}
	return isUnsupported(err)
}

func cause(err error) error {
	if onPath, ok := errors.AsType[*fs.PathError](err); ok {
		return onPath.Err
	}
	if onLink, ok := errors.AsType[*os.LinkError](err); ok {
		return onLink.Err
	}
	return err
}

func first(errs ...error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

// turns has the locks of this process, for hosts that have none of their own.
var turns struct {
	mu    sync.Mutex
	byKey map[any]*turn
}

type turn struct {
	sync.Mutex
	users int
}

func (h *Host) key() any {
	if !reflect.ValueOf(h.Key).Comparable() {
		return reflect.TypeOf(h.Key)
	}
	return h.Key
}

// IsSame reports whether two hosts have one lock.
func (h *Host) IsSame(other *Host) bool { return h.key() == other.key() }

// Lock waits until no other transaction is under way in the folder.
func (h *Host) Lock() (unlock func()) {
	key := h.key()
	turns.mu.Lock()
	if turns.byKey == nil {
		turns.byKey = map[any]*turn{}
	}
	if turns.byKey[key] == nil {
		turns.byKey[key] = &turn{}
	}
	own := turns.byKey[key]
	own.users++
	turns.mu.Unlock()

	own.Lock()
	top, err := h.open(".")
	if err == nil {
		hostfile.Lock(top)
	}
	return func() {
		if err == nil {
			_ = top.Close()
		}
		own.Unlock()
		turns.mu.Lock()
		defer turns.mu.Unlock()
		own.users--
		if own.users == 0 {
			delete(turns.byKey, key)
		}
	}
}
