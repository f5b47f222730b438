package binding

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/afero"

	"github.com/vsh/vsh/internal/kernel/sched"
)

// loadTimeout bounds the wait for a lazy file, as nothing else can interrupt it.
const loadTimeout = 30 * time.Second

// A GivenFile is an entry of the option "files".
type GivenFile struct {
	Path       string
	Content    int    // its number among those that the caller keeps, or
	Data       []byte // its bytes
	Lazy       bool
	Size       *int64 // of a lazy file, if that is known without loading it
	Executable *bool  // nil leaves it to the content: a file that starts with #! is
}

func (f GivenFile) mode(content []byte) fs.FileMode {
	executable := strings.HasPrefix(string(content[:min(2, len(content))]), "#!")
	if f.Executable != nil {
		executable = *f.Executable
	}
	if executable {
		return 0o755
	}
	return 0o644
}

// memoryFiles is a folder that the caller has given as data. A lazy file is an empty placeholder
// until something needs its content or its size. Only JavaScript has lazy files, and it has
// one thread, so they need no lock.
type memoryFiles struct {
	afero.Fs
	caller   Caller
	born     time.Time
	given    map[string]bool // the names of files and folders at the start
	unloaded map[string]*lazyFile

	mu        sync.Mutex      // forks may commit at once
	committed map[string]bool // the names that a commit has touched since
}

type lazyFile struct {
	GivenFile
	loading chan struct{} // non-nil while a process waits for the caller
}

func newMemoryFiles(files []GivenFile, caller Caller, deterministic bool) (*memoryFiles, error) {
	m := &memoryFiles{
		Fs:        afero.NewMemMapFs(),
		caller:    caller,
		born:      time.Now(),
		given:     map[string]bool{},
		unloaded:  map[string]*lazyFile{},
		committed: map[string]bool{},
	}
	if deterministic {
		m.born = sched.Epoch
	}
	for _, file := range files {
		if err := m.add(file); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func (m *memoryFiles) add(file GivenFile) error {
	if !fs.ValidPath(file.Path) || file.Path == "." || strings.ContainsRune(file.Path, 0) {
		return fmt.Errorf("files: %q is not a plain path relative to the workspace", file.Path)
	}
	name := absolute(file.Path)
	if m.given[name] {
		return fmt.Errorf("files: %q is both a file and a folder", file.Path)
	}
	if err := m.addFolder(path.Dir(name)); err != nil {
		return err
	}
	m.given[name] = true
	if file.Lazy {
		m.unloaded[name] = &lazyFile{GivenFile: file}
		return m.put(name, nil, file.mode(nil), m.born)
	}
	content, err := m.caller.Content(context.Background(), file)
	if err != nil {
		return err
	}
	return m.put(name, content, file.mode(content), m.born)
}

func (m *memoryFiles) addFolder(name string) error {
	if m.given[name] {
		if isDir, _ := afero.IsDir(m.Fs, name); !isDir {
			return fmt.Errorf("files: %q is both a file and a folder", name[1:])
		}
		return nil
	}
	if name != "/" {
		if err := m.addFolder(path.Dir(name)); err != nil {
			return err
		}
	}
	m.given[name] = true
	return errors.Join(m.Fs.MkdirAll(name, 0o755), m.Fs.Chtimes(name, m.born, m.born))
}

func (m *memoryFiles) put(name string, content []byte, mode fs.FileMode, modified time.Time) error {
	return errors.Join(afero.WriteFile(m.Fs, name, content, mode), m.Fs.Chmod(name, mode), m.Fs.Chtimes(name, modified, modified))
}

// absolute gives a name the one spelling that is used here, as afero.MemMapFs keeps "a" and "/a" apart.
func absolute(name string) string { return path.Join("/", name) }

// load replaces a placeholder by its content. After a failure, the next use tries again.
func (m *memoryFiles) load(name string) error {
	file := m.unloaded[name]
	for file != nil && file.loading != nil {
		<-file.loading
		file = m.unloaded[name]
	}
	if file == nil {
		return nil
	}
	file.loading = make(chan struct{})
	defer func() {
		close(file.loading)
		file.loading = nil
	}()
	ctx, cancel := context.WithTimeout(context.Background(), loadTimeout)
	defer cancel()
	content, err := m.caller.Content(ctx, file.GivenFile)
	if err != nil {
		return &fs.PathError{Op: "load", Path: name, Err: err}
	}
	mode := file.mode(content)
	if file.Size != nil {
		if *file.Size != int64(len(content)) {
			return fmt.Errorf("%s has %d bytes, and not the size that was given", name, len(content))
		}
		mode = file.mode(nil) // scripts have seen it already
	}
	if m.unloaded[name] != file { // a commit has removed it meanwhile
		return nil
	}
	delete(m.unloaded, name)
	return m.put(name, content, mode, m.born)
}

// forget drops the promise of a lazy file, whose placeholder is going.
func (m *memoryFiles) forget(name string) {
	if m.unloaded[name] != nil {
		delete(m.unloaded, name)
	}
}

// A promisedFile describes a placeholder by the size that its content will have.
type promisedFile struct {
	fs.FileInfo
	size int64
}

func (f promisedFile) Size() int64 { return f.size }

func (m *memoryFiles) Stat(name string) (fs.FileInfo, error) {
	name = absolute(name)
	file := m.unloaded[name]
	if file != nil && file.Size != nil {
		info, err := m.Fs.Stat(name)
		return promisedFile{info, *file.Size}, err
	}
	if err := m.load(name); err != nil {
		return nil, err
	}
	return m.Fs.Stat(name)
}

func (m *memoryFiles) Open(name string) (afero.File, error) { return m.OpenFile(name, os.O_RDONLY, 0) }

func (m *memoryFiles) Create(name string) (afero.File, error) {
	return m.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o666)
}

func (m *memoryFiles) OpenFile(name string, flag int, perm fs.FileMode) (afero.File, error) {
	name = absolute(name)
	if flag&(os.O_WRONLY|os.O_RDWR) != 0 {
		m.touch(name)
	}
	if err := m.load(name); err != nil {
		return nil, err
	}
	file, err := m.Fs.OpenFile(name, flag, perm)
	if err != nil || len(m.unloaded) == 0 {
		return file, err
	}
	return lazyFolder{file, m, name}, nil
}

// A lazyFolder lists placeholders without loading them.
type lazyFolder struct {
	afero.File
	files *memoryFiles
	name  string
}

func (f lazyFolder) Readdir(count int) ([]fs.FileInfo, error) {
	infos, err := f.File.Readdir(count)
	for i, info := range infos {
		if f.files.unloaded[path.Join(f.name, info.Name())] != nil {
			infos[i] = nameOnly{info}
		}
	}
	return infos, err
}

// nameOnly is an entry of a listing whose size and permissions are not known yet.
type nameOnly struct{ fs.FileInfo }

// NameOnly tells the overlay to ask Stat for the rest.
func (nameOnly) NameOnly() {}

// touch notes that a commit changes a name, and returns it as it is spelled here.
func (m *memoryFiles) touch(name string) string {
	name = absolute(name)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.committed[name] = true
	return name
}

func (m *memoryFiles) touched() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Sorted(maps.Keys(m.committed))
}

