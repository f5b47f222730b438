package overlay

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/chunks"
	"github.com/vsh/vsh/internal/kernel/codec"
	"github.com/vsh/vsh/internal/kernel/pmap"
)

// An Admission says what is asked of an overlay that has been decoded, before a shell may use it.
type Admission struct {
	Folders map[string]string // of the host, as Decode returned them
	Moved   bool              // they are now the ones that the shell has
	Trusted bool              // this user's vsh wrote it, so it is sound and within some quota
}

// Admit checks a decoded overlay against the shell's folders, rules and quotas.
func (f *FS) Admit(a Admission) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.hold(1)
	defer f.hold(-1)
	if !a.Trusted {
		if err := f.checkSound(); err != nil {
			return err
		}
	}
	if err := f.checkFolders(a); err != nil {
		return err
	}
	for _, s := range []*state{&f.state, f.baseline} {
		if err := f.checkRules(s, a.Trusted); err != nil {
			return err
		}
	}
	if damage := f.damage.Load(); damage != nil {
		return *damage
	}
	f.recovery.outdated = f.hasLostSources()
	if !f.recharge(0) {
		return ErrOverBudget
	}
	return nil
}

// checkFolders refuses another workspace, and another source for a mount that has changes.
func (f *FS) checkFolders(a Admission) error {
	isElsewhere := false
	for m := range f.reviewedMounts {
		saved, given := a.Folders[m.label(".")], m.identity()
		if saved == given {
			continue
		}
		matters := m == f.workspace || f.top(m).node != nil
		if matters && saved != "" && !a.Moved && (given != "" || m.source == nil) {
			return &WrongFolderError{saved, given}
		}
		isElsewhere = isElsewhere || matters
	}
	if isElsewhere {
		f.forgetIdentities()
	}
	return nil
}

// forgetIdentities keeps of the host's files only what a copy of their folder has too.
func (f *FS) forgetIdentities() {
	old := f.state
	f.newOwner()
	for label, o := range old.origins.All() {
		copied := *o
		copied.attributes = o.elsewhere()
		f.origins.Set(f.owner, label, &copied)
	}
	f.reads.stamps = pmap.Map[uint64, uint64]{}
	f.sightings.newEra()
	for ino := range old.reads.texts.All() { // their bytes can still be compared
		f.reads.stamps.Set(f.owner, ino, mergedStamp)
	}
	for _, n := range old.inodes.All() {
		if n.lower == "" {
			continue
		}
		m := f.mounts[n.mount]
		now, err := m.layer.lstat(n.lower)
		if o := f.origin(m, n.lower); err == nil && o != nil && o.matches(now) {
			f.own(n).stamp = now.stamp()
		}
	}
}

// checkRules refuses a pending file that this shell's rules hide, or whose content they do.
func (f *FS) checkRules(s *state, trusted bool) error {
	if s == nil {
		return nil
	}
	for _, n := range s.inodes.All() {
		m := f.mounts[n.mount]
		if m.ignore == nil && trusted || len(n.links) == 0 {
			continue
		}
		for _, name := range s.paths(budget.Unlimited(), n) {
			isOnlyTouched := n.lower == name && (n.mode.IsDir() || isFollowing(s.node(n.links[0].dir), n))
			isHidden := !isOnlyTouched && m.ignore != nil && m.ignore.covers(name, n.mode.IsDir())
			if isHidden || n.lower != "" && n.lower != name && !f.mayReadLower(m, n.lower) || !trusted && f.leadsThroughLink(m, n) {
				return fmt.Errorf("%s: %w", m.label(name), syscall.EACCES)
			}
		}
	}
	return nil
}

// mayReadLower reports whether a script could have come by a file of the host, if that is there.
func (f *FS) mayReadLower(m *mount, lower string) bool {
	view := f.View()
	host := &state{}
	p := host.top(m)
	for name := range strings.SplitSeq(lower, "/") {
		if p.kind == fs.ModeSymlink {
			return false
		}
		var err error
		if p, err = f.child(host, &p, join(p.path, name), unknownKind); err != nil || p.mount != m || view.hides(&p) {
			return false
		}
		if !p.exists {
			break
		}
		if m.ignore != nil && p.isAlias() {
			return false
		}
	}
	return true
}

// leadsThroughLink reports whether a node would have a layer follow a link, which only that of Dir never does.
func (f *FS) leadsThroughLink(m *mount, n *node) bool {
	if _, isSafe := m.layer.(*hostLayer); isSafe || n.lower == "" || n.mode.Type() == fs.ModeSymlink {
		return false
	}
	kind, _ := m.layer.kind(n.lower)
	return kind == fs.ModeSymlink
}

