package overlay

import (
	"errors"
	"fmt"
	"syscall"

	"github.com/vsh/vsh/internal/kernel/chunks"
)

// A relic stands in for a file of the host that versions in the history are read from, once a
// commit has destroyed, moved or patched that file. Until then it only says that one is wanted, so
// moving or deleting a large file copies nothing while the change is pending.
type relic struct {
	wantedBy int64    // the latest entry that needs it
	version  *version // where the bytes are now, or nil if they are still the host's
}

func (r *relic) size() int64 {
	switch {
	case r == nil:
		return 0
	case r.version == nil:
		return revertCost / 3
	}
	return revertCost + r.version.content.Cost
}

// relicKey names one state of one file of the host.
func relicKey(m *mount, lower string, taken attributes) uint64 {
	return lowerIno(m.seed, lower) ^ taken.stamp()
}

func (f *FS) setRelic(key uint64, r *relic) {
	h := &f.history
	old, _ := h.relics.Get(key)
	h.size += r.size() - old.size()
	h.items -= int64(h.relics.Len())
	if r == nil {
		h.relics.Delete(f.owner, key)
	} else {
		h.relics.Set(f.owner, key, r)
	}
	h.items += int64(h.relics.Len())
}

func (f *FS) wantRelic(m *mount, v *version, by int64) {
	key := relicKey(m, v.lower, v.taken)
	wanted := &relic{wantedBy: by}
	if old, known := f.history.relics.Get(key); known {
		wanted = &relic{max(by, old.wantedBy), old.version}
	}
	f.setRelic(key, wanted)
}

func (f *FS) dropRelics(upTo int64) {
	var keys []uint64
	for key, r := range f.history.relics.All() {
		if r.wantedBy <= upTo {
			keys = append(keys, key)
		}
	}
	for _, key := range keys {
		f.setRelic(key, nil)
	}
}

// resolve returns a version of the history with its bytes where they are now. If those are gone,
// its check fails.
func (f *FS) resolve(m *mount, v *version) *version {
	if v == nil {
		return nil
	}
	found := *v
	found.layer = m.layer
	for hops := 0; found.isRegular() && found.lower != "" && hops <= maxHistoryEntries; hops++ {
		r, _ := f.history.relics.Get(relicKey(m, found.lower, found.taken))
		if r == nil || r.version == nil {
			break
		}
		f.layOver(&found, r.version)
	}
	if found.lower != "" && found.lower != v.lower {
		found.ino = lowerIno(m.seed, found.lower)
	}
	return &found
}

// layOver makes v take from below what it took from the host.
func (f *FS) layOver(v, below *version) {
	content, inherited := below.content, below.inherited
	if v.inherited > 0 {
		inherited = min(v.inherited, below.showsBelow())
		w := f.sharedWriter()
		_ = w.Truncate(&content, v.inherited) // if a chunk cannot be read now, it cannot when it is needed
		for index, chunk := range v.content.Chunks.All() {
			content.Put(w.Owner, index, chunk)
		}
		content.Size = v.size
	}
	v.content, v.inherited = content, inherited
	v.lower, v.taken = below.lower, below.taken
	if v.lower == "" {
		v.inherited = 0
	}
	v.isHosts = false
	v.ownMode = v.ownMode || v.mode != below.taken.mode // the commit may have given the file another
}

// A doomed is a file of the host that the history needs and a commit changes.
type doomed struct {
	item     *item // at its path
	key      uint64
	wantedBy int64
	heir     *item // that the same file is, in the end, if it lasts
}

