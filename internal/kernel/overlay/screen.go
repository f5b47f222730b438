package overlay

import "strings"

// A screen is for going through the names of one folder. It passes at a glance those that no rule
// concerns, which are nearly all. It never refuses: the others are left to the full judgement.
type screen struct {
	mount  *mount
	folder string // within the mount
	isOpen bool   // it may pass any name at all
}

// screenOf returns the screen of a folder that the view has come to. It is open only if the host alone supplies the names.
func (f *FS) screenOf(dir *place) screen {
	m := dir.mount
	s := screen{mount: m, folder: dir.lower}
	s.isOpen = dir.node == nil && dir.lower != "" && !m.windowsNames && len(dir.path) < maxPath-maxName-1 && !f.holdsMount(dir.path)
	if s.isOpen && m.ignore != nil {
		wasMoved := dir.lower != dir.relative()
		s.isOpen = !wasMoved && !mayLieInStore(dir.lower) && !m.ignore.mayHidePlainNamesIn(dir.lower)
	}
	return s
}

// passesListed is for a name that a listing gave.
func (s screen) passesListed(name string, isDir bool) bool {
	h := s.mount.ignore
	switch {
	case !s.isOpen || h == nil:
		return s.isOpen
	case mayGoWithStore(name), h.secrets && isSecretByName(name):
		return false
	}
	return h.rules == nil || !h.ignores(join(s.folder, name), isDir)
}

// passesFile is for any name, which is taken for that of a regular file. The caller confirms that.
func (s screen) passesFile(name string) bool {
	if !isPlainName(name) || !s.passesListed(name, false) {
		return false
	}
	return s.mount.ignore == nil || s.mount.caseSensitive.Load() && hasOneSpelling(name)
}

func isPlainName(name string) bool {
	return name != "" && name != "." && name != ".." && len(name) <= maxName && strings.IndexByte(name, '/') < 0 && strings.IndexByte(name, 0) < 0
}
