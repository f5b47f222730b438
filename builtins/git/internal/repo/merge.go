package repo

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/text/diff"
)

// A merge works on three lists of files, as git's "ort" strategy does, in four steps:
//
//  1. Paths that are the same in all three are settled. The others are pending.
//  2. Renames move pending versions, until each file's three versions are at one path (rename.go).
//  3. Each pending path is resolved, by taking a side or by merging content.
//  4. A file that has ended up with the name of a folder is given another.
//
// It writes blobs, but touches neither the index nor the work tree.

// A Merge is the result of merging three sets of files.
type Merge struct {
	Result Files    // for the work tree, with conflict markers
	Stages Files    // of the conflicts, for the index; nil if the merge is clean
	Notes  []string // what git prints, in order of path
}

// A side is one of the three inputs of a merge. Its stage in the index is one more.
type side int

const (
	base side = iota
	ours
	theirs
)

func (s side) other() side { return ours + theirs - s }

func (s side) stage() uint8 { return uint8(s) + 1 }

// A trio is the versions of one file, by side. Each keeps the path that its side has it at, and
// one with no mode is absent.
type trio [3]Entry

// A merger is a merge under way. Every path of the inputs is either pending or has been moved
// to Result and Stages, which are sorted only at the end.
type merger struct {
	*Repo
	Merge
	options diff.MergeOptions

	inputs   [3]Files
	pending  map[string]trio
	renamed  [3]map[string]string // for ours and theirs: the new path of each renamed file of the base
	doubtful map[string]bool      // paths that a folder's rename chose, which the user must confirm
	notes    map[string][]string
}

// MergeCommits merges two commits. Several bases are first merged into one.
func (r *Repo) MergeCommits(head, other ID, o diff.MergeOptions) Merge {
	bases := r.MergeBases(head, other)
	switch len(bases) {
	case 0:
		o.Base = "empty tree"
	case 1:
		o.Base = r.Short(bases[0])
	default:
		o.Base = "merged common ancestors"
	}
	return r.MergeFiles(r.mergedBase(bases), r.FilesOf(head), r.FilesOf(other), o)
}

// mergedBase merges bases into one another, the oldest first. Conflict markers stay in the files.
func (r *Repo) mergedBase(bases []ID) Files {
	if len(bases) == 0 {
		return nil
	}
	r.Meter.Enter()
	defer r.Meter.Leave()
	o := diff.MergeOptions{Ours: "Temporary merge branch 1", Theirs: "Temporary merge branch 2", MarkerSize: 9}
	merged := r.FilesOf(bases[len(bases)-1])
	for i := len(bases) - 2; i >= 0; i-- {
		common := r.mergedBase(r.MergeBases(bases[i], bases[i+1:]...))
		merged = r.MergeFiles(common, merged, r.FilesOf(bases[i]), o).Result
	}
	return merged
}

// MergeFiles merges what two sides made of a base, following renamed files.
func (r *Repo) MergeFiles(baseFiles, ourFiles, theirFiles Files, o diff.MergeOptions) Merge {
	o.Algorithm = cmp.Or(o.Algorithm, diff.Histogram)
	o.Style = cmp.Or(o.Style, r.Config.Get("merge.conflictstyle"))
	m := &merger{
		Repo:     r,
		options:  o,
		inputs:   [3]Files{baseFiles, ourFiles, theirFiles},
		pending:  map[string]trio{},
		doubtful: map[string]bool{},
		notes:    map[string][]string{},
	}
	m.settleUnchanged()
	m.followRenames()
	m.resolvePending()
	m.Result.Sort()
	m.Stages.Sort()
	m.moveOutOfFolders()
	for _, path := range sortedKeys(m.notes) {
		m.Notes = append(m.Notes, m.notes[path]...)
	}
	return m.Merge
}

func sortedKeys[V any](byPath map[string]V) []string { return slices.Sorted(maps.Keys(byPath)) }

func (m *merger) notef(path, format string, args ...any) {
	m.notes[path] = append(m.notes[path], fmt.Sprintf(format, args...))
}

func (m *merger) label(s side) string {
	return [...]string{base: m.options.Base, ours: m.options.Ours, theirs: m.options.Theirs}[s]
}

func (m *merger) settleUnchanged() {
	for path, row := range Zip(m.inputs[:]...) {
		m.Meter.Reserve(entrySize)
		t := trio(row)
		if t[base].Same(t[ours]) && t[base].Same(t[theirs]) {
			m.Result = append(m.Result, t[ours])
		} else {
			m.Meter.Reserve(4 * entrySize)
			m.pending[path] = t
		}
	}
}

func (m *merger) resolvePending() {
	for _, path := range sortedKeys(m.pending) {
		t := m.pending[path]
		isClean := m.resolve(path, t)
		if isClean && m.doubtful[path] {
			m.stageConflict(path, t)
		}
	}
}

// take puts a version in the result, unless it is absent.
func (m *merger) take(path string, e Entry) {
	if e.Mode != 0 {
		m.Result = append(m.Result, Entry{Path: path, ID: e.ID, Mode: e.Mode})
	}
}

// stageConflict leaves the versions at a path for the user to choose from.
func (m *merger) stageConflict(path string, t trio) {
	for s, e := range t {
		if e.Mode != 0 {
			m.Stages = append(m.Stages, Entry{Path: path, ID: e.ID, Mode: e.Mode, Stage: side(s).stage()})
		}
	}
}

