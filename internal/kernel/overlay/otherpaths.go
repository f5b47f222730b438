package overlay

import (
	"path"
	"slices"
	"strings"
)

// The workspace may have other paths, such as the one that it has on the host. The resolver
// goes on at the workspace when it comes to one, whether or not it follows links, so every rule
// holds there and only the workspace's own path is ever recorded. No listing shows them, so a
// walk does not meet the same files twice.

// addOtherPath passes over a path that would cover a mount or a file of the system.
func (f *FS) addOtherPath(name string) {
	name = path.Clean(name)
	if !path.IsAbs(name) || within(name, "/dev") || within(name, "/bin") || within(name, "/usr/bin") {
		return
	}
	if _, err := f.mounts[0].layer.kind(strings.TrimPrefix(name, "/")); err == nil {
		return
	}
	for _, m := range f.mounts[1:] {
		isScratch := m != f.workspace && m.layer == nil
		if within(m.path, name) || within(name, m.path) && !isScratch {
			return
		}
	}
	f.otherPaths = append(f.otherPaths, name)
}

func (f *FS) isOtherPath(name string) bool { return slices.Contains(f.otherPaths, name) }

// holdsOtherPath reports whether one of them lies below the folder.
func (f *FS) holdsOtherPath(dir string) bool {
	return slices.ContainsFunc(f.otherPaths, func(other string) bool { return other != dir && within(other, dir) })
}
