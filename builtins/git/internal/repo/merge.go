package repo

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/text/diff"
)

// A Merge is the result of merging three sets of files.
type Merge struct {
	Result Files // for the work tree, with conflict markers
	Stages Files // of the conflicts, for the index
	Notes  []string
}

type merger struct {
	*Repo
	diff.MergeOptions
	Merge
	notes map[string][]string
}

// A trio is the base, ours and theirs of one file, which may be at three paths.
type trio [3]Entry

func (m *merger) notef(path, format string, args ...any) {
	m.notes[path] = append(m.notes[path], fmt.Sprintf(format, args...))
}

func (m *merger) label(side int) string { return []string{m.Base, m.Ours, m.Theirs}[side] }

// MergeCommits merges two commits. Several bases are first merged into one.
func (r *Repo) MergeCommits(ours, theirs ID, o diff.MergeOptions) Merge {
	bases := r.MergeBases(ours, theirs)
	if o.Base = "merged common ancestors"; len(bases) == 1 {
		o.Base = r.Short(bases[0])
	} else if len(bases) == 0 {
		o.Base = "empty tree"
	}
	return r.MergeFiles(r.mergedBase(bases), r.FilesOf(ours), r.FilesOf(theirs), o)
}

func (r *Repo) mergedBase(bases []ID) (files Files) {
	r.Meter.Enter()
	defer r.Meter.Leave()
	for i, base := range slices.Backward(bases) {
		if i == len(bases)-1 {
			files = r.FilesOf(base)
			continue
		}
		o := diff.MergeOptions{Ours: "Temporary merge branch 1", Theirs: "Temporary merge branch 2", MarkerSize: 9}
		files = r.MergeFiles(r.mergedBase(r.MergeBases(base, bases[i+1:]...)), files, r.FilesOf(base), o).Result
	}
	return files
}

// MergeFiles merges what two sides made of a base, following renamed files. It writes only objects.
func (r *Repo) MergeFiles(base, ours, theirs Files, o diff.MergeOptions) Merge {
	o.Algorithm, o.Style = cmp.Or(o.Algorithm, diff.Histogram), cmp.Or(o.Style, r.Config.Get("merge.conflictstyle"))
	m := &merger{Repo: r, MergeOptions: o, notes: map[string][]string{}}
	files, settled := map[string]trio{}, Files{}
	for path, row := range Zip(base, ours, theirs) {
		if r.Meter.Reserve(entrySize); row[0].Same(row[1]) && row[0].Same(row[2]) {
			settled = append(settled, row[1])
		} else {
			r.Meter.Reserve(4 * entrySize)
			files[path] = trio(row)
		}
	}
	renamed := [3]map[string]string{nil, m.renames(base, ours), m.renames(base, theirs)}
	doubtful := m.followFolders(files, renamed, [3]Files{base, ours, theirs})
	m.followRenames(files, renamed)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		stages := len(m.Stages)
		if m.file(path, files[path]); doubtful[path] && len(m.Stages) == stages {
			m.conflict(path, Entry{}, files[path])
		}
	}
	m.Result = append(m.Result, settled...)
	m.Result.Sort()
	m.Stages.Sort()
	m.moveFromFolders(ours)
	for _, path := range slices.Sorted(maps.Keys(m.notes)) {
		m.Notes = append(m.Notes, m.notes[path]...)
	}
	return m.Merge
}

func (m *merger) renames(base, side Files) map[string]string {
	renamed, empty := map[string]string{}, Hash("blob", "")
	changes := slices.DeleteFunc(m.Compare(base, side, nil), func(c Change) bool { return c.Old.ID == empty || c.New.ID == empty })
	for _, c := range m.FindRenames(changes, Renames{}) {
		if c.Status == 'R' {
			renamed[c.Old.Path] = c.New.Path
		}
	}
	return renamed
}

// renamedFolders returns where most files of each folder went that a side no longer has.
func renamedFolders(renamed map[string]string, side Files) map[string]string {
	votes, folders := map[[2]string]int{}, map[string]string{}
	for from, to := range renamed {
		for from, to = parentDir(from), parentDir(to); from != "" && len(side.Under(from[:len(from)-1])) == 0; from, to = parentDir(from), parentDir(to) {
			if votes[[2]string{from, to}]++; to == "" || from[len(parentDir(from)):] != to[len(parentDir(to)):] {
				break
			}
		}
	}
	most := map[string]int{}
	for move, n := range votes {
		if n > most[move[0]] {
			folders[move[0]], most[move[0]] = move[1], n
		} else if n == most[move[0]] {
			delete(folders, move[0])
		}
	}
	return folders
}

