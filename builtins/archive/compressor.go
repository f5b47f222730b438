package archive

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
	"time"

	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

// compressorOptions are those that gzip, bzip2, xz and zstd share.
const compressorOptions = `
  -d, --decompress, --uncompress  unpack
  -c, --stdout, --to-stdout  write to standard output, and keep the files
  -k, --keep                 keep the files
  -f, --force                overwrite, follow links, and with -dc copy what is not compressed
  -t, --test                 only check the files
  -q, --quiet                give no warnings
  -v, --verbose              say what is done
      --version, -V          print the version
      --help, -h             print this
  -NUM                       the level: higher is slower and smaller
      --fast                 the lowest level
      --best                 the highest
`

// A complaint is a message, with %[1]s for the command and %[2]s for the file, and the status that it gives.
type complaint struct {
	text   string
	status int
}

// complaints are how a compressor words each fault.
type complaints struct {
	cannotOpen, folder, symlink, special, links, hasSuffix, noSuffix, exists complaint
	wrongFormat, truncated, corrupt, checksum, trailing                      complaint
}

// A compressor is one run of gzip, bzip2, xz or zstd.
type compressor struct {
	format
	complaints
	p                                              *proc.Proc
	o                                              *proc.Options
	stdinName, output                              string
	unpack, toStdout, keep, force, test, recursive bool
	keepsName                                      bool // in gzip's header
	noWarn                                         bool // a warning leaves the status as it is
	done                                           func(job)

	in     *bufio.Reader
	buffer []byte
}

// A job is one file that a compressor works on.
type job struct {
	name, target  string
	info          *vfs.Info
	header        gzipHeader
	member        *gzipReader
	packed, plain int64
}

func newCompressor(p *proc.Proc, o *proc.Options, name string, words complaints) *compressor {
	c := &compressor{format: formatNamed(name), complaints: words, p: p, o: o, stdinName: "(stdin)", buffer: newBuffer(p),
		unpack: o.Has("d", "t"), toStdout: o.Has("c", "t"), keep: o.Has("k"), force: o.Has("f"), test: o.Has("t")}
	switch o.Last("NUM", "fast", "best") {
	case "NUM":
		c.level = o.Int("NUM", 0, 0, "level")
	case "fast":
		c.level = 1
	case "best":
		c.level = 9
	}
	p.Meter.Reserve(bufferSize)
	c.in = bufio.NewReaderSize(nil, bufferSize)
	return c
}

func (c *compressor) run() error {
	for _, name := range c.o.Args {
		c.operand(name)
	}
	if len(c.o.Args) == 0 {
		c.operand("-")
	}
	return nil
}

func (c *compressor) complain(what complaint, args ...any) {
	if c.p.Status != 1 && what.status != 0 && (what.status != 2 || !c.noWarn) {
		c.p.Status = what.status
	}
	quiet := c.o.Has("q")
	if c.name == "gzip" {
		quiet = c.o.Last("q", "v") == "q" && what != c.exists
	}
	if what.status == 1 || !quiet || c.name == "bzip2" && what.status != 0 {
		_, _ = fmt.Fprintf(c.p.Stderr, what.text+"\n", append([]any{c.p.Name()}, args...)...)
	}
}

func (c *compressor) operand(name string) {
	if name == "-" {
		info, _ := c.p.Stdin.Stat()
		c.convert(job{name: c.stdinName, target: c.output, info: info}, c.p.Stdin)
		return
	}
	if name == "" && c.name == "gzip" && !c.unpack {
		c.p.Warnf("%v", syscall.ENOENT)
		return
	}
	follow := proc.FollowNone
	if c.toStdout || c.force || c.name == "zstd" {
		follow = proc.FollowRoot
	}
	n, err := c.p.Root(name, follow)
	if err == nil && follow == proc.FollowRoot {
		_, err = c.p.FS.Stat(name) // it may be a link that leads nowhere
	}
	if c.name == "gzip" && c.unpack && errors.Is(err, fs.ErrNotExist) && c.plainName(name) == "" {
		n, _ = c.p.Root(name+c.suffix, follow)
	} else if c.name == "gzip" && err != nil {
		c.complain(c.cannotOpen, name, proc.Reason(err))
		return
	}
	c.visit(n)
}

