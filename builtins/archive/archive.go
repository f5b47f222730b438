// Package archive is the commands that pack and compress files.
package archive

import (
	"io"
	"slices"

	"github.com/vsh/vsh/proc"
)

// Commands returns the family's commands by name.
func Commands() map[string]proc.Command {
	return map[string]proc.Command{
		"bunzip2":  with(bzip2Command, "-d"),
		"bzcat":    with(bzip2Command, "-dc"),
		"bzip2":    bzip2Command,
		"bzcmp":    compareUnpacked("cmp"),
		"bzdiff":   compareUnpacked("diff"),
		"bzgrep":   zgrep,
		"xzcmp":    compareUnpacked("cmp"),
		"xzdiff":   compareUnpacked("diff"),
		"xzgrep":   zgrep,
		"zcmp":     compareUnpacked("cmp"),
		"zdiff":    compareUnpacked("diff"),
		"zless":    with(gzipCommand, "-dcfq"),
		"zmore":    with(gzipCommand, "-dcfq"),
		"zstdgrep": zgrep,
		"cpio":     cpio,
		"gunzip":   with(gzipCommand, "-d"),
		"gzip":     gzipCommand,
		"lzcat":    with(xzCommand, "-dcFlzma"),
		"lzma":     with(xzCommand, "-Flzma"),
		"unlzma":   with(xzCommand, "-dFlzma"),
		"tar":      tarCommand,
		"unxz":     with(xzCommand, "-d"),
		"unzip":    unzip,
		"unzstd":   with(zstdCommand, "-d"),
		"xz":       xzCommand,
		"xzcat":    with(xzCommand, "-dc"),
		"zcat":     with(gzipCommand, "-dc"),
		"zegrep":   with(zgrep, "-E"),
		"zfgrep":   with(zgrep, "-F"),
		"zgrep":    zgrep,
		"zip":      zipCommand,
		"zipinfo":  with(unzip, "-Z"),
		"zstd":     zstdCommand,
		"zstdcat":  with(zstdCommand, "-dcf"),
	}
}

// with returns a command that has an option before all others.
func with(command proc.Command, option string) proc.Command {
	return func(p *proc.Proc) error {
		p.Args = slices.Concat(p.Args[:1], []string{option}, p.Args[1:])
		return command(p)
	}
}

// rename sets the name that a command's messages start with.
func rename(p *proc.Proc, name string) { p.Args = slices.Concat([]string{name}, p.Args[1:]) }

// A countingReader counts bytes, and charges the time that they take: a small input can unpack to any size.
type countingReader struct {
	io.Reader
	meter *proc.Meter
	count int64
}

func (r *countingReader) Read(b []byte) (int, error) {
	n, err := r.Reader.Read(b)
	r.count += int64(n)
	r.meter.Work(1 + n/64)
	return n, err
}

type countingWriter struct {
	io.Writer
	count int64
	err   error
}

func (w *countingWriter) Write(b []byte) (n int, err error) {
	if w.err == nil {
		n, w.err = w.Writer.Write(b)
		w.count += int64(n)
	}
	return n, w.err
}

const bufferSize = 64 << 10

func newBuffer(p *proc.Proc) []byte {
	p.Meter.Reserve(bufferSize)
	return make([]byte, bufferSize)
}

// pump copies through a buffer, which io.CopyBuffer would pass by for one of a library's own.
func pump(w io.Writer, r io.Reader, buffer []byte) (int64, error) {
	return io.CopyBuffer(struct{ io.Writer }{w}, struct{ io.Reader }{r}, buffer)
}
