package gitignore

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// A Spelling is a pattern as a person typed it, taken apart into all that it can mean.
// Whoever hides what each meaning matches has hidden what that person wanted.
type Spelling struct {
	Negated bool
	Whole   []string // its meanings as one pattern, without the "!"
	Parts   []string // its meanings as a list of patterns, if it could be one
}

// special has the characters that mean something in some spelling of a pattern.
const special = " !\"#$',;?[]^`{}~*"

// mostMeanings bounds what braces and lists can make of one pattern.
const mostMeanings = 256

// Spell takes a pattern apart, or says how to write it. Only a "!" in the first byte negates,
// so that a caller can tell which patterns could show a file.
func Spell(pattern string) (Spelling, error) {
	text, negated := strings.CutPrefix(pattern, "!")
	text = trim(text)
	spelling := Spelling{Negated: negated}
	if err := checkSpelling(text); err != nil {
		return spelling, fmt.Errorf("pattern %q: %w", pattern, err)
	}

	bare := unwrap(text)
	spelling.Whole = meanings(text)
	if bare != text {
		spelling.Whole = append(spelling.Whole, meanings(bare)...)
	}
	for _, part := range splitList(bare) {
		part = unwrap(part)
		if part != bare && strings.HasPrefix(part, "!") {
			return spelling, fmt.Errorf("pattern %q: give %q as a pattern of its own", pattern, part)
		}
		if part != bare && !negated {
			spelling.Parts = append(spelling.Parts, meanings(part)...)
		}
	}

	all := slices.Concat(spelling.Whole, spelling.Parts)
	if len(all) > mostMeanings {
		return spelling, fmt.Errorf("pattern %q stands for more than %d patterns", pattern, mostMeanings)
	}
	if slices.ContainsFunc(all, func(meaning string) bool { return strings.HasPrefix(meaning, "!") }) {
		return spelling, fmt.Errorf(`pattern %q: a "!" must be its first character, or be written \!`, pattern)
	}
	// What a path means depends on where the workspace is, but a name can be checked here.
	isSound := func(meaning string) bool { return strings.Contains(meaning, "/") || Check(meaning) == nil }
	if !slices.ContainsFunc(all, isSound) {
		return spelling, fmt.Errorf("pattern %q: %w", pattern, Check(text))
	}
	return spelling, nil
}

// trim drops what editors and copying leave around a pattern. An escaped space at the end stays.
func trim(text string) string {
	invisible := func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' }
	text = strings.TrimLeftFunc(text, invisible)
	trimmed := strings.TrimRightFunc(text, invisible)
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	if backslashes%2 == 1 && strings.HasPrefix(text[len(trimmed):], " ") {
		return trimmed + " "
	}
	return trimmed
}

func checkSpelling(text string) error {
	switch {
	case unwrap(text) == "":
		return errors.New("it is empty")
	case text[0] == '#':
		return errors.New(`it is a comment; for a name that starts with "#" write \#`)
	case text[0] == '^', strings.HasSuffix(text, "$") && !strings.HasSuffix(text, `\$`):
		return errors.New(`it is a regular expression; write a pattern such as *.pem, or \^ and \$ for those characters`)
	case strings.HasPrefix(text, "${") && !strings.HasPrefix(text, "${HOME}/") && !strings.HasPrefix(text, "${PWD}/"):
		return errors.New(`its variable was not expanded; write the path, or \$ for that character`)
	case strings.HasPrefix(text, `["`), strings.HasPrefix(text, `['`):
		return errors.New("it is an array; give each pattern on its own")
	}
	return nil
}

// unwrap takes off quotes that no shell removed, and the Read(…) of Claude Code's rules.
func unwrap(text string) string {
	for _, pair := range [][2]string{{`'`, `'`}, {`"`, `"`}, {"`", "`"}, {"‘", "’"}, {"“", "”"}, {"Read(", ")"}} {
		rest, opened := strings.CutPrefix(text, pair[0])
		inner, closed := strings.CutSuffix(rest, pair[1])
		if opened && closed && !strings.Contains(inner, pair[1]) {
			return trim(inner)
		}
	}
	return text
}

