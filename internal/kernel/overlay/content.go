package overlay

import (
	"syscall"

	"github.com/vsh/vsh/internal/kernel/chunks"
	"github.com/vsh/vsh/internal/kernel/pmap"
)

// maxCopiedFile is the size up to which a file of the host is read whole before it is changed.
// A larger one is patched: it stays on the host, under the chunks that are written.
const maxCopiedFile = 8 << 20

func (f *FS) writer() chunks.Writer { return chunks.Writer{Owner: f.owner, Cache: &f.cache} }

// sharedWriter makes content that several may hold, since it has an owner that is never used again.
func (f *FS) sharedWriter() chunks.Writer {
	return chunks.Writer{Owner: pmap.NewOwner(), Cache: &f.cache}
}

// setContent replaces n's content, and counts the difference.
func (f *FS) setContent(n *node, content chunks.Content) {
	growth := content.Cost - n.content.Cost
	n.content = content
	if len(n.links) == 0 {
		f.orphans += growth
	} else {
		f.bytes += growth
	}
}

// detach makes a borrowed file one that can be changed, with the first keep bytes of the host's.
func (f *FS) detach(n *node, keep int64) error {
	if !n.isBorrowed() {
		return nil
	}
	m := f.mounts[n.mount]
	whole := f.keepOrigin(m, n.lower)
	if keep == 0 {
		n.lower = ""
		return nil
	}
	attrs, err := m.layer.lstat(n.lower)
	if err != nil {
		return err
	}
	size := min(keep, attrs.size)
	if size > maxCopiedFile || size > max(f.room(size), chunks.Size) {
		n.inherited = size
		n.content.Size = size
		return nil
	}
	var content chunks.Content
	if whole != nil && whole.size == size && whole.matches(attrs) {
		content = whole.content
	} else if content, err = f.readLower(m, n.lower, size, attrs.sparse); err != nil {
		return err
	}
	if content.Cost > max(f.room(content.Cost), 0) {
		return syscall.ENOSPC
	}
	f.setContent(n, content)
	n.lower = ""
	return nil
}

// readLower returns the start of a file of the host, as content that no owner may change in place.
func (f *FS) readLower(m *mount, lower string, size int64, sparse bool) (chunks.Content, error) {
	file, err := m.layer.open(lower)
	if err != nil {
		return chunks.Content{}, err
	}
	defer func() { _ = file.Close() }()
	content, err := f.sharedWriter().Read(file, size, chunks.MaxFileSize, sparse)
	return content, toErrno(err)
}

func (f *FS) write(n *node, b []byte, off int64) (count int, err error) {
	for index := off / chunks.Size; index*chunks.Size < min(n.inherited, off+int64(len(b))); index++ {
		if err := f.copyUp(n, index); err != nil {
			return 0, err
		}
	}
	content := n.content
	count, err = f.writer().WriteAt(&content, b, off, f.room(int64(len(b))))
	f.setContent(n, content)
	if count > 0 {
		n.mtime = f.now()
		n.ctime = n.mtime
	}
	return count, err
}

// copyUp gives a patched file a chunk of its own, with what the host has there.
func (f *FS) copyUp(n *node, index int64) error {
	if n.content.At(index) != nil {
		return nil
	}
	if f.room(chunks.Size) < chunks.Size {
		return syscall.ENOSPC
	}
	chunk, err := f.lowerChunk(f.mounts[n.mount], n.lower, n.inherited, index)
	if err != nil {
		return err
	}
	content := n.content
	content.Put(f.owner, index, chunk)
	f.setContent(n, content)
	return nil
}

// lowerChunk reads one chunk of the first size bytes of a host's file.
func (f *FS) lowerChunk(m *mount, lower string, size, index int64) (*chunks.Chunk, error) {
	file, err := m.layer.open(lower)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data := make([]byte, min(chunks.Size, size-index*chunks.Size))
	hole := chunks.Content{Size: size}
	if _, err := hole.ReadOver(file, size, data, index*chunks.Size); err != nil {
		return nil, err
	}
	return f.cache.Adopt(data)
}

func (f *FS) truncate(n *node, size int64) error {
	if err := f.detach(n, size); err != nil {
		return err
	}
	content := n.content
	if err := f.writer().Truncate(&content, size); err != nil {
		return err
	}
	f.setContent(n, content)
	n.inherited = min(n.inherited, size)
	if n.inherited == 0 {
		n.lower = ""
	}
	n.mtime = f.now()
	n.ctime = n.mtime
	return nil
}
