package archive

import (
	"archive/tar"
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/datetime"
	"github.com/vsh/vsh/internal/text/filemode"
	"github.com/vsh/vsh/internal/text/glob"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

// A packer writes files into a tar archive.
type packer struct {
	*tarRun
	out            *tarWriter
	self           *vfs.Info
	template       tar.Header // the owner and time that options set
	change         filemode.Change
	newer, changed time.Time
	firstNames     map[[2]uint64]string // of files that have several
	stored         map[string]time.Time // for -u
	packed         []string             // for --remove-files
	ignores        []*glob.Pattern      // from the files of the folders above
}

func (t *tarRun) create() {
	if len(t.operands) == 0 && !t.o.Has("T") {
		tarMisuse(t.p, "Cowardly refusing to create an empty archive")
	}
	k := t.newPacker()
	f, compressed := t.compression()
	file := t.openArchive(os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 1)
	if t.o.Has("I") {
		k.packAll(file, t.startFilter(file, 1, ""), func() error { return nil })
	} else if !compressed {
		k.packAll(file, file, func() error { return nil })
	} else if w, err := f.writer(t.p.Meter, file, f.level); err != nil {
		t.fatalf("%s: Cannot write: %v", escape(t.archive), err)
	} else {
		k.packAll(file, w, w.Close)
	}
}

func (t *tarRun) openArchive(flag, fd int) *proc.File {
	if t.archive == "-" {
		return t.p.Descriptor(fd)
	}
	file, err := t.p.OpenFile(t.archive, flag, 0o666)
	if err != nil {
		t.fatalf("%s: Cannot open: %v", escape(t.archive), err)
	}
	return file
}

// startFilter runs the command of -I with the archive on one of its descriptors, and returns the pipe at its other end.
func (t *tarRun) startFilter(archive *proc.File, fd int, option string) *proc.File {
	command, err := t.p.FindAt("/bin/sh", []string{"sh", "-c", t.o.Value("I", "") + option})
	if t.filter = t.p.Child(); cmp.Or(err, t.filter.SetFile(fd, archive)) != nil {
		t.fatalf("%s: Cannot exec", t.o.Value("I", ""))
	}
	var ends [2]*proc.File
	ends[0], ends[1] = t.p.Pipe()
	t.p.Give(t.filter, 1-fd, ends[1-fd])
	t.filter.Start(command)
	t.pipe = ends[fd]
	return t.pipe
}

func (t *tarRun) awaitFilter() {
	if t.filter == nil {
		return
	}
	if _ = t.pipe.Close(); t.p.Wait(t.filter) != 0 {
		t.fatalf("Child returned status %d", t.filter.Status)
	}
}

// openToChange opens an archive that is not compressed, to read and write.
func (t *tarRun) openToChange(flag int) (*proc.File, *countingReader) {
	if t.archive == "-" {
		tarMisuse(t.p, "Options '-Aru' are incompatible with '-f -'")
	} else if _, compressed := t.compression(); compressed || t.o.Has("I") {
		tarMisuse(t.p, "Cannot update compressed archives")
	}
	file := t.openArchive(os.O_RDWR|flag, 0)
	in := bufio.NewReader(file)
	if _, compressed := findFormat(func(f format) bool { return f.starts(in) }); compressed {
		t.fatalf("Cannot update compressed archives")
	}
	return file, &countingReader{Reader: in, meter: t.p.Meter}
}

func (t *tarRun) extend(onlyNewer bool) {
	k := t.newPacker()
	file, in := t.openToChange(os.O_CREATE)
	t.scan(in, func(h *tar.Header, content io.Reader) {
		if k.out.count = t.endOfMember(in, content); onlyNewer {
			t.p.Meter.Reserve(len(h.Name) + 80)
			k.stored[h.Name] = h.ModTime
		}
	})
	if _, err := file.Seek(k.out.count, io.SeekStart); err != nil {
		t.fatalf("%s: Cannot seek: %v", escape(t.archive), err)
	} else if t.p.Status == 0 {
		k.packAll(file, file, func() error { return nil })
	}
}

func (t *tarRun) newPacker() *packer {
	p, o := t.p, t.o
	k := &packer{tarRun: t, out: &tarWriter{format: tar.FormatGNU}, firstNames: map[[2]uint64]string{}, stored: map[string]time.Time{}}
	switch name := o.Value("H", "gnu"); {
	case name == "pax" || name == "posix" || o.Has("posix"):
		k.out.format = tar.FormatPAX
	case name == "ustar":
		k.out.format = tar.FormatUSTAR
	case name == "v7":
		p.Unsupported("--format=v7")
	case name != "gnu" && name != "oldgnu":
		tarMisuse(p, "%s: Invalid archive format", name)
	}
	var ok bool
	if k.change, ok = filemode.Parse(o.Value("mode", "+")); !ok {
		t.fatalf("Invalid mode given on option")
	}
	k.template.Uname, k.template.Uid = parseOwner(o.Value("owner", ""))
	k.template.Gname, k.template.Gid = parseOwner(o.Value("group", ""))
	k.template.ModTime, k.newer = t.parseDate("mtime"), t.parseDate("newer-mtime")
	k.changed = t.parseDate("N")
	return k
}

func parseOwner(text string) (name string, id int) {
	name, number, both := strings.Cut(strings.TrimPrefix(text, "+"), ":")
	id, known := vfs.LookupUser(cmp.Or(number, name))
	if !known {
		return name, vfs.UID
	} else if !both && vfs.UserName(id) == strconv.Itoa(id) {
		return "", id
	} else if !both {
		name = vfs.UserName(id)
	}
	return name, id
}

func (t *tarRun) parseDate(option string) time.Time {
	text := t.o.Value(option, "")
	if text == "" {
		return time.Time{}
	} else if info, err := t.p.FS.Stat(text); err == nil && (text[0] == '/' || text[0] == '.') {
		return info.ModTime()
	}
	date, ok := datetime.Parse(text, t.p.Now().In(datetime.Zone(t.p.Getenv("TZ"))))
	if !ok {
		t.fatalf("Unknown date format %s", quote.Curly(text))
	}
	if shown := date.Format(time.DateTime); t.verbosity > 0 && shown != text {
		t.p.Notef("Option --%s: Treating date '%s' as %s", strings.Replace(option, "N", "after-date", 1), text, shown)
	}
	return date
}

func (k *packer) packAll(file *proc.File, w io.Writer, finish func() error) {
	p, follow := k.p, proc.FollowNone
	if k.o.Has("h") {
		follow = proc.FollowAll
	}
	p.Meter.Reserve(bufferSize)
	buffered := bufio.NewWriterSize(w, bufferSize)
	k.out.Writer = buffered
	k.self, _ = file.Stat()
	for _, operand := range k.operands {
		if k.enter(operand.dir); k.o.Has("A") {
			k.copyMembers(operand.name)
			continue
		}
		n, _ := p.Root(cmp.Or(strings.TrimRight(operand.name, "/"), operand.name), follow) // pack meets the error again
		k.pack(n, operand)
	}
	k.out.end(min(k.o.Int("b", 20, 1, "blocking factor"), 1<<20))
	if err := cmp.Or(k.out.err, buffered.Flush(), finish()); err != nil {
		k.fatalf("%s: Cannot write: %v", escape(k.archive), err)
	}
	k.reportProgress(k.out.count, "Write", "written")
	k.warnOfLateOptions()
	for _, name := range k.packed {
		if err := p.FS.Unlink(name); errors.Is(err, syscall.EISDIR) {
			if err = p.FS.Rmdir(name); err != nil {
				p.Warnf("%s: Cannot rmdir: %v", escape(name), err)
			}
		} else if err != nil {
			p.Warnf("%s: Cannot unlink: %v", escape(name), err)
		}
	}
}

func (k *packer) copyMembers(name string) {
	file, err := k.p.Open(name)
	if err != nil {
		k.failed(name, "open", err)
		return
	}
	defer func() { _ = file.Close() }()
	in, size := &countingReader{Reader: file, meter: k.p.Meter}, int64(0)
	k.scan(in, func(_ *tar.Header, content io.Reader) { size = k.endOfMember(in, content) })
	if _, err = file.Seek(0, io.SeekStart); err == nil {
		_, err = pump(k.out, io.LimitReader(in, size), k.buffer)
	}
	if err != nil {
		k.fatalf("%s: Cannot read: %v", escape(name), err)
	}
}

func (k *packer) warnOfLateOptions() {
	positional, told := []string{"C", "X", "exclude", "exclude-vcs", "exclude-backups", "no-recursion"}, false
	late := k.o.All
	for i, option := range k.o.All {
		if option.Name == "T" || option.Position < len(k.o.Args) {
			late = k.o.All[i+1:]
		}
	}
	for _, option := range late {
		if !slices.Contains(positional, option.Name) {
			continue
		} else if !told {
			k.p.Warnf("The following options were used after any non-optional arguments in archive create or update mode.  These options are positional and affect only arguments that follow them.  Please, rearrange them properly.")
		}
		text := "--"[:min(2, len(option.Name))] + option.Name
		if told = true; option.HasValue {
			text += " " + quote.Curly(option.Value)
		}
		k.p.Warnf("%s has no effect", text)
	}
}

func (k *packer) failed(name, action string, err error) {
	if k.o.Has("ignore-failed-read") {
		k.notice("failed-read", "%s: Warning: Cannot %s: %v", escape(name), action, err)
	} else {
		k.p.Warnf("%s: Cannot %s: %v", escape(name), action, err)
	}
}

func (k *packer) pack(n *proc.Node, operand *tarOperand) {
	if k.isExcluded(n.Path, k.excludes[:operand.excludes]) {
		return
	}
	name := k.transform(k.relative(n.Path, "member names"), "R")
	info, err := n.Info()
	switch {
	case err != nil:
		k.failed(n.Path, "stat", err)
		return
	case k.self != nil && k.self.IsRegular() && info.Same(k.self):
		k.notice("ignore-archive", "%s: file is the archive; not dumped", escape(n.Path))
		return
	case !n.IsDir() && !info.ModTime().After(k.newer):
		return
	case !n.IsDir() && info.ModTime().Before(k.changed) && info.ChangeTime().Before(k.changed):
		return
	}
	tag, reach := k.findTag(n)
	if reach == "-all" {
		return
	}
	if action, err := k.write(n.Path, k.describe(name, info), info); err != nil {
		k.failed(n.Path, action, err)
		return
	} else if k.out.err != nil {
		k.fatalf("%s: Cannot write: %v", escape(k.archive), k.out.err)
	}
	if n.IsDir() && !operand.flat && (!k.o.Has("one-file-system") || !n.CrossesMount()) {
		above := len(k.ignores)
		k.readIgnores(n.Path)
		err := n.Children(func(child *proc.Node) {
			ignored := func(pattern *glob.Pattern) bool { return pattern.Match(k.p.Meter, child.Name) }
			if (tag == "" || reach == "" && child.Name == tag) && !slices.ContainsFunc(k.ignores, ignored) {
				k.pack(child, operand)
			}
		})
		if k.ignores = k.ignores[:above]; err != nil {
			k.failed(n.Path, "open", err)
		}
	}
	if k.o.Has("remove-files") && n.Path != "." {
		k.p.Meter.Reserve(len(n.Path) + 100)
		k.packed = append(k.packed, proc.JoinPath(k.p.FS.Dir(), n.Path))
		if n.Path[0] == '/' {
			k.packed[len(k.packed)-1] = n.Path
		}
	}
}

func (k *packer) describe(name string, info *vfs.Info) *tar.Header {
	owner := vfs.UserName(info.UID)
	h := &tar.Header{Name: name, ModTime: info.ModTime(), Uid: info.UID, Gid: info.UID, Uname: owner, Gname: owner,
		Mode: int64(k.change.Apply(vfs.UnixMode(info.Mode()), info.IsDir(), uint32(k.p.FS.Umask)))}
	if info.IsDir() {
		h.Name = proc.JoinPath(name, "")
	}
	if k.o.Has("owner") {
		h.Uname, h.Uid = k.template.Uname, k.template.Uid
	}
	if k.o.Has("group") {
		h.Gname, h.Gid = k.template.Gname, k.template.Gid
	}
	if k.o.Has("numeric-owner") {
		h.Uname, h.Gname = "", ""
	}
	if k.o.Has("mtime") && (!k.o.Has("clamp-mtime") || h.ModTime.After(k.template.ModTime)) {
		h.ModTime = k.template.ModTime
	}
	return h
}

// write adds one member. With an error it returns what could not be done.
func (k *packer) write(source string, h *tar.Header, info *vfs.Info) (action string, err error) {
	if stored, ok := k.stored[h.Name]; ok && (info.IsDir() || info.ModTime().Unix() <= stored.Unix()) {
		return "", nil
	}
	var file *proc.File

	id := [2]uint64{info.Dev, info.Ino}
	switch first, seen := k.firstNames[id]; {
	case info.IsDir():
		h.Typeflag = tar.TypeDir
	case seen:
		h.Typeflag, h.Linkname = tar.TypeLink, k.transform(first, "H")
	case info.IsSymlink():
		if h.Linkname, err = k.p.FS.Readlink(source); err != nil {
			return "readlink", err
		}
		h.Typeflag, h.Linkname = tar.TypeSymlink, k.transform(h.Linkname, "S")
	case info.Mode().Type() == fs.ModeNamedPipe:
		h.Typeflag = tar.TypeFifo
	case !info.IsRegular():
		return "open", syscall.EPERM
	default:
		if file, err = k.p.Open(source); err != nil {
			return "open", err
		}
		defer func() { _ = file.Close() }()
		h.Typeflag, h.Size = tar.TypeReg, info.Size()
	}
	if h.Typeflag != tar.TypeLink && !info.IsDir() && !k.o.Has("hard-dereference") && (info.Links > 1 || k.o.Has("h", "r", "u") || len(k.operands) > 1) {
		k.p.Meter.Reserve(len(source) + 64)
		k.firstNames[id] = k.relative(source, "hard link targets")
	}
	if err := k.out.header(h); err != nil {
		return "store", err
	}
	if k.o.Has("show-transformed-names") {
		k.show(h, h.Name)
	} else if info.IsDir() {
		k.show(h, proc.JoinPath(source, ""))
	} else {
		k.show(h, source)
	}
	if file != nil {
		if n, err := pump(k.out, io.LimitReader(&countingReader{Reader: file, meter: k.p.Meter}, h.Size), k.buffer); n < h.Size && k.out.err == nil {
			k.fatalf("%s: Cannot read: %v", escape(source), cmp.Or(err, io.ErrUnexpectedEOF))
		}
		k.out.pad(tarBlock)
	}
	return "", nil
}

// remove is --delete. It changes the archive only once all of it has been read.
func (t *tarRun) remove() {
	file, in := t.openToChange(0)
	var kept [][2]int64
	start := int64(0)
	t.scan(in, func(h *tar.Header, content io.Reader) {
		end := t.endOfMember(in, content)
		if len(t.operands) == 0 || t.selects(h.Name) == nil {
			kept = append(budget.Grow(t.p.Meter, kept, 1, 16), [2]int64{start, end - start})
		}
		start = end
	})
	if t.p.Status != 0 || file.Disk() == nil {
		return
	}
	out := tarWriter{countingWriter: countingWriter{Writer: io.NewOffsetWriter(file.Disk(), 0)}}
	for _, span := range kept {
		_, err := pump(&out, &countingReader{Reader: io.NewSectionReader(file.Disk(), span[0], span[1]), meter: t.p.Meter}, t.buffer)
		out.err = cmp.Or(out.err, err)
	}
	if out.end(20); out.err != nil || file.Disk().Truncate(out.count) != nil {
		t.fatalf("%s: Cannot write: %v", escape(t.archive), cmp.Or(out.err, error(syscall.EIO)))
	}
	t.warnOfMissing()
}