// eachPlain calls visit for each byte that is neither escaped nor in a class, with the number of braces around it.
func eachPlain(text string, visit func(i, depth int)) {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '[':
			i += max(0, strings.IndexByte(text[i:], ']'))
		case '{':
			visit(i, depth)
			depth++
		case '}':
			depth = max(0, depth-1)
			visit(i, depth)
		default:
			visit(i, depth)
		}
	}
}

// splitList cuts text at commas and semicolons, and also at spaces. A word that starts with "#" ends the list.
func splitList(text string) (parts []string) {
	for _, item := range split(text, ",;\r\n") {
		words := split(item, " \t")
		if len(words) > 1 && !strings.HasPrefix(item, "#") {
			parts = append(parts, item)
		}
		for _, word := range words {
			if word[0] == '#' {
				return parts
			}
			parts = append(parts, word)
		}
	}
	return parts
}

func split(text, separators string) (parts []string) {
	start := 0
	eachPlain(text, func(i, depth int) {
		if depth == 0 && strings.IndexByte(separators, text[i]) >= 0 {
			parts = append(parts, trim(text[start:i]))
			start = i + 1
		}
	})
	parts = append(parts, trim(text[start:]))
	return slices.DeleteFunc(parts, func(part string) bool { return part == "" })
}

// meanings returns one pattern as it stands, with its braces expanded, and with backslashes between folders.
func meanings(text string) []string {
	all := []string{text}
	if separatesByBackslash(text) {
		all = append(all, strings.ReplaceAll(text, `\`, "/"))
	}
	for i := 0; i < len(all) && len(all) <= mostMeanings; i++ {
		all = append(all, expandBraces(all[i])...)
	}
	return all
}

// separatesByBackslash reports whether some backslash could be that of a Windows path.
func separatesByBackslash(text string) bool {
	for i := 0; i < len(text); i++ {
		if text[i] != '\\' {
			continue
		}
		i++
		if i == len(text) || strings.IndexByte(special, text[i]) < 0 {
			return true
		}
		if text[i] == '*' && i > 1 && text[i-2] != '/' {
			return true
		}
	}
	return false
}

// expandBraces returns text with each alternative of its first pair of braces that has several.
func expandBraces(text string) (expanded []string) {
	var cuts []int
	eachPlain(text, func(i, depth int) {
		switch {
		case expanded != nil:
		case text[i] == '{' && depth == 0:
			cuts = []int{i}
		case text[i] == ',' && depth == 1:
			cuts = append(cuts, i)
		case text[i] == '}' && depth == 0 && len(cuts) > 1:
			cuts = append(cuts, i)
			for n := range len(cuts) - 1 {
				expanded = append(expanded, text[:cuts[0]]+trim(text[cuts[n]+1:cuts[n+1]])+text[i+1:])
			}
		}
	})
	return expanded
}

// Escape returns the pattern that stands for a name or a path, and for nothing else.
func Escape(name string) string {
	var pattern strings.Builder
	for _, c := range []byte(name) {
		switch {
		case c == '*': // an escaped one could be part of a Windows path
			pattern.WriteString("[*]")
		case c == '\\' || strings.IndexByte(special, c) >= 0:
			pattern.WriteString(`\` + string(c))
		default:
			pattern.WriteByte(c)
		}
	}
	return pattern.String()
}

// Lines returns the patterns of an ignore file. Such a file has one on each line, so a space or
// a comma is part of a name unless what follows it is plainly another pattern or a comment.
func Lines(text string) (patterns []string) {
	for line := range strings.Lines(text) {
		line = trim(line)
		if line == "" || line[0] == '#' || strings.Contains(line, "\r") { // macOS has a file named "Icon\r"
			continue
		}
		var pattern strings.Builder
		start := 0
		eachPlain(line, func(i, depth int) {
			if depth == 0 && isPartOfName(line, i) {
				pattern.WriteString(line[start:i] + `\`)
				start = i
			}
		})
		patterns = append(patterns, pattern.String()+line[start:])
	}
	return patterns
}

func isPartOfName(line string, i int) bool {
	rest := line[i+1:]
	startsPattern := rest != "" && strings.IndexByte("*.# ", rest[0]) >= 0
	switch line[i] {
	case ',', ';':
		return !startsPattern
	case ' ':
		return !startsPattern && line[i-1] != ',' && line[i-1] != ';'
	case '$':
		return rest == ""
	case '^':
		return i == 0
	}
	return false
}
