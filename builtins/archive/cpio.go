package archive

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
	"time"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

const cpioUsage = `cpio MODE [OPTION]... [PATTERN... | DIRECTORY]
Pack the files that standard input names, unpack an archive, or copy those files under a folder.

  -o, --create                   pack to standard output
  -i, --extract                  unpack standard input, never outside the working folder
  -t, --list                     list its names
  -p, --pass-through             copy to DIRECTORY
  -F, -I, -O, --file=ARCHIVE     use this file
  -H, --format=FORMAT            bin, as by default, odc or newc
  -c                             the same as -H odc
  -0, --null                     names end in NUL
  -d, --make-directories         make the folders above each file
  -m, --preserve-modification-time  keep the files' times
  -u, --unconditional            replace files even if they are newer
  -L, --dereference              take what symlinks lead to
  -l, --link                     with -p, link files rather than copy them
  -v, --verbose                  name each file
      --to-stdout                unpack to standard output
      --quiet                    do not count the blocks
  -a, --reset-access-time, --no-absolute-filenames, --no-preserve-owner  ignored
Unsupported: -A --append -B -C --io-size -D --directory -E --pattern-file -f --nonmatching -n -R --owner -r --rename -s -S -V --dot
`

// A cpioMember is a file of an archive.
type cpioMember struct {
	name             string
	mode             uint32 // with the bits of its type
	mtime            time.Time
	size, ino, links int64
}

// The types of members, and the name that ends an archive.
const (
	cpioType    = 0o170000
	cpioPipe    = 0o010000
	cpioFolder  = 0o040000
	cpioFile    = 0o100000
	cpioSymlink = 0o120000
	cpioTrailer = "TRAILER!!!"
)

type cpioRun struct {
	unpacker
	o *proc.Options
}

func cpio(p *proc.Proc) error {
	p.FailStatus = 2
	o := p.Options(cpioUsage)
	c := &cpioRun{unpacker{p: p, root: p.FS.Dir(), buffer: newBuffer(p)}, o}
	defer c.finish()
	var size int64
	switch o.Last("o", "i", "t", "p") {
	case "":
		p.Usagef("You must specify one of -oipt options.")
	case "o":
		o.Need(0, 0)
		size = c.pack(c.archive(1, os.O_WRONLY|os.O_CREATE|os.O_TRUNC))
	case "p":
		size = c.copyTo(o.Need(1, 1)[0])
	default:
		size = c.unpack(c.archive(0, os.O_RDONLY))
	}
	if blocks := int((size + 511) / 512); !o.Has("quiet") {
		_, _ = fmt.Fprintf(p.Stderr, "%d block%s\n", blocks, plural(blocks))
	}
	return nil
}

func (c *cpioRun) archive(fd, flag int) *proc.File {
	if !c.o.Has("F") {
		return c.p.Descriptor(fd)
	}
	file, err := c.p.OpenFile(c.o.Value("F", ""), flag, 0o666)
	if err != nil {
		c.p.Fatalf("Cannot open %s: %v", c.o.Value("F", ""), err)
	}
	return file
}

func (c *cpioRun) announce(name string) {
	if c.o.Has("v") {
		_, _ = c.p.Stderr.WriteString(name + "\n")
	}
}

// eachNamed calls use for each file that standard input names.
func (c *cpioRun) eachNamed(use func(cpioMember, io.Reader)) {
	p, stat := c.p, c.p.FS.Lstat
	if c.o.Has("L") {
		stat = p.FS.Stat
	}
	for line := range p.MustInput("-").Lines(c.o.Delimiter("0")) {
		name := string(line)
		info, err := stat(name)
		if err != nil {
			p.Warnf("%s: Cannot stat: %v", name, err)
			continue
		}
		m := cpioMember{name: name, mode: vfs.UnixMode(info.Mode()), mtime: info.ModTime(), ino: int64(info.Ino), links: 1}
		switch info.Mode().Type() {
		case fs.ModeDir:
			m.mode, m.links = m.mode|cpioFolder, 2
			use(m, strings.NewReader(""))
		case fs.ModeNamedPipe:
			m.mode |= cpioPipe
			use(m, strings.NewReader(""))
		case fs.ModeSymlink:
			target, _ := p.FS.Readlink(name)
			m.mode, m.size = m.mode|cpioSymlink, int64(len(target))
			use(m, strings.NewReader(target))
		default:
			file, err := p.Open(name)
			if err != nil || !info.IsRegular() {
				p.Warnf("%s: Cannot open: %v", name, cmp.Or(err, error(syscall.EPERM)))
				continue
			}
			m.mode, m.size = m.mode|cpioFile, info.Size()
			use(m, &countingReader{Reader: io.LimitReader(file, m.size), meter: p.Meter})
			_ = file.Close()
		}
	}
}

