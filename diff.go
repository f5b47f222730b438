package vsh

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/overlay"
	"github.com/vsh/vsh/internal/text/diff"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/vfs"
)

// A DiffOption changes what Diff and Status show, or how.
type DiffOption func(*reviewOptions)

type reviewOptions struct {
	commit         vfs.CommitOptions
	entry          int64
	fold           bool
	color, visible bool
	utf8           bool
	pause          poller
}

// Only narrows a review to what a commit of these files, folders and globs would write.
func Only(paths ...string) DiffOption {
	return func(o *reviewOptions) { o.commit.Paths = append(o.commit.Paths, paths...) }
}

// AsCommit shows what CommitWith would do with these options.
func AsCommit(options vfs.CommitOptions) DiffOption {
	return func(o *reviewOptions) { o.commit = options }
}

// OfEntry shows what one run of the history changed, in place of what is pending.
func OfEntry(number int64) DiffOption { return func(o *reviewOptions) { o.entry = number } }

// FoldIgnored leaves out of a diff the folders that git ignores, with a note for each. Status always does.
func FoldIgnored() DiffOption { return func(o *reviewOptions) { o.fold = true } }

// Visible writes a diff for a terminal, where no content may hide a line: control characters are
// shown as ^[ and the like, and binary files only named. Such a diff is no longer a patch.
func Visible() DiffOption { return func(o *reviewOptions) { o.visible = true } }

// Color is Visible with a terminal's colours.
func Color() DiffOption { return func(o *reviewOptions) { o.color, o.visible = true, true } }

// UTF8 writes a file in another encoding as a binary patch, so that the patch can be text in JSON.
// Of a file over 8 MiB, only git's test for binary content is made.
func UTF8() DiffOption { return func(o *reviewOptions) { o.utf8 = true } }

// Pausing has a review call pause after each fraction of a millisecond's work, so that a server can
// share out its cores. The shell is in use meanwhile.
func Pausing(pause func()) DiffOption { return func(o *reviewOptions) { o.pause = pause } }

type poller func()

func (pause poller) Poll(int) {
	if pause != nil {
		pause()
	}
}

// review calls show with the plan, or with an entry of the history.
func (s *Shell) review(options []DiffOption, show func(*comparer, *overlay.Review) error) error {
	if err := s.recover(); err != nil {
		return err
	}
	c := &comparer{format: diff.GitFormat()}
	for _, option := range options {
		option(&c.reviewOptions)
	}
	c.format.Color = c.color
	if c.visible {
		c.format.Escape = quote.Visible
		c.format.Literals = false
	}
	memory := s.memory()
	memory.Poller = c.pause
	c.meter = new(budget.NewMeter(memory.Pool, memory.Depth, memory.Poller))
	defer c.meter.Close()
	c.left = 4 * min(s.config.Limits.Disk, 1<<50)
	with := func(review *overlay.Review) error { return show(c, review) }
	if c.entry != 0 {
		return s.fs.ReviewEntry(c.entry, c.commit.Paths, with)
	}
	return s.fs.Review(memory, c.commit, c.fold, with)
}

// Diff writes what a commit would do to files, as a patch that git apply accepts. A mount's
// changes are in it as comments. It returns a note for each other thing that a commit would do or
// refuse: git's commits, refs and settings, conflicts, empty folders and the like.
func (s *Shell) Diff(w io.Writer, options ...DiffOption) (notes []string, err error) {
	err = s.review(options, func(c *comparer, review *overlay.Review) error {
		for _, change := range review.Files {
			remarks, err := c.writeChange(w, change)
			if err != nil {
				return err
			}
			for _, remark := range remarks {
				c.meter.Reserve(len(change.Path) + len(remark))
				notes = append(notes, showPath(change.Path)+": "+remark)
			}
		}
		for _, folder := range review.Folded {
			notes = append(notes, describeFolded(folder))
		}
		for _, change := range review.Git {
			notes = append(notes, describeGit(change)...)
		}
		return nil
	})
	return notes, err
}

