package sed

import (
	"cmp"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/proc"
)

type output struct {
	w       *proc.Writer
	unended bool // the last line still lacks its end
	prompt  bool // each line is written at once, as the script may read it back
}

// An edit is a temporary file that takes the place of the original once all has gone well.
type edit struct {
	output
	file              *proc.File
	target, temporary string
}

func (m *machine) openOutput(name string) *output {
	if m.outputs[name] == nil {
		o := &output{w: m.p.Stdout}
		if name == "/dev/stderr" {
			o.w, o.prompt = m.p.NewWriter(m.p.Stderr), true
		} else if name != "/dev/stdout" {
			file, err := m.p.Create(name)
			if err != nil {
				m.p.FailStatus = 4
				m.p.Fatalf("couldn't open file %s: %v", name, err)
			}
			o.w, o.prompt = m.p.NewWriter(file), true
		}
		m.outputs[name] = o
	}
	return m.outputs[name]
}

func (m *machine) endLine(o *output) {
	if o.unended {
		o.w.Byte(m.EOL)
		o.unended = false
	}
}

func (m *machine) write(o *output, l line) {
	m.endLine(o)
	o.w.Put(l.text)
	if o.unended = l.unended; !l.unended {
		o.w.Byte(m.EOL)
	}
	if o.prompt {
		o.w.Flush()
	}
}

// writeText writes text that is empty or ends in a newline, with the line end in place of that.
func (m *machine) writeText(text string) {
	if text != "" {
		m.write(m.out, line{text: []byte(text[:len(text)-1])})
	}
}

func (m *machine) flushAppended() {
	for _, c := range m.appended {
		switch m.endLine(m.out); c.name {
		case 'a':
			m.out.w.Print(c.text)
		case 'r':
			m.copyFile(c.text)
		default:
			if in := m.reader(c.text); in != nil {
				m.out.w.Put(in.RawLine(m.EOL))
			}
		}
	}
	m.appended = m.appended[:0]
}

// reader returns the file of R if it has more lines.
func (m *machine) reader(name string) *proc.Input {
	if _, tried := m.readers[name]; !tried {
		m.readers[name] = m.openToRead(name)
	}
	if in := m.readers[name]; in != nil && !in.AtEnd() {
		return in
	}
	return nil
}

// openToRead opens the file of r or R, for which a missing one is no error.
func (m *machine) openToRead(name string) *proc.Input {
	if file, err := m.p.Open(name); err == nil {
		return m.p.NewInput(file, name)
	}
	return nil
}

func (m *machine) copyFile(name string) {
	if in := m.openToRead(name); in != nil {
		in.CopyTo(m.out.w)
		if err := in.Close(); err != nil {
			m.p.Fatalf("read error on %s: %v", name, err)
		}
	}
}

// read puts the next line in the pattern space, or adds it to that.
func (m *machine) read(adding bool) bool {
	if len(m.appended) > 0 {
		m.flushAppended()
	}
	for m.in == nil || m.in.AtEnd() {
		if !m.nextFile() {
			return false
		}
	}
	text := m.in.RawLine(m.EOL)
	if m.space.unended = text[len(text)-1] != m.EOL; !m.space.unended {
		text = text[:len(text)-1]
	}
	if adding {
		m.join(&m.space, line{text, m.space.unended})
	} else {
		m.space.text = budget.Append(m.p.Meter, m.space.text[:0], text)
	}
	m.lineNumber, m.replaced = m.lineNumber+1, false
	return true
}

func (m *machine) atLastLine() bool {
	if atEnd := m.in.AtEnd(); !atEnd || m.Separate {
		return atEnd
	}
	for m.ahead == nil || m.ahead.AtEnd() {
		m.close(m.ahead)
		if m.ahead = m.open(); m.ahead == nil {
			return true
		}
	}
	return false
}

