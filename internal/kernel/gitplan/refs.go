package gitplan

import (
	"maps"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/text/gitformat"
)

const (
	symbolicPrefix = "ref: "
	stashRef       = "refs/stash"
)

// A refMove is a ref that the commit changes. A value is an id, "ref: " and a name, or "" for none.
type refMove struct {
	name     string
	from, to string
	conflict string
	rescue   string // the branch that keeps what the host's ref had
}

// refs is the refs of one state of a git directory.
type refs struct {
	tree   Tree
	packed map[string]string
}

func readRefs(t Tree) refs {
	r := refs{t, map[string]string{}}
	text, _ := t.Read("packed-refs")
	for name, id := range gitformat.PackedRefs(text) {
		r.packed[name] = id.String()
	}
	return r
}

func (r refs) value(name string) string {
	if text, ok := r.tree.Read(name); ok {
		return strings.TrimSpace(text)
	}
	return r.packed[name]
}

func looseRefs(t Tree, dir string) (names []string) {
	for _, entry := range t.List(dir) {
		name := dir + "/" + entry
		if t.Has(name) && RoleOf(name) == Ref {
			names = append(names, name)
		}
		names = append(names, looseRefs(t, name)...)
	}
	return names
}

// allRefs returns the values of all refs but HEAD.
func allRefs(t Tree) map[string]string {
	r := readRefs(t)
	for _, name := range looseRefs(t, "refs") {
		r.packed[name] = r.value(name)
	}
	return r.packed
}

func tips(values map[string]string) (ids []gitformat.ID) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if id, ok := gitformat.ParseID(values[name]); ok {
			ids = append(ids, id)
		}
	}
	return ids
}

// decideRefs moves each ref that the script changed, if the host has it where the script found it.
func (p *Plan) decideRefs() {
	base, ours, host := readRefs(p.in.Base), readRefs(p.in.Ours), readRefs(p.in.Host)
	loose := slices.Concat(p.changed(Ref), p.changed(Head))
	repacked := len(p.changed(PackedRefs)) > 0
	for _, name := range slices.Concat(loose, p.changed(PackedRefs)) {
		if !p.isNew {
			p.Outcomes[name] = Outcome{Action: Drop}
		}
	}
	for _, name := range candidateRefs(loose, base.packed, ours.packed) {
		was, wanted, now := base.value(name), ours.value(name), host.value(name)
		// The host may have packed its refs since, and that shows through in the other two.
		if packed, known := p.in.PackedValue(name); known && !repacked {
			if !p.in.Base.Has(name) {
				was = packed
			}
			if !p.in.Ours.Has(name) {
				wanted = packed
			}
		}
		p.checkRef(name, wanted, p.in.Ours.Has(name))
		if wanted != was && wanted != now && (name != stashRef || p.isNew) {
			p.moves = append(p.moves, p.judgeMove(name, was, wanted, now))
		}
	}
	if p.isNew {
		p.checkPackedRefs()
	} else {
		p.decideStash(host)
		p.writeRefs(host)
	}
	p.describeRefs()
}

