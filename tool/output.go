package tool

import (
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/spf13/afero"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/kernel/capture"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/vfs"
)

const binaryNotice = "[binary output; bytes that are not text are shown as \\xNN]\n"

// printable returns output as valid text, with a notice if it was not.
func printable(output string) string {
	if utf8.ValidString(output) && !strings.Contains(output, "\x00") {
		return output
	}
	text := []byte(binaryNotice)
	for len(output) > 0 {
		r, size := utf8.DecodeRuneInString(output)
		if r == utf8.RuneError && size == 1 || r < ' ' && r != '\n' && r != '\t' {
			const digits = "0123456789abcdef"
			text = append(text, '\\', 'x', digits[output[0]>>4], digits[output[0]&15])
		} else {
			text = append(text, output[:size]...)
		}
		output = output[size:]
	}
	return string(text)
}

// firstChars returns the first n characters of text.
func firstChars(text string, n int) string {
	for i := range text {
		if n--; n < 0 {
			return text[:i]
		}
	}
	return text
}

// lastBytes returns at most the last n bytes of text, from the start of a character.
func lastBytes(text string, n int) string {
	start := max(len(text)-n, 0)
	for skipped := 0; start > 0 && start < len(text) && skipped < utf8.UTFMax-1 && !utf8.RuneStart(text[start]); skipped++ {
		start++
	}
	return text[start:]
}

// A head keeps the start of a stream. Two may share their room.
type head struct {
	room    *int
	onFull  func()
	data    []byte
	cut     bool
	dropped int // characters
	blanks  int // at the end of the stream
}

func (h *head) Write(data []byte) (int, error) {
	fits := min(len(data), *h.room)
	h.data, *h.room = append(h.data, data[:fits]...), *h.room-fits
	for _, c := range data[fits:] {
		if utf8.RuneStart(c) {
			h.dropped++
		}
		if h.blanks++; c > ' ' {
			h.blanks = 0
		}
	}
	if h.cut = h.cut || fits < len(data); h.cut && h.onFull != nil {
		h.onFull()
	}
	return len(data), nil
}

// String returns what was kept, as valid text. A cut falls between characters.
func (h *head) String() string {
	data := h.data
	for start := len(data) - 1; h.cut && start >= max(0, len(data)-utf8.UTFMax); start-- {
		if utf8.RuneStart(data[start]) && !utf8.FullRune(data[start:]) {
			data = data[:start]
		}
	}
	return printable(string(data))
}

// newSpool returns a buffer for output that may have to be kept in a file.
func newSpool() *capture.Buffer { return capture.New(32 << 20) }

// scratch returns a path in a folder that is never committed.
func (s *Set) scratch(name string) string {
	if s.config.Dir == "/tmp" {
		return path.Join(vfs.Home, name)
	}
	return path.Join("/tmp", name)
}

// spill keeps a long output in a virtual file, and returns its name, or why it could not. Only the latest few are kept.
func (s *Set) spill(output, suffix string) (string, error) {
	const kept = 8
	files, dir := s.sh.FS(), s.scratch("vsh-output")
	name := func(n int, suffix string) string { return fmt.Sprintf("%s/%d.%s", dir, n, suffix) }
	s.spills++
	for _, suffix := range []string{"stdout", "stderr", "diff", "status"} {
		_ = files.Remove(name(s.spills-kept, suffix))
	}
	err := files.MkdirAll(dir, 0o755)
	if err == nil {
		err = afero.WriteFile(files, name(s.spills, suffix), []byte(output), 0o644)
	}
	if err != nil {
		_ = files.Remove(name(s.spills, suffix)) // or the part that was written would fill the disk
		return "", err
	}
	return name(s.spills, suffix), nil
}

// notices tells of what a run could not write through, a line for each.
func notices(r *vsh.Result) (text string) {
	for _, c := range r.Conflicts {
		if text += fmt.Sprintf("vsh: someone else also changed %q, and their version stands", c.Path); c.Kept != "" {
			text += fmt.Sprintf("; yours is at %q", c.Kept)
		}
		text += "\n"
	}
	for _, name := range r.HeldBack {
		text += fmt.Sprintf("vsh: %q was not written to the real folder: %s\n", name, quote.Visible(r.Reasons[name]))
	}
	return text
}

// joinLines joins the parts that are not empty, so that each starts a line.
func joinLines(parts ...string) (text string) {
	for _, part := range parts {
		if part != "" && text != "" && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		text += part
	}
	return text
}
