package archive

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/vsh/vsh/internal/text/glob"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

// eachMember calls use for each member that the operands select, with the folder that it belongs in.
func (t *tarRun) eachMember(use func(h *tar.Header, content io.Reader, dir string)) {
	t.p.Meter.Reserve(bufferSize)
	file := t.openArchive(os.O_RDONLY, 0)
	if t.o.Has("I") {
		file = t.startFilter(file, 0, " -d")
	}
	in := bufio.NewReaderSize(&countingReader{Reader: file, meter: t.p.Meter}, bufferSize)
	var plain io.Reader = in
	f, compressed := findFormat(func(f format) bool { return f.starts(in) })
	if wanted, ok := t.compression(); ok && !t.o.Has("a") && wanted.name != f.name {
		_, _ = fmt.Fprintf(t.p.Stderr, "\n%s: stdin: not in %[1]s format\n", wanted.name)
		t.fatalf("Child returned status 1")
	} else if compressed {
		var err error
		if plain, err = f.reader(t.p.Meter, in); err != nil {
			t.failedToRead(err)
		}
	}
	counted := &countingReader{Reader: plain, meter: t.p.Meter}
	begun := !t.o.Has("K")
	t.scan(counted, func(h *tar.Header, content io.Reader) {
		if begun = begun || path.Clean(h.Name) == path.Clean(t.o.Value("K", "")); !begun || t.isExcluded(h.Name, t.excludes) {
			return
		} else if len(t.operands) == 0 {
			use(h, content, t.dir)
		} else if operand := t.selects(h.Name); operand != nil {
			use(h, content, operand.dir)
		}
	})
	if compressed || t.filter != nil { // the checksum is at the end
		if _, err := pump(io.Discard, counted, t.buffer); err != nil && err != errTrailing {
			t.failedToRead(err)
		}
	}
	if !begun {
		t.p.Warnf("%s: Not found in archive", escape(t.o.Value("K", "")))
	}
	t.reportProgress(counted.count, "Read", "read")
	t.warnOfMissing()
}

func (t *tarRun) scan(in *countingReader, use func(*tar.Header, io.Reader)) {
	t.p.Meter.Reserve(4 << 20) // the library's bound on the records of one member
	block := make([]byte, tarBlock)
	for {
		n, err := io.ReadFull(in, block)
		first, blank := in.count <= tarBlock, bytes.Count(block[:n], []byte{0}) == n
		switch {
		case err != nil && err != io.EOF && err != io.ErrUnexpectedEOF:
			t.failedToRead(err)
		case first && err != nil && (n > 0 || !t.o.Has("r", "u", "A")):
			t.p.Warnf("This does not look like a tar archive")
			return
		case blank && err == nil && t.o.Has("i"):
			continue
		case blank:
			return
		}
		r := tar.NewReader(io.MultiReader(bytes.NewReader(block[:n]), in))
		switch h, err := r.Next(); {
		case err == tar.ErrHeader && first:
			t.p.Warnf("This does not look like a tar archive")
			t.p.Warnf("Skipping to next header")
			return
		case err == tar.ErrHeader:
			t.fatalf("A member's header is damaged")
		case err != nil && err != tar.ErrInsecurePath:
			t.failedToRead(err)
		case h.Typeflag != tar.TypeXGlobalHeader:
			use(h, &countingReader{Reader: r, meter: t.p.Meter})
		}
		end := t.endOfMember(in, r)
		if _, err := io.ReadFull(in, block[:end-in.count]); err != nil {
			t.failedToRead(io.ErrUnexpectedEOF)
		}
	}
}

// endOfMember reads the rest of a member's content, and returns where the next one starts.
func (t *tarRun) endOfMember(in *countingReader, content io.Reader) int64 {
	if _, err := pump(io.Discard, &countingReader{Reader: content, meter: t.p.Meter}, t.buffer); err != nil {
		t.failedToRead(err)
	}
	return (in.count + tarBlock - 1) / tarBlock * tarBlock
}