func (c *commit) doomedFiles() (all []doomed) {
	if c.fs.history.relics.Len() == 0 {
		return nil
	}
	for _, part := range c.parts {
		heirs := map[string]*item{}
		for _, it := range part.items {
			if it.isWritten() && it.write.isRegular() && it.write.lower != "" && !it.parted {
				heirs[it.write.lower] = it
			}
		}
		for _, it := range part.items {
			now := it.now
			if now == nil && heirs[it.path] != nil { // it only gets another name, which moves its change time
				now, _ = c.onHost(it.mount, it.path)
			}
			if !now.isRegular() || !it.isWritten() && heirs[it.path] == nil {
				continue
			}
			key := relicKey(it.mount, it.path, now.taken)
			if r, wanted := c.fs.history.relics.Get(key); wanted && r.version == nil {
				all = append(all, doomed{&item{delta: it.delta, mount: it.mount, now: now}, key, r.wantedBy, heirs[it.path]})
			}
		}
	}
	return all
}

// keepRelics copies what the commit is about to destroy and the history needs, as far as that fits.
func (c *commit) keepRelics() error {
	f := c.fs
	c.doomed = c.doomedFiles()
	needs := map[int64]int64{}
	for _, d := range c.doomed {
		needs[d.wantedBy] += d.lostBytes()
	}
	for _, d := range c.doomed {
		e, _ := f.history.entries.Get(d.wantedBy)
		if e == nil || e.TooLarge || d.lostBytes() == 0 && d.heir != nil {
			continue
		}
		if e.size+needs[d.wantedBy] <= f.historyLimit() {
			f.trimHistory(d.lostBytes(), d.wantedBy)
		}
		var lost chunks.Content
		err := error(syscall.EFBIG)
		if e.size+needs[d.wantedBy] <= f.historyLimit() && f.history.size+d.lostBytes() <= f.historyLimit() {
			lost, err = f.readLost(d)
		}
		switch {
		case errors.Is(err, syscall.ENOSPC):
			return fmt.Errorf("keeping %s for the history: %w", d.item.label(), err)
		case err != nil:
			bare := e.withoutReverts()
			bare.size, bare.borrows = bare.ownSize(), true
			f.history.put(f.owner, e.Number, bare)
		case d.heir == nil:
			f.setRelic(d.key, &relic{d.wantedBy, &version{size: lost.Size, content: lost}})
		default:
			c.patchedOver[d.key] = lost
		}
	}
	return nil
}

// lostBytes returns how much of the file the host will no longer have.
func (d doomed) lostBytes() int64 {
	switch {
	case d.heir == nil:
		return d.item.now.size
	case d.heir.write.inherited == 0:
		return 0
	}
	return d.item.now.size - d.heir.write.inherited + min(d.heir.write.content.Cost, d.item.now.size)
}

func (f *FS) readLost(d doomed) (chunks.Content, error) {
	m, now := d.item.mount, d.item.now
	if d.heir == nil {
		return f.readLower(m, d.item.path, now.size, now.taken.sparse)
	}
	patch := d.heir.write
	w := f.sharedWriter()
	lost := chunks.Content{Size: now.size}
	var indexes []int64
	for index := range patch.content.Chunks.All() {
		indexes = append(indexes, index)
	}
	for index := patch.inherited / chunks.Size; index*chunks.Size < now.size && patch.inherited < now.size; index++ {
		indexes = append(indexes, index)
	}
	for _, index := range indexes {
		if index*chunks.Size >= now.size {
			continue
		}
		chunk, err := f.lowerChunk(m, d.item.path, now.size, index)
		if err != nil {
			return lost, err
		}
		lost.Put(w.Owner, index, chunk)
	}
	return lost, nil
}

// redirectRelics follows the files that the commit has moved, patched or given another mode.
func (c *commit) redirectRelics() {
	for _, d := range c.doomed {
		if d.heir == nil || !d.heir.isWritten() {
			continue
		}
		m := d.item.mount
		attrs, err := m.layer.lstat(d.heir.path)
		lost, isKept := c.patchedOver[d.key]
		if err != nil || d.heir.write.inherited > 0 && !isKept || relicKey(m, d.heir.path, attrs) == d.key {
			continue
		}
		v := &version{size: d.item.now.size, lower: d.heir.path, taken: attrs, inherited: d.heir.write.inherited, content: lost}
		c.fs.setRelic(d.key, &relic{d.wantedBy, v})
		c.fs.wantRelic(m, v, d.wantedBy)
	}
}
