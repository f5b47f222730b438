package compare

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/text/diff"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

const patchUsage = `patch [OPTION]... [FILE [PATCH]]
Apply a patch in the unified, context or normal format. Questions get their default answers.

  -p, --strip=NUM              take NUM folders off the names in the patch
  -i, --input=PATCH            read the patch from a file
  -d, --directory=DIR          work in DIR
  -o, --output=FILE            write the result to FILE; - is standard output
  -R, --reverse                undo the patch
  -N, --forward                skip a patch that seems to be applied already
  -t, --batch                  undo such a patch
  -f, --force                  try to apply it
  -F, --fuzz=NUM               pass over up to NUM lines of context, not 2
  -l, --ignore-whitespace      match lines whatever their amounts of white space
      --binary                 keep the CRs of a patch that has CRLF line ends
      --dry-run                change nothing
  -s, --quiet, --silent        print only errors
      --verbose                tell what was read, and report every hunk
  -r, --reject-file=FILE       where hunks that fail go; - drops them
      --reject-format=FORMAT   context or unified
  -E, --remove-empty-files     remove a file that ends up empty
  -Z, -T, --set-utc, --set-time  give files the times in the patch
  -b, --backup                 keep the original of each file
      --backup-if-mismatch     keep it if the patch did not fit exactly, as by default
      --no-backup-if-mismatch, --posix  do not
  -V, --version-control=STYLE  name backups in the simple, numbered or existing style
  -z, --suffix=SUFFIX          end their names in SUFFIX, not .orig
  -B, --prefix=PREFIX          start their paths with PREFIX
  -Y, --basename-prefix=PREFIX  start their names with PREFIX
      --read-only=ACTION       ignore, warn or fail if a file is read-only
      --follow-symlinks        patch the files that symlinks lead to
  -u, -c, -n, --unified, --context, --normal  ignored: the format is recognised
  -g, --get=NUM                ignored
      --version, -v            print the version
Unsupported: -e --ed -D --ifdef --merge --quoting-style
`

type patcher struct {
	*proc.Proc
	o                   *proc.Options
	strip, maxFuzz      int
	dryRun, looseSpaces bool
	result              *proc.Writer      // standard output, if the patched text goes there
	written             map[string]bool   // so that a second patch to a file neither backs it up nor empties its rejects
	originals           map[string]string // of files that a git patch has changed, as its later parts may copy them
}

func (t *patcher) fatalf(format string, args ...any) { t.Fatalf("**** "+format, args...) }

func (t *patcher) sayf(format string, args ...any) {
	if t.o.Last("s", "verbose") != "s" {
		t.Stdout.Printf(format, args...)
	}
}

func (t *patcher) count(name, what string, fallback int) int {
	text := t.o.Value(name, strconv.Itoa(fallback))
	n, err := strconv.Atoi(text)
	if err != nil {
		t.fatalf("%s %s is not a number", what, quote.Shell.Quote(text))
	} else if n < 0 && t.o.Has(name) {
		t.fatalf("%s %s is negative", what, text)
	}
	return n
}

func patch(p *proc.Proc) error {
	p.FailStatus = trouble
	o := p.Options(patchUsage)
	if len(o.Args) > 2 {
		usagef(p, "%s: extra operand", o.Args[2])
	}
	t := &patcher{Proc: p, o: o, dryRun: o.Has("dry-run"), looseSpaces: o.Has("l"), written: map[string]bool{}, originals: map[string]string{}}
	t.strip, t.maxFuzz = t.count("p", "strip count", -1), t.count("F", "fuzz factor", 2)
	for _, dir := range o.Values("d") {
		if err := p.FS.Chdir(dir); err != nil {
			t.fatalf("Can't change to directory %s : %v", quote.Shell.Quote(dir), err)
		}
	}
	source := o.Arg(1, o.Value("i", "-"))
	text, err := p.ReadFile(source)
	if err != nil {
		t.fatalf("Can't open patch file %s : %v", quote.Shell.Quote(source), err)
	}
	if o.Value("o", "") == "-" {
		stdout := p.Stdout
		t.result, p.Stdout = stdout, p.NewWriter(p.Stderr)
		defer func() {
			p.Stdout.Flush()
			p.Stdout = stdout
		}()
	}
	whole := strings.LastIndexByte(text, '\n') + 1
	r, found := &patchReader{patcher: t, lines: diff.Lines(p.Meter, text[:whole])}, false
	if whole < len(text) && text[whole] == '\\' {
		r.lines = append(r.lines, text[whole:]+"\n")
	} else if whole < len(text) {
		r.cut = true
	}
	for f := r.next(); f != nil; f = r.next() {
		if o.Has("verbose") {
			t.describe(f, found)
		}
		found = true
		t.file(r, f)
	}
	if o.Has("verbose") && found {
		t.sayf("done\n")
	}
	if r.noticeCut(); !found && text != "" {
		t.fatalf("Only garbage was found in the patch input.")
	}
	return nil
}

