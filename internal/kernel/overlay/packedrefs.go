package overlay

import (
	"io"
	"strings"
)

// A ref's value is in its own file or else in packed-refs, and git moves it from one to the other.
// So the origin of its file is not enough to tell later whether the host has moved the ref. When a
// script first changes that file, the packed value is kept too, as the target of an origin whose
// name is the file's with this suffix.
const packedSuffix = "\x00packed"

// packedRefs is the packed-refs that was last read, as a fetch writes many refs in a row.
type packedRefs struct {
	stamp uint64
	text  string
}

func (f *FS) pinPackedRef(p *place) {
	m := p.mount
	if f.replaying || !strings.Contains(p.path, "/refs/") || strings.HasSuffix(p.path, ".lock") || !f.canCommit(m) {
		return
	}
	file := p.relative()
	if f.origin(m, file+packedSuffix) != nil {
		return
	}
	for at := range len(file) {
		if !strings.HasPrefix(file[at:], "refs/") || at > 0 && file[at-1] != '/' {
			continue
		}
		if head, _ := f.onHost(m, file[:at]+"HEAD"); head.isRegular() {
			value := m.packedValue(file[:at]+"packed-refs", file[at:])
			f.setOrigin(m.label(file+packedSuffix), &origin{target: value})
			return
		}
	}
}

func (m *mount) packedValue(file, ref string) string {
	attrs, err := m.layer.lstat(file)
	if err != nil || !attrs.mode.IsRegular() || attrs.size > maxKeptTotal {
		return ""
	}
	if attrs.stamp() != m.packedRefs.stamp {
		open, err := m.layer.open(file)
		if err != nil {
			return ""
		}
		defer func() { _ = open.Close() }()
		data, _ := io.ReadAll(io.NewSectionReader(open, 0, attrs.size)) // a ref that is not found then is a conflict
		m.packedRefs = packedRefs{attrs.stamp(), string(data)}
	}
	before, _, found := strings.Cut(m.packedRefs.text, " "+ref+"\n")
	if !found {
		return ""
	}
	return strings.Clone(before[strings.LastIndexByte(before, '\n')+1:])
}