func (t *tarRun) failedToRead(err error) {
	if errors.Is(err, io.ErrUnexpectedEOF) || err == io.EOF {
		t.fatalf("Unexpected EOF in archive")
	}
	if errors.Is(err, syscall.EISDIR) {
		t.p.Notef("%s: Cannot read: %v", escape(t.archive), err)
		t.fatalf("At beginning of tape, quitting now")
	}
	t.fatalf("%s: Cannot read: %v", escape(t.archive), err)
}

// selects returns the first operand that names a member. As in GNU's, no other is then taken to be found.
func (t *tarRun) selects(name string) *tarOperand {
	t.p.Meter.Work(len(t.operands))
	for _, operand := range t.operands {
		rest, ok := strings.CutPrefix(name, strings.TrimRight(operand.name, "/"))
		if ok && (rest == "" || rest == "/" || rest[0] == '/' && !operand.flat) || operand.pattern != nil && t.matches(operand.pattern, name) {
			if operand.found++; !t.o.Has("occurrence") || rest != "" || operand.found == t.o.Int("occurrence", 1, 1, "number") {
				return operand
			}
		}
	}
	return nil
}

func (t *tarRun) warnOfMissing() {
	warned := t.o.Has("wildcards", "no-wildcards")
	for _, operand := range t.operands {
		if operand.found == 0 && !warned && glob.HasMeta(operand.name, 0) {
			t.p.Notef("Pattern matching characters used in file names")
			t.p.Notef("Use --wildcards to enable pattern matching, or --no-wildcards to suppress this warning")
			warned = true
		}
		if operand.found == 0 {
			t.p.Warnf("%s: Not found in archive", escape(cmp.Or(strings.TrimRight(operand.name, "/"), operand.name)))
		}
	}
}

// localName returns the name that a member, or a hard link's target, gets, or "" if none is left.
func (t *tarRun) localName(name, kind, exempt string) string {
	name = t.transform(t.relative(name, kind), exempt)
	for n := t.o.Int("strip-components", 0, 0, "number of elements"); n > 0 && name != ""; n-- {
		_, name, _ = strings.Cut(strings.TrimLeft(name, "/"), "/")
		name = strings.TrimLeft(name, "/")
	}
	if name == "" || !t.o.Has("one-top-level") {
		return name
	}
	top, _, _ := strings.Cut(path.Base(t.archive), ".tar")
	if top = t.o.Value("one-top-level", strings.TrimSuffix(top, ".tgz")); strings.HasPrefix(path.Clean(name)+"/", top+"/") {
		return name
	}
	return proc.JoinPath(top, name)
}

func (t *tarRun) list(h *tar.Header) (local string) {
	if local = t.localName(h.Name, "member names", "R"); !t.o.Has("show-transformed-names") && (local != "" || t.o.Has("t")) {
		t.show(h, h.Name)
	} else if local != "" {
		t.show(h, local)
	}
	return local
}

func (t *tarRun) extract() {
	p, current, umask := t.p, "", t.p.FS.Umask|fs.ModeSetuid|fs.ModeSetgid|fs.ModeSticky
	if t.o.Last("p", "no-same-permissions") == "p" {
		umask = 0
	}
	u := &unpacker{p: p, root: "/", buffer: t.buffer}
	defer u.finish()
	t.eachMember(func(h *tar.Header, content io.Reader, dir string) {
		if dir != current {
			u.finish()
			if t.enter(dir); !t.o.Has("P") {
				u.root = p.FS.Dir()
			}
			current = dir
		}
		switch name := t.list(h); {
		case name == "":
		case !t.o.Has("P") && (hasDotDot(h.Name) || hasDotDot(name)):
			p.Warnf("%s: Member name contains '..'", escape(h.Name))
		case t.o.Has("O"):
			if _, err := pump(p.Stdout, content, t.buffer); err != nil {
				t.failedToRead(err)
			}
		case t.o.Has("to-command"):
			t.giveToCommand(h, name, content)
		case h.Typeflag == tar.TypeDir && t.o.Has("no-overwrite-dir") && p.FS.Access(name+"/", 0) == nil:
		case h.Typeflag == tar.TypeDir || t.mayReplace(name, h) && t.backUp(u, name):
			if t.o.Has("m") {
				h.ModTime = time.Time{}
			}
			if action, err := t.unpack(u, h, name, vfs.FileMode(uint32(h.Mode)&0o7777)&^umask, content); err != nil {
				p.Warnf("%s: Cannot %s: %v", escape(strings.TrimRight(name, "/")), action, err)
			}
		}
	})
}