func (m *machine) nextFile() bool {
	m.closeInput()
	if m.in, m.ahead = m.ahead, nil; m.in == nil {
		m.in = m.open()
	}
	if m.in != nil && m.Separate {
		m.restart()
	}
	if m.in != nil && m.InPlace {
		m.beginEdit()
	}
	return m.in != nil
}

// open returns the next file that can be read, or nil.
func (m *machine) open() *proc.Input {
	for len(m.files) > 0 {
		name := m.files[0]
		m.files = m.files[1:]
		if name == "-" && m.Unbuffered && !m.InPlace {
			return m.p.NewInput(lineReader{m.p.Stdin, m.EOL}, name)
		} else if name == "-" && !m.InPlace {
			return m.p.NewInput(m.p.Stdin, name)
		}
		if _, err := m.p.FS.Realpath(name); err != nil && m.FollowSymlinks {
			m.p.FailStatus = 4
			m.p.Fatalf("couldn't readlink %s: %v", name, err)
		}
		file, err := m.p.Open(name)
		if err == nil {
			return m.p.NewInput(file, name)
		}
		m.p.Notef("can't read %s: %v", name, err)
		m.p.Status = 2
	}
	return nil
}

// A lineReader takes no more than a line at a time, and so leaves the rest of a pipe to others.
type lineReader struct {
	file *proc.File
	eol  byte
}

func (r lineReader) Read(b []byte) (int, error) { return r.file.ReadUntil(b, r.eol, proc.Forever) }

func (m *machine) close(in *proc.Input) {
	if in != nil && in.Close() != nil {
		m.p.Fatalf("read error on %s: %v", in.Name, in.Err)
	}
}

func (m *machine) closeInput() {
	if m.close(m.in); m.edit != nil {
		m.finishEdit()
	}
	m.in = nil
}

func (m *machine) beginEdit() {
	p, target := m.p, m.in.Name
	info, err := m.in.File.Stat()
	if err != nil || !info.IsRegular() {
		p.Fatalf("couldn't edit %s: not a regular file", target)
	}
	if m.FollowSymlinks {
		if target, err = p.FS.Realpath(target); err != nil {
			p.Fatalf("couldn't follow symlink %s: %v", m.in.Name, err)
		}
	}
	var random [3]byte
	for e := (&edit{target: target}); m.edit == nil; {
		p.Random(random[:])
		dir, _ := path.Split(target)
		e.temporary = cmp.Or(dir, "./") + "sed" + hex.EncodeToString(random[:])
		if e.file, err = p.OpenFile(e.temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
			e.w, m.edit, m.out = p.NewWriter(e.file), e, &e.output
		} else if !errors.Is(err, fs.ErrExist) {
			p.Fatalf("couldn't open temporary file %s: %v", e.temporary, err)
		}
	}
	if err := p.FS.Chmod(m.edit.temporary, info.Mode()); err != nil {
		p.Fatalf("setting permissions for %s: %v", m.edit.temporary, err)
	}
}

func (m *machine) finishEdit() {
	p, e := m.p, m.edit
	_, _ = e.w.Close(), e.file.Close() // a write that fails ends the command
	if m.Backup != "" && m.Backup != "*" {
		backup := e.target + m.Backup
		if strings.Contains(m.Backup, "*") {
			p.Meter.Fit(budget.Times(len(m.Backup), len(e.target)))
			backup = strings.ReplaceAll(m.Backup, "*", e.target)
		}
		if err := p.FS.Rename(e.target, backup); err != nil {
			p.Fatalf("cannot rename %s: %v", e.target, err)
		}
	}
	if err := p.FS.Rename(e.temporary, e.target); err != nil {
		p.Fatalf("cannot rename %s: %v", e.temporary, err)
	}
	m.edit, m.out = nil, m.stdout
}

func (m *machine) abandonEdit() {
	if m.edit != nil {
		_ = m.p.FS.Unlink(m.edit.temporary)
	}
}