func (c *compressor) visit(n *proc.Node) {
	info, err := n.Info()
	j, plain := job{name: n.Path, info: info}, c.plainName(n.Path)
	if plain == "" && c.name == "xz" && c.unpack {
		plain = formatNamed("lzma").plainName(n.Path)
	}
	switch {
	case err != nil:
	case n.IsDir() && c.recursive:
		err = n.Children(c.visit)
	case n.IsDir():
		c.complain(c.folder, n.Path)
	case n.Depth > 0 && (plain == "") == c.unpack:
	case c.toStdout || c.output != "":
		j.target = c.output
		err = c.open(j)
	case info.IsSymlink():
		c.complain(c.symlink, n.Path)
	case !info.IsRegular():
		c.complain(c.special, n.Path)
	case info.Links > 1 && !c.force && c.links.text != "" && (!c.keep || c.name != "xz"):
		c.complain(c.links, n.Path, info.Links-1, strings.Repeat("s", min(1, info.Links-2)))
	case !c.unpack && plain != "" && c.recursive && c.name == "gzip" && !c.force && !c.o.Has("v"):
	case !c.unpack && plain != "" && c.hasSuffix.text != "" && (!c.force || c.name != "gzip"):
		c.complain(c.hasSuffix, n.Path, n.Path[len(n.Path)-max(len(path.Ext(n.Path)), len(n.Path)-len(plain)):])
	case !c.unpack:
		j.target = n.Path + c.suffix
		err = c.open(j)
	case plain == "" && c.name != "bzip2":
		c.complain(c.noSuffix, n.Path)
	default:
		if j.target = cmp.Or(plain, n.Path+".out"); plain == "" {
			c.complain(c.noSuffix, n.Path)
		}
		err = c.open(j)
	}
	if err != nil {
		c.complain(c.cannotOpen, n.Path, proc.Reason(err))
	}
}