func (t *patcher) describe(f *filePatch, later bool) {
	opening, kind := "Looks", map[byte]string{'u': "unified", 'c': "new-style context", 'n': "normal"}[f.format]
	if later {
		opening = "The next patch looks"
	}
	t.sayf("Hmm...  %s like a %s diff to me...\n", opening, kind)
	t.showLeading(f)
}

func (t *patcher) showLeading(f *filePatch) {
	if len(f.leading) > 0 {
		t.Stdout.Print("The text leading up to this was:\n--------------------------\n|", strings.Join(f.leading, "|"), "--------------------------\n")
	}
}

func (t *patcher) stat(name string) *vfs.Info {
	info, _ := t.FS.Lstat(name)
	if t.o.Has("follow-symlinks") {
		info, _ = t.FS.Stat(name)
	}
	return info
}

// chooseFile returns the file to patch: of the names that exist, or failing that of those that may be made, the shortest.
func (a *application) chooseFile() string {
	names := []string{a.sides[0].name, a.sides[1].name}
	if names[0] == "" && names[1] == "" {
		names[0] = a.index
	}
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		dangerous := !isSafe(name)
		if dangerous && len(a.o.Args) == 0 {
			a.Stdout.Println("Ignoring potentially dangerous file name ", quote.Shell.Quote(name))
		}
		return name == "" || dangerous
	})
	slices.SortStableFunc(names, func(x, y string) int {
		return cmp.Or(strings.Count(x, "/")-strings.Count(y, "/"), len(path.Base(x))-len(path.Base(y)), len(x)-len(y))
	})
	if len(a.o.Args) > 0 {
		names = a.o.Args[:1]
	} else if len(names) == 0 {
		return ""
	}
	name := names[max(0, slices.IndexFunc(names, func(name string) bool { return a.stat(name) != nil }))]
	info, clash := a.stat(name), ""
	switch old, fresh := a.old().nothing, a.fresh().nothing; {
	case info == nil && fresh != 0 && (fresh != sideEmpty || old != sideAbsent):
		clash = "delete the file %s,\nwhich does not exist!"
	case info != nil && info.Size() == 0 && fresh != 0 && (old != sideEmpty || fresh != sideAbsent):
		clash = "empty out the file %s,\nwhich is already empty!"
	case info != nil && info.Size() > 0 && old == sideAbsent:
		clash = "create the file %s,\nwhich already exists!"
	}
	if when := ""; clash != "" {
		if a.reversed {
			when = ", when reversed,"
		}
		a.offerReversal("The next patch" + when + " would " + fmt.Sprintf(clash, quote.Shell.Quote(name)))
	} else if info == nil && a.old().nothing == 0 && len(a.o.Args) == 0 {
		return ""
	}
	return name
}

func (a *application) noFile(line int) {
	if a.sayf("can't find file to patch at input line %d\n", line); a.strip < 0 && a.format != 'n' {
		a.sayf("Perhaps you should have used the -p or --strip option?\n")
	} else if a.format != 'n' {
		a.sayf("Perhaps you used the wrong -p or --strip option?\n")
	}
	if !a.o.Has("verbose") {
		a.showLeading(a.filePatch)
	}
	if a.skipped = true; a.o.Has("f", "t") {
		a.Stdout.Println("No file to patch.  Skipping patch.")
	} else {
		a.Stdout.Print("File to patch: \nSkip this patch? [y] \n")
		a.sayf("Skipping patch.\n")
	}
}

