package git

import (
	"fmt"
	"io"
	"strings"
)

type printer interface {
	io.Writer
	Print(texts ...string)
	Println(texts ...string)
	Printf(format string, args ...any)
}

// A margin puts something, such as the lines of a graph, in front of each line that is printed.
type margin struct {
	out     printer
	prefix  func() string
	midLine bool
}

func (m *margin) Print(texts ...string) {
	for _, text := range texts {
		for line := range strings.Lines(text) {
			if !m.midLine {
				m.out.Print(m.prefix())
			}
			m.out.Print(line)
			m.midLine = !strings.HasSuffix(line, "\n")
		}
	}
}

func (m *margin) Println(texts ...string)           { m.Print(append(texts, "\n")...) }
func (m *margin) Printf(format string, args ...any) { m.Print(fmt.Sprintf(format, args...)) }

func (m *margin) Write(b []byte) (int, error) {
	m.Print(string(b))
	return len(b), nil
}
