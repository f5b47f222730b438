package overlay

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// Discard drops the pending changes to the given files, folders or globs, or all of them. It takes a
// file out of git's index too, and refuses one that a pending git commit holds.
func (f *FS) Discard(memory Memory, paths ...string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	defer f.recharge(0)
	if len(paths) == 0 && f.baseline == nil { // this needs no plan, so it works however much is pending
		for m := range f.reviewedMounts {
			if err := f.keepOnly(m, nil); err != nil {
				return err
			}
		}
		return nil
	}
	return f.withPlan(&plan{memory: memory, options: CommitOptions{Paths: paths}}, func(p *plan) error {
		wanted := p.discarded()
		for _, part := range p.parts {
			if err := p.takeOutOfGit(part, wanted); err != nil {
				return err
			}
		}
		return f.putVersions(wanted)
	})
}

// DropConflicts discards what a shell that writes through could not commit.
func (f *FS) DropConflicts(memory Memory) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	defer f.recharge(0)
	return f.withPlan(&plan{memory: memory, options: CommitOptions{SkipConflicts: true}}, func(p *plan) error {
		groups := map[*item]bool{}
		p.chooseBy(func(it *item) bool { return it.verdict == inConflict }, groups)
		for it := range p.items {
			it.chosen = groups[it.group()]
		}
		for _, part := range p.parts {
			f.forgetDeleted(part)
		}
		return f.putVersions(p.discarded())
	})
}

// OpenOwnContent opens the pending file with a label if it has bytes that the host does not.
func (f *FS) OpenOwnContent(label string) *File {
	f.mu.RLock()
	defer f.mu.RUnlock()
	m, name := f.unlabel(label)
	if m == nil {
		return nil
	}
	at := f.locate(&f.state, m, name)
	if at.node == nil || !at.kind.IsRegular() || at.node.lower != "" || m.isSealing() && path.Base(name) == "index" {
		return nil
	}
	file := &File{fs: f, name: label}
	file.register(at)
	return file
}

func (p *plan) discarded() map[*mount]map[string]*version {
	wanted := map[*mount]map[string]*version{}
	for _, part := range p.parts {
		wanted[part.mount] = part.discarded()
	}
	return wanted
}

// discarded returns the chosen paths, each with what it was before.
func (part *part) discarded() map[string]*version {
	wanted := map[string]*version{}
	needed := map[*item]bool{} // new folders in which something stays
	for _, it := range slices.Backward(part.items) {
		parent := part.parentOf(it)
		switch {
		case it.implied:
		case (!it.chosen || needed[it]) && it.after != nil:
			needed[parent] = true
		case it.chosen:
			wanted[it.path] = it.before
			if it.before != nil && parent != nil && !parent.after.isDir() {
				parent.chosen = true // it needs its folder back
			}
		}
	}
	return wanted
}

// forgetDeleted lets a script that has been told of a conflict delete the file after all.
func (f *FS) forgetDeleted(part *part) {
	f.foldSightings()
	for _, it := range part.items {
		if it.chosen && it.after == nil {
			f.setSeen(sighting{ino: lowerIno(it.mount.seed, it.path), stamp: forgetStamp})
		}
	}
}

// takeOutOfGit keeps discarded files from reaching the host through a repository that stays pending.
func (p *plan) takeOutOfGit(discarded *part, all map[*mount]map[string]*version) error {
	for _, part := range p.parts {
		for _, r := range part.repositories {
			index := part.byPath[join(r.dir, "index")]
			staying := slices.ContainsFunc(r.items, func(it *item) bool { return !it.chosen && it.verdict != settled })
			if r.plan == nil || !staying {
				continue
			}
			files := filesOf(p.fs.workTreeOf(part.mount, r), discarded, all[discarded.mount])
			for i := range files {
				if top := part.mount.holdsHistoryOf; top != nil {
					files[i] = top.shown + files[i]
				}
			}
			for _, file := range files {
				if commit, held := r.plan.Holder(file); held {
					return fmt.Errorf("%s is in the pending git commit %s; discard %s too, or first take the file out of that commit",
						file, commit, part.mount.label(r.dir))
				}
			}
			if index != nil && !index.chosen {
				unstage(part, r, index, files, all[part.mount])
			}
		}
	}
	return nil
}

// workTreeOf returns the absolute path of the folder whose files a git directory keeps.
func (f *FS) workTreeOf(m *mount, r *repository) string {
	if m.holdsHistoryOf != nil {
		return f.workspace.path
	}
	if r.dir != r.common {
		link := f.locate(&f.state, m, join(r.dir, "gitdir"))
		if v := f.visibleVersion(&f.state, &link); v.isRegular() && v.size < maxPath {
			if text, err := v.bytes(); err == nil && within(strings.TrimSpace(string(text)), m.path) {
				return path.Dir(strings.TrimSpace(string(text)))
			}
		}
	}
	if r.dir == "." || r.dir != r.common {
		return f.workspace.path
	}
	return path.Join(m.path, path.Dir(r.dir))
}

// filesOf returns the discarded files that lie in a work tree, by their paths in it.
func filesOf(workTree string, discarded *part, wanted map[string]*version) (files []string) {
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		it := discarded.byPath[name]
		file, inside := strings.CutPrefix(join(discarded.mount.path, name), workTree+"/")
		isFile := it != nil && (it.before != nil && !it.before.isDir() || it.after != nil && !it.after.isDir())
		if inside && isFile && it.repository == nil {
			files = append(files, file)
		}
	}
	return files
}

func unstage(part *part, r *repository, index *item, files []string, wanted map[string]*version) {
	text, blobs, changed := r.plan.Unstage(files)
	if !changed {
		return
	}
	wanted[index.path] = index.after.withText(text)
	for _, blob := range blobs {
		if it := part.byPath[join(r.common, blob)]; it != nil && it.before == nil {
			wanted[it.path] = nil
		}
	}
}
