package compare

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/vsh/vsh/internal/text/diff"
	"github.com/vsh/vsh/internal/text/glob"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

// An operand is one of two files under comparison.
type operand struct {
	name, label string
	info        *vfs.Info // nil if it is missing and taken for empty
	parent      *operand
	lines       []string
}

type pair [2]*operand

func (f *operand) is(kind fs.FileMode) bool { return f.info != nil && f.info.Mode().Type() == kind }

func (f *operand) kind() string {
	switch {
	case f.is(fs.ModeDir):
		return "directory"
	case f.is(fs.ModeSymlink):
		return "symbolic link"
	case f.is(fs.ModeNamedPipe):
		return "fifo"
	case f.info != nil && !f.is(0):
		return "character special file"
	case f.info == nil || f.info.Size() == 0:
		return "regular empty file"
	}
	return "regular file"
}

func (d *differ) differ() { d.Status = max(d.Status, 1) }

func (d *differ) stat(name string, parent *operand) (f *operand, err error) {
	switch f = (&operand{name: name, parent: parent}); {
	case name == "-":
		f.info, err = d.Stdin.Stat()
	case d.o.Has("no-dereference"):
		f.info, err = d.FS.Lstat(name)
	default:
		f.info, err = d.FS.Stat(name)
	}
	return f, err
}

func (d *differ) mayLack(side int) bool { return d.o.Has("N") || side == 0 && d.o.Has("P") }

func (d *differ) operands(names ...string) {
	var files pair
	var errs [2]error
	for i, name := range names {
		files[i], errs[i] = d.stat(name, nil)
	}
	for i, f := range files {
		if other := files[1-i]; errors.Is(errs[i], syscall.ENOENT) && d.mayLack(i) && other.info != nil {
			errs[i] = nil
		} else if f.is(fs.ModeDir) && other.info != nil && !other.is(fs.ModeDir) {
			if other.name == "-" {
				d.Fatalf("cannot compare '-' to a directory")
			}
			files[i], errs[i] = d.stat(proc.JoinPath(f.name, path.Base(other.name)), nil)
			break
		}
	}
	d.pair(files, errs)
}

func (d *differ) pair(files pair, errs [2]error) {
	for i, f := range files {
		if f.label = f.name; i < len(d.labels) {
			f.label = d.labels[i]
		}
		if errs[i] != nil {
			d.Warnf("%s: %v", f.name, errs[i])
		}
	}
	a, b := files[0], files[1]
	both := func(kind fs.FileMode) bool { return (a.is(kind) || a.info == nil) && (b.is(kind) || b.info == nil) }
	held, same := d.Meter.Held(), false
	switch {
	case errs != [2]error{}:
	case both(fs.ModeDir) && d.style == "D":
		d.Fatalf("-D option not supported with directories")
	case a.is(fs.ModeDir) && b.info != nil && a.info.Same(b.info) && d.style != "y":
	case both(fs.ModeDir) && a.parent != nil && !d.o.Has("r"):
		d.Stdout.Println("Common subdirectories: ", a.name, " and ", b.name)
	case both(fs.ModeDir):
		d.folders(files)
	case a.is(fs.ModeSymlink) && b.is(fs.ModeSymlink):
		first, _ := d.FS.Readlink(a.name)
		second, _ := d.FS.Readlink(b.name)
		if same = first == second; !same {
			d.Stdout.Println("Symbolic links ", a.name, " and ", b.name, " differ")
			d.differ()
		}
	case !both(0) && (a.parent != nil || slices.ContainsFunc(files[:], func(f *operand) bool { return f.is(fs.ModeDir) || f.is(fs.ModeSymlink) })):
		d.Stdout.Println("File ", a.label, " is a ", a.kind(), " while file ", b.label, " is a ", b.kind())
		d.differ()
	case d.o.Has("q") && d.exact() && a.is(0) && b.is(0) && a.info.Size() != b.info.Size() && a.name != "-" && b.name != "-":
		d.Stdout.Println("Files ", a.label, " and ", b.label, " differ")
		d.differ()
	default:
		same = d.files(files)
	}
	if same && d.o.Has("s") {
		d.Stdout.Println("Files ", a.label, " and ", b.label, " are identical")
	}
	d.Meter.Release(max(0, d.Meter.Held()-held))
}

// exact reports whether files that differ in any byte differ.
func (d *differ) exact() bool {
	return d.compare.Key == nil && d.trivial == nil && !d.o.Has("strip-trailing-cr")
}

func (d *differ) order(a, b string) int {
	if d.foldNames {
		return strings.Compare(lowerASCII(a), lowerASCII(b))
	}
	return strings.Compare(a, b)
}

