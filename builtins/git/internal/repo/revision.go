package repo

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/text/regex"
)

// SplitPath splits a revision such as HEAD:a/b at the colon that is not within braces.
func SplitPath(name string) (revision, file string, ok bool) {
	depth := 0
	for i, c := range name {
		if c == '{' {
			depth++
		} else if c == '}' {
			depth--
		} else if c == ':' && depth == 0 {
			return name[:i], name[i+1:], true
		}
	}
	return name, "", false
}

// Resolve returns the object that a name in git's revision syntax stands for.
func (r *Repo) Resolve(name string) (ID, bool) {
	r.Meter.Enter()
	defer r.Meter.Leave()
	if pattern, ok := strings.CutPrefix(name, ":/"); ok && pattern != "" {
		return r.findMessage(pattern, append(r.Refs("refs/"), Ref{ID: r.Head()})...)
	} else if _, _, ok := SplitPath(name); ok {
		e := r.ResolveEntry(name)
		return e.ID, e.Mode != 0
	}
	if open := strings.LastIndex(name, "^{"); open >= 0 && strings.HasSuffix(name, "}") {
		id, ok := r.Resolve(name[:open])
		switch kind := name[open+2 : len(name)-1]; {
		case !ok:
			return id, false
		case kind == "object":
			return id, r.HasObject(id)
		case strings.HasPrefix(kind, "/"):
			return r.findMessage(kind[1:], Ref{ID: id})
		default:
			return r.Peel(id, kind)
		}
	}
	if stem := strings.TrimRight(name, "0123456789"); strings.HasSuffix(stem, "^") || strings.HasSuffix(stem, "~") {
		return r.ancestor(stem[:len(stem)-1], stem[len(stem)-1], Number(cmp.Or(name[len(stem):], "1")))
	}
	if id, ok := ParseID(name); ok {
		return id, true
	} else if full := r.RefOf(name); full != "" {
		id = r.Ref(full)
		return id, !id.IsZero()
	} else if previous := r.PreviousBranch(name); previous != name {
		return r.Resolve(previous)
	} else if open := strings.LastIndex(name, "@{"); open >= 0 && strings.HasSuffix(name, "}") {
		return r.fromLog(name[:open], name[open+2:len(name)-1])
	} else if i := strings.LastIndex(name, "-g"); i > 0 {
		name = name[i+2:]
	}
	if len(name) < 4 {
		return ID{}, false
	}
	ids := r.withPrefix(strings.ToLower(name))
	if len(ids) > 1 {
		if ids = slices.DeleteFunc(ids, func(id ID) bool { return r.Kind(id) != "commit" }); len(ids) != 1 {
			Fatalf("short object ID %s is ambiguous", name)
		}
	}
	return append(ids, ID{})[0], len(ids) == 1
}

// ResolveAs is Resolve, and then Peel.
func (r *Repo) ResolveAs(name, kind string) (ID, bool) {
	id, ok := r.Resolve(name)
	if !ok {
		return id, false
	}
	return r.Peel(id, kind)
}

// ResolveEntry returns the file that REV:path, :path or :STAGE:path names.
func (r *Repo) ResolveEntry(name string) (e Entry) {
	revision, file, _ := SplitPath(name)
	stage := 0
	if revision == "" && len(file) > 1 && file[1] == ':' && '0' <= file[0] && file[0] <= '3' {
		stage, file = Number(file[:1]), file[2:]
	}
	if strings.HasPrefix(file, "./") || strings.HasPrefix(file, "../") {
		file = strings.TrimPrefix(path.Join("/", r.Prefix, file), "/")
	}
	e = Entry{Path: file}
	if revision == "" {
		e = r.Index().Files.Stage(file, uint8(stage))
	} else if tree, ok := r.ResolveAs(revision, "tree"); ok {
		e = r.Lookup(tree, file)
	}
	named := e
	named.Path = strings.Trim(path.Clean("/"+file), "/")
	if named.Path != "" && r.Withheld(named) {
		r.RefuseHidden(named.Path)
	}
	return e
}

// RefOf returns the full name of the reference that a revision is, or "".
func (r *Repo) RefOf(name string) string {
	if name = r.PreviousBranch(name); name == "@" {
		return "HEAD"
	}
	branch, suffix, _ := strings.Cut(name, "@{")
	if suffix = strings.ToLower(suffix); suffix != "u}" && suffix != "upstream}" && suffix != "push}" {
		return r.FullName(name)
	}
	if branch == "" || branch == "HEAD" {
		if branch = r.Branch(); branch == "" {
			Fatalf("HEAD does not point to a branch")
		}
	}
	if r.Upstream(branch) == "" {
		Fatalf("no upstream configured for branch '%s'", branch)
	}
	return r.Upstream(branch)
}

// PreviousBranch returns what @{-N} stands for, and any other name as it is.
func (r *Repo) PreviousBranch(name string) string {
	if digits, ok := strings.CutPrefix(name, "@{-"); ok {
		n := Number(strings.TrimSuffix(digits, "}"))
		for _, move := range r.Reflog("HEAD") {
			if rest, ok := strings.CutPrefix(move.Why, "checkout: moving from "); ok {
				if n--; n == 0 {
					name, _, _ = strings.Cut(rest, " to ")
				}
			}
		}
	}
	return name
}

func (r *Repo) ancestor(name string, step byte, n int) (ID, bool) {
	id, ok := r.ResolveAs(name, "commit")
	if ok && step == '^' && n > 0 {
		if parents := r.Commit(id).Parents; n <= len(parents) {
			return parents[n-1], true
		}
		return id, false
	}
	for ; ok && n > 0; n-- {
		r.Meter.Tick()
		id = r.Commit(id).Parent()
		ok = !id.IsZero()
	}
	return id, ok
}

func (r *Repo) fromLog(name, selector string) (ID, bool) {
	full, _ := r.Follow("HEAD")
	if name != "" {
		full = r.RefOf(name)
	}
	if full == "" {
		return ID{}, false
	}
	moves := r.Reflog(full)
	if n, err := strconv.Atoi(selector); err == nil && n >= 0 {
		if n >= len(moves) {
			Fatalf("log for '%s' only has %d entries", cmp.Or(name, ShortName(full)), len(moves))
		}
		return moves[n].New, true
	}
	when, ok := r.ParseDate(selector)
	for i, move := range moves {
		if ok && (move.Who.When <= when.Unix() || i == len(moves)-1) {
			return move.New, true
		}
	}
	return ID{}, false
}

func (r *Repo) findMessage(pattern string, from ...Ref) (ID, bool) {
	re, err := regex.Compile(r.Meter, pattern, regex.Options{Syntax: regex.Extended})
	if err != nil {
		return ID{}, false
	}
	w := r.NewWalk()
	for _, ref := range from {
		w.Include(ref.ID, "")
	}
	for c := range w.Commits() {
		if re.MatchString(c.Message) {
			return c.ID, true
		}
	}
	return ID{}, false
}