func (m *memoryFiles) Mkdir(name string, perm fs.FileMode) error {
	return m.Fs.Mkdir(m.touch(name), perm)
}

func (m *memoryFiles) MkdirAll(name string, perm fs.FileMode) error {
	return m.Fs.MkdirAll(m.touch(name), perm)
}

func (m *memoryFiles) Chmod(name string, mode fs.FileMode) error {
	if err := m.load(absolute(name)); err != nil {
		return err
	}
	return m.Fs.Chmod(m.touch(name), mode)
}

func (m *memoryFiles) Chtimes(name string, accessed, modified time.Time) error {
	if err := m.load(absolute(name)); err != nil {
		return err
	}
	return m.Fs.Chtimes(m.touch(name), accessed, modified)
}

func (m *memoryFiles) Remove(name string) error {
	m.forget(absolute(name))
	return m.Fs.Remove(m.touch(name))
}

func (m *memoryFiles) RemoveAll(name string) error {
	for _, inside := range m.tree(name) {
		m.forget(m.touch(inside))
	}
	return m.Fs.RemoveAll(absolute(name))
}

func (m *memoryFiles) Rename(from, to string) error {
	from, to = absolute(from), absolute(to)
	for _, inside := range m.tree(from) {
		if err := m.load(m.touch(inside)); err != nil {
			return err
		}
		m.touch(to + strings.TrimPrefix(inside, from))
	}
	m.forget(to)
	return m.Fs.Rename(from, to)
}

// tree lists a name and all that is below it.
func (m *memoryFiles) tree(top string) (names []string) {
	_ = afero.Walk(m.Fs, absolute(top), func(name string, _ fs.FileInfo, err error) error {
		if err == nil {
			names = append(names, name)
		}
		return nil
	})
	return names
}
