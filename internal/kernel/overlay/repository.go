package overlay

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/gitplan"
	"github.com/vsh/vsh/internal/text/gitformat"
)

// A repository is a git directory in which the plan has items.
type repository struct {
	dir    string
	common string // the git directory that it shares its objects with, or dir
	items  []*item
	plan   *gitplan.Plan // nil if it was too large to check
	meter  *budget.Meter
	isNew  bool
}

func (r *repository) close() {
	if r.plan != nil {
		r.plan.Close()
	}
	if r.meter != nil {
		r.meter.Close()
	}
}

// name returns an item's path within the git directory, and "." for that itself.
func (r *repository) name(it *item) string {
	if it.path == r.dir {
		return "."
	}
	return strings.TrimPrefix(it.path, r.dir+"/")
}

func (it *item) role() gitplan.Role { return gitplan.RoleOf(it.repository.name(it)) }

// A gitDirFinder finds the git directories of a mount by their shape, on the host or in the overlay.
type gitDirFinder struct {
	fs    *FS
	mount *mount
	base  *state
	known map[string]string
}

func (f *FS) newGitDirFinder(m *mount, base *state) *gitDirFinder {
	return &gitDirFinder{f, m, base, map[string]string{}}
}

// around returns the innermost git directory that is dir or holds it, or "".
func (g *gitDirFinder) around(dir string) string {
	found, known := g.known[dir]
	if known {
		return found
	}
	if dir != "." {
		found = g.around(path.Dir(dir))
	}
	// Branches may have any name, and so give a folder below refs or logs any shape.
	top, _, _ := strings.Cut(strings.TrimPrefix(dir, found+"/"), "/")
	amongRefs := found != "" && (top == "refs" || top == "logs" || top == "objects")
	if !amongRefs && (g.hasShape(g.base, dir) || g.hasShape(&g.fs.state, dir)) {
		found = dir
	}
	g.known[dir] = found
	return found
}

func (g *gitDirFinder) hasShape(s *state, dir string) bool {
	has := func(name string) bool { return g.fs.locate(s, g.mount, join(dir, name)).exists }
	return has("HEAD") && (path.Base(dir) == ".git" || has("objects") && has("refs") || has("commondir"))
}

func (p *plan) decideRepositories(part *part) {
	finder := p.fs.newGitDirFinder(part.mount, p.base)
	byDir := map[string]*repository{}
	for _, it := range part.items {
		dir := path.Dir(it.path)
		if it.before.isDir() || it.after.isDir() {
			dir = it.path
		}
		if dir = finder.around(dir); dir == "" {
			continue
		}
		if byDir[dir] == nil {
			byDir[dir] = &repository{dir: dir, common: dir}
			if path.Base(path.Dir(dir)) == "worktrees" {
				byDir[dir].common = cmp.Or(finder.around(path.Dir(dir)), dir)
			}
			part.repositories = append(part.repositories, byDir[dir])
		}
		it.repository = byDir[dir]
		it.repository.items = append(it.repository.items, it)
	}
	for _, r := range part.repositories {
		p.decideRepository(part, r)
	}
	part.sort()
}

func (p *plan) decideRepository(part *part, r *repository) {
	r.meter = p.memory.meter()
	r.isNew = !p.fs.locate(p.base, part.mount, join(r.dir, "HEAD")).exists
	fault := ""
	if breach := budget.Catch(func() { r.plan = gitplan.Make(p.gitInput(part, r)) }); breach != nil {
		fault = "the repository could not be checked: " + breach.Error()
	} else if r.plan.Broken != "" {
		fault = "it would break the repository: " + r.plan.Broken
	}
	if fault != "" {
		for _, it := range r.items {
			if it.verdict != settled {
				it.stop(heldBack, fault)
			}
		}
		return
	}
	for _, name := range slices.Sorted(maps.Keys(r.plan.Outcomes)) {
		it := part.byPath[join(r.dir, name)]
		if it == nil {
			it = p.imply(part, join(r.dir, name))
			it.repository = r
			r.items = append(r.items, it)
		}
		p.applyOutcome(part, it, r.plan.Outcomes[name])
	}
	if !r.plan.Removed {
		keepFolders(r)
	}
}

func (p *plan) gitInput(part *part, r *repository) gitplan.Input {
	m := part.mount
	view := func(s *state, dir string) gitplan.Tree {
		return &gitTree{p: p, part: part, state: s, dir: dir, meter: r.meter}
	}
	in := gitplan.Input{
		Base:        view(nil, r.dir),
		Ours:        view(&p.fs.state, r.dir),
		Host:        view(p.base, r.dir),
		BaseCommon:  view(nil, r.common),
		OurCommon:   view(&p.fs.state, r.common),
		OurObjects:  view(&p.fs.state, join(r.common, "objects")),
		HostObjects: view(p.base, p.hostObjects(part, r)),
		Linked:      r.common != r.dir,
		Overwrite:   p.options.Overwrite,
		Meter:       r.meter,
	}
	for _, it := range r.items {
		if !it.isVoid() && (it.before != nil && !it.before.isDir() || it.after != nil && !it.after.isDir()) {
			in.Changed = append(in.Changed, r.name(it))
		}
	}
	in.PackedValue = func(ref string) (string, bool) {
		pin := p.fs.origin(m, join(r.dir, ref)+packedSuffix)
		if pin == nil || p.fs.baseline != nil {
			return "", false
		}
		return pin.target, true
	}
	seal := &Seal{tops: p.fs.topsOf(m, join(r.common, "objects"))}
	in.Hidden = func(file string) bool { return seal.Hides(file, false) || seal.IsSecret(file) }
	return in
}