func (t *tarRun) giveToCommand(h *tar.Header, name string, content io.Reader) {
	if h.Typeflag != tar.TypeReg {
		return
	}
	command, err := t.p.FindAt("/bin/sh", []string{"sh", "-c", t.o.Value("to-command", "")})
	if err != nil {
		t.fatalf("%v", err)
	}
	child := t.p.Child()
	child.Env = slices.Concat(t.p.Env, []string{"TAR_ARCHIVE=" + t.archive, "TAR_FILETYPE=f", "TAR_FILENAME=" + name, "TAR_REALNAME=" + h.Name,
		fmt.Sprintf("TAR_MODE=%04o", h.Mode), fmt.Sprint("TAR_SIZE=", h.Size), fmt.Sprint("TAR_MTIME=", h.ModTime.Unix()),
		fmt.Sprint("TAR_UID=", h.Uid), fmt.Sprint("TAR_GID=", h.Gid), "TAR_UNAME=" + h.Uname, "TAR_GNAME=" + h.Gname})
	r, w := t.p.Pipe()
	t.p.Give(child, 0, r)
	child.Start(command)
	for {
		n, err := content.Read(t.buffer)
		if _, closed := w.WriteNoSignal(t.buffer[:n]); err != nil || closed != nil { // reading on meets a fault of the archive again
			break
		}
	}
	if _ = w.Close(); t.p.Wait(child) != 0 {
		t.p.Warnf("%d: Child returned status %d", child.PID(), child.Status)
	}
}

// backUp reports whether a name is free to be replaced.
func (t *tarRun) backUp(u *unpacker, name string) bool {
	if !t.o.Has("backup", "suffix") {
		return true
	}
	control := t.o.Choice("backup", "--backup", "existing", "none off", "simple never", "existing nil", "numbered t")
	if old, err := t.p.FS.Lstat(name); err != nil || old.IsDir() || control == "none" || u.confine(path.Dir(name)) != nil {
		return true
	}
	saved, n := name+t.o.Value("suffix", "~"), 1
	for ; t.p.FS.Access(fmt.Sprintf("%s.~%d~", name, n), 0) == nil; n++ {
		t.p.Meter.Work(10)
	}
	if control == "numbered" || control == "existing" && n > 1 {
		saved = fmt.Sprintf("%s.~%d~", name, n)
	}
	err := t.p.FS.Rename(name, saved)
	if err != nil {
		t.p.Warnf("%s: Cannot rename to %s: %v", escape(name), quote.Curly(saved), err)
	} else if t.verbosity > 0 {
		_, _ = fmt.Fprintf(t.listing, "Renaming %s to %s\n", quote.Curly(name), quote.Curly(saved))
	}
	return err == nil
}

func (t *tarRun) mayReplace(name string, h *tar.Header) bool {
	rule := t.o.Last("k", "skip-old-files", "keep-newer-files")
	if rule == "" {
		return true
	}
	switch old, err := t.p.FS.Lstat(name); {
	case err != nil || rule == "keep-newer-files" && old.ModTime().Before(h.ModTime):
		return true
	case rule == "k" && h.Typeflag == tar.TypeSymlink && !hasDotDot(h.Linkname) && !path.IsAbs(h.Linkname):
		t.p.Warnf("%s: Cannot create symlink to %s: File exists", escape(name), quote.Curly(h.Linkname))
	case rule == "k":
		t.p.Warnf("%s: Cannot open: File exists", escape(name))
	case rule == "skip-old-files" && t.verbosity > 0:
		t.notice("existing-file", "%s: skipping existing file", escape(name))
	case rule == "keep-newer-files":
		t.notice("ignore-newer", "Current %s is newer or same age", quote.Curly(name))
	}
	return false
}

