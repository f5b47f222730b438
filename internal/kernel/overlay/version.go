package overlay

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"syscall"

	"github.com/vsh/vsh/internal/kernel/chunks"
	"github.com/vsh/vsh/internal/kernel/pmap"
)

// A version is what one path held at one time. A regular file's bytes are in content, or as for a
// node, all or partly in the host's file lower.
type version struct {
	ino, source uint64
	mode        fs.FileMode
	ownMode     bool
	size        int64
	mtime       int64

	layer     layer
	lower     string
	inherited int64
	content   chunks.Content
	text      string // a symlink's target

	isHosts bool       // no script has had a hand in it
	taken   attributes // of the host's file that it is, or that lower names, when it was looked at
}

func (v *version) isDir() bool     { return v != nil && v.mode.IsDir() }
func (v *version) isRegular() bool { return v != nil && v.mode.IsRegular() }

// isBorrowed reports whether v is a regular file whose content is all the host's.
func (v *version) isBorrowed() bool { return v.isRegular() && v.lower != "" && v.inherited == 0 }

func (o *origin) version(m *mount, lower string) *version {
	v := &version{ino: lowerIno(m.seed, lower), mode: o.mode, size: o.size, mtime: o.mtime, layer: m.layer}
	v.isHosts, v.taken = true, o.attributes
	v.content, v.text = o.content, o.target
	if !o.kept && o.mode.IsRegular() {
		v.lower = lower
	}
	return v
}

// presentVersion returns what is at p now, or nil if the host has just removed it.
func (f *FS) presentVersion(p *place) *version {
	attrs, err := f.lowerAttributes(p)
	if err != nil {
		return nil
	}
	info := f.describe(p, attrs)
	v := &version{ino: info.Ino, mode: info.mode, size: info.size, mtime: info.mtime, layer: p.mount.layer}
	v.isHosts = p.node == nil && p.lower == p.relative()
	if p.lower != "" {
		v.taken = attrs
	}
	if v.mode.IsRegular() {
		v.lower = p.lower
	} else if p.kind == fs.ModeSymlink {
		v.text, _ = p.readlink()
	}
	if n := p.node; n != nil {
		v.source, v.ownMode = n.source, n.ownMode
		v.content, v.inherited = n.content, n.inherited
	}
	return v
}

// withText returns a regular file like v that has other bytes.
func (v *version) withText(text string) *version {
	other := &version{mode: 0o644, size: int64(len(text)), content: chunks.Of([]byte(text))}
	if v.isRegular() {
		other.ino, other.source = v.ino, v.source
		other.mode, other.mtime = v.mode, v.mtime
	}
	return other
}

// same reports whether two versions have one mode and content. Either may be nil.
func same(a, b *version) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.mode == b.mode && sameContent(a, b)
}

func sameContent(a, b *version) bool {
	switch {
	case a.mode.Type() != b.mode.Type():
		return false
	case !a.mode.IsRegular():
		return a.text == b.text
	case a.isBorrowed() && b.isBorrowed() && a.lower == b.lower:
		return true
	case a.size != b.size:
		return false
	case a.lower == b.lower && a.inherited == b.inherited && a.content == b.content:
		return true
	}
	left, leftErr := a.open()
	defer func() { _ = left.Close() }()
	right, rightErr := b.open()
	defer func() { _ = right.Close() }()
	if leftErr != nil || rightErr != nil {
		return false
	}
	x := make([]byte, min(a.size, chunks.Size))
	y := make([]byte, len(x))
	for index := range chunksThatMayDiffer(a, b) {
		length := max(0, min(a.size-index*chunks.Size, chunks.Size))
		if !readsFully(left, x[:length], index) || !readsFully(right, y[:length], index) || !bytes.Equal(x[:length], y[:length]) {
			return false
		}
	}
	return true
}

// chunksThatMayDiffer passes over what two versions of one size share, since holes may be vast.
func chunksThatMayDiffer(a, b *version) func(yield func(int64) bool) {
	if a.lower == b.lower && a.showsBelow() == b.showsBelow() {
		return pmap.Diff(a.content.Chunks, b.content.Chunks)
	}
	return func(yield func(int64) bool) {
		for index := int64(0); index*chunks.Size < a.size && yield(index); index++ {
		}
	}
}

