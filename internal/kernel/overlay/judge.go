package overlay

import (
	"io/fs"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/transaction"
	"github.com/vsh/vsh/internal/text/diff"
)

// An obstacle is why a path of the host cannot be written.
type obstacle struct {
	reason string
	alias  string // the real name of what the host takes the path, or a folder above it, for
}

// onHost returns what a mount's source has at a path now, and whether the path cannot be written.
func (f *FS) onHost(m *mount, name string) (v *version, blocked bool) {
	v, in := f.lookBelow(&state{}, m, name)
	return v, in.reason != ""
}

func (p *plan) onHost(m *mount, name string) (*version, obstacle) {
	return p.fs.lookBelow(p.base, m, name)
}

// lookBelow returns what the host has at a path, or the baseline over it.
func (f *FS) lookBelow(base *state, m *mount, name string) (*version, obstacle) {
	view := f.Unseal(f.View())
	p := base.top(m)
	for part := range strings.SplitSeq(name, "/") {
		if !p.kind.IsDir() {
			if o := f.origin(m, p.lower); p.node != nil || o != nil && !o.mode.IsDir() {
				return nil, obstacle{} // a file that the script has replaced by a folder
			}
			return nil, obstacle{reason: "the host has a file in place of a folder above it"}
		}
		var err error
		p, err = f.child(base, &p, join(p.path, part), unknownKind)
		switch {
		case err != nil:
			return nil, obstacle{reason: "it cannot be read on the host: " + err.Error()}
		case !p.exists:
			return nil, obstacle{}
		case p.mount != m || view.hides(&p):
			return nil, obstacle{reason: "the host has something there that the shell may not see"}
		case p.isAlias():
			return nil, obstacle{reason: "the host takes its name for another", alias: realName(m, p.lower)}
		}
	}
	return f.presentVersion(&p), obstacle{}
}

// realName returns the name that a host which folds letter case has for a path.
func realName(m *mount, lower string) string {
	dir, name := splitLower(lower)
	entries, _ := m.layer.list(dir)
	for _, e := range entries {
		if strings.EqualFold(e.Name, name) {
			return join(dir, e.Name)
		}
	}
	return ""
}

// judge gives an item its verdict, by itself alone.
func (p *plan) judge(part *part, it *item) {
	if it.isVoid() && !it.isForeign() {
		it.verdict = settled
		return
	}
	var in obstacle
	it.now, in = p.onHost(it.mount, it.path)
	if other := part.byPath[in.alias]; other != nil && other.after == nil { // only the case of its letters changes
		it.before = nil
		unite(it, other)
		in = obstacle{}
	}
	switch {
	case it.after == nil && (it.before == nil || it.now == nil && in.alias == ""):
		it.verdict = settled
	case transaction.IsReserved(it.path):
		it.stop(heldBack, "its name is one that commits use")
	case in.reason != "":
		it.stop(inConflict, in.reason)
	case p.hasArrived(it):
		it.verdict = settled
	case p.isSourceReplaced(part, it):
		if it.now.isRegular() && !isAsTaken(it.before, it.now) {
			it.verdict = settled // the commit that replaced it has moved it here
		} else {
			it.stop(inConflict, "the host no longer has the content of "+it.after.lower)
		}
	case it.after != nil && it.after.mode.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0:
		it.stop(heldBack, "it is a FIFO or another special file")
	case it.now.isDir() && !it.after.isDir() && (it.after != nil || !it.before.isDir()) && p.hostAddedTo(it):
		it.stop(inConflict, "the host has a folder there, with files that the shell has never had")
	default:
		p.judgeContent(it)
	}
}

// isForeign reports whether the new side is another of the host's files than the one at its path.
func (it *item) isForeign() bool {
	if !it.after.isRegular() || it.before != nil && it.before.ino == it.after.ino {
		return false
	}
	return it.after.ino >= firstLowerIno && it.after.ino != lowerIno(it.mount.seed, it.path)
}

// hasArrived reports whether the host has the new version already, as after a commit that the
// shell did not live to note.
func (p *plan) hasArrived(it *item) bool {
	after, now := it.after, it.now
	switch {
	case after == nil || now == nil:
		return false
	case after.isDir():
		return now.isDir() && (!it.before.isDir() || it.before.mode == after.mode || now.mode == after.mode)
	}
	if o := p.fs.origin(it.mount, after.lower); o != nil && now.isRegular() && !o.matches(after.taken) {
		if after.inherited > 0 {
			return now.size == after.size && now.mtime == after.mtime
		}
		if after.lower != it.path {
			return o.isSameFile(now.taken)
		}
	}
	return after.mode&^(fs.ModeSetuid|fs.ModeSetgid) == now.mode && sameContent(after, now) || same(after, now)
}

// isSourceReplaced reports whether a moved file's old path has on the host, by now, what the script
// put in its place. Not even Overwrite may take that for the moved file.
func (p *plan) isSourceReplaced(part *part, it *item) bool {
	if !it.after.isRegular() || it.after.lower == it.path || part.byPath[it.after.lower] == nil {
		return false
	}
	source := &item{delta: part.byPath[it.after.lower].delta, mount: it.mount}
	source.now, _ = p.onHost(it.mount, source.path)
	return !isAsTaken(source.before, source.now) && p.hasArrived(source)
}