// resolve decides what one path holds, and reports whether that was without a conflict.
func (m *merger) resolve(path string, t trio) (isClean bool) {
	switch {
	case t[ours].Same(t[theirs]) || t[base].Same(t[theirs]):
		m.take(path, t[ours])
		return true
	case t[base].Same(t[ours]):
		m.take(path, t[theirs])
		return true
	case slices.ContainsFunc(t[:], m.Withheld):
		Fatalf("both sides changed '%s', which the shell hides, so it cannot be merged", path)
	case t[ours].Mode == 0:
		m.keepModified(path, t, theirs)
		return false
	case t[theirs].Mode == 0:
		m.keepModified(path, t, ours)
		return false
	}

	merged, isClean := m.mergeVersions(path, t)
	m.take(path, merged)
	if !isClean {
		kind := "content"
		if t[base].Mode == 0 {
			kind = "add/add"
		}
		m.notef(path, "CONFLICT (%s): Merge conflict in %s", kind, path)
		m.stageConflict(path, t)
	}
	return isClean
}

// keepModified resolves a file that one side changed and the other deleted.
func (m *merger) keepModified(path string, t trio, modifier side) {
	m.notef(path, "CONFLICT (modify/delete): %s deleted in %s and modified in %s.  Version %[3]s of %[1]s left in tree.",
		path, m.label(modifier.other()), m.label(modifier))
	m.take(path, t[modifier])
	m.stageConflict(path, t)
}

// pickChanged returns the value of the side that changed it, and whether at most one change was made.
func pickChanged[T comparable](inBase, inOurs, inTheirs T) (T, bool) {
	if inOurs == inBase {
		return inTheirs, true
	}
	return inOurs, inTheirs == inBase || inTheirs == inOurs
}

// mergeVersions merges the mode and the content of a file that both sides have.
func (m *merger) mergeVersions(path string, t trio) (merged Entry, isClean bool) {
	mode, modeIsClean := pickChanged(t[base].Mode, t[ours].Mode, t[theirs].Mode)
	id, oneChanged := pickChanged(t[base].ID, t[ours].ID, t[theirs].ID)
	if oneChanged {
		return Entry{ID: id, Mode: mode}, modeIsClean
	}

	o, byLines := m.optionsFor(path, t)
	m.Scope(func() {
		texts := []string{m.Content(t[base]), m.Content(t[ours]), m.Content(t[theirs])}
		if !byLines || slices.ContainsFunc(texts, diff.IsBinary) {
			merged, isClean = m.pickWhole(path, t, o)
			return
		}
		if m.Config.Bool("merge.renormalize", false) {
			for s, text := range texts {
				texts[s] = m.Renormalize(path, text)
			}
		}
		text, conflicts := diff.Merge(m.Meter, texts[base], texts[ours], texts[theirs], o)
		merged = Entry{ID: m.Store("blob", text), Mode: mode}
		isClean = modeIsClean && conflicts == 0
	})
	if merged.IsFile() {
		m.notef(path, "Auto-merging %s", path)
	}
	return merged, isClean
}

// optionsFor applies a file's attributes, and says whether it may be merged line by line.
func (m *merger) optionsFor(path string, t trio) (o diff.MergeOptions, byLines bool) {
	o = m.options
	if t[ours].Path != t[theirs].Path {
		o.Base += ":" + t[base].Path
		o.Ours += ":" + t[ours].Path
		o.Theirs += ":" + t[theirs].Path
	}
	if size := Number(m.Attribute(path, "conflict-marker-size")); size > 0 && o.MarkerSize == 0 {
		o.MarkerSize = min(size, 1000)
	}
	driver := cmp.Or(m.Attribute(path, "merge"), m.Config.Get("merge.default"))
	switch program := m.Config.Get("merge." + driver + ".driver"); {
	case program == "true": // the usual way to keep our version
		o.Favor = "ours"
		return o, false
	case program != "":
		Fatalf("%s: the merge driver '%s' is not supported in vsh", path, driver)
	case driver == "union":
		o.Favor = driver
	}
	return o, t[ours].IsFile() && t[theirs].IsFile() && driver != "unset" && driver != "binary"
}

// pickWhole resolves content that cannot be merged. Without a favoured side that is a conflict, and ours is left.
func (m *merger) pickWhole(path string, t trio, o diff.MergeOptions) (picked Entry, isClean bool) {
	if o.Favor == "theirs" {
		return t[theirs], true
	}
	if o.Favor == "" && t[ours].IsFile() && t[theirs].IsFile() {
		m.notef(path, "warning: Cannot merge binary files: %s (%s vs. %s)", path, o.Ours, o.Theirs)
	}
	return t[ours], o.Favor != ""
}

// moveOutOfFolders gives another name to each file that has the name of a folder.
func (m *merger) moveOutOfFolders() {
	for _, e := range m.Result {
		if len(m.Result.Under(e.Path)) > 0 {
			m.moveAside(e)
		}
	}
}

func (m *merger) moveAside(e Entry) {
	owner := theirs
	if m.inputs[ours].Get(e.Path).Mode != 0 {
		owner = ours
	}
	aside := e.Path + "~" + strings.ReplaceAll(m.label(owner), "/", "_")
	m.notef(aside, "CONFLICT (file/directory): directory in the way of %s from %s; moving it to %s instead.",
		e.Path, m.label(owner), aside)

	stages := slices.Clone(m.Stages.Stages(e.Path))
	if len(stages) == 0 {
		stages = Files{{ID: e.ID, Mode: e.Mode, Stage: owner.stage()}}
	}
	for i := range stages {
		stages[i].Path = aside
	}
	removal := Entry{Path: e.Path}
	m.Result = m.Result.With(Files{removal, {Path: aside, ID: e.ID, Mode: e.Mode}})
	m.Stages = m.Stages.With(append(stages, removal))
}
