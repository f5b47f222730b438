package regex

import (
	"unicode/utf8"

	"github.com/vsh/vsh/internal/text/grams"
)

// Needs returns what every text with a match must hold. It leaves newlines out, which a search may put in place of NULs.
func (re *Regexp) Needs() grams.Query {
	choicesLeft := 256 // asking about more would cost as much as reading a file
	return re.tree.needs(&choicesLeft)
}

func (n *node) needs(choicesLeft *int) (query grams.Query) {
	var run []byte
	n.flatten(func(part *node) {
		if longer := part.extendFolded(run); longer != nil {
			run = longer
			return
		}
		query.Require(run)
		run = nil
		if part == nil || part.kind != kindAlternate || len(part.subs) > *choicesLeft {
			return
		}
		*choicesLeft -= len(part.subs)
		choices := make([]grams.Query, len(part.subs))
		for i, sub := range part.subs {
			choices[i] = sub.needs(choicesLeft)
		}
		query.RequireAny(choices)
	})
	query.Require(run)
	return query
}

// extendFolded is extend that also takes a class whose members a sketch does not tell apart.
func (n *node) extendFolded(run []byte) []byte {
	switch {
	case n == nil || n.kind == kindChar && n.char == '\n':
		return nil
	case n.kind != kindClass:
		return n.extend(run)
	case (&instruction{kind: kindClass, class: n.class}).mayBeWide() || n.class.ascii['\n']:
		return nil
	}
	var folded byte
	for c := range byte(utf8.RuneSelf) {
		if !n.class.ascii[c] {
			continue
		}
		if folded != 0 && folded != grams.Fold(c) {
			return nil
		}
		folded = grams.Fold(c)
	}
	return append(run, folded)
}