// unpack makes one file. With an error it returns what could not be done.
func (t *tarRun) unpack(u *unpacker, h *tar.Header, name string, mode fs.FileMode, content io.Reader) (action string, err error) {
	view := t.p.FS
	switch h.Typeflag {
	case tar.TypeDir:
		return "mkdir", u.makeFolder(name, mode, h.ModTime)
	case tar.TypeLink:
		target := t.localName(h.Linkname, "hard link targets", "H")
		if err = u.confine(path.Dir(target)); err == nil && !t.o.Has("P") && hasDotDot(target) {
			err = errOutside
		} else if err == nil && path.Clean(target) != path.Clean(name) {
			err = u.place(name, func() error { return view.Link(target, name) })
		}
		return "hard link to " + quote.Curly(target), err
	case tar.TypeSymlink:
		target := t.transform(h.Linkname, "S")
		if err := u.makeSymlink(target, name); err != nil {
			return "create symlink to " + quote.Curly(target), err
		}
		return "utime", view.Chtimes(name, time.Time{}, h.ModTime, false)
	case tar.TypeChar, tar.TypeBlock:
		return "mknod", syscall.EPERM
	case tar.TypeFifo:
		if err := u.place(name, func() error { return view.Mkfifo(name, mode) }); err != nil {
			return "mkfifo", err
		}
	default:
		file, err := u.createFile(name, mode)
		if err != nil {
			return "open", err
		}
		defer func() { _ = file.Close() }()
		out := &countingWriter{Writer: file}
		if _, err := pump(out, content, t.buffer); out.err != nil {
			return "write", out.err
		} else if err != nil {
			t.failedToRead(err)
		}
	}
	if mode&view.Umask != 0 {
		err = view.Chmod(name, mode)
	}
	return "utime", cmp.Or(err, view.Chtimes(name, time.Time{}, h.ModTime, false))
}

func (t *tarRun) compare(h *tar.Header, content io.Reader, dir string) {
	p := t.p
	t.enter(dir)
	name := t.list(h)
	differs := func(holds bool, what string) bool {
		if holds {
			p.Stdout.Println(escape(strings.TrimRight(name, "/")), ": ", what)
			p.Status = max(p.Status, 1)
		}
		return holds
	}
	info, err := p.FS.Lstat(name)
	switch {
	case name == "":
	case err != nil:
		p.Notef("%s: Warning: Cannot stat: %v", escape(name), err)
		p.Status = max(p.Status, 1)
	case h.Typeflag == tar.TypeLink:
		other, err := p.FS.Lstat(h.Linkname)
		differs(err != nil || !other.Same(info), "Not linked to "+escape(h.Linkname))
	case differs(info.Mode().Type() != h.FileInfo().Mode().Type(), "File type differs"):
	case info.IsSymlink():
		target, _ := p.FS.Readlink(name)
		differs(target != h.Linkname, "Symlink differs")
	default:
		if differs(int64(vfs.UnixMode(info.Mode())) != h.Mode&0o7777, "Mode differs"); info.IsRegular() {
			differs(info.UID != h.Uid, "Uid differs")
			differs(info.UID != h.Gid, "Gid differs")
			differs(info.ModTime().Unix() != h.ModTime.Unix(), "Mod time differs")
			_ = differs(info.Size() != h.Size, "Size differs") || differs(!t.hasContent(name, content), "Contents differ")
		}
	}
}

func (t *tarRun) hasContent(name string, content io.Reader) bool {
	file, err := t.p.Open(name)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	for want, have := t.buffer[:bufferSize/2], t.buffer[bufferSize/2:]; ; {
		n, err := io.ReadFull(content, want)
		if m, _ := io.ReadFull(file, have); !bytes.Equal(want[:n], have[:m]) || err != nil {
			return bytes.Equal(want[:n], have[:m])
		}
	}
}
