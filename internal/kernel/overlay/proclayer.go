package overlay

import (
	"io/fs"
	"strings"
	"syscall"
)

// A ProcFile is an entry of /proc, or of a process's folder there.
type ProcFile struct {
	Name string
	Mode fs.FileMode
	Text string // content or target
}

// procPlace returns /proc as the view's process has it: on a mount of its own, which no other view shares.
func (v *View) procPlace() place {
	own := &mount{path: "/", layer: procLayer{v.Descriptors}, readOnly: true}
	return place{path: "/proc", mount: own, lower: "proc", kind: fs.ModeDir, exists: true}
}

// procLayer has the paths from "proc" down. It asks the process anew at each access.
type procLayer struct{ process Descriptors }

func (l procLayer) files(dir string) []ProcFile {
	return l.process.ListProc(strings.TrimPrefix(strings.TrimPrefix(dir, "proc"), "/"))
}

func (l procLayer) find(path string) (ProcFile, error) {
	if path == "proc" {
		return ProcFile{Mode: fs.ModeDir | 0o555}, nil
	}
	dir, name := splitLower(path)
	for _, file := range l.files(dir) {
		if file.Name == name {
			return file, nil
		}
	}
	return ProcFile{}, syscall.ENOENT
}

func (procLayer) check() error { return nil }

func (l procLayer) kind(path string) (fs.FileMode, error) {
	file, err := l.find(path)
	return file.Mode.Type(), err
}

func (l procLayer) lstat(path string) (attributes, error) {
	file, err := l.find(path)
	return attributes{mode: file.Mode, size: int64(len(file.Text)), mtime: systemTime}, err
}

func (l procLayer) list(path string) (entries []Entry, _ error) {
	for _, file := range l.files(path) {
		entries = append(entries, Entry{Name: file.Name, Type: file.Mode.Type()})
	}
	return entries, nil
}

func (l procLayer) open(path string) (lowerFile, error) {
	file, err := l.find(path)
	return textFile{strings.NewReader(file.Text)}, err
}

func (l procLayer) readlink(path string) (string, error) {
	file, err := l.find(path)
	return file.Text, err
}
