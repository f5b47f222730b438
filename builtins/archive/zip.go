package archive

import (
	"archive/zip"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/vsh/vsh/builtins/archive/internal/deflate"
	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/datetime"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

const zipUsage = `zip [OPTION]... ARCHIVE [FILE]... [-x PATTERN...]
Add files to a zip archive, in place of members of the same names.

  -r, --recurse-paths      add all that is in folders
  -j, --junk-paths         store names without their folders
  -D, --no-dir-entries     store no folders
  -y, --symlinks           store symlinks, not what they lead to
  -x, --exclude=PATTERN    leave out what these patterns match
  -i, --include=PATTERN    take only what they match
  -@, --names-stdin        take names from standard input
  -u, --update             replace only members that are older than their files
  -f, --freshen            the same, and add none
  -d, --delete             remove the members that the patterns match
  -m, --move               remove the files once they are packed
      --show-files         list the archive; also -sf
  -NUM                     the level, from 0, which only stores, to 9
  -X, --no-extra           store no exact times or owners
  -T, --test               check the archive afterwards
      --filesync           also remove the members whose files are not named; also -FS
  -O, --output-file=FILE   write the new archive to FILE
  -P, --password=TEXT      encrypt, by the format's own weak cipher
  -Z, --compression-method=NAME  store or deflate
  -g, --grow               ignored
  -q, --quiet              say nothing of what is done
Unsupported: -e --encrypt -s --split-size -R -F -c -z -l -o -t -n -b -k -U -v
`

// A zipper is one run of zip.
type zipper struct {
	p                *proc.Proc
	o                *proc.Options
	archive          string
	messages         io.Writer
	include, exclude *patternList
	self             *vfs.Info
	files            map[string]*proc.Node // by the member's name
	names            []string              // in the order found
	current          map[string]bool       // the members that --filesync need not change
	compressor       *deflate.Writer
	packed           chargedBuffer
	buffer           []byte
	zone             *time.Location
}

type chargedBuffer struct {
	meter *proc.Meter
	data  []byte
}

func (b *chargedBuffer) Write(data []byte) (int, error) {
	b.data = budget.Append(b.meter, b.data, data)
	return len(data), nil
}

// The statuses of zip.
const (
	zipBadArchive  = 3
	zipNothingToDo = 12
	zipCannotWrite = 15
	zipBadUsage    = 16
	zipCannotRead  = 18
)

func zipCommand(p *proc.Proc) error {
	p.Args = slices.Clone(p.Args)
	for i, arg := range p.Args {
		p.Args[i] = cmp.Or(map[string]string{"-sf": "--show-files", "-FS": "--filesync"}[arg], arg)
	}
	p.FailStatus = zipBadUsage
	o := p.Options(zipUsage)
	lists := splitLists(o, "x", "i")
	if len(lists[""]) == 0 {
		p.Usagef("missing archive")
	}
	z := &zipper{p: p, o: o, archive: lists[""][0], messages: p.Stdout, files: map[string]*proc.Node{}, current: map[string]bool{}, buffer: newBuffer(p),
		packed: chargedBuffer{meter: p.Meter}, zone: datetime.Zone(p.Getenv("TZ"))}
	z.include, z.exclude = z.patterns(lists["i"]), z.patterns(lists["x"])
	operands := lists[""][1:]
	if o.Has("@") {
		operands = append(operands, z.readLines("-")...)
	}
	var old []*zip.File
	if z.archive == "-" {
		z.messages = p.Stderr
	} else {
		old = z.readOld()
	}
	if o.Has("show-files") {
		return z.showFiles(old)
	}
	z.archive = o.Value("O", z.archive)
	doomed := z.patterns(nil)
	if o.Has("d") {
		doomed = z.patterns(operands)
	} else {
		z.gather(operands, old)
	}
	for _, f := range old {
		if o.Has("filesync") && !z.current[f.Name] && z.files[f.Name] == nil {
			doomed.add(f.Name)
		}
	}
	changes := len(z.names)
	for _, f := range old {
		if doomed.matches(f.Name) {
			changes++
		}
	}
	for _, text := range doomed.unused() {
		z.say("\tzip warning: name not matched: %s\n", text)
	}
	switch {
	case changes > 0:
		z.rewrite(old, doomed)
	case o.Has("filesync") && len(old) > 0:
		z.say("Archive is current\n")
	case o.Has("u", "f") && len(old) > 0:
		return proc.Exit(zipNothingToDo)
	case !o.Has("T") || len(old) == 0:
		z.fail(zipNothingToDo, "Nothing to do!", z.archive)
	}
	z.finish()
	return nil
}

func (z *zipper) say(format string, args ...any) {
	if !z.o.Has("q") {
		_, _ = fmt.Fprintf(z.messages, format, args...)
	}
}

func (z *zipper) fail(status int, what, detail string) {
	_, _ = fmt.Fprintf(z.messages, "\nzip error: %s (%s)\n", what, detail)
	panic(proc.Exit(status))
}

func (z *zipper) readLines(name string) []string {
	text, err := z.p.ReadFile(name)
	if err != nil {
		z.fail(zipCannotRead, "File not found or no read permission", name)
	}
	z.p.Meter.Reserve(16 * strings.Count(text, "\n"))
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
}

func (z *zipper) patterns(texts []string) *patternList {
	var all []string
	for _, text := range texts {
		if name, ok := strings.CutPrefix(text, "@"); ok {
			all = append(all, z.readLines(name)...)
		} else {
			all = append(all, memberName(text))
		}
	}
	return newPatternList(z.p.Meter, all, 0)
}

func memberName(name string) string {
	for name = strings.TrimLeft(name, "/"); strings.HasPrefix(name, "./"); {
		name = strings.TrimLeft(name[2:], "/")
	}
	return name
}

func (z *zipper) readOld() []*zip.File {
	if path.Ext(z.archive) == "" {
		z.archive += ".zip"
	}
	r, info, err := openZip(z.p, z.archive)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		z.fail(zipBadArchive, "Zip file structure invalid", z.archive)
	}
	z.self = info
	return r.File
}