func (c *compressor) open(j job) error {
	file, err := c.p.Open(j.name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if j.header.name = path.Base(j.name); c.convert(j, file) && j.target != "" && !c.keep {
		return c.p.FS.Unlink(j.name)
	}
	return nil
}

// convert reports whether all of a file was converted.
func (c *compressor) convert(j job, file *proc.File) bool {
	held := c.p.Meter.Held()
	source := &countingReader{Reader: file, meter: c.p.Meter}
	c.in.Reset(source)
	var r io.Reader = c.in
	var err error
	if c.unpack {
		r, err = c.decoder(&j)
	} else if !c.keepsName || j.info == nil || !j.info.IsRegular() {
		j.header = gzipHeader{}
	} else {
		j.header.mtime = uint32(j.info.ModTime().Unix())
	}
	sink, finish := &countingWriter{}, func(bool) {}
	if err == nil {
		if sink.Writer, finish = c.create(j); sink.Writer == nil {
			return false
		}
		err = c.copy(sink, r, j.header)
	}
	c.p.Meter.Release(max(0, c.p.Meter.Held()-held))
	ok := c.check(j, err, sink.err)
	if finish(ok); ok && c.done != nil {
		if j.plain, j.packed = source.count, sink.count; c.unpack {
			j.plain, j.packed = j.packed, j.plain
		}
		c.done(j)
	}
	return ok
}

func (c *compressor) decoder(j *job) (io.Reader, error) {
	if lzma := formatNamed("lzma"); c.name == "xz" && c.o.Value("F", "auto") == "auto" && lzma.starts(c.in) {
		r, err := lzma.reader(c.p.Meter, c.in)
		return &countingReader{Reader: r, meter: c.p.Meter}, err
	} else if !c.starts(c.in) {
		head, err := c.in.Peek(2)
		switch {
		case err != nil && err != io.EOF:
			return nil, err
		case c.force && (!c.test || c.name == "gzip" && !c.o.Has("l")) && j.target == "":
			return c.in, nil
		case len(head) < 2 && c.name != "xz" && c.name != "lzma":
			return nil, io.ErrUnexpectedEOF
		}
		return nil, errFormat
	}
	r, err := c.reader(c.p.Meter, c.in)
	if member, ok := r.(*gzipReader); ok {
		if j.member, j.header = member, member.gzipHeader; c.keepsName && j.target != "" && j.header.name != "" {
			dir, _ := path.Split(j.target)
			j.target = dir + path.Base(j.header.name)
		}
	}
	return &countingReader{Reader: r, meter: c.p.Meter}, err
}

func (c *compressor) copy(w io.Writer, r io.Reader, header gzipHeader) error {
	if c.unpack {
		_, err := pump(w, r, c.buffer)
		return err
	}
	writer := c.writer
	if c.name == "gzip" {
		writer = header.writer
	}
	packer, err := writer(c.p.Meter, w, c.level)
	if err == nil {
		_, err = pump(packer, r, c.buffer)
	}
	if err != nil {
		return err
	}
	return packer.Close()
}

// create returns where a job's output goes, or nil, and a function that keeps or removes it.
func (c *compressor) create(j job) (w io.Writer, finish func(keep bool)) {
	p := c.p
	if c.test {
		return io.Discard, func(bool) {}
	} else if j.target == "" {
		return p.Descriptor(1), func(bool) {}
	}
	flag := os.O_WRONLY | os.O_CREATE | os.O_EXCL
	if old, err := p.FS.Stat(j.target); err == nil && old.Mode()&fs.ModeDevice != 0 {
		flag = os.O_WRONLY
	} else if c.force && (err != nil || j.info == nil || !old.Same(j.info)) {
		_ = p.FS.Unlink(j.target) // opening it tells of any fault
	}
	file, err := p.OpenFile(j.target, flag, 0o666)
	if errors.Is(err, fs.ErrExist) {
		c.complain(c.exists, j.target)
		return nil, nil
	} else if err != nil {
		p.Warnf("%s: %v", j.target, err)
		return nil, nil
	}
	p.AtSignal(func() { _ = p.FS.Unlink(j.target) })
	return file, func(keep bool) {
		p.AtSignal(nil)
		if _ = file.Close(); !keep {
			_ = p.FS.Unlink(j.target)
		} else if j.info != nil && j.info.IsRegular() {
			mtime := j.info.ModTime()
			if c.unpack && c.keepsName && j.header.mtime != 0 {
				mtime = time.Unix(int64(j.header.mtime), 0)
			}
			_ = cmp.Or(p.FS.Chmod(j.target, j.info.Mode()), p.FS.Chtimes(j.target, j.info.AccessTime(), mtime, true)) // a device keeps its own
		}
	}
}

// check tells of an error, and reports whether the output is whole in spite of it.
func (c *compressor) check(j job, err, writeErr error) bool {
	var errno syscall.Errno
	switch {
	case writeErr != nil:
		c.p.Warnf("%s: %v", cmp.Or(j.target, "stdout"), writeErr)
	case err == nil:
		return true
	case err == errTrailing || strings.Contains(err.Error(), "in continuation file"):
		c.complain(c.trailing, j.name)
		return true
	case errors.As(err, &errno):
		c.p.Warnf("%s: %v", j.name, err)
	case err == errFormat:
		c.complain(c.wrongFormat, j.name)
	case err == errChecksum:
		c.complain(c.checksum, j.name)
	case errors.Is(err, io.ErrUnexpectedEOF) || err == io.EOF:
		c.complain(c.truncated, j.name)
	default:
		c.complain(c.corrupt, j.name, err.Error())
	}
	return false
}