// showsBelow returns how many bytes of the host's file show where v has no chunk.
func (v *version) showsBelow() int64 {
	if v.isBorrowed() {
		return v.size
	}
	return v.inherited
}

func readsFully(file io.ReaderAt, b []byte, index int64) bool {
	n, _ := io.ReadFull(io.NewSectionReader(file, index*chunks.Size, int64(len(b))), b)
	return n == len(b)
}

// open returns the content of a version. The result may be closed even after an error.
func (v *version) open() (lowerFile, error) {
	if v.mode.Type() == fs.ModeSymlink {
		return textFile{strings.NewReader(v.text)}, nil
	}
	if v.lower == "" {
		return &versionFile{version: v}, nil
	}
	file, err := v.layer.open(v.lower)
	if err != nil {
		return textFile{}, syscall.ESTALE
	}
	if v.inherited == 0 {
		return file, nil
	}
	return &versionFile{v, file}, nil
}

type versionFile struct {
	*version
	below lowerFile
}

func (f *versionFile) ReadAt(b []byte, off int64) (int, error) {
	return f.content.ReadOver(f.below, f.inherited, b, off)
}

func (f *versionFile) Close() error {
	if f.below == nil {
		return nil
	}
	return f.below.Close()
}

func (v *version) length() int64 {
	if v.mode.Type() == fs.ModeSymlink {
		return int64(len(v.text))
	}
	return v.size
}

// bytes returns the content, or a symlink's target.
func (v *version) bytes() ([]byte, error) {
	file, err := v.open()
	defer func() { _ = file.Close() }()
	if err != nil {
		return nil, err
	}
	data := make([]byte, v.length())
	n, err := io.ReadFull(io.NewSectionReader(file, 0, v.length()), data)
	if err == io.EOF || err == io.ErrUnexpectedEOF { // the host has shortened it
		err = nil
	}
	v.noteRead(err)
	return data[:n], err
}

// check fails if the host has changed the file that v's bytes are in.
func (v *version) check() error {
	if v.lower == "" {
		return nil
	}
	if now, err := v.layer.lstat(v.lower); err != nil || !v.taken.matches(now) {
		return fmt.Errorf("%s: %w", v.lower, ErrConflict)
	}
	return nil
}

// writeWhole writes all of v, but for its holes.
func (v *version) writeWhole(to io.WriterAt) error {
	if v.lower == "" {
		return v.writeChunks(to)
	}
	file, err := v.open()
	defer func() { _ = file.Close() }()
	buffer := make([]byte, min(v.size, chunks.Size))
	for index := int64(0); err == nil && index*chunks.Size < v.size; index++ {
		data := buffer[:min(v.size-index*chunks.Size, chunks.Size)]
		if !readsFully(file, data, index) {
			return syscall.ESTALE
		}
		err = writeBlocks(to, data, index*chunks.Size, v.taken.sparse)
	}
	return err
}

// writeChunks writes the chunks that v has of its own.
func (v *version) writeChunks(to io.WriterAt) error {
	hasHoles := v.lower == "" && v.content.Cost < v.size
	for index, chunk := range v.content.Chunks.All() {
		data, err := chunk.Bytes()
		if err != nil {
			return err
		}
		data = data[:max(0, min(int64(len(data)), v.size-index*chunks.Size))]
		if err := writeBlocks(to, data, index*chunks.Size, hasHoles); err != nil {
			return err
		}
	}
	return nil
}

// writeBlocks leaves out the blocks of zeros in a sparse file, whose holes are finer than chunks.
func writeBlocks(to io.WriterAt, data []byte, off int64, sparse bool) error {
	blockSize := len(data)
	if sparse {
		blockSize = 4096
	}
	for at := 0; at < len(data); at += blockSize {
		block := data[at:min(at+blockSize, len(data))]
		if sparse && chunks.IsZero(block) {
			continue
		}
		if _, err := to.WriteAt(block, off+int64(at)); err != nil {
			return err
		}
	}
	return nil
}
