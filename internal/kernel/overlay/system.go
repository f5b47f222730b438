package overlay

import (
	"io/fs"
	"slices"
	"strings"
	"syscall"
)

// Commands is the set of names in /usr/bin. Shells may share one.
type Commands struct {
	Has   func(name string) bool
	Names func() []string
}

// StubPrefix starts the file of a command, and the command's name follows it.
const StubPrefix = "#!vsh-command "

const (
	systemTime = 1735689600e9
	charDevice = fs.ModeDevice | fs.ModeCharDevice
	folder     = fs.ModeDir | 0o755
	symlink    = fs.ModeSymlink | 0o777
)

type systemFile struct {
	path string
	mode fs.FileMode
	text string // content or target
}

var systemFiles = [...]systemFile{
	{".", folder, ""},
	{"usr", folder, ""},
	{"usr/bin", folder, ""},
	{"bin", symlink, "usr/bin"},
	{"home", folder, ""},
	{"dev", folder, ""},
	{"dev/null", charDevice | 0o666, ""},
	{"dev/zero", charDevice | 0o666, ""},
	{"dev/full", charDevice | 0o666, ""},
	{"dev/random", charDevice | 0o666, ""},
	{"dev/urandom", charDevice | 0o666, ""},
	{"dev/fd", folder, ""},
	{"dev/stdin", symlink, "fd/0"},
	{"dev/stdout", symlink, "fd/1"},
	{"dev/stderr", symlink, "fd/2"},
	{"proc", folder, ""},
	{"etc", folder, ""},
	{"etc/passwd", 0o644, "root:x:0:0:root:/root:/bin/bash\nuser:x:1000:1000:user:/home/user:/bin/bash\n"},
	{"etc/group", 0o644, "root:x:0:\nuser:x:1000:\n"},
	{"etc/hostname", 0o644, "vsh\n"},
	{"etc/hosts", 0o644, "127.0.0.1\tlocalhost\n::1\tlocalhost ip6-localhost\n127.0.1.1\tvsh\n"},
	{"etc/services", 0o644, "ftp 21/tcp\nssh 22/tcp\nsmtp 25/tcp\ndomain 53/tcp\ndomain 53/udp\nhttp 80/tcp www\nhttps 443/tcp\n"},
	{"etc/os-release", 0o644, "PRETTY_NAME=\"vsh sandbox\"\nNAME=\"vsh\"\nID=vsh\n"},
}

// systemLayer is everything outside the mounts. It costs a shell nothing.
type systemLayer struct{ commands *Commands }

func (l systemLayer) find(path string) (systemFile, error) {
	if name, ok := strings.CutPrefix(path, "usr/bin/"); ok && l.commands != nil && l.commands.Has(name) {
		return systemFile{path, 0o755, StubPrefix + name + "\n"}, nil
	}
	if i := slices.IndexFunc(systemFiles[:], func(f systemFile) bool { return f.path == path }); i >= 0 {
		return systemFiles[i], nil
	}
	return systemFile{}, syscall.ENOENT
}

func (systemLayer) check() error { return nil }

func (l systemLayer) kind(path string) (fs.FileMode, error) {
	file, err := l.find(path)
	return file.mode.Type(), err
}

func (l systemLayer) lstat(path string) (attributes, error) {
	file, err := l.find(path)
	return attributes{mode: file.mode, size: int64(len(file.text)), mtime: systemTime}, err
}

func (l systemLayer) list(path string) (entries []Entry, _ error) {
	if path == "usr/bin" && l.commands != nil {
		for _, name := range l.commands.Names() {
			entries = append(entries, Entry{Name: name})
		}
	}
	for _, file := range systemFiles[1:] {
		if dir, name := splitLower(file.path); dir == path {
			entries = append(entries, Entry{name, file.mode.Type()})
		}
	}
	return entries, nil
}

func (l systemLayer) open(path string) (lowerFile, error) {
	file, err := l.find(path)
	return textFile{strings.NewReader(file.text)}, err
}

func (l systemLayer) readlink(path string) (string, error) {
	file, err := l.find(path)
	return file.text, err
}

type textFile struct{ *strings.Reader }

func (textFile) Close() error { return nil }
