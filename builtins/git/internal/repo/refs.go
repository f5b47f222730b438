package repo

import (
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

// A Ref is a reference and what it leads to.
type Ref struct {
	Name string
	ID   ID
}

// IsRefName reports whether git allows a name for a reference.
func IsRefName(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part[0] == '.' || strings.HasSuffix(part, ".lock") {
			return false
		}
	}
	return name != "@" && !strings.HasSuffix(name, ".") && !strings.Contains(name, "..") && !strings.Contains(name, "@{") &&
		!strings.ContainsFunc(name, func(c rune) bool { return c <= ' ' || strings.ContainsRune("~^:?*[\\\x7f", c) })
}

// IsFullRefName reports whether a name can be that of a file of the git folder that holds a reference.
func IsFullRefName(name string) bool {
	return IsRefName(name) && (strings.HasPrefix(name, "refs/") || strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == "")
}

func (r *Repo) packedRefs() map[string]ID {
	if r.packed == nil {
		r.packed = map[string]ID{}
		for line := range strings.Lines(r.Read("packed-refs")) {
			digits, name, _ := strings.Cut(strings.TrimSpace(line), " ")
			if id, ok := ParseID(digits); ok {
				r.keep(len(line) + 64)
				r.packed[name] = id
			}
		}
	}
	return r.packed
}

// Follow returns the reference that a name leads to through symbolic ones, and its value, which
// is zero if it does not exist.
func (r *Repo) Follow(name string) (string, ID) {
	for range 5 {
		if r.Dir == "" || !IsFullRefName(name) {
			break
		}
		text := strings.TrimSpace(r.Read(name))
		if target, symbolic := strings.CutPrefix(text, "ref:"); symbolic {
			name = strings.TrimSpace(target)
			continue
		} else if text == "" {
			return name, r.packedRefs()[name]
		}
		id, ok := ParseID(text[:min(len(text), 40)])
		if !ok && strings.HasPrefix(name, "refs/") {
			Fatalf("the reference %s is broken", name)
		} else if ok {
			return name, id
		}
		break
	}
	return name, ID{}
}

// Ref returns the value of a reference, or the zero ID.
func (r *Repo) Ref(name string) ID {
	_, id := r.Follow(name)
	return id
}

// Head returns the current commit, which is zero on a branch that has none yet.
func (r *Repo) Head() ID { return r.Ref("HEAD") }

// Branch returns the short name of the current branch, or "" if HEAD is detached.
func (r *Repo) Branch() string {
	if name, _ := r.Follow("HEAD"); name != "HEAD" {
		return strings.TrimPrefix(name, "refs/heads/")
	}
	return ""
}

// Refs returns the references in a folder such as "refs/tags/", in order of name.
func (r *Repo) Refs(prefix string) (refs []Ref) {
	found := maps.Clone(r.packedRefs())
	var walk func(dir string)
	walk = func(dir string) {
		entries, _ := r.FS.ReadDir(r.Path(dir))
		for _, e := range entries {
			if r.Meter.Reserve(128); e.Type.IsDir() {
				walk(dir + e.Name + "/")
			} else {
				found[dir+e.Name] = r.Ref(dir + e.Name)
			}
		}
	}
	walk(prefix)
	for _, name := range slices.Sorted(maps.Keys(found)) {
		if strings.HasPrefix(name, prefix) && !found[name].IsZero() {
			refs = append(refs, Ref{name, found[name]})
		}
	}
	return refs
}

// FullName returns the reference that a short name stands for, or "".
func (r *Repo) FullName(name string) string {
	for _, full := range []string{name, "refs/" + name, "refs/tags/" + name, "refs/heads/" + name, "refs/remotes/" + name, "refs/remotes/" + name + "/HEAD"} {
		if !r.Ref(full).IsZero() {
			return full
		}
	}
	return ""
}

// ShortName returns a reference's name without the folders that go without saying.
func ShortName(name string) string {
	for _, prefix := range []string{"refs/heads/", "refs/tags/", "refs/remotes/", "refs/"} {
		if short, ok := strings.CutPrefix(name, prefix); ok {
			return short
		}
	}
	return name
}

// Upstream returns the reference that a branch tracks, or "".
func (r *Repo) Upstream(branch string) string {
	remote, merge := r.Config.Get("branch."+branch+".remote"), r.Config.Get("branch."+branch+".merge")
	if remote == "" || remote == "." || merge == "" {
		return merge
	}
	return "refs/remotes/" + remote + "/" + strings.TrimPrefix(merge, "refs/heads/")
}

