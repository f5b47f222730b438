package binding

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"time"

	"github.com/spf13/afero"
)

// A saved shell holds changes, and counts on the workspace to keep what was committed. Files in
// memory cannot: whoever loads the shell gives them as they first were. So what commits have made
// of them is saved too, in two lines before the shell. docs/formats.md describes these.
const (
	committedMagic   = "vsh-files "
	committedVersion = 1
)

type committedFile struct {
	Path     []byte `json:"path"`           // bytes, as a name need not be UTF-8
	Kind     string `json:"kind"`           // "file", "folder" or "gone"
	Mode     uint32 `json:"mode,omitzero"`  // the permission bits
	Modified int64  `json:"mtime,omitzero"` // nanoseconds since 1970
	Content  []byte `json:"content,omitzero"`
}

// saveCommitted writes nothing if there has been no commit, so that Go can load the result.
func saveCommitted(out *bytes.Buffer, m *memoryFiles) error {
	if m == nil || len(m.touched()) == 0 {
		return nil
	}
	var files []committedFile
	for _, name := range m.touched() {
		file, err := m.describe(name)
		if err != nil {
			return err
		}
		if file.Kind != "gone" || m.given[name] {
			files = append(files, file)
		}
	}
	list, err := json.Marshal(files)
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintf(out, "%s%d %x\n%s\n", committedMagic, committedVersion, sha256.Sum256(list), list)
	return nil
}

func (m *memoryFiles) describe(name string) (file committedFile, err error) {
	file = committedFile{Path: []byte(name), Kind: "gone"}
	info, err := m.Stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return file, nil
	}
	if err != nil {
		return file, err
	}
	file.Kind = "folder"
	file.Mode = uint32(info.Mode().Perm())
	file.Modified = info.ModTime().UnixNano()
	if !info.IsDir() {
		file.Kind = "file"
		file.Content, err = afero.ReadFile(m, name)
	}
	return file, err
}

// restoreCommitted applies to m what saveCommitted wrote, if saved starts with that, and returns the rest.
func restoreCommitted(saved []byte, m *memoryFiles) (state []byte, err error) {
	rest, ok := bytes.CutPrefix(saved, []byte(committedMagic))
	if !ok {
		return saved, nil
	}
	header, rest, _ := bytes.Cut(rest, []byte("\n"))
	list, state, _ := bytes.Cut(rest, []byte("\n"))
	switch {
	case m == nil:
		return nil, errors.New("it has commits to files in memory, so its workspace cannot be a folder")
	case !bytes.HasPrefix(header, fmt.Append(nil, committedVersion, " ")):
		return nil, errors.New("its format is from a newer vsh")
	case string(header) != fmt.Sprintf("%d %x", committedVersion, sha256.Sum256(list)):
		return nil, errors.New("its checksum is wrong: it was truncated or altered")
	}
	var files []committedFile
	if err := json.Unmarshal(list, &files); err != nil {
		return nil, err
	}
	for _, file := range files {
		if err := m.restore(file); err != nil {
			return nil, err
		}
	}
	return state, nil
}

func (m *memoryFiles) restore(file committedFile) error {
	name := m.touch(string(file.Path))
	mode := fs.FileMode(file.Mode).Perm()
	isFolder, _ := afero.IsDir(m.Fs, name)
	if file.Kind != "folder" || !isFolder {
		if err := m.RemoveAll(name); err != nil {
			return err
		}
	}
	switch file.Kind {
	case "gone":
		return nil
	case "folder":
		return errors.Join(m.Fs.MkdirAll(name, mode), m.Fs.Chmod(name, mode))
	}
	return errors.Join(m.Fs.MkdirAll(path.Dir(name), 0o755), m.put(name, file.Content, mode, time.Unix(0, file.Modified)))
}