// A comparer compares the two sides of changes within a limit on memory.
type comparer struct {
	reviewOptions
	format diff.Format
	meter  *budget.Meter
	buffer []byte // for reading files
	left   int64  // bytes that it may still go through; holes and links take no space, but would take time
}

// maxHeldFile is the size up to which a file is compared in memory.
const maxHeldFile = 8 << 20

// errUnshown is why the content of a change cannot be shown.
type errUnshown string

func (e errUnshown) Error() string { return string(e) }

func (c *comparer) writeChange(w io.Writer, change overlay.FileChange) (remarks []string, err error) {
	if overlay.HasGitName(change.Path) {
		return append(remarksOn(change), string(change.Kind)+", and a patch cannot name it"), nil
	}
	if path.IsAbs(change.Path) {
		w = &commentWriter{w: w}
	}
	err = c.compare(change, func(p diff.Patch) error { return c.formatFor(&p).Write(c.meter, w, p) },
		func(old, new diff.Stream) error { return c.format.WriteLarge(c.meter, w, old, new) })
	remarks = remarksOn(change)
	if why, unshown := errors.AsType[errUnshown](err); unshown {
		return append(remarks, string(why)), nil
	}
	return remarks, err
}

// formatFor decides whether a patch is shown as text. One NUL must not turn a script into a blob on a terminal.
func (c *comparer) formatFor(p *diff.Patch) diff.Format {
	format := c.format
	format.AllText = c.visible && isMostlyText(p.Old.Text) && isMostlyText(p.New.Text)
	p.Binary = c.utf8 && !c.visible && (!utf8.ValidString(p.Old.Text) || !utf8.ValidString(p.New.Text))
	return format
}

func isMostlyText(text string) bool { return strings.Count(text, "\x00") <= max(4, len(text)/1000) }

// compare gives the sides of a change to held if they fit in memory, and otherwise to streamed.
func (c *comparer) compare(change overlay.FileChange, held func(diff.Patch) error, streamed func(old, new diff.Stream) error) error {
	old, new := sideOf(change.Before, change.Path), sideOf(change.After, change.Path)
	switch {
	case old.Mode == 0 && new.Mode == 0:
		return nil
	case change.IsLost:
		return errUnshown("it was too large for the history to keep")
	case old.Mode != 0 && new.Mode != 0 && change.Before.SameContent(change.After): // a rename or a mode needs no content
		return held(diff.Patch{Old: diff.File{Path: old.Path, Mode: old.Mode}, New: diff.File{Path: new.Path, Mode: new.Mode}})
	}
	for side, revision := range map[*diff.Stream]overlay.Revision{&old: change.Before, &new: change.After} {
		if side.Mode == 0 {
			continue
		}
		if !revision.IsOnHost() || change.Linked {
			if revision.Size > c.left {
				return errUnshown("too large to show")
			}
			c.left -= revision.Size
		}
		file, err := revision.Open()
		if err != nil {
			return errUnshown("its content cannot be shown, as the host has changed it or will not give it")
		}
		defer func() { _ = file.Close() }()
		side.Data = io.NewSectionReader(file, 0, revision.Size)
	}
	if max(change.Before.Size, change.After.Size) <= maxHeldFile {
		if fitted, err := c.hold(old, new, held); fitted {
			return err
		}
	}
	return streamed(old, new)
}