func candidateRefs(loose []string, basePacked, ourPacked map[string]string) []string {
	names := slices.Clone(loose)
	for _, packed := range []map[string]string{basePacked, ourPacked} {
		for name := range packed {
			if basePacked[name] != ourPacked[name] {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (p *Plan) checkRef(name, value string, isLoose bool) {
	target, isSymbolic := strings.CutPrefix(value, symbolicPrefix)
	id, isID := gitformat.ParseID(value)
	switch {
	case value == "" && !isLoose:
	case name != "HEAD" && !isRefName(name):
		broken("%q cannot be the name of a ref", name)
	case isSymbolic && isRefName(target) && (name != "HEAD" || strings.HasPrefix(target, "refs/heads/")):
	case !isID:
		broken("%s is malformed", name)
	default:
		p.objects.require(name, id)
		if (name == "HEAD" || strings.HasPrefix(name, "refs/heads/")) && !p.objects.isCommit(id) && p.objects.all.Has(id) {
			broken("%s is not a commit", name)
		}
	}
}

// isRefName is git check-ref-format, for the names below refs.
func isRefName(name string) bool {
	isControl := func(r rune) bool { return r <= ' ' || r == 0x7f }
	if !strings.HasPrefix(name, "refs/") || strings.ContainsAny(name, `~^:?*[\`) || strings.ContainsFunc(name, isControl) {
		return false
	}
	return !strings.HasSuffix(name, ".") && !slices.ContainsFunc([]string{"..", "@{", "//", "/.", ".lock/"}, func(part string) bool {
		return strings.Contains(name+"/", part)
	})
}

func (p *Plan) checkPackedRefs() {
	text, _ := p.in.Ours.Read("packed-refs")
	for line := range strings.Lines(text) {
		digits, _, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(line, "^")), " ")
		_, isID := gitformat.ParseID(digits)
		if !strings.HasSuffix(line, "\n") || !isID && !strings.HasPrefix(line, "# pack-refs with:") {
			broken("packed-refs is malformed")
		}
	}
}

func (p *Plan) judgeMove(name, was, wanted, now string) refMove {
	move := refMove{name: name, from: now, to: wanted}
	theirs, hasCommit := gitformat.ParseID(now)
	ours, _ := gitformat.ParseID(wanted)
	switch {
	case wanted == "" && !p.in.Overwrite && p.isInAWorkTree(name):
		move.conflict = "a work tree has it checked out"
	case now == was:
	case hasCommit && !ours.IsZero() && p.objects.leadsTo(ours, theirs):
	case !p.in.Overwrite:
		move.conflict = "it has moved on the host too"
	case hasCommit && p.objects.isCommit(theirs):
		move.rescue = "refs/heads/overwritten-" + short(theirs)
	case hasCommit:
		move.rescue = "refs/tags/overwritten-" + short(theirs)
	}
	return move
}

// writeRefs writes each moved ref as a file of its own, and takes a deleted one out of packed-refs too.
func (p *Plan) writeRefs(host refs) {
	unpacked := map[string]bool{}
	for _, move := range p.moves {
		outcome := Outcome{Action: Write, Text: move.to + "\n", Conflict: move.conflict}
		if move.to == "" {
			outcome = Outcome{Action: Remove, Conflict: move.conflict}
			unpacked[move.name] = host.packed[move.name] != ""
		}
		p.Outcomes[move.name] = outcome
		if move.rescue != "" && host.value(move.rescue) != move.from {
			p.Outcomes[move.rescue] = Outcome{Action: Write, Text: move.from + "\n"}
			if host.value(move.rescue) != "" {
				p.Outcomes[move.rescue] = Outcome{Action: Write, Conflict: "the branch for what is overwritten is in use"}
			}
		}
	}
	text, _ := p.in.Host.Read("packed-refs")
	if kept := WithoutPacked(text, unpacked); len(kept) != len(text) {
		p.Outcomes["packed-refs"] = Outcome{Action: Write, Text: kept}
	}
}

// finalRefs returns the refs as the commit leaves them, HEAD among them.
func (p *Plan) finalRefs() map[string]string {
	values := allRefs(p.in.Host)
	values["HEAD"] = readRefs(p.in.Host).value("HEAD")
	for _, move := range p.moves {
		values[move.name] = move.to
		if move.rescue != "" {
			values[move.rescue] = move.from
		}
	}
	return values
}

// headTree returns the tree of the commit that a git directory's HEAD leads to, among the branches of another.
func (p *Plan) headTree(dir, common Tree) gitformat.ID {
	return p.objects.links(HeadCommit(dir, common)).Tree
}

// HeadCommit returns the commit that a git directory's HEAD leads to, among the branches of another.
func HeadCommit(dir, common Tree) gitformat.ID {
	text, _ := dir.Read("HEAD")
	value := strings.TrimSpace(text)
	if branch, ok := strings.CutPrefix(value, symbolicPrefix); ok && isRefName(branch) {
		value = readRefs(common).value(branch)
	}
	id, _ := gitformat.ParseID(value)
	return id
}

// isInAWorkTree reports whether a linked work tree that stays has a branch checked out.
func (p *Plan) isInAWorkTree(branch string) bool {
	return slices.ContainsFunc(p.in.Ours.List("worktrees"), func(name string) bool {
		head, _ := p.in.Ours.Read("worktrees/" + name + "/HEAD")
		return strings.TrimSpace(head) == symbolicPrefix+branch
	})
}
