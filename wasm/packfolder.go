package wasm

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"path"
	"sync"
	"sync/atomic"
)

// mostKnown bounds the infos and entries that are kept. Where the host folds letter case,
// a script can find one file under any number of names.
const mostKnown = 1 << 16

// knownFiles is what has been learnt of a pack's files. A pack does not change, and an interpreter
// asks about hundreds of them at each start, so each is asked of the pack once for all shells.
type knownFiles struct {
	infos    sync.Map // fs.FileInfo by path
	listings sync.Map // []fs.DirEntry by path
	offered  atomic.Int64
}

func (k *knownFiles) hasRoomFor(count int) bool { return k.offered.Add(int64(count)) <= mostKnown }

// A packFolder is one of a pack's mounts.
type packFolder struct {
	known *knownFiles
	files fs.FS
	root  string
}

func (f packFolder) Stat(name string) (fs.FileInfo, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: "stat", Path: name, Err: fs.ErrInvalid}
	}
	whole := path.Join(f.root, name)
	if info, found := f.known.infos.Load(whole); found {
		return info.(fs.FileInfo), nil
	}
	info, err := fs.Stat(f.files, whole)
	if err == nil && f.known.hasRoomFor(1) {
		f.known.infos.Store(whole, info)
	}
	return info, err
}

func (f packFolder) list(name string) ([]fs.DirEntry, error) {
	whole := path.Join(f.root, name)
	if entries, found := f.known.listings.Load(whole); found {
		return entries.([]fs.DirEntry), nil
	}
	entries, err := fs.ReadDir(f.files, whole)
	if err != nil {
		return nil, err
	}
	for i, entry := range entries {
		entries[i] = packEntry{entry, f, path.Join(name, entry.Name())}
	}
	if f.known.hasRoomFor(1 + len(entries)) {
		f.known.listings.Store(whole, entries)
	}
	return entries, nil
}

// Open reads a file whole if it cannot be read at an offset, as one in a zip archive cannot.
func (f packFolder) Open(name string) (fs.File, error) {
	info, err := f.Stat(name)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		entries, err := f.list(name)
		return &packListing{info, entries}, err
	}
	file, err := f.files.Open(path.Join(f.root, name))
	if _, ok := file.(io.ReaderAt); ok || err != nil {
		return file, err
	}
	data, err := io.ReadAll(file)
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	return wholeFile{bytes.NewReader(data), info}, nil
}

// A wholeFile is an open file whose content is in memory.
type wholeFile struct {
	*bytes.Reader
	info fs.FileInfo
}

func (f wholeFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f wholeFile) Close() error               { return nil }

type packEntry struct {
	fs.DirEntry
	folder packFolder
	path   string
}

func (e packEntry) Info() (fs.FileInfo, error) { return e.folder.Stat(e.path) }

// A packListing is an open folder.
type packListing struct {
	info fs.FileInfo
	rest []fs.DirEntry
}

func (l *packListing) Stat() (fs.FileInfo, error) { return l.info, nil }
func (l *packListing) Read([]byte) (int, error)   { return 0, fs.ErrInvalid }
func (l *packListing) Close() error               { return nil }

func (l *packListing) ReadDir(count int) ([]fs.DirEntry, error) {
	if count > 0 && len(l.rest) == 0 {
		return nil, io.EOF
	}
	if count <= 0 || count > len(l.rest) {
		count = len(l.rest)
	}
	entries := append([]fs.DirEntry{}, l.rest[:count]...)
	l.rest = l.rest[count:]
	return entries, nil
}