func (d *differ) list(folder *operand) (names []string, err error) {
	if folder.info == nil {
		return nil, nil
	}
	entries, err := d.FS.ReadDir(folder.name)
	for _, e := range entries {
		d.Meter.Reserve(len(e.Name) + 48)
		if !slices.ContainsFunc(d.excluded, func(p *glob.Pattern) bool { return p.Match(d.Meter, e.Name) }) &&
			(folder.parent != nil || d.order(e.Name, d.o.Value("S", "")) >= 0) {
			names = append(names, e.Name)
		}
	}
	slices.SortStableFunc(names, d.order)
	return names, err
}

func (f *operand) loops() bool {
	for above := f.parent; above != nil && f.info != nil; above = above.parent {
		if above.info != nil && above.info.Same(f.info) {
			return true
		}
	}
	return f.info == nil
}

func (d *differ) folders(folders pair) {
	if folders[0].loops() && folders[1].loops() {
		d.Warnf("%s: recursive directory loop", folders[0].name)
		return
	}
	d.Meter.Call()
	defer d.Meter.Return()
	var names [2][]string
	for i, folder := range folders {
		var err error
		if names[i], err = d.list(folder); err != nil {
			d.Warnf("%s: %v", folder.name, err)
			return
		}
	}
	for len(names[0])+len(names[1]) > 0 {
		order := len(names[1]) - len(names[0])
		if len(names[0]) > 0 && len(names[1]) > 0 {
			order = d.order(names[0][0], names[1][0])
		}
		var name [2]string
		for i, has := range [2]bool{order <= 0, order >= 0} {
			if has {
				name[i], names[i] = names[i][0], names[i][1:]
			}
		}
		d.entry(folders, name)
	}
}

func (d *differ) entry(folders pair, names [2]string) {
	var files pair
	var errs [2]error
	for i, folder := range folders {
		switch name := proc.JoinPath(folder.name, cmp.Or(names[i], names[1-i])); {
		case names[i] != "":
			files[i], errs[i] = d.stat(name, folder)
		case d.mayLack(i):
			files[i] = &operand{name: name, parent: folder}
		default:
			d.Stdout.Println("Only in ", folders[1-i].name, ": ", names[1-i])
			d.differ()
			return
		}
	}
	d.pair(files, errs)
}

// binaryWindow is how much of a file is searched for a NUL.
const binaryWindow = 4096

// files compares the contents of two files, and reports whether they are the same.
func (d *differ) files(files pair) bool {
	var inputs [2]*proc.Input
	binary, printsAll := false, d.style == "D" || d.style == "y" && !d.o.Has("suppress-common-lines")
	if files[0].name == files[1].name && !printsAll {
		return true
	}
	for i, f := range files {
		in, err := d.NewInput(strings.NewReader(""), f.name), error(nil)
		if f.info != nil {
			if in, err = d.Input(f.name); err != nil {
				d.Warnf("%s: %v", f.name, err)
				return false
			}
		}
		defer func() {
			if err := in.Close(); err != nil {
				d.Warnf("%s: %v", f.name, err)
			}
		}()
		head := in.Peek(binaryWindow)
		inputs[i], binary = in, binary || !d.o.Has("a") && bytes.IndexByte(head[:min(len(head), binaryWindow)], 0) >= 0
	}
	var same bool
	if binary || d.o.Has("q") && d.exact() {
		same = sameBytes(inputs[0], inputs[1])
	} else {
		same = d.texts(files, [2]string{inputs[0].Text(), inputs[1].Text()}, printsAll)
	}
	if same {
		return true
	}
	if d.differ(); d.o.Has("q") {
		d.Stdout.Println("Files ", files[0].label, " and ", files[1].label, " differ")
	} else if binary {
		d.Stdout.Println("Binary files ", files[0].label, " and ", files[1].label, " differ")
	}
	return false
}

func sameBytes(a, b *proc.Input) bool {
	for chunk := a.Chunk(); len(chunk) > 0; chunk = a.Chunk() {
		if !bytes.Equal(chunk, b.Take(len(chunk))) {
			return false
		}
	}
	return b.AtEnd()
}

func (d *differ) texts(files pair, texts [2]string, printsAll bool) bool {
	if texts[0] == texts[1] && !printsAll {
		return true
	}
	for i, text := range texts {
		if d.o.Has("strip-trailing-cr") {
			d.Meter.Reserve(len(text))
			text = strings.ReplaceAll(text, "\r\n", "\n")
		}
		if (d.style == "e" || d.style == "f") && text != "" && !strings.HasSuffix(text, "\n") {
			text += "\n"
			defer d.Warnf("%s: No newline at end of file\n", files[i].label)
		}
		files[i].lines = diff.Lines(d.Meter, text)
	}
	a, b := files[0].lines, files[1].lines
	edits := diff.Compare(d.Meter, a, b, d.compare)
	if d.trivial != nil {
		diff.MarkTrivial(edits, a, b, d.trivial)
	}
	same := !slices.ContainsFunc(edits, func(e diff.Edit) bool { return !e.Trivial })
	if !d.o.Has("q") && (!same || printsAll) {
		d.print(files, edits)
	}
	return same
}
