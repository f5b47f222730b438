package overlay

import (
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/gitignore"
)

// Some items must not be parted: the two names of a move, the names of one file, the parts of a
// repository. They form a group, and a group is chosen, held back or in conflict as a whole.

func (it *item) group() *item {
	leader := it
	for leader.leader != nil {
		leader = leader.leader
	}
	for it.leader != nil { // the way is short the next time
		next := it.leader
		it.leader = leader
		it = next
	}
	return leader
}

func unite(a, b *item) {
	if a, b = a.group(), b.group(); a != b {
		a.leader = b
	}
}

func (p *plan) group() {
	originals := map[uint64]*item{}
	for it := range p.items {
		if it.before != nil && !it.before.isDir() {
			originals[it.before.ino] = it
		}
	}
	files := map[uint64]*item{}
	for _, part := range p.parts {
		for _, it := range part.items {
			uniteWithSource(part, it, originals)
			uniteWithReplacedFolder(part, it)
			if it.after.isRegular() && files[it.after.ino] != nil {
				unite(it, files[it.after.ino])
			} else if it.after.isRegular() {
				files[it.after.ino] = it
			}
		}
	}
}

// uniteWithSource keeps a file with the change to the path that it was moved or copied from.
func uniteWithSource(part *part, it *item, originals map[uint64]*item) {
	if it.after == nil || it.after.isDir() {
		return
	}
	if moved := originals[it.after.ino]; moved != nil {
		unite(it, moved)
	}
	if read := part.byPath[it.after.lower]; read != nil {
		unite(it, read)
	}
	if copied := originals[it.after.source]; copied != nil && copied.after == nil {
		unite(it, copied)
	}
}

// uniteWithReplacedFolder keeps a deletion with the file that takes the place of its folder.
func uniteWithReplacedFolder(part *part, it *item) {
	if it.after != nil {
		return
	}
	for parent := part.parentOf(it); parent != nil && !parent.after.isDir(); parent = part.parentOf(parent) {
		if parent.after != nil {
			unite(it, parent)
		}
	}
}

func (part *part) parentOf(it *item) *item {
	dir, _ := splitLower(it.path)
	return part.byPath[dir]
}

// spreadVerdicts stops each item that goes with one that is stopped, or needs it as its folder.
func (p *plan) spreadVerdicts() {
	for again := true; again; {
		stoppers := map[*item]*item{}
		for it := range p.items {
			known := stoppers[it.group()]
			if it.verdict >= heldBack && (known == nil || it.verdict > known.verdict || it.verdict == known.verdict && known.spread) {
				stoppers[it.group()] = it
			}
		}
		again = false
		for _, part := range p.parts {
			for _, it := range part.items {
				stopper := stoppers[it.group()]
				if parent := part.parentOf(it); stopper == nil && parent != nil && parent.verdict >= heldBack && !parent.now.isDir() {
					stopper = parent
				}
				if stopper != nil && it.verdict == toWrite && !p.standsAlone(it, stopper) {
					it.stop(stopper.verdict, "it goes with "+stopper.label())
					it.spread = true
					again = true
				}
			}
		}
	}
}

// choose marks the items that the options name, with their groups and the folders that they need.
func (p *plan) choose() error {
	groups := map[*item]bool{}
	for _, name := range p.options.Paths {
		if !p.chooseBy(p.fs.literalMatcher(name), groups) && !p.chooseBy(p.fs.globMatcher(name), groups) && !p.fs.isEverything(name) {
			return &fs.PathError{Op: "select", Path: name, Err: ErrNoChange}
		}
	}
	if p.exactly != nil {
		p.chooseBy(func(it *item) bool { return p.exactly[it.label()] }, groups)
	}
	for it := range p.items {
		it.chosen = len(p.options.Paths) == 0 && p.exactly == nil || groups[it.group()]
	}
	return nil
}

func (p *plan) chooseBy(matches func(*item) bool, groups map[*item]bool) (found bool) {
	for it := range p.items {
		if matches(it) {
			groups[it.group()] = true
			found = true
		}
	}
	return found
}

// chooseFolders adds the new folders that chosen files need, and takes away the deletion of one
// in which something stays.
func (part *part) chooseFolders() {
	for i := len(part.items) - 1; i >= 0; i-- {
		it := part.items[i]
		parent := part.parentOf(it)
		switch {
		case parent == nil || parent.verdict != toWrite:
		case it.isWritten() && it.write != nil && !parent.now.isDir():
			parent.chosen = true
		case !it.isWritten() && it.verdict != settled && parent.write == nil:
			parent.chosen = false
		}
	}
}

func (it *item) isWritten() bool { return it.chosen && it.verdict == toWrite }

// asLabel returns a path that a person has given as the plan names it. It may be absolute, in the
// sandbox or on the host.
func (f *FS) asLabel(name string) string {
	clean := path.Clean(filepath.ToSlash(name))
	if within(clean, f.workspace.path) {
		if m, _ := f.unlabel(clean + "/."); m == nil || len(m.path) < len(f.workspace.path) {
			return path.Join(".", clean[len(f.workspace.path):])
		}
	}
	for _, m := range f.mounts[2:] {
		if inWorkspace := path.Join(f.workspace.path, clean); within(inWorkspace, m.path) && within(m.path, f.workspace.path) {
			return inWorkspace
		}
		if m.reviewed && within(clean, m.path) {
			return clean
		}
	}
	for m := range f.reviewedMounts {
		if dir, ok := m.source.(*hostDir); ok && within(clean, filepath.ToSlash(dir.path)) {
			return m.label(path.Join(".", clean[len(dir.path):]))
		}
	}
	return clean
}

func (f *FS) isEverything(name string) bool { return f.asLabel(name) == "." }

func (f *FS) literalMatcher(name string) func(*item) bool {
	label := f.asLabel(name)
	return func(it *item) bool {
		return label == "." && within(it.mount.path, f.workspace.path) || within(it.label(), label)
	}
}

// globMatcher reads a pattern as a line of .gitignore is: without a slash it matches at any depth,
// and a folder stands for all that is in it.
func (f *FS) globMatcher(pattern string) func(*item) bool {
	label := f.asLabel(pattern)
	if !strings.ContainsAny(label, "*?[") {
		return func(*item) bool { return false }
	}
	if strings.Contains(pattern, "/") {
		label = "/" + strings.TrimPrefix(label, "/")
	}
	meter := budget.Unlimited()
	rules := gitignore.Parse(meter, label, 0)
	return func(it *item) bool {
		isDir := it.write.isDir() || it.write == nil && it.before.isDir()
		for name := strings.TrimPrefix(it.label(), "/"); name != "."; name = path.Dir(name) {
			if rules.Match(meter, name, isDir) == gitignore.Ignored {
				return true
			}
			isDir = true
		}
		return false
	}
}