func (z *zipper) showFiles(members []*zip.File) error {
	if z.self == nil {
		z.fail(zipCannotRead, "File not found or no read permission", z.archive)
	}
	var size uint64
	z.p.Stdout.Println("Archive contains:")
	for _, f := range members {
		z.p.Stdout.Println("  ", f.Name)
		size += f.UncompressedSize64
	}
	z.p.Stdout.Printf("Total %d entries (%d bytes)\n", len(members), size)
	return nil
}

// gather finds the files that are to be packed.
func (z *zipper) gather(operands []string, old []*zip.File) {
	follow, members := proc.FollowAll, map[string]*zip.File{}
	if z.o.Has("y") {
		follow = proc.FollowNone
	}
	refreshAll := len(operands) == 0 && z.o.Has("u", "f")
	for _, f := range old {
		if members[f.Name] = f; refreshAll && z.p.FS.Access(f.Name, 0) == nil {
			operands = append(operands, f.Name)
		}
	}
	for _, name := range operands {
		if name == "-" {
			z.p.Unsupported("packing standard input")
		}
		n, _ := z.p.Root(name, follow) // visit meets the error again
		z.visit(n, members)
	}
}

func (z *zipper) visit(n *proc.Node, members map[string]*zip.File) {
	info, err := n.Info()
	if err != nil || info.IsSymlink() && !z.o.Has("y") || !info.IsRegular() && !info.IsDir() && !info.IsSymlink() {
		z.say("\tzip warning: name not matched: %s\n", n.Path)
		return
	}
	name := n.Path
	if n.IsDir() {
		name = proc.JoinPath(name, "")
	}
	name = memberName(name)
	wanted := name != "" && (!n.IsDir() || !z.o.Has("D", "j")) && !z.exclude.matches(name) && z.include.admits(name) && (z.self == nil || !info.Same(z.self))
	if z.o.Has("j") {
		name = n.Name
	}
	switch member, other := members[name], z.files[name]; {
	case !wanted, member == nil && z.o.Has("f"):
	case member != nil && z.o.Has("filesync") && info.ModTime().Unix() == zipTime(&member.FileHeader, z.zone).Unix() && (n.IsDir() || uint64(info.Size()) == member.UncompressedSize64):
		z.current[name] = true
	case member != nil && z.o.Has("u", "f") && info.ModTime().Unix() <= zipTime(&member.FileHeader, z.zone).Unix():
	case other == nil:
		z.p.Meter.Reserve(4*len(n.Path) + 800)
		z.files[name], z.names = n, append(z.names, name)
	case path.Clean(other.Path) != path.Clean(n.Path):
		z.fail(zipBadUsage, "Invalid command arguments", "cannot repeat names in zip file")
	}
	if n.IsDir() && z.o.Has("r") {
		if err := n.Children(func(child *proc.Node) { z.visit(child, members) }); err != nil {
			z.say("\tzip warning: could not read %s: %s\n", n.Path, proc.Reason(err))
			z.p.Status = zipCannotRead
		}
	}
}

