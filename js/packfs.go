//go:build js

package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall/js"
	"time"
)

// sizesName lists a pack's files with their sizes, as HTTP cannot list a folder.
const sizesName = "SIZES"

// A packFS is a tool pack on a web server or on the disk. Each file is fetched when it is first read.
type packFS struct {
	url      string
	entries  map[string]*packEntry // nil until a listing is needed
	contents map[string][]byte
}

type packEntry struct {
	name     string
	size     int64
	children []fs.DirEntry // nil for a file
}

func (e *packEntry) Name() string       { return e.name }
func (e *packEntry) Size() int64        { return e.size }
func (e *packEntry) IsDir() bool        { return e.children != nil }
func (e *packEntry) ModTime() time.Time { return time.Unix(0, 0) }
func (e *packEntry) Sys() any           { return nil }

func (e *packEntry) Mode() fs.FileMode {
	if e.IsDir() {
		return fs.ModeDir | 0o755
	}
	return 0o644
}

// fetch waits for src/packs.ts to get a file.
func (s *packFS) fetch(name string) ([]byte, error) {
	answers := make(chan js.Value, 1)
	report := js.FuncOf(func(_ js.Value, args []js.Value) any {
		answers <- args[0]
		return nil
	})
	defer report.Release()
	js.Global().Call("readPackFile", s.url, name, report)
	answer := <-answers
	if answer.Type() == js.TypeString {
		return nil, &fs.PathError{Op: "read", Path: name, Err: errors.New(answer.String())}
	}
	return toGo(answer), nil
}

func (s *packFS) ReadFile(name string) (data []byte, err error) {
	if kept, ok := s.contents[name]; ok {
		return kept, nil
	} else if data, err = s.fetch(name); err != nil {
		return nil, err
	}
	// Many servers answer with a page of their own for a file that they lack.
	if entry := s.entries[name]; entry != nil && entry.size != int64(len(data)) {
		return nil, fmt.Errorf("%s does not have the size that %s gives", name, sizesName)
	} else if entry != nil && path.Ext(name) != ".wasm" { // a module is kept compiled
		s.contents[name] = data
	}
	return data, nil
}

func (s *packFS) readSizes() error {
	text, err := s.fetch(sizesName)
	if err != nil {
		return err
	}
	entries := map[string]*packEntry{".": {name: ".", children: []fs.DirEntry{}}}
	var add func(name string, size int64) *packEntry
	add = func(name string, size int64) *packEntry {
		if entries[name] == nil {
			parent := add(path.Dir(name), 0)
			entries[name] = &packEntry{name: path.Base(name), size: size}
			parent.children = append(parent.children, fs.FileInfoToDirEntry(entries[name]))
		}
		return entries[name]
	}
	for i, line := range slices.Collect(strings.Lines(strings.TrimPrefix(string(text), "\ufeff"))) {
		number, name, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		size, err := strconv.ParseUint(number, 10, 63)
		if err != nil || !fs.ValidPath(name) {
			return fmt.Errorf("%s: line %d is not a size and a name", sizesName, i+1)
		}
		add(name, int64(size))
	}
	s.entries = entries
	return nil
}

func (s *packFS) Stat(name string) (fs.FileInfo, error) {
	if s.entries == nil {
		if err := s.readSizes(); err != nil {
			return nil, err
		}
	}
	if entry := s.entries[name]; entry != nil {
		return entry, nil
	}
	return nil, &fs.PathError{Op: "stat", Path: name, Err: fs.ErrNotExist}
}

func (s *packFS) Open(name string) (fs.File, error) {
	info, err := s.Stat(name)
	if err != nil {
		return nil, err
	}
	var data []byte
	if !info.IsDir() {
		if data, err = s.ReadFile(name); err != nil {
			return nil, err
		}
	}
	return &packFile{bytes.NewReader(data), info, info.(*packEntry).children}, nil
}

type packFile struct {
	*bytes.Reader
	info     fs.FileInfo
	unlisted []fs.DirEntry
}

func (f *packFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *packFile) Close() error               { return nil }

func (f *packFile) ReadDir(n int) (listed []fs.DirEntry, err error) {
	if n > 0 && len(f.unlisted) == 0 {
		return nil, io.EOF
	} else if n <= 0 || n > len(f.unlisted) {
		n = len(f.unlisted)
	}
	listed, f.unlisted = slices.Clone(f.unlisted[:n]), f.unlisted[n:]
	return listed, nil
}
