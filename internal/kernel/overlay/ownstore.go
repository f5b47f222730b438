package overlay

import (
	"path"
	"strings"
)

// A repository that a script has cloned or made stays its own after a commit has put it on the host:
// a store in which this shell wrote every file has nothing to hide, so it can be copied, moved
// and removed. The first file of anyone else's that is met in it, or a changed index, seals it for good.

// mayBeOfOwnStore reports whether a file that was just written is worth remembering for that.
func (m *mount) mayBeOfOwnStore(file string) bool {
	gitDir, _, inStore := strings.Cut("/"+file, "/objects/")
	if !inStore {
		return m.isSealing() && path.Base(file) == "index"
	}
	isOwn, checked := m.ignore.owned.Load(path.Join(".", gitDir, "objects"))
	return m.isSealing() && (!checked || isOwn.(bool))
}

// ownsStore reports whether a store is the shell's own, as far as is known. With afresh set it looks at every file again.
func (m *mount) ownsStore(store string, afresh bool) bool {
	isOwn, checked := m.ignore.owned.Load(store)
	if checked && (!afresh || !isOwn.(bool)) {
		return isOwn.(bool)
	}
	if !m.wroteAllIn(store) {
		m.ignore.owned.Store(store, false)
		return false
	}
	isOwn, _ = m.ignore.owned.LoadOrStore(store, true)
	return isOwn.(bool)
}

func (m *mount) wroteAllIn(dir string) bool {
	entries, err := m.layer.list(dir)
	for _, e := range entries {
		inner := join(dir, e.Name)
		if e.Type.IsDir() && !m.wroteAllIn(inner) || !e.Type.IsDir() && !m.wroteItself(inner) {
			return false
		}
	}
	return err == nil
}

// ownStoreAround returns the shell's own store that a path lies in, or in whose store of Git LFS it lies, or "".
func (m *mount) ownStoreAround(file string) string {
	if !strings.Contains(file, "objects/") {
		return ""
	}
	for key, isOwn := range m.ignore.owned.Range {
		store := key.(string)
		if isOwn.(bool) && (within(file, store) || within(file, path.Dir(store)+"/lfs/objects")) {
			return store
		}
	}
	return ""
}

// sealingStore returns the store that p is sealed with, or "" if there is none or it is the shell's own.
func (p *place) sealingStore() string {
	m := p.mount
	if !m.isSealing() {
		return ""
	}
	store := p.store()
	if store == "" {
		store = m.ownStoreAround(p.lower)
	}
	if store == "" || !m.ownsStore(store, false) {
		return store
	}
	if p.lower != "" && !p.kind.IsDir() && !m.wroteItself(p.lower) {
		m.ignore.owned.Store(store, false)
		return store
	}
	return ""
}
