package vsh

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/overlay"
	"github.com/vsh/vsh/internal/text/diff"
	"github.com/vsh/vsh/vfs"
)

// A DiffOption changes how Diff writes.
type DiffOption func(*diff.Format)

// Color adds a terminal's colours to a diff.
func Color() DiffOption { return func(f *diff.Format) { f.Color = true } }

// Diff writes the pending changes as a patch that git apply accepts. It leaves out what is in
// .git, and returns a note for each other thing that a patch cannot carry.
func (s *Shell) Diff(w io.Writer, options ...DiffOption) (notes []string, err error) {
	format := diff.GitFormat()
	for _, option := range options {
		option(&format)
	}
	meter := budget.NewMeter(budget.NewPool(s.config.Limits.Memory, s.config.Budget.pool()), s.config.Limits.Depth, nil)
	defer meter.Close()
	note := func(c vfs.Change, text string) { notes = append(notes, diff.Quote(c.Path, true)+": "+text) }
	err = s.fs.EachChange(func(c vfs.Change, before, after overlay.Revision, linked bool) error {
		if slices.Contains(strings.Split(c.Path, "/"), ".git") {
			return nil
		}
		if text := unpatchable(c, before, after, linked); text != "" {
			note(c, text)
		}
		var err error
		held := meter.Held()
		if breach := budget.Catch(func() { err = writePatch(&meter, format, w, before, after) }); breach != nil {
			note(c, "too large to show within the memory limit")
		} else if errors.Is(err, vfs.ErrConflict) {
			note(c, "someone else has changed it, and it was too large to keep")
			err = nil
		}
		meter.Release(meter.Held() - held)
		return err
	})
	return notes, err
}

func unpatchable(c vfs.Change, before, after overlay.Revision, linked bool) string {
	switch perm := after.Mode.Perm(); {
	case c.Dir && c.Kind != vfs.Modified:
		return fmt.Sprintf("an empty folder was %s", c.Kind)
	case after.Mode.Type() == fs.ModeNamedPipe:
		return "a FIFO"
	case linked:
		return "a hard link, shown as a copy"
	case after.Exists() && after.Mode != before.Mode && after.Mode.Type() != fs.ModeSymlink && perm != 0o644 && perm != 0o755:
		return fmt.Sprintf("its mode is %04o", vfs.UnixMode(after.Mode))
	}
	return ""
}

func writePatch(m *budget.Meter, format diff.Format, w io.Writer, before, after overlay.Revision) error {
	var sides [2]diff.File
	for i, r := range []overlay.Revision{before, after} {
		side := &sides[i]
		switch side.Path = cmp.Or(r.Path, before.Path, after.Path); {
		case r.Mode.Type() == fs.ModeSymlink:
			side.Mode = diff.Symlink
		case !r.Exists() || !r.Mode.IsRegular():
			continue
		case r.Mode&0o100 != 0:
			side.Mode = diff.Executable
		default:
			side.Mode = diff.Regular
		}
		m.Reserve(budget.Times(int(r.Size), 2))
		content, err := r.Content()
		if err != nil {
			return err
		}
		side.Text = string(content)
	}
	if sides[0].Mode|sides[1].Mode == 0 {
		return nil
	}
	return format.Write(m, w, diff.Patch{Old: sides[0], New: sides[1]})
}