// rewrite makes the new archive under a passing name, so that a failure leaves the old one.
func (z *zipper) rewrite(old []*zip.File, doomed *patternList) {
	p, file, temporary := z.p, z.p.Descriptor(1), ""
	check := func(err error) {
		if err != nil {
			_, _ = io.WriteString(z.messages, "zip I/O error: "+proc.Reason(err))
			z.fail(zipCannotWrite, "Could not create output file", z.archive)
		}
	}
	if z.archive != "-" {
		random := make([]byte, 6)
		p.Random(random)
		dir, _ := path.Split(z.archive)
		temporary = fmt.Sprintf("%szi%x", dir, random)
		var err error
		file, err = p.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		check(err)
		defer func() { _ = p.FS.Unlink(temporary) }()
	}
	w, replaced := zip.NewWriter(file), map[string]bool{}
	for _, f := range old {
		if doomed.matches(f.Name) {
			z.say("deleting: %s\n", f.Name)
		} else if z.files[f.Name] == nil {
			check(w.Copy(f))
		} else if replaced[f.Name] = true; z.o.Has("f") {
			check(z.add(w, "freshening", f.Name, f))
		} else {
			check(z.add(w, "updating", f.Name, f))
		}
	}
	for _, name := range z.names {
		if !replaced[name] {
			check(z.add(w, "  adding", name, nil))
		}
	}
	if check(w.Close()); z.self != nil {
		check(p.FS.Chmod(temporary, z.self.Mode()))
	}
	if temporary != "" {
		check(p.FS.Rename(temporary, z.archive))
	}
}

// add packs a file. If that cannot be read, it keeps the old member, if there is one.
func (z *zipper) add(w *zip.Writer, verb, name string, old *zip.File) error {
	n := z.files[name]
	info, _ := n.Info()
	h := z.header(name, info)
	if err := z.compress(n, h, z.level(name)); err != nil {
		z.say("\tzip warning: could not open for reading: %s\n", name)
		if z.p.Status, z.files[name] = zipCannotRead, nil; old != nil {
			return w.Copy(old)
		}
		return nil
	}
	z.say("%s: %s (%s %.0f%%)\n", verb, name, [...]string{zip.Store: "stored", zip.Deflate: "deflated"}[h.Method], math.Round(saving(h.CompressedSize64, h.UncompressedSize64)))
	if z.o.Has("P") && !n.IsDir() {
		head := make([]byte, cipherHeader)
		z.p.Random(head)
		head[cipherHeader-1] = byte(h.CRC32 >> 24)
		z.packed.data = slices.Insert(budget.Grow(z.p.Meter, z.packed.data, cipherHeader, 1), 0, head...)
		newZipCipher(z.o.Value("P", "")).apply(z.packed.data, true)
		h.Flags, h.CompressedSize64 = h.Flags|1, h.CompressedSize64+cipherHeader
	}
	out, err := w.CreateRaw(h)
	if err == nil {
		_, err = out.Write(z.packed.data)
	}
	return err
}

