package archive

import (
	"archive/zip"
	"cmp"
	"compress/flate"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/text/datetime"
	"github.com/vsh/vsh/internal/text/glob"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

const unzipUsage = `unzip [OPTION]... ARCHIVE [PATTERN]... [-x PATTERN...] [-d DIR]
Unpack the members of a zip archive.

  -d DIR      unpack into DIR
  -x PATTERN  leave out what these patterns match
  -C          patterns match in either case
  -j          drop the folders from names
  -o          overwrite without asking
  -n          never overwrite
  -u          overwrite only older files
  -f          the same, and make none
  -D          do not restore the times of folders; twice, of files
  -p          unpack to standard output
  -c          the same, with their names
  -t          only check them
  -l          list them
  -v          list them with more details
  -z          print the archive's comment
  -Z          list them as zipinfo does
  -1          with -Z, list only their names
  -P TEXT     the password
  -q          say less; twice, still less
  -b          ignored
Unsupported: -a -L -K -X -T -U -W -M -O -I -h -m -s -2
`

// An unzipper is one run of unzip.
type unzipper struct {
	unpacker
	o         *proc.Options
	archive   string
	quiet     int
	overwrite string // "o", "n", or "" to ask
	zone      *time.Location
	links     [][2]string // names and targets, which are made last
}

// The statuses of unzip.
const (
	unzipWarning     = 1
	unzipCorrupt     = 2
	unzipNoArchive   = 9
	unzipBadUsage    = 10
	unzipNoMatch     = 11
	unzipCannotWrite = 50
	unzipBadMethod   = 81
	unzipBadPassword = 82
)

func unzip(p *proc.Proc) error {
	p.FailStatus = unzipBadUsage
	o := p.Options(unzipUsage)
	lists := splitLists(o, "x")
	if len(lists[""]) == 0 {
		p.Usagef("missing archive")
	}
	z := &unzipper{unpacker: unpacker{p: p, buffer: newBuffer(p)}, o: o, quiet: len(o.Values("q")), overwrite: o.Last("o", "n"), zone: datetime.Zone(p.Getenv("TZ"))}
	if o.Has("p", "1") || o.Has("Z") && len(lists[""]) > 1 {
		z.quiet = 2
	}
	r, size := z.open(lists[""][0])
	if r.Comment != "" && (z.quiet == 0 && !o.Has("Z") || o.Has("z")) {
		p.Stdout.Println(strings.TrimSuffix(r.Comment, "\n"))
	}
	var flags glob.Flags
	if o.Has("C") {
		flags = glob.Fold
	}
	include, exclude := newPatternList(p.Meter, lists[""][1:], flags), newPatternList(p.Meter, lists["x"], flags)
	total := len(r.File)
	members := slices.DeleteFunc(r.File, func(f *zip.File) bool { return !include.admits(f.Name) || exclude.matches(f.Name) })
	switch {
	case o.Has("z"):
		return nil
	case total == 0:
		z.warn(unzipWarning, "warning [%s]:  zipfile is empty\n", z.archive)
		return nil
	case o.Has("Z"):
		z.describe(members, size)
	case o.Has("l", "v"):
		if z.list(members); len(members) == 0 {
			p.Status = unzipNoMatch
		}
		return nil
	case o.Has("t", "p", "c"):
		for _, f := range members {
			z.read(f)
		}
	default:
		z.extract(members)
	}
	for _, text := range include.unused() {
		z.warn(unzipNoMatch, "caution: filename not matched:  %s\n", text)
	}
	for _, text := range exclude.unused() {
		z.warn(0, "caution: excluded filename not matched:  %s\n", text)
	}
	if o.Has("t") && p.Status != 0 {
		p.Stdout.Println("At least one error was detected in ", z.archive, ".")
	} else if o.Has("t") && z.quiet < 2 && len(o.Args) > 1 {
		p.Stdout.Printf("No errors detected in %s for the %d file%s tested.\n", z.archive, len(members), plural(len(members)))
	} else if o.Has("t") && z.quiet < 2 {
		p.Stdout.Println("No errors detected in compressed data of ", z.archive, ".")
	}
	return nil
}

func (z *unzipper) say(format string, args ...any) {
	if z.quiet == 0 {
		z.p.Stdout.Printf(format, args...)
	}
}

// warn writes to standard error, except that a test's whole report is on standard output.
func (z *unzipper) warn(status int, format string, args ...any) {
	if z.p.Status = max(z.p.Status, status); z.o.Has("t") {
		z.p.Stdout.Printf(format, args...)
	} else {
		_, _ = fmt.Fprintf(z.p.Stderr, format, args...)
	}
}

func (z *unzipper) open(name string) (*zip.Reader, int64) {
	found := ""
	for _, z.archive = range []string{name, name + ".zip", name + ".ZIP"} {
		r, info, err := openZip(z.p, z.archive)
		if err == nil {
			z.say("Archive:  %s\n", z.archive)
			return r, info.Size()
		} else if !errors.Is(err, fs.ErrNotExist) {
			found = cmp.Or(found, z.archive)
		}
	}
	if found == "" {
		z.warn(unzipNoArchive, "unzip:  cannot find or open %s, %[1]s.zip or %[1]s.ZIP.\n", name)
	} else {
		z.say("Archive:  %s\n", found)
		z.warn(unzipNoArchive, "unzip:  cannot find zipfile directory in %s: it is not a zip file, or is cut short\n", found)
	}
	panic(proc.Exit(unzipNoArchive))
}

// copy writes a member's content, and reports whether that was whole.
func (z *unzipper) copy(w io.Writer, f *zip.File) bool {
	out := &countingWriter{Writer: w}
	sum := crc32.NewIEEE()
	r, err := z.content(f)
	if err == nil {
		_, err = pump(io.MultiWriter(out, sum), &countingReader{Reader: r, meter: z.p.Meter}, z.buffer)
	}
	if err == nil && f.Flags&1 != 0 && sum.Sum32() != f.CRC32 {
		err = zip.ErrChecksum
	}
	if out.err != nil {
		z.warn(unzipCannotWrite, "%s:  write error: %s\n", f.Name, proc.Reason(out.err))
	} else if err == zip.ErrChecksum {
		z.warn(unzipCorrupt, "%s:  bad CRC\n", f.Name)
	} else if err != nil {
		z.warn(unzipCorrupt, "%s:  invalid compressed data to inflate\n", f.Name)
	}
	return err == nil
}

var errPassword = errors.New("incorrect password")

func (z *unzipper) content(f *zip.File) (io.Reader, error) {
	if f.Flags&1 == 0 {
		return f.Open()
	}
	raw, err := f.OpenRaw()
	if err != nil {
		return nil, err
	}
	var head [cipherHeader]byte
	plain, check := decipherer{raw, newZipCipher(z.o.Value("P", ""))}, byte(f.CRC32>>24)
	if f.Flags&8 != 0 { // the CRC was not known in time
		check = byte(f.ModifiedTime >> 8) //nolint:staticcheck // it is the stored field that counts
	}
	if _, err := io.ReadFull(plain, head[:]); err != nil || head[cipherHeader-1] != check {
		return nil, errPassword
	} else if f.Method == zip.Store {
		return plain, nil
	}
	return io.LimitReader(flate.NewReader(plain), int64(min(f.UncompressedSize64, math.MaxInt64))), nil
}

func (z *unzipper) canRead(f *zip.File) bool {
	if f.Method == zip.Store || f.Method == zip.Deflate {
		if f.Flags&1 == 0 {
			return true
		}
		_, err := z.content(f)
		if err != nil {
			z.warn(unzipBadPassword, "   skipping: %-22s  %s\n", f.Name, map[bool]string{true: "incorrect password", false: "unable to get password"}[z.o.Has("P")])
		}
		return err == nil
	}
	lack := fmt.Sprint("compression method ", f.Method)
	z.p.ReportUnsupported("unzip " + lack)
	z.warn(unzipBadMethod, "   skipping: %-22s  %s is not supported in vsh\n", f.Name, lack)
	return false
}

func (z *unzipper) announce(f *zip.File, name string) {
	if f.Method == zip.Store {
		z.say(" extracting: %-22s  \n", name)
	} else {
		z.say("  inflating: %-22s  \n", name)
	}
}

func (z *unzipper) read(f *zip.File) {
	if !z.canRead(f) {
		return
	}
	if !z.o.Has("t") {
		z.announce(f, f.Name)
		z.copy(z.p.Stdout, f)
		z.say("\n")
	} else if z.copy(io.Discard, f) {
		z.say("    testing: %-22s   OK\n", f.Name)
	}
}

func (z *unzipper) extract(members []*zip.File) {
	dir := z.o.Value("d", "")
	err := z.p.FS.Mkdir(cmp.Or(dir, "."), 0o777)
	if err == nil || errors.Is(err, fs.ErrExist) {
		z.root, err = z.p.FS.Realpath(cmp.Or(dir, "."))
	}
	if err != nil {
		z.warn(unzipCorrupt, "checkdir:  cannot create extraction directory: %s\n           %s\n", dir, proc.Reason(err))
		panic(proc.Exit(unzipCorrupt))
	}
	defer z.finish()
	for _, f := range members {
		if name := z.localName(f); name != "" && z.canRead(f) {
			z.check(proc.JoinPath(dir, name), z.unpack(f, proc.JoinPath(dir, name)))
		}
	}
	if len(z.links) > 0 {
		z.say("finishing deferred symbolic links:\n")
	}
	for _, link := range z.links {
		z.say("  %-22s -> %s\n", link[0], link[1])
		z.check(link[0], z.makeSymlink(link[1], link[0]))
	}
}

func (z *unzipper) check(name string, err error) {
	if err != nil {
		z.warn(unzipCannotWrite, "error:  cannot create %s\n        %s\n", name, proc.Reason(err))
	}
}

// localName drops what would lead a name out of the folder.
func (z *unzipper) localName(f *zip.File) string {
	if z.o.Has("j") {
		if _, name := path.Split(f.Name); name != ".." {
			return name
		}
		return ""
	}
	if strings.HasPrefix(f.Name, "/") {
		z.warn(unzipWarning, "warning:  stripped absolute path spec from %s\n", f.Name)
	}
	if hasDotDot(f.Name) {
		z.say("warning:  skipped \"../\" path component(s) in %s\n", f.Name)
		z.p.Status = max(z.p.Status, unzipWarning)
	}
	name := strings.Join(slices.DeleteFunc(strings.Split(f.Name, "/"), func(part string) bool { return part == "" || part == "." || part == ".." }), "/")
	if strings.HasSuffix(f.Name, "/") {
		return proc.JoinPath(name, "")
	}
	return name
}

func (z *unzipper) unpack(f *zip.File, name string) error {
	const unix = 3
	view, mode, mtime := z.p.FS, f.Mode().Perm(), zipTime(&f.FileHeader, z.zone)
	if f.CreatorVersion>>8 != unix || f.ExternalAttrs>>16 == 0 {
		if mode = 0o666 &^ view.Umask; strings.HasSuffix(name, "/") {
			mode = 0o777 &^ view.Umask
		}
	}
	old, _ := view.Lstat(name)
	if old != nil && !old.IsDir() && !z.mayReplace(name, old, mtime) || old == nil && z.o.Has("f") {
		return nil
	}
	if n := len(z.o.Values("D")); n > 1 || n == 1 && strings.HasSuffix(name, "/") {
		mtime = time.Time{}
	}
	switch {
	case strings.HasSuffix(name, "/") && old != nil:
		return nil
	case strings.HasSuffix(name, "/"):
		z.say("   creating: %s\n", name)
		return z.makeFolder(name, mode, mtime)
	case f.Mode().Type() == fs.ModeSymlink && f.UncompressedSize64 < 4096:
		var target strings.Builder
		if z.p.Meter.Reserve(len(name) + int(f.UncompressedSize64) + 64); z.copy(&target, f) {
			z.say("    linking: %-22s  -> %s \n", name, target.String())
			z.links = append(z.links, [2]string{name, target.String()})
		}
		return nil
	}
	file, err := z.createFile(name, 0o600)
	if err != nil {
		return err
	}
	z.announce(f, name)
	z.copy(file, f)
	return cmp.Or(file.Close(), view.Chmod(name, mode), view.Chtimes(name, mtime, mtime, false))
}

func (z *unzipper) mayReplace(name string, old *vfs.Info, mtime time.Time) bool {
	if z.o.Has("u", "f") && old.ModTime().Unix() >= mtime.Unix() {
		return false
	}
	for z.overwrite == "" {
		z.warn(0, "replace %s? [y]es, [n]o, [A]ll, [N]one, [r]ename: ", name)
		switch answer := z.p.Answer(); answer[:min(1, len(answer))] {
		case "":
			z.warn(unzipWarning, " NULL\n(EOF or read error, treating as \"[N]one\" ...)\n")
			z.overwrite = "n"
		case "y", "Y", "n":
			return answer[0] != 'n'
		case "A":
			z.overwrite = "o"
		case "N":
			z.overwrite = "n"
		case "r":
			z.p.Unsupported("renaming")
		default:
			z.warn(0, "error:  invalid response [%s]\n", strings.TrimSpace(answer))
		}
	}
	return z.overwrite == "o"
}
