package policy

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// A pattern is a regular expression, with what lets most texts be passed over without running it.
type pattern struct {
	*regexp.Regexp
	tree     *syntax.Regexp
	leads    []string // every match starts with one of these, in lower case; nil if that is not known
	anchored bool     // at the start of the text
	needsEnd bool     // more text could undo a match
}

// A subject is a text that several patterns look at.
type subject struct{ text, folded string }

func (s *subject) lower() string {
	if s.folded == "" {
		s.folded = fold(s.text)
	}
	return s.folded
}

// fold lowers the letters that a pattern may take for ASCII ones.
func fold(text string) string {
	lower := []byte(text)
	for i, c := range lower {
		if c-'A' < 26 {
			lower[i] += 'a' - 'A'
		}
	}
	return strings.ReplaceAll(strings.ReplaceAll(string(lower), "\u212a", "k"), "\u017f", "s")
}

func compilePatterns(list string, sources []string) (patterns []*pattern, err error) {
	for _, source := range sources {
		p := &pattern{}
		if p.Regexp, err = regexp.Compile(source); err != nil {
			return nil, fmt.Errorf("%s: %w", list, err)
		}
		p.tree, _ = syntax.Parse(source, syntax.Perl)
		p.tree = p.tree.Simplify()
		p.leads, _ = leads(p.tree)
		if slices.Contains(p.leads, "") {
			p.leads = nil
		}
		p.anchored = p.tree.Op == syntax.OpConcat && p.tree.Sub[0].Op == syntax.OpBeginText
		p.needsEnd = contains(p.tree, func(re *syntax.Regexp) bool { return re.Op == syntax.OpEndText || re.Op == syntax.OpEndLine })
		patterns = append(patterns, p)
	}
	return patterns, nil
}

func contains(re *syntax.Regexp, match func(*syntax.Regexp) bool) bool {
	return match(re) || slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return contains(sub, match) })
}

func isAssertion(re *syntax.Regexp) bool {
	return re.Op >= syntax.OpBeginLine && re.Op <= syntax.OpNoWordBoundary || re.Op == syntax.OpEmptyMatch
}

// leads returns the ASCII texts, within one line, that matches of re start with, and whether they are whole matches.
func leads(re *syntax.Regexp) (texts []string, whole bool) {
	const most = 32
	switch re.Op {
	case syntax.OpLiteral:
		text := string(re.Rune)
		if end := strings.IndexFunc(text, func(r rune) bool { return r > '~' || r == '\n' }); end >= 0 {
			return []string{fold(text[:end])}, false
		}
		return []string{fold(text)}, true
	case syntax.OpCapture:
		return leads(re.Sub[0])
	case syntax.OpAlternate:
		whole = true
		for _, sub := range re.Sub {
			more, isWhole := leads(sub)
			texts, whole = append(texts, more...), whole && isWhole
		}
		return texts, whole
	case syntax.OpConcat:
		texts, whole = []string{""}, true
		for i := 0; whole && i < len(re.Sub); i++ {
			var next, joined []string
			if next, whole = leads(re.Sub[i]); len(texts) > 1 && len(texts)*len(next) > most {
				return texts, false
			}
			for _, text := range texts {
				for _, more := range next {
					joined = append(joined, text+more)
				}
			}
			texts = joined
		}
		return texts, whole
	}
	return []string{""}, isAssertion(re)
}

func (p *pattern) mayMatch(s *subject) bool {
	has := strings.Contains
	if p.anchored {
		has = strings.HasPrefix
	}
	return p.leads == nil || slices.ContainsFunc(p.leads, func(lead string) bool { return has(s.lower(), lead) })
}

func (p *pattern) matches(s *subject) bool { return p.mayMatch(s) && p.MatchString(s.text) }

// couldStartWith reports false only if no text that starts so can match.
func (p *pattern) couldStartWith(start string) bool {
	start = fold(start)
	return !p.anchored || p.leads == nil ||
		slices.ContainsFunc(p.leads, func(lead string) bool { return strings.HasPrefix(start, lead) || strings.HasPrefix(lead, start) })
}

func firstMatch(patterns []*pattern, s *subject) *pattern {
	for _, p := range patterns {
		if p.matches(s) {
			return p
		}
	}
	return nil
}