// hold reports whether the sides fitted the memory. If not, use has written nothing.
func (c *comparer) hold(old, new diff.Stream, use func(diff.Patch) error) (fitted bool, err error) {
	defer func(held int) { c.meter.Release(c.meter.Held() - held) }(c.meter.Held())
	breach := budget.Catch(func() {
		var files [2]diff.File
		for i, side := range []diff.Stream{old, new} {
			files[i] = diff.File{Path: side.Path, Mode: side.Mode}
			if side.Mode == 0 {
				continue
			}
			if files[i].Text, err = c.read(side.Data); err != nil {
				return
			}
		}
		if diff.IsBinary(files[0].Text) || diff.IsBinary(files[1].Text) || c.utf8 {
			c.meter.Fit(2*(len(files[0].Text)+len(files[1].Text)) + 2<<20) // as a binary patch takes, after its header
		}
		err = use(diff.Patch{Old: files[0], New: files[1]})
	})
	return breach == nil, err
}

// read returns all of data, and leaves it charged.
func (c *comparer) read(data *io.SectionReader) (string, error) {
	c.meter.Reserve(int(data.Size()))
	if c.buffer == nil {
		c.buffer = make([]byte, 32<<10)
	}
	var text strings.Builder
	text.Grow(int(data.Size()))
	_, err := io.CopyBuffer(&text, meteredReader{io.NewSectionReader(data, 0, data.Size()), c.meter}, c.buffer)
	return text.String(), err
}

type meteredReader struct {
	io.Reader
	meter *budget.Meter
}

func (r meteredReader) Read(buffer []byte) (int, error) {
	n, err := r.Reader.Read(buffer)
	r.meter.Scan(n)
	return n, err
}

// sideOf has no mode for what a patch cannot carry.
func sideOf(r overlay.Revision, name string) diff.Stream {
	side := diff.Stream{Path: cmp.Or(r.Path, name)}
	switch {
	case r.Mode.Type() == fs.ModeSymlink:
		side.Mode = diff.Symlink
	case !r.Exists() || !r.Mode.IsRegular():
	case r.Mode&0o100 != 0:
		side.Mode = diff.Executable
	default:
		side.Mode = diff.Regular
	}
	return side
}

// remarksOn returns what there is to know of a change beside its lines.
func remarksOn(c overlay.FileChange) (remarks []string) {
	if c.Conflict != "" {
		remarks = append(remarks, "conflict: "+quote.Visible(c.Conflict))
	}
	if c.HeldBack != "" {
		remarks = append(remarks, "held back: "+quote.Visible(c.HeldBack))
	}
	if c.Merged {
		remarks = append(remarks, "merged with a change on the host")
	}
	if note := unpatchable(c); note != "" {
		remarks = append(remarks, note)
	}
	return remarks
}

func unpatchable(c overlay.FileChange) string {
	before, after := c.Before.Mode, c.After.Mode
	isSpecial := func(mode fs.FileMode) bool { return mode.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 }
	isUsual := after.Perm() == 0o644 || after.Perm() == 0o755 || after.Type() == fs.ModeSymlink
	keepsGitsMode := c.Before.Exists() && before.IsRegular() && after.IsRegular() && after&0o100 == before&0o100
	switch {
	case c.Dir && c.Kind != vfs.Modified:
		return fmt.Sprintf("an empty folder was %s", c.Kind)
	case c.HeldBack == "" && (isSpecial(after) || isSpecial(before)):
		return "a FIFO or another special file"
	case c.Linked:
		return "a hard link, shown as a copy"
	case c.Dir && !before.IsDir():
		return "a folder takes its place"
	case c.After.Exists() && after != before && (!isUsual || c.Dir || keepsGitsMode):
		return fmt.Sprintf("its mode is %04o", vfs.UnixMode(after))
	}
	return ""
}

// A commentWriter puts "# " before each line, so that git apply passes over it.
type commentWriter struct {
	w      io.Writer
	inLine bool
}

func (c *commentWriter) Write(text []byte) (int, error) {
	var commented []byte
	for line := range bytes.Lines(text) {
		if !c.inLine {
			commented = append(commented, "# "...)
		}
		commented = append(commented, line...)
		c.inLine = line[len(line)-1] != '\n'
	}
	_, err := c.w.Write(commented)
	return len(text), err
}