// SetRef moves the reference that name leads to, and logs why.
func (r *Repo) SetRef(name string, id ID, why string) {
	name, old := r.Follow(name)
	if !IsFullRefName(name) {
		Fatalf("refusing to update ref with bad name '%s'", name)
	}
	if old.IsZero() && strings.HasPrefix(name, "refs/") {
		r.makeRoom(name)
	}
	if id != old {
		r.Write(name, id.String()+"\n")
		r.log(name, old, id, why)
	}
	if head, _ := r.Follow("HEAD"); head == name && name != "HEAD" {
		r.log("HEAD", old, id, why)
	}
}

func (r *Repo) makeRoom(name string) {
	others := r.Refs(name + "/")
	for dir := path.Dir(name); dir != "refs"; dir = path.Dir(dir) {
		if !r.Ref(dir).IsZero() {
			others = append(others, Ref{Name: dir})
		}
	}
	if others != nil {
		Fatalf("cannot lock ref '%s': '%s' exists; cannot create '%s'", name, others[0].Name, name)
	}
	r.Remove(name)
}

// SetHead makes a branch current, or with no branch detaches HEAD at id. It logs why unless that is "".
func (r *Repo) SetHead(branch string, id ID, why string) {
	name, old := r.Follow("HEAD")
	if branch == "" {
		r.Write("HEAD", id.String()+"\n")
	} else {
		r.Write("HEAD", "ref: refs/heads/"+branch+"\n")
		id = r.Head()
	}
	if why != "" && !id.IsZero() && (name != "HEAD" || branch != "" || old != id) {
		r.log("HEAD", old, id, why)
	}
}

// DeleteRef removes a reference and its log.
func (r *Repo) DeleteRef(name string) {
	if !IsFullRefName(name) {
		Fatalf("refusing to delete ref with bad name '%s'", name)
	}
	if _, ok := r.packedRefs()[name]; ok {
		var kept strings.Builder
		dropping := false
		for line := range strings.Lines(r.Read("packed-refs")) {
			if dropping = strings.HasSuffix(line, " "+name+"\n") || dropping && line[0] == '^'; !dropping {
				kept.WriteString(line)
			}
		}
		r.Write("packed-refs", kept.String())
		delete(r.packed, name)
	}
	r.Remove(name, "logs/"+name)
	for dir := path.Dir(name); strings.Count(dir, "/") > 1; dir = path.Dir(dir) {
		_, _ = r.FS.Rmdir(r.Path(dir)), r.FS.Rmdir(r.Path("logs/"+dir))
	}
}

// A Move is an entry of a reference's log.
type Move struct {
	Old, New ID
	Who      Signature
	Why      string
}

func (m Move) String() string {
	return strings.TrimSuffix(m.Old.String()+" "+m.New.String()+" "+m.Who.String()+"\t"+m.Why, "\t") + "\n"
}

func (r *Repo) log(name string, from, to ID, why string) {
	usual := name == "HEAD" || strings.HasPrefix(name, "refs/heads/") || strings.HasPrefix(name, "refs/remotes/") || strings.HasPrefix(name, "refs/notes/")
	if name != "refs/stash" && !(usual && r.Config.Bool("core.logallrefupdates", r.Root != "")) && !r.Has("logs/"+name) {
		return
	}
	who, _ := r.Identity("committer")
	_ = r.FS.MkdirAll(path.Dir(r.Path("logs/"+name)), 0o777)
	file, err := r.FS.Open(r.Path("logs/"+name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err == nil {
		_, err = file.Write([]byte(Move{from, to, who, strings.Join(strings.Fields(why), " ")}.String()))
		_ = file.Close()
	}
	if err != nil {
		Fatalf("cannot update the ref '%s': unable to append to its log: %v", name, err)
	}
}

// Reflog returns the log of a reference, the newest entry first.
func (r *Repo) Reflog(name string) (moves []Move) {
	for line := range strings.Lines(r.Read("logs/" + name)) {
		if head, why, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t"); len(head) > 82 {
			from, _ := ParseID(head[:40])
			to, _ := ParseID(head[41:81])
			r.Meter.Reserve(256)
			moves = append(moves, Move{from, to, ParseSignature(head[82:]), why})
		}
	}
	slices.Reverse(moves)
	return moves
}

// Logged returns the objects that the logs of all references name, and that still exist.
func (r *Repo) Logged() (ids []ID) {
	for _, ref := range append([]Ref{{Name: "HEAD"}}, r.Refs("refs/")...) {
		for _, move := range slices.Backward(r.Reflog(ref.Name)) {
			ids = append(ids, move.Old, move.New)
		}
	}
	return slices.DeleteFunc(slices.Compact(ids), func(id ID) bool { return id.IsZero() || !r.HasObject(id) })
}
