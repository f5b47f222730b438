package overlay

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"runtime"
	"syscall"
	"time"

	"github.com/spf13/afero"
)

// forWriting is not O_WRONLY, which Node's WASI reports as its flag for appending. Go's runtime
// then sets that flag, and each write lands at the end.
const forWriting = os.O_RDWR

// A hostWriter changes the workspace's source.
type hostWriter struct {
	fs     *FS
	source afero.Fs
	prefix string // "/" for a source that keeps absolute names
}

func (f *FS) newHostWriter() hostWriter {
	w := hostWriter{fs: f, source: f.workspace.source}
	if l, ok := f.workspace.layer.(aferoLayer); ok {
		if entries, _ := l.list("."); len(entries) > 0 {
			if name, _, _ := l.name(entries[0].Name); path.IsAbs(name) {
				w.prefix = "/"
			}
		}
	}
	return w
}

// write puts a new version in place. A file is written under another name, which is the
// same each time so that the next commit clears up after a crash.
func (w hostWriter) write(d delta) error {
	now, blocked := w.fs.onHost(d.path)
	name, temporary := w.prefix+d.path, w.prefix+temporaryName(d.path)
	switch {
	case blocked:
		return syscall.ENOTDIR
	case w.fs.isWritten(d, now):
		return nil
	case d.after.mode.IsDir() && now != nil:
		if err := w.removeName(name); err != nil {
			return err
		}
	}
	if err := w.source.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	if d.after.mode.IsDir() {
		return w.source.Mkdir(name, 0o700)
	}
	_ = w.source.Remove(temporary) // it is there only after a crash
	err := w.create(temporary, w.fs.workspace.withPasswords(d.path, d.after))
	if err == nil && runtime.GOOS == "wasip1" && now != nil && now.mode.IsRegular() && d.after.mode.IsRegular() {
		return w.overwrite(temporary, name)
	} else if err == nil {
		err = w.source.Rename(temporary, name)
	}
	if err != nil {
		_ = w.source.Remove(temporary)
		return err
	}
	w.fs.workspace.noteWritten(d.path)
	return nil
}

// overwrite copies a file over another, which under WASI is the only way to keep that one's permissions.
// If it fails, the whole new version is still there under its temporary name.
func (w hostWriter) overwrite(temporary, name string) error {
	from, err := w.source.Open(temporary)
	if err != nil {
		return err
	}
	defer func() { _ = from.Close() }()
	info, err := from.Stat()
	if err != nil {
		return err
	}
	to, err := w.source.OpenFile(name, forWriting, 0) // Node's WASI refuses O_TRUNC here
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	if err = errors.Join(err, to.Truncate(info.Size()), to.Sync(), to.Close()); err != nil {
		return err
	}
	return errors.Join(w.source.Chtimes(name, info.ModTime(), info.ModTime()), w.source.Remove(temporary))
}

func (w hostWriter) create(name string, v *version) error {
	if v.mode.Type() == fs.ModeSymlink {
		if linker, ok := w.source.(afero.Linker); ok {
			return linker.SymlinkIfPossible(v.text, name)
		}
		return syscall.EPERM
	}
	file, err := w.source.OpenFile(name, forWriting|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err = errors.Join(v.copyTo(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	modified := time.Unix(0, v.mtime)
	return errors.Join(w.source.Chmod(name, v.mode.Perm()), w.source.Chtimes(name, modified, modified))
}

// copyTo leaves holes as holes.
func (v *version) copyTo(file afero.File) error {
	if v.lower != "" {
		source, err := v.open()
		defer func() { _ = source.Close() }()
		if err == nil {
			_, err = io.CopyN(file, io.NewSectionReader(source, 0, v.size), v.size)
		}
		return err
	}
	end := int64(0)
	for index, ch := range v.content.chunks.All() {
		if _, err := file.WriteAt(ch.data, index*chunkSize); err != nil {
			return err
		}
		end = index*chunkSize + int64(len(ch.data))
	}
	if end < v.size {
		return file.Truncate(v.size)
	}
	return nil
}

// remove deletes a name. A folder in which the host has more stays.
func (w hostWriter) remove(d delta) error {
	now, blocked := w.fs.onHost(d.path)
	if blocked || now == nil {
		return nil
	}
	if now.mode.IsDir() {
		if entries, err := now.layer.list(d.path); err != nil || len(entries) > 0 {
			return err
		}
	}
	return w.removeName(w.prefix + d.path)
}

func (w hostWriter) removeName(name string) error {
	if host, ok := w.fs.workspace.layer.(*hostLayer); ok {
		defer host.forget()
	}
	return w.source.Remove(name)
}

func (w hostWriter) finishDir(d delta) error {
	return w.source.Chmod(w.prefix+d.path, d.after.mode&(fs.ModePerm|fs.ModeSticky))
}
