package linesearch

import (
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/glob"
)

// A Template is what is shown in place of a match.
type Template []piece

// A piece is text, and then a group unless that is negative.
type piece struct {
	text  string
	group int
}

// ParseTemplate reads text in which $1, $name and ${name} stand for groups, and $$ for a dollar sign.
func ParseTemplate(m *budget.Meter, text string, names []string) (t Template) {
	m.Reserve(budget.Times(strings.Count(text, "$")+1, 48))
	for {
		before, rest, found := strings.Cut(text, "$")
		if !found {
			return append(t, piece{text, -1})
		}
		inner, braced := strings.CutPrefix(rest, "{")
		after := strings.TrimLeftFunc(inner, func(r rune) bool { return r < 0x80 && glob.IsWord(r) })
		name := inner[:len(inner)-len(after)]
		if braced {
			after, found = strings.CutPrefix(after, "}")
		}
		if name == "" || !found {
			t, text = append(t, piece{before + "$", -1}), strings.TrimPrefix(rest, "$")
			continue
		}
		group, err := strconv.Atoi(name)
		if err != nil || group >= len(names) {
			group = slices.Index(names, name)
		}
		t, text = append(t, piece{before, group}), after
	}
}

func (t Template) expand(m *budget.Meter, dst, line []byte, groups []int) []byte {
	m.Work(len(t))
	for _, p := range t {
		if dst = budget.Append(m, dst, p.text); p.group >= 0 && groups[2*p.group] >= 0 {
			dst = budget.Append(m, dst, line[groups[2*p.group]:groups[2*p.group+1]])
		}
	}
	return dst
}