func (z *zipper) level(name string) int {
	if z.o.Choice("Z", "-Z", "deflate", "store", "deflate") == "store" || slices.Contains([]string{".Z", ".zip", ".zoo", ".arc", ".lzh", ".arj"}, path.Ext(name)) {
		return 0
	}
	return min(z.o.Int("NUM", 6, 0, "level"), 9)
}

func (z *zipper) header(name string, info *vfs.Info) *zip.FileHeader {
	const version, utf8Name = 30, 0x800
	h := &zip.FileHeader{Name: name, CreatorVersion: version, ReaderVersion: 20}
	h.SetMode(info.Mode())
	t := time.Unix((info.ModTime().Unix()+1)&^1, 0).In(z.zone)
	if t.Year() < 1980 {
		t = time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	//nolint:staticcheck // CreateRaw writes these fields, and not Modified
	h.ModifiedDate, h.ModifiedTime = uint16((t.Year()-1980)<<9|int(t.Month())<<5|t.Day()), uint16(t.Hour()<<11|t.Minute()<<5|t.Second()/2)
	if utf8.ValidString(name) && utf8.RuneCountInString(name) < len(name) {
		h.Flags = utf8Name
	}
	if order := binary.LittleEndian; !z.o.Has("X") {
		h.Extra = order.AppendUint32([]byte("UT\x05\x00\x01"), uint32(info.ModTime().Unix()))
		owner := order.AppendUint32([]byte{4}, uint32(info.UID))
		h.Extra = slices.Concat(h.Extra, []byte("ux\x0b\x00\x01"), owner, owner)
	}
	return h
}

// compress fills z.packed, and the header's sizes. What deflating does not make smaller is stored.
func (z *zipper) compress(n *proc.Node, h *zip.FileHeader, level int) error {
	var source io.Reader = strings.NewReader("")
	if n.Type == fs.ModeSymlink {
		target, err := z.p.FS.Readlink(n.Path)
		if source, level = strings.NewReader(target), 0; err != nil {
			return err
		}
	} else if !n.IsDir() {
		file, err := z.p.Open(n.Path)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		source = &countingReader{Reader: file, meter: z.p.Meter}
	}
	var out io.Writer = &z.packed
	if z.packed.data, h.Method = z.packed.data[:0], zip.Store; level > 0 {
		if z.compressor == nil {
			z.p.Meter.Reserve(deflate.Size)
			z.compressor = deflate.NewWriter(z.p.Meter, out, level)
		}
		z.compressor.Reset(out)
		out, h.Method = z.compressor, zip.Deflate
	}
	sum := crc32.NewIEEE()
	size, err := pump(io.MultiWriter(out, sum), source, z.buffer)
	if level > 0 {
		if err = cmp.Or(err, z.compressor.Close()); err == nil && int64(len(z.packed.data)) >= size {
			return z.compress(n, h, 0)
		}
		h.Flags |= [10]uint16{1: 4, 2: 4, 8: 2, 9: 2}[level]
	}
	h.CRC32, h.UncompressedSize64, h.CompressedSize64 = sum.Sum32(), uint64(size), uint64(len(z.packed.data))
	return err
}

func (z *zipper) finish() {
	if z.o.Has("T") {
		tester := z.p.Child()
		if tester.Args = []string{"unzip", "-tqq", z.archive}; tester.Run(unzip) != 0 {
			z.fail(8, "Zip file invalid", z.archive)
		}
		z.say("test of %s OK\n", z.archive)
	}
	for _, name := range slices.Backward(z.names) {
		if n := z.files[name]; n != nil && z.o.Has("m") && n.IsDir() {
			_ = z.p.FS.Rmdir(n.Path) // it stays if something in it was left out
		} else if n != nil && z.o.Has("m") && z.p.FS.Unlink(n.Path) != nil {
			z.say("\tzip warning: error deleting %s\n", n.Path)
		}
	}
}
