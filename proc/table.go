package proc

import (
	"slices"
	"strings"
	"syscall"

	"github.com/vsh/vsh/vfs"
)

func (p *Proc) descriptor(fd int) *description {
	if fd < 0 || fd >= len(p.files) {
		return nil
	}
	return p.files[fd]
}

// limits are those that a script has set for itself.
type limits struct {
	fileSize                    int64
	descriptors                 int
	hasFileSize, hasDescriptors bool
}

// SetLimits bounds the size of the files that p and its children write, and the numbers of their
// descriptors, as ulimit does. A negative value lifts a bound; the shell's own limits still hold.
func (p *Proc) SetLimits(fileSize int64, descriptors int) {
	p.limits = limits{fileSize, descriptors, fileSize >= 0, descriptors >= 0}
}

// IsOpen reports whether a descriptor is open.
func (p *Proc) IsOpen(fd int) bool { return p.descriptor(fd) != nil }

// Descriptor returns a handle on whatever fd is open on at the time of each use.
func (p *Proc) Descriptor(fd int) *File { return &File{p: p, fd: fd} }

// Dup returns a handle on what fd is open on now, or nil if it is closed.
func (p *Proc) Dup(fd int) *File {
	if d := p.descriptor(fd); d != nil {
		return p.adopt(d)
	}
	return nil
}

// SetFile opens fd on the same file as f, which may be another process's handle. Nil closes it.
func (p *Proc) SetFile(fd int, f *File) error {
	if fd < 0 || fd >= p.machine.Files || f != nil && p.limits.hasDescriptors && fd >= p.limits.descriptors {
		return syscall.EBADF
	}
	var d *description
	if f != nil {
		d = f.description()
	}
	p.setDescriptor(fd, d)
	return nil
}

func (p *Proc) setDescriptor(fd int, d *description) {
	p.ownFiles()
	for fd >= len(p.files) {
		p.files = append(p.files, nil)
	}
	old := p.files[fd]
	p.files[fd] = d.hold()
	for len(p.files) > 3 && p.files[len(p.files)-1] == nil {
		p.files = p.files[:len(p.files)-1]
	}
	old.drop()
}

// Give moves a handle of p to a child's descriptor, so that the child alone holds it open.
func (p *Proc) Give(child *Proc, fd int, f *File) {
	child.setDescriptor(fd, f.description())
	_ = f.Close()
}

func (p *Proc) ownFiles() {
	if !p.ownsFiles {
		p.files, p.ownsFiles = slices.Clone(p.files), true
		for _, d := range p.files {
			d.hold()
		}
	}
}

func (p *Proc) closeOpened() {
	for len(p.opened) > 0 {
		_ = p.opened[len(p.opened)-1].Close()
	}
}

func (p *Proc) closeFiles() {
	p.closeOpened()
	if p.ownsFiles {
		for _, d := range p.files {
			d.drop()
		}
	}
	p.files = nil
}

// descriptorTable is a process as /dev/fd sees it.
type descriptorTable Proc

func (t *descriptorTable) HasDescriptor(fd int) bool { return (*Proc)(t).IsOpen(fd) }

func (t *descriptorTable) StatDescriptor(fd int) *vfs.Info {
	info, err := t.files[fd].stat((*Proc)(t))
	if err != nil { // the host has removed the file
		return vfs.StreamInfo(0o600, 0, t.started)
	}
	return info
}

// Moved takes along the process, and those that wait for it, if their folder is renamed.
func (t *descriptorTable) Moved(from, to string) {
	for p := (*Proc)(t); p != nil && p.thread == t.thread; p = p.parent {
		if rest, ok := strings.CutPrefix(p.view.Dir(), from); ok && (rest == "" || rest[0] == '/') {
			p.view.SetDir(to + rest)
		}
	}
}

func (t *descriptorTable) ListDescriptors() (open []int) {
	for fd, d := range t.files {
		if d != nil {
			open = append(open, fd)
		}
	}
	return open
}

// HoldsExtraFiles reports whether a descriptor other than the standard three is open, or
// one of the outputs has been sent into a pipe.
func (p *Proc) HoldsExtraFiles() bool {
	return len(p.files) > 3 || slices.ContainsFunc(p.files, func(d *description) bool {
		if d == nil {
			return false
		}
		end, isPipe := d.stream.(*pipeEnd)
		return isPipe && end.writes && p.parent == nil
	})
}
