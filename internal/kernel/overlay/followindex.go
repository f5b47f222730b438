package overlay

import (
	"path"
	"slices"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/chunks"
	"github.com/vsh/vsh/internal/kernel/gitplan"
)

// Once a script has staged something, git's index is pending, while HEAD and the files still follow
// the host. If the index stood still as the host committed, the script's next commit would revert that one.

const maxFollowedIndexes = 256

func (f *FS) watchIndex(m *mount, lower string) {
	label, watched := m.label(lower), f.reads.indexes
	if path.Base(lower) == "index" && f.canCommit(m) && len(watched) < maxFollowedIndexes && !slices.Contains(watched, label) {
		f.reads.indexes = append(slices.Clip(watched), label)
	}
}

// FollowIndexes merges what the host has staged since into each pending index.
func (f *FS) FollowIndexes(memory Memory) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.reads.indexes) == 0 || f.baseline != nil {
		return
	}
	defer f.recharge(0)
	f.hold(1)
	defer f.hold(-1)
	var pending []string
	for _, label := range f.reads.indexes {
		m, name := f.unlabel(label)
		if m == nil || !f.canCommit(m) || f.origin(m, name) == nil { // it has been committed or discarded
			continue
		}
		pending = append(pending, label)
		meter := memory.meter()
		_ = budget.Catch(func() { f.followIndex(meter, m, name) }) // one that is too large is merged by the commit, or stops it
		meter.Close()
	}
	f.reads.indexes = pending
}

// followIndex leaves an index alone if both sides have staged one file, which then stops the commit.
func (f *FS) followIndex(meter *budget.Meter, m *mount, name string) {
	base := f.origin(m, name)
	attrs, err := m.layer.lstat(name)
	if err != nil || !base.kept || base.matches(attrs) {
		return
	}
	at := f.locate(&f.state, m, name)
	if at.node == nil || at.node.lower != "" || !f.sharesHead(meter, m, path.Dir(name)) {
		return
	}
	host, _ := f.onHost(m, name)
	texts, ok := readAll(meter, maxKeptIndex, base.version(m, name), f.presentVersion(&at), host)
	if !ok || host.check() != nil {
		return
	}
	merged, ok := gitplan.MergeFile(meter, "index", texts[0], texts[1], texts[2])
	if !ok {
		return
	}
	n := f.own(at.node)
	f.setContent(n, chunks.Of([]byte(merged)))
	n.mtime = min(n.mtime, host.mtime) // git must go on mistrusting the entries that are as new as either index
	f.setOrigin(m.label(name), &origin{attributes: host.taken, kept: true, content: chunks.Of([]byte(texts[2]))})
}

// sharesHead reports whether a git directory is on the same commit in the shell as on the host.
func (f *FS) sharesHead(meter *budget.Meter, m *mount, dir string) bool {
	common := dir
	if path.Base(path.Dir(dir)) == "worktrees" {
		common = path.Dir(path.Dir(dir))
	}
	tree := func(s *state, dir string) gitplan.Tree {
		return &gitTree{p: &plan{fs: f}, part: &part{mount: m}, state: s, dir: dir, meter: meter}
	}
	ours, host := &f.state, &state{}
	return tree(ours, dir).Has("HEAD") &&
		gitplan.HeadCommit(tree(ours, dir), tree(ours, common)) == gitplan.HeadCommit(tree(host, dir), tree(host, common))
}