func (p *plan) hostAddedTo(it *item) bool {
	top := p.fs.locate(p.base, it.mount, it.path)
	return p.fs.descend(p.base, &top, func(below *place) error {
		if below.node == nil && p.fs.origin(it.mount, below.lower) == nil {
			return ErrConflict
		}
		return nil
	}) != nil
}

func (p *plan) judgeContent(it *item) {
	if reason, final := p.checkSource(it); final || reason != "" && !p.options.Overwrite {
		it.stop(inConflict, reason)
		return
	}
	p.keepHostsMode(it)
	if it.after.isBorrowed() && it.after.lower == it.path && it.now.isRegular() {
		return // only its mode changes, whatever the host has done to its content
	}
	base, isUnchanged := p.baseOf(it)
	if isUnchanged || p.merge(it, base) || p.options.Overwrite {
		return
	}
	switch {
	case it.before == nil:
		it.stop(inConflict, "the host has made a file of that name too")
	case it.now == nil:
		it.stop(inConflict, "the host has deleted it")
	case p.isStale(it):
		it.stop(inConflict, "the host has changed it since the script read it")
	default:
		it.stop(inConflict, "the host has changed it too")
	}
}

// checkSource says what is wrong with the host's file that a moved or patched one is read from.
func (p *plan) checkSource(it *item) (reason string, final bool) {
	after := it.after
	if !after.isRegular() || after.lower == "" || after.isBorrowed() && after.lower == it.path {
		return "", false
	}
	source, _ := p.fs.onHost(it.mount, after.lower)
	if !source.isRegular() || source.size < after.inherited {
		return "the host no longer has the content of " + after.lower, true
	}
	if o := p.fs.origin(it.mount, after.lower); o == nil || !isAsTaken(o.version(it.mount, after.lower), source) {
		return "the host has changed " + after.lower + " too", false
	}
	return "", false
}

// keepHostsMode lets a chmod on the host stand, if the script has left the mode alone.
func (p *plan) keepHostsMode(it *item) {
	if it.before.isRegular() && it.after.isRegular() && it.now.isRegular() && it.before.mode == it.after.mode && it.now.mode != it.after.mode {
		write := *it.after
		write.mode = it.now.mode
		it.write = &write
	}
}

func (p *plan) isStale(it *item) bool {
	o := p.fs.origin(it.mount, it.path)
	return o != nil && o.stale
}

// baseOf returns the version that the script's is a change of, if that is at hand, and whether the host still has it.
func (p *plan) baseOf(it *item) (base *version, isUnchanged bool) {
	if !p.isStale(it) {
		return it.before, isAsTaken(it.before, it.now) || it.before.isRegular() && isAsTaken(it.mount.withPasswords(it.path, it.before), it.now)
	}
	seen := p.fs.origin(it.mount, it.path).seen
	if seen == nil {
		return nil, false
	}
	base = seen.version(it.mount, it.path)
	return base, isAsTaken(base, it.now)
}

// isAsTaken reports whether the host still has the content that the overlay took.
func isAsTaken(taken, now *version) bool {
	switch {
	case taken == nil || now == nil:
		return taken == now
	case taken.isBorrowed(): // only its attributes were kept
		return taken.taken.matches(now.taken)
	}
	return sameContent(taken, now)
}

// merge gives an item the changes of both sides, if it is text and they do not overlap.
func (p *plan) merge(it *item, base *version) bool {
	if !base.isRegular() || base.lower != "" || it.isForeign() {
		return false
	}
	text, ok := mergeTexts(p.memory, base, it.after, it.now)
	if !ok {
		return false
	}
	p.meter.Reserve(len(text))
	it.write = it.write.withText(text)
	it.write.mtime = max(p.fs.now(), it.now.mtime+1)
	it.merged = true
	if same(it.write, it.now) {
		it.verdict = settled
	}
	return true
}

func mergeTexts(memory Memory, base, ours, theirs *version) (merged string, ok bool) {
	meter := memory.meter()
	defer meter.Close()
	_ = budget.Catch(func() { // one that is too large to merge is a conflict
		texts, isRead := readAll(meter, maxKeptFile, base, ours, theirs)
		if !isRead || diff.IsBinary(texts[0]) || diff.IsBinary(texts[1]) || diff.IsBinary(texts[2]) {
			return
		}
		text, conflicts := diff.Merge(meter, texts[0], texts[1], texts[2], diff.MergeOptions{})
		merged, ok = text, conflicts == 0
	})
	return merged, ok
}

// readAll returns the contents of regular files that have at most limit bytes, and charges for them.
func readAll(meter *budget.Meter, limit int64, versions ...*version) (texts []string, ok bool) {
	for _, v := range versions {
		if !v.isRegular() || v.size > limit {
			return nil, false
		}
		meter.Reserve(int(v.size))
		meter.Fit(int(v.size))
		data, err := v.bytes()
		if err != nil {
			return nil, false
		}
		texts = append(texts, string(data))
	}
	return texts, true
}
