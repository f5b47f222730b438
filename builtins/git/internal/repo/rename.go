package repo

import (
	"cmp"
	"slices"
	"strings"
)

// followRenames moves pending versions until those of each file are at one path, or in conflict.
func (m *merger) followRenames() {
	sides := []side{ours, theirs}
	for _, s := range sides {
		m.renamed[s] = m.findRenames(s)
	}
	if m.Config.Bool("merge.directoryrenames", true) {
		for _, s := range sides {
			m.followFolders(s)
		}
	}
	for _, s := range sides {
		for _, from := range sortedKeys(m.renamed[s]) {
			m.followFile(s, from)
		}
	}
}

// findRenames returns where a side has moved files of the base. Empty files are too alike to tell.
func (m *merger) findRenames(s side) map[string]string {
	renamed := map[string]string{}
	if !m.Config.Bool("merge.renames", m.Config.Bool("diff.renames", true)) {
		return renamed
	}
	empty := Hash("blob", "")
	changes := slices.DeleteFunc(m.Compare(m.inputs[base], m.inputs[s], nil), func(c Change) bool {
		return c.Old.ID == empty || c.New.ID == empty
	})
	for _, c := range m.FindRenames(changes, Renames{}) {
		if c.Status == 'R' {
			renamed[c.Old.Path] = c.New.Path
		}
	}
	return renamed
}

// A folderMove is a folder of the base and a new name for it. Both end in a slash, or are "" for the top.
type folderMove struct{ from, to string }

// renamedFolders returns where most files went of each folder that a side no longer has. A tie is no rename.
func (m *merger) renamedFolders(s side) map[string]string {
	folders := map[string]string{}
	most := map[string]int{}
	for move, votes := range m.folderVotes(s) {
		switch {
		case votes > most[move.from]:
			folders[move.from] = move.to
			most[move.from] = votes
		case votes == most[move.from]:
			delete(folders, move.from)
		}
	}
	return folders
}

// folderVotes counts each renamed file for the move of its folder, and for those of the folders
// above as long as the names below them are unchanged.
func (m *merger) folderVotes(s side) map[folderMove]int {
	isGone := func(dir string) bool { return dir != "" && len(m.inputs[s].Under(strings.TrimSuffix(dir, "/"))) == 0 }
	lastName := func(dir string) string { return dir[len(parentDir(dir)):] }
	votes := map[folderMove]int{}
	for from, to := range m.renamed[s] {
		move := folderMove{parentDir(from), parentDir(to)}
		for isGone(move.from) {
			votes[move]++
			if move.to == "" || lastName(move.from) != lastName(move.to) {
				break
			}
			move = folderMove{parentDir(move.from), parentDir(move.to)}
		}
	}
	return votes
}

// followFolders moves the files that a side put in a folder which the other renamed.
func (m *merger) followFolders(s side) {
	folders := m.renamedFolders(s.other())
	origins := map[string]string{}
	for from, to := range m.renamed[s] {
		origins[to] = from
	}
	for _, path := range sortedKeys(m.pending) {
		t := m.pending[path]
		to := afterMoves(path, folders)
		_, isTaken := m.pending[to] // so it is if no folder above it has moved
		isNew := t[base].Mode == 0 && t[s.other()].Mode == 0
		if isNew && !isTaken && !m.doubtful[path] && m.inputs[s].Get(to).Mode == 0 {
			m.moveWithFolder(s, origins[path], path, to)
		}
	}
}

// afterMoves returns a path with the innermost of its renamed folders under the new name.
func afterMoves(path string, folders map[string]string) string {
	for dir := parentDir(path); dir != ""; dir = parentDir(dir) {
		if renamed, ok := folders[dir]; ok {
			return renamed + path[len(dir):]
		}
	}
	return path
}

// moveWithFolder moves a file that a side added at path, or renamed there from origin.
func (m *merger) moveWithFolder(s side, origin, path, to string) {
	how := path + " added in " + m.label(s)
	if atOrigin := m.pending[origin]; atOrigin[base].Same(atOrigin[s.other()]) {
		delete(m.renamed[s], origin) // git does not look for a rename that cannot matter
	} else {
		how = origin + " renamed to " + path + " in " + m.label(s) + ","
		m.renamed[s][origin] = to
	}
	m.pending[to] = m.pending[path]
	delete(m.pending, path)

	renamer := m.label(s.other())
	if cmp.Or(m.Config.Get("merge.directoryrenames"), "conflict") != "conflict" {
		m.notef(to, "Path updated: %s inside a directory that was renamed in %s; moving it to %s.", how, renamer, to)
		return
	}
	m.doubtful[to] = true
	m.notef(to, "CONFLICT (file location): %s inside a directory that was renamed in %s, "+
		"suggesting it should perhaps be moved to %s.", how, renamer, to)
}

// followFile brings the versions of a file that a side renamed together at its new path.
func (m *merger) followFile(s side, from string) {
	old, isPending := m.pending[from]
	if !isPending { // the other side's rename has dealt with it
		return
	}
	delete(m.pending, from)
	other := s.other()
	to := m.renamed[s][from]
	moved := m.pending[to]

	switch elsewhere := m.renamed[other][from]; {
	case elsewhere == to:
		moved[base] = old[base]
	case elsewhere != "":
		m.conflictOverNames(old[base], to, elsewhere)
		return
	case old[other].Mode == 0:
		m.conflictOverDeletion(s, old[base], to)
		return
	case moved[other].Mode != 0: // the other side has a file of its own there, which the merged one then meets
		old[s] = moved[s]
		moved[s], _ = m.mergeVersions(from, old)
		moved[s].Path = to
	default:
		moved[base] = old[base]
		moved[other] = old[other]
	}
	m.pending[to] = moved
}

// conflictOverNames leaves the merged content of a file at both the names that the sides gave it.
func (m *merger) conflictOverNames(original Entry, ourPath, theirPath string) {
	t := trio{original, m.pending[ourPath][ours], m.pending[theirPath][theirs]}
	delete(m.pending, ourPath)
	delete(m.pending, theirPath)
	merged, _ := m.mergeVersions(original.Path, t)
	m.notef(original.Path, "CONFLICT (rename/rename): %s renamed to %s in %s and to %s in %s.",
		original.Path, t[ours].Path, m.label(ours), t[theirs].Path, m.label(theirs))
	m.stageConflict(original.Path, trio{base: original})
	for _, s := range []side{ours, theirs} {
		var only trio
		only[s] = merged
		m.take(t[s].Path, merged)
		m.stageConflict(t[s].Path, only)
	}
}

// conflictOverDeletion deals with a file that one side renamed and the other deleted.
func (m *merger) conflictOverDeletion(renamer side, original Entry, to string) {
	m.notef(to, "CONFLICT (rename/delete): %s renamed to %s in %s, but deleted in %s.",
		original.Path, to, m.label(renamer), m.label(renamer.other()))
	moved := m.pending[to]
	if moved[renamer.other()].Mode == 0 {
		moved[base] = original
	}
	if !moved[base].Same(moved[renamer]) { // resolving it will find a conflict of its own
		m.pending[to] = moved
		return
	}
	delete(m.pending, to)
	m.take(to, moved[renamer])
	m.stageConflict(to, moved)
}
