package repo

import "strings"

const replacePrefix = "refs/replace/"

// replacement returns the object that is read in the place of another, as git replace arranges.
func (r *Repo) replacement(id ID) ID {
	if r.verbatim > 0 {
		return id
	}
	if r.replacements == nil {
		r.readReplacements()
	}
	if len(r.replacements) == 0 {
		return id
	}
	const longestChain = 5 // as in git
	for range longestChain {
		next, isReplaced := r.replacements[id]
		if !isReplaced {
			return id
		}
		id = next
	}
	Fatalf("replace depth too high for object %s", id)
	return id
}

func (r *Repo) readReplacements() {
	r.replacements = map[ID]ID{}
	if r.Dir == "" || r.Getenv("GIT_NO_REPLACE_OBJECTS") != "" || !r.Config.Bool("core.usereplacerefs", true) {
		return
	}
	if !r.Has(replacePrefix) && !strings.Contains(r.Read("packed-refs"), " "+replacePrefix) {
		return
	}
	for _, ref := range r.Refs(replacePrefix) {
		if id, ok := ParseID(ref.Name[len(replacePrefix):]); ok {
			r.replacements[id] = ref.ID
		}
	}
}

// IgnoreReplacements makes objects read as they are stored, as those who copy or delete them must.
func (r *Repo) IgnoreReplacements() {
	r.verbatim++
	clear(r.commits)
}
