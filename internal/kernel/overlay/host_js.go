package overlay

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"syscall"
	"syscall/js"

	"github.com/vsh/vsh/internal/kernel/chunks"
)

// An openDir is a folder of Node's, by its path, as Node cannot open a name relative to a folder.
// Package os would do, but it makes many times as many calls into JavaScript, and each is slow.
type openDir struct{ path string }

// callFS calls a function of Node's fs.
func callFS(name string, args ...any) (result js.Value, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case js.Error:
			err = cmp.Or(map[string]syscall.Errno{
				"ENOENT": syscall.ENOENT, "ENOTDIR": syscall.ENOTDIR, "EACCES": syscall.EACCES, "EPERM": syscall.EPERM, "EINVAL": syscall.EINVAL,
				"ELOOP": syscall.EACCES, "EMFILE": syscall.EMFILE, "ENAMETOOLONG": syscall.ENAMETOOLONG,
			}[r.Get("code").String()], syscall.EIO)
		default:
			panic(r)
		}
	}()
	return nodeFS().Call(name, args...), nil
}

var nodeFS = sync.OnceValue(func() js.Value { return js.Global().Get("fs") })

func openTop(path string) (*openDir, error) { return &openDir{path + "/"}, nil }

func (d *openDir) close() {}

func (d *openDir) openDir(name string) (*openDir, error) {
	kind, err := d.kind(name)
	if err == nil && !kind.IsDir() {
		err = syscall.ENOTDIR
	}
	return &openDir{d.path + name + "/"}, err
}

var exactStats = sync.OnceValue(func() js.Value { return js.ValueOf(map[string]any{"bigint": true}) })

// lstat gives the time to the nanosecond, as a shell that was saved by a native program has it.
func (d *openDir) lstat(name string) (attrs attributes, err error) {
	stats, err := callFS("lstatSync", d.path+name, exactStats())
	if err != nil {
		return attrs, err
	}
	// Go can read a BigInt only as text.
	var fields []any
	for _, name := range []string{"mode", "size", "mtimeNs", "ctimeNs", "ino"} {
		fields = append(fields, stats.Get(name))
	}
	var mode uint32
	text := js.ValueOf(fields).Call("join", " ").String()
	_, err = fmt.Sscan(text, &mode, &attrs.size, &attrs.mtime, &attrs.ctime, &attrs.inode)
	attrs.mode = modeOf(mode)
	return attrs, err
}

// kind is cheaper than lstat.
func (d *openDir) kind(name string) (fs.FileMode, error) {
	stats, err := callFS("lstatSync", d.path+name)
	if err != nil {
		return 0, err
	}
	return modeOf(uint32(stats.Get("mode").Int())).Type(), nil
}

func modeOf(mode uint32) fs.FileMode {
	switch permissions := FileMode(mode & 0o7777); mode & syscall.S_IFMT {
	case syscall.S_IFREG:
		return permissions
	case syscall.S_IFDIR:
		return permissions | fs.ModeDir
	case syscall.S_IFLNK:
		return permissions | fs.ModeSymlink
	case syscall.S_IFIFO:
		return permissions | fs.ModeNamedPipe
	case syscall.S_IFSOCK:
		return permissions | fs.ModeSocket
	case syscall.S_IFCHR:
		return permissions | fs.ModeDevice | fs.ModeCharDevice
	default:
		return permissions | fs.ModeDevice
	}
}

func (d *openDir) list() (entries []Entry, err error) {
	listed, err := callFS("readdirSync", d.path, map[string]any{"withFileTypes": true})
	if err != nil {
		return nil, err
	}
	for i := range listed.Length() {
		item := listed.Index(i)
		entry := Entry{Name: item.Get("name").String()}
		if !item.Call("isFile").Bool() {
			if entry.Type, err = d.kind(entry.Name); err == syscall.ENOENT { // it has just been removed
				continue
			} else if err != nil {
				return nil, err
			}
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// openFlags follow no link, and do not wait for a FIFO that has just taken a file's place.
var openFlags = sync.OnceValue(func() (flags int) {
	for _, name := range []string{"O_NOFOLLOW", "O_NONBLOCK"} {
		if flag := nodeFS().Get("constants").Get(name); flag.Truthy() { // Windows has neither
			flags |= flag.Int()
		}
	}
	return flags
})

func (d *openDir) open(name string) (lowerFile, error) {
	if kind, err := d.kind(name); err != nil {
		return nil, err
	} else if !kind.IsRegular() {
		return nil, syscall.EACCES
	}
	fd, err := callFS("openSync", d.path+name, openFlags())
	if err != nil {
		return nil, err
	}
	return &nodeFile{fd}, nil
}

func (d *openDir) readlink(name string) (string, error) {
	target, err := callFS("readlinkSync", d.path+name)
	if err != nil {
		return "", err
	}
	return target.String(), nil
}

type nodeFile struct{ fd js.Value }

// readBuffer serves all files, as there is one thread and no preemption.
var readBuffer = sync.OnceValue(func() js.Value { return js.Global().Get("Uint8Array").New(chunks.Size) })

func (f *nodeFile) ReadAt(buffer []byte, offset int64) (done int, _ error) {
	for done < len(buffer) {
		n, err := callFS("readSync", f.fd, readBuffer(), 0, min(len(buffer)-done, chunks.Size), offset+int64(done))
		if err != nil {
			return done, err
		} else if n.Int() == 0 {
			return done, io.EOF
		}
		done += js.CopyBytesToGo(buffer[done:][:n.Int()], readBuffer())
	}
	return done, nil
}

func (f *nodeFile) Close() error {
	_, err := callFS("closeSync", f.fd)
	f.fd = js.Null() // so that closing twice cannot close another file
	return err
}
