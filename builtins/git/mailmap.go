package git

import (
	"cmp"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/diff"
)

// An alias is a line of .mailmap.
type alias struct{ proper, written repo.Signature }

// mapped returns a signature with the name and address that .mailmap gives it.
func (g *git) mapped(s repo.Signature) repo.Signature {
	if g.aliases == nil {
		text, _ := g.ReadAt(g.Full(".mailmap"))
		g.aliases = []alias{}
		for _, line := range diff.Lines(g.Meter, text) {
			if first, second, ok := strings.Cut(line, ">"); ok && line[0] != '#' {
				a := alias{repo.ParseSignature(first), repo.ParseSignature(second)}
				if a.written.Email == "" {
					a.written, a.proper.Email = repo.Signature{Email: a.proper.Email}, ""
				}
				g.aliases = append(g.aliases, a)
			}
		}
	}
	written := s
	g.Meter.Work(len(g.aliases) / 4)
	for _, a := range g.aliases {
		if strings.EqualFold(a.written.Email, written.Email) && (a.written.Name == "" || strings.EqualFold(a.written.Name, written.Name)) {
			if s.Name, s.Email = cmp.Or(a.proper.Name, s.Name), cmp.Or(a.proper.Email, s.Email); a.written.Name != "" {
				break
			}
		}
	}
	return s
}