// followFolders moves the files that one side put in a folder which the other renamed. It returns
// the new paths that the user must confirm.
func (m *merger) followFolders(files map[string]trio, renamed [3]map[string]string, sides [3]Files) map[string]bool {
	doubtful, confirms := map[string]bool{}, cmp.Or(m.Config.Get("merge.directoryrenames"), "conflict") == "conflict"
	for side := 1; side <= 2 && m.Config.Bool("merge.directoryrenames", true); side++ {
		folders, origins := renamedFolders(renamed[3-side], sides[3-side]), map[string]string{}
		for from, to := range renamed[side] {
			origins[to] = from
		}
		for _, path := range slices.Sorted(maps.Keys(files)) {
			t, dir := files[path], parentDir(path)
			for _, ok := folders[dir]; !ok && dir != ""; _, ok = folders[dir] {
				dir = parentDir(dir)
			}
			to := folders[dir] + path[len(dir):]
			if _, taken := files[to]; taken || t[0].Mode+t[3-side].Mode != 0 || doubtful[path] || sides[side].Get(to).Mode != 0 {
				continue
			}
			how := path + " added in " + m.label(side)
			if from := origins[path]; files[from][0].Same(files[from][3-side]) { // git does not look for a rename that cannot matter
				delete(renamed[side], from)
			} else {
				how, renamed[side][from] = from+" renamed to "+path+" in "+m.label(side)+",", to
			}
			delete(files, path)
			if files[to], doubtful[to] = t, confirms; confirms {
				m.notef(to, "CONFLICT (file location): %s inside a directory that was renamed in %s, suggesting it should perhaps be moved to %s.", how, m.label(3-side), to)
			} else {
				m.notef(to, "Path updated: %s inside a directory that was renamed in %s; moving it to %s.", how, m.label(3-side), to)
			}
		}
	}
	return doubtful
}

// followRenames brings the versions of each renamed file together at its new path.
func (m *merger) followRenames(files map[string]trio, renamed [3]map[string]string) {
	for side := 1; side <= 2; side++ {
		for _, from := range slices.Sorted(maps.Keys(renamed[side])) {
			other, to := 3-side, renamed[side][from]
			old, pending := files[from]
			moved, elsewhere := files[to], renamed[other][from]
			switch delete(files, from); {
			case !pending:
				continue
			case elsewhere == to:
				moved[0] = old[0]
			case elsewhere != "":
				m.splitRename(trio{old[0], moved[1], files[elsewhere][2]})
				delete(files, to)
				delete(files, elsewhere)
				continue
			case old[other].Mode == 0:
				m.notef(to, "CONFLICT (rename/delete): %s renamed to %s in %s, but deleted in %s.", from, to, m.label(side), m.label(other))
				if moved[other].Mode == 0 {
					moved[0] = old[0]
				}
				if moved[0].Same(moved[side]) {
					m.conflict(to, moved[side], moved)
					delete(files, to)
					continue
				}
			case moved[other].Mode != 0: // the other side has a file of its own there
				old[side] = moved[side]
				moved[side], _ = m.content(from, old)
				moved[side].Path = to
			default:
				moved[0], moved[other] = old[0], old[other]
			}
			files[to] = moved
		}
	}
}

func (m *merger) splitRename(t trio) {
	merged, _ := m.content(t[0].Path, t)
	m.notef(t[0].Path, "CONFLICT (rename/rename): %s renamed to %s in %s and to %s in %s.", t[0].Path, t[1].Path, m.Ours, t[2].Path, m.Theirs)
	m.conflict(t[0].Path, Entry{}, trio{t[0]})
	m.conflict(t[1].Path, merged, trio{1: merged})
	m.conflict(t[2].Path, merged, trio{2: merged})
}

func (m *merger) take(path string, e Entry) {
	if e.Mode != 0 {
		m.Result = append(m.Result, Entry{Path: path, ID: e.ID, Mode: e.Mode})
	}
}

