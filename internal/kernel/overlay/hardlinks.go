package overlay

import "io/fs"

// The overlay shows each name of a host's file as a file of its own. But a script that writes
// into the file has, under bash, changed it under all its names. So a commit does that too, and
// the plan has an item for each: the review shows them, and the guard judges them.

// addOtherNames adds the items for the other names of the files that are changed in place.
func (p *plan) addOtherNames(part *part) {
	originals := map[uint64]*item{}
	for _, it := range part.items {
		if it.now.isRegular() && it.now.taken.links > 1 && it.before != nil {
			originals[it.before.ino] = it
		}
	}
	if len(originals) == 0 {
		return
	}
	for _, it := range part.items {
		if it.verdict != toWrite || !it.write.isRegular() {
			continue
		}
		original := originals[it.write.ino]
		if original != nil && !same(original.now, it.write) {
			p.addNamesOf(part, it, original)
		}
	}
	part.sort()
}

func (p *plan) addNamesOf(part *part, it, original *item) {
	file := original.now.taken
	names := p.linkedFiles(part)[file.inode]
	if len(names) < int(file.links) {
		// Those may be ignored files, or lie outside: no script may change them.
		it.parted = true
		if !p.options.Overwrite && !p.options.SkipConflicts {
			it.stop(inConflict, "the host's file has other names, which the shell cannot see; overwriting gives it a file of its own")
		}
		return
	}
	for _, name := range names {
		other := part.byPath[name]
		switch {
		case other == original || other != nil && other.write == it.write:
			continue
		case other == nil:
			other = p.imply(part, name)
		case other.verdict == settled && other.isVoid():
			other.now, _ = p.onHost(part.mount, name)
			other.verdict = toWrite
		case other.write == nil || other.write.ino != lowerIno(part.mount.seed, name):
			continue // the script has taken that name from the file
		case !same(other.write, it.write):
			it.parted = true
			if !p.options.Overwrite {
				it.stop(inConflict, "on the host it is one file with "+name+", which the script changed in another way")
			}
			continue
		}
		other.write = it.write
		unite(other, it)
	}
}

func (p *plan) linkedFiles(part *part) map[uint64][]string {
	if part.linkedFiles != nil {
		return part.linkedFiles
	}
	part.linkedFiles = map[uint64][]string{}
	view := p.fs.View()
	host := &state{}
	top := host.top(part.mount)
	_ = p.fs.descend(host, &top, func(at *place) error { // a name that is not found counts as one outside
		if view.hides(at) {
			return fs.SkipDir
		}
		if attrs, err := part.mount.layer.lstat(at.lower); err == nil && attrs.mode.IsRegular() && attrs.links > 1 {
			p.meter.Reserve(len(at.lower) + 64)
			part.linkedFiles[attrs.inode] = append(part.linkedFiles[attrs.inode], at.lower)
		}
		return nil
	})
	return part.linkedFiles
}