func (t *patcher) file(r *patchReader, f *filePatch) {
	a := &application{patcher: t, filePatch: f, reversed: t.o.Has("R")}
	source := a.chooseFile()
	if f.indent > 0 {
		t.sayf("(Patch is indented %s.)\n", plural(f.indent, "space"))
	}
	if f.stripCR {
		t.sayf("(Stripping trailing CRs from patch; use --binary to disable.)\n")
	}
	target, info := source, t.stat(source)
	if a.skipped {
		source = ""
	} else if source == "" {
		a.noFile(r.at + 1)
	} else if f.verb != "" && len(t.o.Args) == 0 && a.old().name != "" && a.fresh().name != "" && isSafe(a.fresh().name) && isSafe(a.old().name) {
		if target = a.fresh().name; t.stat(a.old().name) != nil {
			source, info = a.old().name, t.stat(a.old().name)
		}
	}
	if target = t.o.Value("o", target); !a.skipped {
		a.open(source, target, info)
	}
	for h := r.hunk(); h != nil; h = r.hunk() {
		a.hunk(h)
	}
	if !a.skipped {
		a.copyTo(len(a.input))
		a.save(source, target, info)
	}
	if a.skipped || a.failed > 0 {
		t.Status = 1
	}
	if a.failed > 0 {
		a.saveRejects(source, target)
	}
}

func isSafe(name string) bool {
	return !path.IsAbs(name) && !slices.Contains(strings.Split(name, "/"), "..")
}

func (a *application) isLink() bool { return cmp.Or(a.old().mode, a.fresh().mode) == diff.Symlink }

func (a *application) open(source, target string, info *vfs.Info) {
	name, kind, action := quote.Shell.Quote(source), "file", "patching"
	if a.isLink() {
		kind = "symbolic link"
	}
	switch readOnly := a.o.Choice("read-only", "--read-only", "warn", "ignore", "warn", "fail"); {
	case a.binary:
		a.Stdout.Println("File ", name, ": git binary diffs are not supported.")
		a.skipped = true
	case info != nil && (a.isLink() && !info.IsSymlink() || !a.isLink() && !info.IsRegular()):
		a.Stdout.Println("File ", name, " is not a ", strings.Replace(kind, "file", "regular file", 1), " -- refusing to patch")
		a.skipped = true
	case info == nil || info.Mode()&vfs.Writable != 0 || readOnly == "ignore" || a.o.Has("o"):
	case readOnly == "warn":
		a.Stdout.Println("File ", name, " is read-only; trying to patch anyway")
	default:
		a.Stdout.Println("File ", name, " is read-only; refusing to patch")
		a.skipped = true
	}
	if a.skipped {
		return
	} else if a.dryRun {
		action = "checking"
	}
	if a.sayf("%s %s %s", action, kind, quote.Shell.Quote(target)); source != target {
		a.sayf(" (%s from %s)", cmp.Or(a.verb, "read"), source)
	} else if a.verb != "" {
		a.sayf(" (already %s from %s)", a.verb, a.old().name)
	}
	if a.sayf("\n"); a.o.Has("verbose") {
		a.sayf("Using Plan A...\n")
	}
	text, changed := a.originals[source]
	var err error
	switch {
	case changed && a.verb != "" || info == nil:
	case info.IsSymlink():
		text, err = a.FS.Readlink(source)
	default:
		text, err = a.ReadFile(source)
	}
	if err != nil {
		a.fatalf("Can't open file %s : %v", name, err)
	} else if a.input = diff.Lines(a.Meter, text); a.git && !changed {
		a.originals[source] = text
	}
}

