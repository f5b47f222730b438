// Package gitignore matches paths against patterns in git's ignore syntax.
package gitignore

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/glob"
)

// Rules is a list of patterns, of which the last that matches decides.
type Rules []rule

type rule struct {
	negated, dirOnly bool
	segments         []*glob.Pattern // nil stands for **
}

// A Verdict is what rules say of a path.
type Verdict int

// The verdicts.
const (
	Unmatched Verdict = iota
	Ignored
	Included // by a negated pattern
)

// Parse reads the text of an ignore file. As git does, it skips malformed lines.
func Parse(m *budget.Meter, text string, flags glob.Flags) (rules Rules) {
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		_ = rules.Add(m, strings.TrimRight(line, "\r\n"), flags)
	}
	return rules
}

// Add appends one pattern. Blank lines and comments add nothing.
func (rules *Rules) Add(m *budget.Meter, pattern string, flags glob.Flags) error {
	text := strings.TrimRight(pattern, " ")
	if backslashes := len(text) - len(strings.TrimRight(text, `\`)); backslashes%2 == 1 && text != pattern {
		text += " "
	}
	if text == "" || text[0] == '#' {
		return nil
	}
	m.Reserve(budget.Times(len(text)+8, 32))
	var r rule
	text, r.negated = strings.CutPrefix(text, "!")
	text, r.dirOnly = strings.CutSuffix(text, "/")
	if !strings.Contains(text, "/") {
		r.segments = append(r.segments, nil)
	}
	for segment := range strings.SplitSeq(strings.TrimPrefix(text, "/"), "/") {
		if err := check(segment); err != nil {
			return fmt.Errorf("pattern %q: %w", pattern, err)
		}
		if segment != "**" {
			r.segments = append(r.segments, glob.Compile(m, segment, flags))
		} else if n := len(r.segments); n == 0 || r.segments[n-1] != nil {
			r.segments = append(r.segments, nil)
		}
	}
	if r.segments[len(r.segments)-1] == nil { // a final ** is everything inside, not the folder
		r.segments = append(r.segments, glob.Compile(m, "*", flags))
	}
	*rules = append(*rules, r)
	return nil
}

// Check returns why a pattern can match nothing, if that is so.
func Check(pattern string) error {
	if strings.HasPrefix(pattern, "#") {
		return errors.New("it is a comment")
	}
	for segment := range strings.SplitSeq(strings.TrimPrefix(strings.TrimSuffix(pattern, "/"), "/"), "/") {
		if err := check(segment); err != nil {
			return err
		}
	}
	return nil
}

func check(segment string) error {
	if segment == "" || segment == "." || segment == ".." {
		return errors.New(`an empty, "." or ".." part can match nothing`)
	}
	if strings.ContainsAny(segment, "\r\n") {
		return errors.New("it holds a line end")
	}
	for i := 0; i < len(segment); i++ {
		switch segment[i] {
		case '\\':
			if i++; i == len(segment) {
				return errors.New("it ends in a backslash")
			}
		case '[':
			end := strings.IndexByte(segment[min(i+2, len(segment)):], ']')
			if end < 0 {
				return errors.New("a [ is not closed")
			}
			i += 2 + end
		}
	}
	return nil
}

// Match judges a slash-separated relative path by its own name. The caller has already
// found that none of its parents is ignored.
func (rules Rules) Match(m *budget.Meter, path string, isDir bool) Verdict {
	if len(rules) == 0 {
		return Unmatched
	}
	name := path[strings.LastIndexByte(path, '/')+1:]
	for _, r := range slices.Backward(rules) {
		last := len(r.segments) - 1
		if r.dirOnly && !isDir || !r.segments[last].Match(m, name) {
			continue
		}
		if !matchFolders(m, r.segments[:last], path[:len(path)-len(name)]) {
			continue
		}
		if r.negated {
			return Included
		}
		return Ignored
	}
	return Unmatched
}

// matchFolders matches names that each end in a slash. Only the last ** is ever retried.
func matchFolders(m *budget.Meter, segments []*glob.Pattern, folders string) bool {
	star, retry := -1, ""
	for i := 0; i < len(segments) || folders != ""; i++ {
		if i < len(segments) && segments[i] == nil {
			if i == len(segments)-1 {
				return true
			}
			star, retry = i, folders
			continue
		}
		name, rest, more := strings.Cut(folders, "/")
		if more && i < len(segments) && segments[i].Match(m, name) {
			folders = rest
			continue
		}
		if _, retry, more = strings.Cut(retry, "/"); !more {
			return false
		}
		i, folders = star, retry
	}
	return true
}