// checkSound checks that what anyone may have written is a tree whose counts are true, and within the quotas.
func (f *FS) checkSound() error {
	for _, s := range []*state{&f.state, f.baseline} {
		if s == nil {
			continue
		}
		if !f.isTree(s) {
			return codec.ErrMalformed
		}
		var content, made int64
		for ino, n := range s.inodes.All() {
			content += n.content.Cost
			if ino < firstLowerIno {
				made += int64(len(n.links))
			}
		}
		// Deleting or touching the host's files takes entries too, and no quota refuses that.
		if content > f.config.MaxBytes || made > f.config.MaxEntries {
			return syscall.ENOSPC
		}
	}
	if !f.hasTrueCounts() {
		return codec.ErrMalformed
	}
	return nil
}

func (f *FS) isTree(s *state) bool {
	var queue []*node
	for _, m := range f.mounts[1:] {
		if top := s.top(m).node; top != nil {
			if !top.mode.IsDir() || len(top.links) > 0 || top.mount != m.index || top.lower != (&state{}).top(m).lower {
				return false
			}
			queue = append(queue, top)
		}
	}
	var bytes, entries int64
	names := map[*node]int{}
	reached := 0
	for ; len(queue) > 0; queue = queue[1:] {
		n := queue[0]
		reached++
		bytes += n.cost()
		entries += int64(n.entries.Len())
		if !f.isWellFormed(n) {
			return false
		}
		for name, ino := range n.entries.All() {
			child := s.node(ino)
			if !validPath(name) || len(name) > maxName || strings.Contains(name, "/") {
				return false
			}
			if ino == whiteout {
				continue
			}
			if child == nil || child.mount != n.mount || len(child.links) > maxLinks || !slices.Contains(child.links, link{n.ino, name}) {
				return false
			}
			if names[child]++; names[child] == 1 {
				queue = append(queue, child)
			}
		}
	}
	for n, count := range names {
		if count != len(n.links) || count > 1 && n.mode.IsDir() || n.lower == "." {
			return false
		}
	}
	return reached == s.inodes.Len() && bytes == s.bytes && entries == s.entries
}

func (f *FS) isWellFormed(n *node) bool {
	switch {
	case n.ino == whiteout || n.ino < firstLowerIno && n.ino > f.lastIno || f.lastIno >= firstLowerIno/2:
		return false
	case !n.mode.IsDir() && n.entries.Len() > 0, !n.mode.IsRegular() && n.content.Size+n.content.Cost > 0:
		return false
	case n.mode.Type()&^(fs.ModeDir|fs.ModeSymlink|fs.ModeNamedPipe) != 0 && n.lower == "": // a script cannot make a device
		return false
	case n.inherited > 0 && n.lower == "", n.mode.Type() == fs.ModeSymlink && n.target == "":
		return false
	}
	return hasTrueCost(&n.content)
}

func hasTrueCost(c *chunks.Content) bool {
	cost := int64(0)
	for index, chunk := range c.Chunks.All() {
		cost += chunks.Cost(index, chunk.Len())
	}
	return cost == c.Cost
}

// hasTrueCounts checks the sizes by which the rest of the state is charged.
func (f *FS) hasTrueCounts() bool {
	sound := true
	total := func(o *origin) int64 {
		sound = sound && hasTrueCost(&o.content) && (o.seen == nil || hasTrueCost(&o.seen.content))
		sound = sound && (!o.kept || !o.mode.IsRegular() || o.size == o.content.Size)
		return o.cost()
	}
	var kept, texts, size, items int64
	for _, o := range f.origins.All() {
		kept += total(o)
	}
	for _, o := range f.reads.texts.All() {
		texts += total(o)
	}
	for _, e := range f.history.entries.All() {
		size += e.size
		items += 1 + int64(e.reverts.Len())
		sound = sound && e.size >= 0 && e.Number <= f.history.last
		for _, r := range e.reverts.All() {
			sound = sound && isSoundVersion(r.before, false) && isSoundVersion(r.after, r.afterIsLost)
		}
	}
	for _, r := range f.history.relics.All() {
		size += r.size()
		items++
		sound = sound && isSoundVersion(r.version, false)
	}
	return sound && kept == f.kept && texts == f.reads.size && size == f.history.size && items == f.history.items
}

func isSoundVersion(v *version, contentIsLost bool) bool {
	switch {
	case v == nil:
		return true
	case !v.isRegular():
		return v.content.Chunks.Len() == 0 && v.content.Size+v.content.Cost+v.inherited == 0 && v.lower == ""
	case v.lower == "" && (v.inherited > 0 || v.size != v.content.Size && !contentIsLost):
		return false
	}
	return v.inherited <= v.content.Size && hasTrueCost(&v.content)
}