func (c *cpioRun) pack(file *proc.File) int64 {
	name := c.o.Value("H", map[bool]string{true: "odc", false: "bin"}[c.o.Has("c")])
	format, known := cpioFormats()[name]
	if !known {
		c.p.Unsupported("the format " + quote.Curly(name))
	}
	out := &tarWriter{countingWriter: countingWriter{Writer: file}}
	write := func(m cpioMember, content io.Reader) {
		for strings.HasPrefix(m.name, "./") && len(m.name) > 2 {
			m.name = m.name[2:]
		}
		_, _ = out.Write(append(append(format.header(m), m.name...), 0)) // out keeps the error
		out.pad(format.align)
		if n, err := pump(out, content, c.buffer); n < m.size || out.err != nil {
			c.p.Fatalf("%s: %v", m.name, cmp.Or(out.err, err, io.ErrUnexpectedEOF))
		}
		out.pad(format.align)
	}
	c.eachNamed(func(m cpioMember, content io.Reader) {
		write(m, content)
		c.announce(m.name)
	})
	write(cpioMember{name: cpioTrailer, mtime: time.Unix(0, 0), links: 1}, strings.NewReader(""))
	if out.pad(tarBlock); out.err != nil {
		c.p.Fatalf("write error: %v", out.err)
	}
	return out.count
}

func (c *cpioRun) copyTo(dir string) (size int64) {
	c.root = "/" // the names are the caller's own
	c.eachNamed(func(m cpioMember, content io.Reader) {
		source := m.name
		m.name = proc.JoinPath(dir, strings.TrimLeft(source, "/"))
		if c.o.Has("l") && m.mode&cpioType == cpioFile && c.mayMake(m) && c.place(m.name, func() error { return c.p.FS.Link(source, m.name) }) == nil {
			c.announce(m.name)
		} else if c.make(m, content) && m.mode&cpioType == cpioFile {
			size += m.size
		}
	})
	return size
}

func (c *cpioRun) unpack(file *proc.File) int64 {
	if c.o.Has("t") && c.o.Has("v") {
		c.p.Unsupported("-t with -v")
	}
	in, wanted := &countingReader{Reader: bufio.NewReader(file), meter: c.p.Meter}, newPatternList(c.p.Meter, c.o.Args, 0)
	for {
		m, align, err := readCpioHeader(in)
		if err != nil {
			c.p.Fatalf("%v", err)
		} else if m.name == cpioTrailer {
			return in.count
		}
		end, content := (in.count+m.size+align-1)/align*align, io.LimitReader(in, m.size)
		switch {
		case !wanted.admits(m.name):
		case c.o.Has("t"):
			c.p.Stdout.Println(m.name)
		case c.o.Has("to-stdout"):
			_, _ = pump(c.p.Stdout, content, c.buffer) // what is missing is noticed below
		case hasDotDot(m.name):
			c.p.Warnf("%s: Member name contains '..'", m.name)
		case m.links > 1 && m.size == 0 && m.mode&cpioType == cpioFile:
			c.p.Unsupported("unpacking hard links")
		default:
			m.name = cmp.Or(strings.TrimLeft(m.name, "/"), ".")
			c.make(m, content)
		}
		if _, err := io.CopyN(io.Discard, in, end-in.count); err != nil {
			c.p.Fatalf("%v", errCpioCut)
		}
	}
}

func (c *cpioRun) mayMake(m cpioMember) bool {
	old, err := c.p.FS.Lstat(m.name)
	return (c.o.Has("d") || c.p.FS.Access(path.Dir(m.name), 0) == nil) && (err != nil || old.IsDir() || c.o.Has("u") || old.ModTime().Unix() < m.mtime.Unix())
}

// make reports whether it made the file.
func (c *cpioRun) make(m cpioMember, content io.Reader) bool {
	p, mode, mtime := c.p, vfs.FileMode(m.mode&0o777), time.Time{}
	if c.o.Has("m") {
		mtime = m.mtime
	}
	var err error
	switch kind := m.mode & cpioType; {
	case !c.mayMake(m) && p.FS.Access(path.Dir(m.name), 0) == nil:
		p.Notef("%s not created: newer or same age version exists", m.name)
		return false
	case !c.mayMake(m):
		err = syscall.ENOENT
	case kind == cpioFolder:
		err = c.makeFolder(m.name, mode, mtime)
	case kind == cpioSymlink:
		target, _ := io.ReadAll(io.LimitReader(content, 4096))
		err = c.makeSymlink(string(target), m.name)
	case kind == cpioPipe:
		err = c.place(m.name, func() error { return p.FS.Mkfifo(m.name, mode) })
	case kind == cpioFile:
		var file *vfs.File
		if file, err = c.createFile(m.name, mode); err == nil {
			_, err = pump(file, content, c.buffer)
			err = cmp.Or(err, file.Close(), p.FS.Chmod(m.name, mode), p.FS.Chtimes(m.name, mtime, mtime, false))
		}
	default:
		err = syscall.EPERM
	}
	if err != nil {
		p.Warnf("%s: Cannot open: %v", m.name, err)
	} else {
		c.announce(m.name)
	}
	return err == nil
}