// hostObjects returns where the host has a repository's objects, which is elsewhere if the script has moved it.
func (p *plan) hostObjects(part *part, r *repository) string {
	if head := part.byPath[join(r.common, "HEAD")]; r.isNew && head != nil && head.after.isBorrowed() {
		return join(path.Dir(head.after.lower), "objects")
	}
	return join(r.common, "objects")
}

func (p *plan) applyOutcome(part *part, it *item, outcome gitplan.Outcome) {
	if outcome.Action == gitplan.Drop {
		if !it.after.isDir() && !it.before.isDir() {
			it.stop(settled, "")
		}
		return
	}
	now, in := p.onHost(part.mount, it.path)
	it.now = now
	it.stop(toWrite, "")
	it.merged = false
	switch {
	case outcome.Action == gitplan.Write:
		it.write = cmp.Or(it.after, it.now).withText(outcome.Text)
		it.write.mtime = p.timeOfGitFile(it)
	case !it.after.isDir():
		it.write = nil
	}
	if other := part.byPath[in.alias]; other != nil && other.after == nil {
		in = obstacle{}
	}
	switch {
	case outcome.Conflict != "":
		it.stop(inConflict, outcome.Conflict)
	case in.reason != "":
		it.stop(inConflict, in.reason)
	case it.now.isDir() && !it.write.isDir() && p.hostAddedTo(it):
		it.stop(inConflict, "the host has refs below that name")
	case same(it.write, it.now):
		it.verdict = settled
	}
}

// timeOfGitFile gives an index the earlier time of the two that it is made of. Git does not trust
// the entries of files that are as new as their index, and must go on not trusting them.
func (p *plan) timeOfGitFile(it *item) int64 {
	switch {
	case it.after == nil:
		return p.fs.now()
	case it.role() == gitplan.Index && it.now != nil:
		return min(it.after.mtime, it.now.mtime)
	}
	return it.after.mtime
}

// keepFolders leaves a repository the folders without which git does not know it.
func keepFolders(r *repository) {
	for _, it := range r.items {
		name := r.name(it)
		switch {
		case (name == "refs" || name == "objects") && it.after == nil, strings.HasPrefix(name, "objects/") && it.before.isDir() && it.after == nil:
			it.stop(settled, "")
		case it.after != nil && !it.after.isDir() && (name == "refs" || name == "objects" || !it.after.isRegular() && it.role() != gitplan.Other):
			it.stop(heldBack, "it would break the repository")
		}
	}
}

// uniteRepositories makes one group of each repository's history. What the guard holds back, and
// a setting or another file of a repository that stays, can wait without harm.
func (part *part) uniteRepositories() {
	units := map[string]*item{}
	for _, r := range part.repositories {
		isWhole := r.isNew || r.plan == nil || r.plan.Removed || r.plan.Broken != ""
		key := r.common
		if r.dir != r.common && r.isNew && slices.ContainsFunc(r.items, func(it *item) bool { return it.verdict == heldBack }) {
			key = r.dir // a work tree that lacks a file is none
		}
		for _, it := range r.items {
			role := it.role()
			isGuarded := it.verdict == heldBack && role != gitplan.Head && (role == gitplan.Other || role == gitplan.Settings) && key == r.common
			isApart := (role == gitplan.Other || role == gitplan.Settings) && r.name(it) != "shallow" && !isWhole
			if isApart || isGuarded && r.plan != nil && r.plan.Broken == "" {
				continue
			}
			if units[key] == nil {
				units[key] = it
			}
			unite(it, units[key])
		}
	}
}

// standsAlone reports whether an item is written although its group is in conflict. A shell that
// writes through drops such a group, and its objects are then all that is left of its commits.
func (p *plan) standsAlone(it, stopper *item) bool {
	r := it.repository
	if !p.options.SkipConflicts || stopper.verdict != inConflict || r == nil || r.isNew || it.write == nil {
		return false
	}
	return it.role() <= gitplan.PackIndex || it.write.isDir() && strings.HasPrefix(r.name(it), "objects/")
}

// A gitTree is a folder in one state. With no state, it is the folder as the script took it.
type gitTree struct {
	p     *plan
	part  *part
	state *state
	dir   string
	meter *budget.Meter
}

func (t *gitTree) version(name string) *version {
	file := path.Join(t.dir, name)
	s := t.state
	if it := t.part.byPath[file]; s == nil && it != nil && !it.implied {
		if base, _ := t.p.baseOf(it); base != nil && base.check() == nil {
			return base
		}
		if t.p.isStale(it) || it.before != nil && it.before.check() != nil { // it differs from all that the host can have
			return it.before.withText("unknown")
		}
		return it.before
	}
	at := t.p.fs.locate(cmp.Or(s, t.p.base), t.part.mount, file)
	if !at.exists || !at.kind.IsRegular() {
		return nil
	}
	return t.p.fs.presentVersion(&at)
}

func (t *gitTree) Has(name string) bool { return t.version(name).isRegular() }

func (t *gitTree) Read(name string) (string, bool) {
	texts, ok := readAll(t.meter, maxKeptIndex, t.version(name))
	if !ok {
		return "", false
	}
	return texts[0], true
}

func (t *gitTree) Open(name string) (gitformat.File, error) {
	v := t.version(name)
	if !v.isRegular() {
		return nil, syscall.ENOENT
	}
	return v.open()
}

func (t *gitTree) List(dir string) (names []string) {
	s := cmp.Or(t.state, t.p.base)
	at := s.top(t.part.mount)
	if folder := path.Join(t.dir, dir); folder != "." {
		at = t.p.fs.locate(s, t.part.mount, folder)
	}
	if !at.exists || at.kind != fs.ModeDir {
		return nil
	}
	entries, _ := t.p.fs.list(s, &at)
	for _, e := range entries {
		names = append(names, e.Name)
	}
	return names
}
