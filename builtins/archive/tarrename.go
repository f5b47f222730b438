package archive

import (
	"strings"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/internal/text/regex"
	"github.com/vsh/vsh/proc"
)

// A renameRule is an s command of --transform.
type renameRule struct {
	re          *regex.Regexp
	replacement string
	flags       string
}

func parseRenames(p *proc.Proc, script string) (rules []renameRule) {
	for script != "" {
		if len(script) < 2 || script[0] != 's' {
			tarMisuse(p, "Invalid transform expression")
		}
		var parts []string
		start := 2
		for i := start; i < len(script) && len(parts) < 2; i++ {
			switch script[i] {
			case '\\':
				i++
			case script[1]:
				parts, start = append(parts, script[start:i]), i+1
			}
		}
		if len(parts) < 2 {
			tarMisuse(p, "Invalid transform expression")
		}
		rule, options := renameRule{replacement: parts[1]}, regex.Options{}
		if rule.flags, script, _ = strings.Cut(script[start:], ";"); strings.Trim(rule.flags, "gixrRsShH") != "" {
			p.Unsupported("the transform flag " + quote.Curly(rule.flags))
		}
		if options.IgnoreCase = strings.Contains(rule.flags, "i"); strings.Contains(rule.flags, "x") {
			options.Syntax = regex.Extended
		}
		var err error
		if rule.re, err = regex.Compile(p.Meter, parts[0], options); err != nil {
			tarMisuse(p, "Invalid transform expression: %v", err)
		}
		rules = append(rules, rule)
	}
	return rules
}

// transform applies the rules that lack the flag which exempts this kind of name: R, or S and H for the targets of links.
func (t *tarRun) transform(name, exempt string) string {
	for _, rule := range t.renames {
		if !strings.Contains(rule.flags, exempt) {
			name = rule.apply(t.p.Meter, name)
		}
	}
	return name
}

func (r renameRule) apply(m *proc.Meter, name string) string {
	out, done := "", 0
	for from := 0; from <= len(name); {
		groups := r.re.Groups(regex.Bytes(name), from, nil)
		if groups == nil {
			break
		}
		out, done, from = out+name[done:groups[0]]+r.expand(m, name, groups), groups[1], max(groups[1], groups[0]+1)
		if m.Fit(len(out)); !strings.Contains(r.flags, "g") || done == len(name) {
			break
		}
	}
	return out + name[done:]
}

func (r renameRule) expand(m *proc.Meter, name string, groups []int) (out string) {
	var lasting, once byte // the changes of case that \U and \u, or \L and \l, ask for
	for i := 0; i < len(r.replacement); i++ {
		piece := r.replacement[i : i+1]
		if piece == "&" {
			piece = name[groups[0]:groups[1]]
		} else if piece == `\` && i+1 < len(r.replacement) {
			i++
			switch c := r.replacement[i]; {
			case c == 'U' || c == 'L' || c == 'E':
				lasting, piece = c, ""
			case c == 'u' || c == 'l':
				once, piece = c, ""
			case c < '0' || c > '9':
				piece = r.replacement[i : i+1]
			case 2*int(c-'0') < len(groups) && groups[2*(c-'0')] >= 0:
				piece = name[groups[2*(c-'0')]:groups[2*(c-'0')+1]]
			default:
				piece = ""
			}
		}
		if piece = changeCase(piece, lasting); piece != "" && piece[0] < utf8.RuneSelf {
			piece, once = changeCase(piece[:1], once)+piece[1:], 0
		}
		m.Fit(len(out) + len(piece))
		out += piece
	}
	return out
}

func changeCase(text string, letter byte) string {
	switch {
	case !utf8.ValidString(text):
	case letter|0x20 == 'u':
		return strings.ToUpper(text)
	case letter|0x20 == 'l':
		return strings.ToLower(text)
	}
	return text
}
