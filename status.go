package vsh

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/vsh/vsh/internal/kernel/overlay"
	"github.com/vsh/vsh/internal/text/diff"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/vfs"
)

// A Status is all that a commit would do, in short.
type Status struct {
	Files   []FileStatus    `json:"files"`
	Ignored []vfs.Folded    `json:"ignored"` // changes that git ignores, by folder
	Git     []vfs.GitChange `json:"git"`
}

// A FileStatus is a change to one path.
type FileStatus struct {
	vfs.Change
	Added    int    `json:"added"` // lines
	Removed  int    `json:"removed"`
	Binary   bool   `json:"binary,omitempty"`
	Merged   bool   `json:"merged,omitempty"`   // the host has changed it too, and it gets both changes
	Conflict string `json:"conflict,omitempty"` // why it would stop the commit
	HeldBack string `json:"heldBack,omitempty"` // why the commit would leave it pending
	Note     string `json:"note,omitempty"`     // what its lines do not show, such as its mode
}

// Status returns what a commit would do, with the conflicts that it would meet.
func (s *Shell) Status(options ...DiffOption) (*Status, error) {
	status := &Status{Files: []FileStatus{}, Ignored: []vfs.Folded{}, Git: []vfs.GitChange{}}
	err := s.review(append(options[:len(options):len(options)], FoldIgnored()), func(c *comparer, review *overlay.Review) error {
		for _, change := range review.Files {
			file, err := c.statusOf(change)
			if err != nil {
				return err
			}
			status.Files = append(status.Files, file)
		}
		status.Ignored = append(status.Ignored, review.Folded...)
		status.Git = append(status.Git, review.Git...)
		return nil
	})
	return status, err
}

func (c *comparer) statusOf(change overlay.FileChange) (FileStatus, error) {
	file := FileStatus{Change: change.Change, Merged: change.Merged, Conflict: change.Conflict, HeldBack: change.HeldBack}
	file.Note = unpatchable(change)
	if before, after := change.Before.Mode, change.After.Mode; file.Note == "" && change.After.Exists() && !after.IsDir() {
		switch {
		case after.Type() == fs.ModeSymlink:
			file.Note = "a symlink"
		case after&0o100 != before&0o100:
			file.Note = fmt.Sprintf("its mode is %04o", vfs.UnixMode(after))
		}
	}
	held := func(p diff.Patch) error {
		file.Binary = diff.IsBinary(p.Old.Text) || diff.IsBinary(p.New.Text)
		if !file.Binary {
			edits := diff.Compare(c.meter, diff.Lines(c.meter, p.Old.Text), diff.Lines(c.meter, p.New.Text), c.format.Options)
			file.Added, file.Removed = diff.CountEdits(edits)
		}
		return nil
	}
	err := c.compare(change, held, func(old, new diff.Stream) (err error) {
		file.Added, file.Removed, file.Binary, err = c.format.CountLarge(c.meter, old, new)
		return err
	})
	if why, unshown := errors.AsType[errUnshown](err); unshown {
		file.Note = string(why)
		return file, nil
	}
	return file, err
}

// IsEmpty reports whether nothing is pending.
func (s *Status) IsEmpty() bool { return len(s.Files)+len(s.Ignored)+len(s.Git) == 0 }

// String returns a line for each path, each folded folder and each of git's changes. No name or
// message in it can control a terminal.
func (s *Status) String() string {
	var text strings.Builder
	_ = s.Write(&text, false) // to memory
	return text.String()
}

// Write writes what String returns, in a terminal's colours if color is set.
func (s *Status) Write(w io.Writer, color bool) (err error) {
	line := func(word, rest string) {
		label := fmt.Sprintf("%-9s", word)
		if code := statusColor(word); color && code != "" {
			label = "\x1b[" + code + "m" + label + "\x1b[m"
		}
		if err == nil {
			_, err = fmt.Fprintln(w, label, rest)
		}
	}
	for _, file := range s.Files {
		line(file.describe())
	}
	for _, folder := range s.Ignored {
		line("ignored", describeFolded(folder))
	}
	for _, change := range s.Git {
		word := "git"
		if change.Conflict != "" {
			word = "conflict"
		} else if change.HeldBack != "" {
			word = "held back"
		}
		for _, text := range describeGit(change) {
			line(word, strings.TrimPrefix(text, "git: "))
			word = ""
		}
	}
	return err
}