func (m *merger) conflict(path string, shown Entry, t trio) {
	m.take(path, shown)
	for i, e := range t {
		if e.Mode != 0 {
			m.Stages = append(m.Stages, Entry{Path: path, ID: e.ID, Mode: e.Mode, Stage: uint8(i + 1)})
		}
	}
}

func (m *merger) file(path string, t trio) {
	switch base, ours, theirs := t[0], t[1], t[2]; {
	case ours.Same(theirs) || base.Same(theirs):
		m.take(path, ours)
	case base.Same(ours):
		m.take(path, theirs)
	case m.Hidden(path):
		Fatalf("both sides changed '%s', which the shell's ignore patterns hide, so it cannot be merged", path)
	case ours.Mode == 0 || theirs.Mode == 0:
		kept := 1
		if ours.Mode == 0 {
			kept = 2
		}
		m.notef(path, "CONFLICT (modify/delete): %s deleted in %s and modified in %s.  Version %[3]s of %[1]s left in tree.", path, m.label(3-kept), m.label(kept))
		m.conflict(path, t[kept], t)
	default:
		merged, clean := m.content(path, t)
		if kind := "content"; clean {
			m.take(path, merged)
		} else {
			if base.Mode == 0 {
				kind = "add/add"
			}
			m.notef(path, "CONFLICT (%s): Merge conflict in %s", kind, path)
			m.conflict(path, merged, t)
		}
	}
}

// pick returns the side that changed, and whether only one did.
func pick[T comparable](base, ours, theirs T) (T, bool) {
	if ours == base {
		return theirs, true
	}
	return ours, theirs == base || theirs == ours
}

func (m *merger) content(path string, t trio) (merged Entry, clean bool) {
	var settled bool
	merged.Mode, clean = pick(t[0].Mode, t[1].Mode, t[2].Mode)
	if merged.ID, settled = pick(t[0].ID, t[1].ID, t[2].ID); settled {
		return merged, clean
	}
	o, driver := m.MergeOptions, m.Attribute(path, "merge")
	if t[1].Path != t[2].Path {
		o.Base, o.Ours, o.Theirs = o.Base+":"+t[0].Path, o.Ours+":"+t[1].Path, o.Theirs+":"+t[2].Path
	}
	if driver == "union" {
		o.Favor = driver
	}
	m.Scope(func() {
		texts := []string{m.Content(t[0]), m.Content(t[1]), m.Content(t[2])}
		if regular := t[1].IsFile() && t[2].IsFile(); regular && driver != "unset" && !slices.ContainsFunc(texts, diff.IsBinary) {
			text, conflicts := diff.Merge(m.Meter, texts[0], texts[1], texts[2], o)
			merged.ID, clean = m.Store("blob", text), clean && conflicts == 0
		} else if merged, clean = t[1], o.Favor != ""; o.Favor == "theirs" {
			merged = t[2]
		} else if regular && !clean {
			m.notef(path, "warning: Cannot merge binary files: %s (%s vs. %s)", path, o.Ours, o.Theirs)
		}
	})
	if merged.IsFile() {
		m.notef(path, "Auto-merging %s", path)
	}
	return merged, clean
}

// moveFromFolders gives another name to each file that has the name of a folder.
func (m *merger) moveFromFolders(ours Files) {
	for _, e := range m.Result {
		if len(m.Result.Under(e.Path)) == 0 {
			continue
		}
		side, stages := 2, slices.Clone(m.Stages.Stages(e.Path))
		if ours.Get(e.Path).Mode != 0 {
			side = 1
		}
		moved := Entry{Path: e.Path + "~" + strings.ReplaceAll(m.label(side), "/", "_"), ID: e.ID, Mode: e.Mode}
		m.notef(moved.Path, "CONFLICT (file/directory): directory in the way of %s from %s; moving it to %s instead.", e.Path, m.label(side), moved.Path)
		if len(stages) == 0 {
			stages = Files{{ID: e.ID, Mode: e.Mode, Stage: uint8(side + 1)}}
		}
		for i := range stages {
			stages[i].Path = moved.Path
		}
		m.Result, m.Stages = m.Result.With(Files{{Path: e.Path}, moved}), m.Stages.With(append(stages, Entry{Path: e.Path}))
	}
}
