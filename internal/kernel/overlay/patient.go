package overlay

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/afero"

	"github.com/vsh/vsh/internal/kernel/sched"
)

// A patientFs stands between a layer and an afero.Fs that may be slow, such as an object store.
// During a run it remembers for a moment what it was told of each file, so that a file costs one
// Stat at most. And it waits for each call in a way that the end of the run can interrupt.
type patientFs struct {
	afero.Fs

	mu          sync.Mutex
	runs        int
	infos       map[string]remembered
	interrupted chan struct{} // is closed once the run has been cut short, and a grace has passed
	prefix      *string       // "/" or "" before names, once a file has shown which the source wants
}

type remembered struct {
	info fs.FileInfo
	at   time.Time
}

const (
	rememberFor    = time.Second // so a script that waits for a file sees it change
	maxRemembered  = 1 << 14
	interruptGrace = 20 * time.Millisecond
)

// withPatience leaves alone the sources that are known to answer at once.
func withPatience(source afero.Fs) afero.Fs {
	switch source.(type) {
	case *afero.MemMapFs, *afero.OsFs, afero.FromIOFS, *afero.FromIOFS:
		return source
	}
	return &patientFs{Fs: source}
}

func isPatient(source afero.Fs) bool {
	_, ok := source.(*patientFs)
	return ok
}

func isSlow(m *mount) bool {
	l, ok := m.layer.(aferoLayer)
	return ok && isPatient(l.fs)
}

func (f *FS) eachPatient(do func(*patientFs)) {
	for _, m := range f.mounts {
		if isSlow(m) {
			do(m.layer.(aferoLayer).fs.(*patientFs))
		}
	}
}

// Interrupt gives up the calls to slow sources that a run which has been cut short is waiting for.
func (f *FS) Interrupt() { f.eachPatient((*patientFs).interrupt) }

func (p *patientFs) begin() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.runs++
	p.infos = map[string]remembered{}
	p.interrupted = make(chan struct{})
}

func (p *patientFs) end() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.runs--
	p.infos = nil
	p.interrupted = nil
}

func (p *patientFs) interrupt() {
	p.mu.Lock()
	interrupted := p.interrupted
	p.mu.Unlock()
	sched.AfterReal(interruptGrace, func() { // a quick call of an older job is not to fail for it
		p.mu.Lock()
		defer p.mu.Unlock()
		if interrupted != nil && !isClosed(interrupted) {
			close(interrupted)
		}
	})
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// await returns what call does, or EINTR. Then call goes on alone, and discard gets its result.
func await[T any](p *patientFs, call func() (T, error), discard func(T)) (T, error) {
	p.mu.Lock()
	interrupted := p.interrupted
	p.mu.Unlock()
	if interrupted == nil {
		return call()
	}
	var none, result T
	if isClosed(interrupted) {
		return none, syscall.EINTR
	}
	var err error
	var fault any
	done := sched.Outside(func() {
		defer func() { fault = recover() }()
		result, err = call()
	})
	select {
	case <-done:
		if fault != nil {
			panic(fault) // on the command's goroutine, where it fails only the command
		}
		return result, err
	case <-interrupted:
	}
	sched.Outside(func() {
		<-done
		if err == nil && fault == nil && discard != nil {
			discard(result)
		}
	})
	return none, syscall.EINTR
}

func (p *patientFs) remember(name string, info fs.FileInfo) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.infos) >= maxRemembered {
		clear(p.infos)
	}
	if p.infos != nil {
		p.infos[name] = remembered{info, sched.RealNow()}
	}
}

// recall returns what is known of a file, and the source's names that it may have.
func (p *patientFs) recall(name string) (info fs.FileInfo, names []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	known, ok := p.infos[name]
	if ok && (known.info.IsDir() || sched.RealNow().Sub(known.at) < rememberFor) {
		info = known.info
	}
	if p.prefix != nil {
		return info, []string{*p.prefix + name}
	}
	return info, []string{name, "/" + name}
}

// sourceName returns the name by which the source knows a file that has been found.
func (p *patientFs) sourceName(name string) string {
	_, names := p.recall(name)
	return names[0]
}

func (p *patientFs) LstatIfPossible(name string) (info fs.FileInfo, _ bool, err error) {
	info, names := p.recall(name)
	if info != nil {
		return info, true, nil
	}
	for _, candidate := range names {
		info, err = await(p, func() (fs.FileInfo, error) { return aferoLayer{fs: p.Fs}.stat(candidate) }, nil)
		if err == nil {
			p.remember(name, info)
			p.learnPrefix(name, candidate)
			return info, true, nil
		}
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrInvalid) {
			break
		}
	}
	return nil, true, err
}

func (p *patientFs) learnPrefix(name, found string) {
	if name == "." && found == name { // a source that keeps absolute names may know its top by either
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.prefix = new(strings.TrimSuffix(found, name))
}

func (p *patientFs) ReadlinkIfPossible(name string) (string, error) {
	source, ok := p.Fs.(afero.LinkReader)
	if !ok {
		return "", syscall.EIO
	}
	return await(p, func() (string, error) { return source.ReadlinkIfPossible(p.sourceName(name)) }, nil)
}

func (p *patientFs) Open(name string) (afero.File, error) { return p.OpenFile(name, os.O_RDONLY, 0) }

func (p *patientFs) OpenFile(name string, flag int, perm fs.FileMode) (afero.File, error) {
	if _, names := p.recall(name); len(names) > 1 && name != "." { // a listing gave it, which does not show the prefix
		p.forget(name)
		if _, _, err := p.LstatIfPossible(name); err != nil {
			return nil, err
		}
	}
	open := func() (afero.File, error) { return p.Fs.OpenFile(p.sourceName(name), flag, perm) }
	file, err := await(p, open, func(late afero.File) { _ = late.Close() })
	if err != nil {
		return nil, err
	}
	return &patientFile{File: file, fs: p, name: name}, nil
}

func (p *patientFs) forget(name string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.infos, name)
}

// A patientFile is open for reading. Its calls take turns, as one that was given up may still be under way.
type patientFile struct {
	afero.File
	fs   *patientFs
	name string
	mu   sync.Mutex
}

func (f *patientFile) ReadAt(b []byte, off int64) (int, error) {
	size := min(len(b), 1<<20)
	data, err := await(f.fs, func() ([]byte, error) {
		f.mu.Lock()
		defer f.mu.Unlock()
		own := make([]byte, size)
		n, err := f.File.ReadAt(own, off)
		return own[:max(n, 0)], err
	}, nil)
	return copy(b, data), err
}

func (f *patientFile) Readdir(count int) ([]fs.FileInfo, error) {
	infos, err := await(f.fs, func() ([]fs.FileInfo, error) {
		f.mu.Lock()
		defer f.mu.Unlock()
		return f.File.Readdir(count)
	}, nil)
	for _, info := range infos[:min(len(infos), maxRemembered/2)] {
		if _, partial := info.(interface{ NameOnly() }); !partial { // as a lazy file of the npm package is
			f.fs.remember(path.Join(f.name, info.Name()), info)
		}
	}
	return infos, err
}

func (f *patientFile) Close() error {
	closeFile := func() (struct{}, error) {
		f.mu.Lock()
		defer f.mu.Unlock()
		return struct{}{}, f.File.Close()
	}
	var once sync.Once
	_, err := await(f.fs, func() (none struct{}, err error) {
		once.Do(func() { _, err = closeFile() })
		return none, err
	}, nil)
	if err == syscall.EINTR {
		sched.Outside(func() { once.Do(func() { _, _ = closeFile() }) })
	}
	return err
}