func (a *application) save(source, target string, info *vfs.Info) {
	mode, remove := 0o666&^a.FS.Umask, len(a.output) == 0 && (a.fresh().nothing == sideAbsent || a.o.Has("E")) && !a.o.Has("o")
	if a.fresh().nothing == sideAbsent && len(a.output) > 0 && !a.o.Has("o") {
		a.sayf("Not deleting file %s as content differs from patch\n", quote.Shell.Quote(target))
		a.Status = 1
	}
	if a.dryRun {
		return
	} else if a.result != nil {
		a.result.Put(a.output)
		return
	}
	if wanted := a.fresh().mode; wanted != 0 && wanted != a.old().mode {
		mode = fs.FileMode(wanted).Perm()
	} else if a.o.Has("o") {
		mode = 0o600
	} else if info != nil {
		mode = info.Mode().Perm()
	}
	if !a.written[target] && !a.o.Has("o") && (a.o.Has("b") || a.inexact && a.o.Last("backup-if-mismatch", "no-backup-if-mismatch") != "no-backup-if-mismatch") {
		backup := a.backupName(target)
		if a.write(backup, []byte(strings.Join(a.input, "")), mode, false); info != nil && a.failed < a.hunks {
			a.check(backup, a.FS.Chtimes(backup, info.AccessTime(), info.ModTime(), true))
		}
	}
	switch {
	case remove:
		a.remove(target)
	case a.isLink():
		a.remove(target)
		a.check(target, cmp.Or(a.FS.MkdirAll(path.Dir(target), 0o777), a.FS.Symlink(string(a.output), target)))
	case a.failed < a.hunks || a.hunks == 0 || source != target:
		a.write(target, a.output, mode, a.o.Has("o") && a.written[target])
		if when := a.fresh().time; a.o.Has("Z") && !a.inexact {
			a.check(target, a.FS.Chtimes(target, when, when, true))
		}
	}
	if a.written[target] = true; a.verb == "renamed" && source != target && !a.o.Has("o") {
		a.remove(source)
	}
}

func (t *patcher) check(name string, err error) {
	if err != nil {
		t.fatalf("Can't create file %s : %v", quote.Shell.Quote(name), err)
	}
}

// write replaces a file in one step, so that a failure leaves it as it was.
func (t *patcher) write(name string, data []byte, mode fs.FileMode, appends bool) {
	t.check(name, t.FS.MkdirAll(path.Dir(name), 0o777))
	draft, flags := name+".o"+strconv.Itoa(t.PID()), os.O_EXCL
	if info, _ := t.FS.Stat(name); appends || info != nil && !info.IsRegular() {
		draft, flags = name, os.O_APPEND
	}
	file, err := t.OpenFile(draft, os.O_WRONLY|os.O_CREATE|flags, 0o666)
	t.check(name, err)
	_, err = file.Write(data)
	if err = cmp.Or(err, file.Close()); draft != name {
		if err == nil {
			err = cmp.Or(t.FS.Chmod(draft, mode), t.FS.Rename(draft, name))
		}
		_ = t.FS.Unlink(draft)
	}
	t.check(name, err)
}

// remove deletes a file, and the folders that this leaves empty.
func (t *patcher) remove(name string) {
	if err := t.FS.Unlink(name); err != nil && t.stat(name) != nil {
		t.fatalf("Can't remove file %s : %v", quote.Shell.Quote(name), err)
	}
	for name = path.Dir(name); name != "." && t.FS.Rmdir(name) == nil; {
		name = path.Dir(name)
	}
}

func (t *patcher) backupName(name string) string {
	dir, base := path.Split(name)
	if t.o.Has("B", "Y") {
		return t.o.Value("B", "") + dir + t.o.Value("Y", "") + base + t.o.Value("z", "")
	}
	n := 1
	for t.stat(fmt.Sprintf("%s.~%d~", name, n)) != nil {
		n++
	}
	switch style := t.o.Value("V", cmp.Or(t.Getenv("PATCH_VERSION_CONTROL"), t.Getenv("VERSION_CONTROL"))); {
	case style == "numbered" || style == "t" || n > 1 && style != "simple" && style != "never":
		return fmt.Sprintf("%s.~%d~", name, n)
	default:
		return name + t.o.Value("z", cmp.Or(t.Getenv("SIMPLE_BACKUP_SUFFIX"), ".orig"))
	}
}

func (a *application) saveRejects(source, target string) {
	outcome, name := "FAILED", a.o.Value("r", target+".rej")
	if a.skipped {
		outcome = "ignored"
	}
	if a.Stdout.Printf("%d out of %s %s", a.failed, plural(a.hunks, "hunk"), outcome); source != "" && name != "-" && !a.dryRun {
		a.Stdout.Print(" -- saving rejects to file ", quote.Shell.Quote(name))
		a.write(name, []byte(a.rejects.String()), 0o666&^a.FS.Umask, a.written[name])
		a.written[name] = true
	}
	a.Stdout.Println()
}