func statusColor(word string) string {
	switch word {
	case "created":
		return "32"
	case "deleted":
		return "31"
	case "modified", "renamed":
		return "33"
	case "conflict", "held back":
		return "1;35"
	case "git":
		return "36"
	}
	return ""
}

func (f FileStatus) describe() (word, rest string) {
	word = string(f.Kind)
	rest = showPath(f.Path)
	if f.Dir {
		rest += "/"
	}
	if f.From != "" {
		rest = showPath(f.From) + " -> " + rest
	}
	if f.Binary {
		rest += "  binary"
	} else if f.Added+f.Removed > 0 {
		rest += fmt.Sprintf("  +%d -%d", f.Added, f.Removed)
	}
	var remarks []string
	switch {
	case f.Conflict != "":
		word, remarks = "conflict", []string{word, f.Conflict}
	case f.HeldBack != "":
		word, remarks = "held back", []string{word, f.HeldBack}
	case f.Merged:
		remarks = []string{"merged with a change on the host"}
	}
	if f.Note != "" {
		remarks = append(remarks, f.Note)
	}
	if len(remarks) > 0 {
		rest += "  (" + quote.Visible(strings.Join(remarks, "; ")) + ")"
	}
	return word, rest
}

func showPath(name string) string { return quote.Visible(diff.Quote(name, true)) }

func describeFolded(f vfs.Folded) string {
	var counts []string
	for _, part := range []struct {
		count int
		kind  vfs.ChangeKind
	}{{f.Created, vfs.Created}, {f.Modified, vfs.Modified}, {f.Deleted, vfs.Deleted}} {
		if part.count > 0 {
			counts = append(counts, fmt.Sprint(part.count, " ", part.kind))
		}
	}
	name, what := f.Path+"/*"+f.Ending, "git ignores these files"
	if f.Whole {
		name, what = f.Path+"/", "git ignores this folder"
	}
	return fmt.Sprintf("%s: %s, %d bytes (%s)", showPath(name), strings.Join(counts, ", "), f.Bytes, what)
}

// describeGit returns a line for a change, and one for each of its commits.
func describeGit(c vfs.GitChange) []string {
	words := []string{c.Kind, showPath(c.Name), c.Action}
	switch {
	case c.Kind == "index" && c.Name != "":
		words = []string{c.Action, showPath(c.Name)}
	case c.Kind == "repository" && c.Repository == ".git":
		words = []string{c.Kind, c.Repository, c.Action}
	}
	switch {
	case c.Kind == "setting" && c.Action == "set":
		words = append(words, "to", fmt.Sprintf("%q", c.New))
	case c.Old != "" && c.New != "":
		words = append(words, "from", c.Old, "to", c.New)
	case c.New != "":
		words = append(words, "at", c.New)
	case c.Old != "":
		words = append(words, "(it was", c.Old+")")
	}
	text := strings.Join(strings.Fields(strings.Join(words, " ")), " ")
	if c.Repository != ".git" {
		text = showPath(c.Repository) + ": " + text
	}
	if c.Detail != "" {
		text += ": " + c.Detail
	}
	if c.Dropped > 0 {
		text += fmt.Sprintf("; no ref leads to %d commit(s) any more", c.Dropped)
	}
	if c.Conflict != "" {
		text += " (conflict: " + c.Conflict + ")"
	} else if c.HeldBack != "" {
		text += " (held back: " + c.HeldBack + ")"
	}
	lines := []string{"git: " + quote.Visible(text)}
	for _, commit := range c.Commits {
		lines = append(lines, "git:   "+quote.Visible(describeCommit(commit)))
	}
	if c.MoreCommits > 0 {
		lines = append(lines, fmt.Sprintf("git:   and %d more commit(s)", c.MoreCommits))
	}
	return lines
}

func describeCommit(c vfs.GitCommit) string {
	const mostNamed = 5
	files := strings.Join(c.Files[:min(len(c.Files), mostNamed)], ", ")
	if len(c.Files) > mostNamed || c.MoreFiles {
		files += " and more"
	}
	return fmt.Sprintf("%.7s %s [%s]", c.ID, c.Subject, files)
}
