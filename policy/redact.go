package policy

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
)

// Redacted stands in output for a secret.
const Redacted = "[REDACTED]"

type secret struct {
	*pattern
	group int            // the part of a match that is replaced
	open  *regexp.Regexp // if a match can cross lines: the start of one, at the end of a text
}

var commonSecrets = sync.OnceValue(func() []*secret {
	const value = `(?P<secret>"[^"\n]*"|'[^'\n]*'|[^\s"';|&][^\s;|&]*)`
	secrets, err := compileSecrets([]string{
		`(?i)(?:password|passwd|secret|token|api[_-]?key|access[_-]?key|private[_-]?key)(?:_\w+)?["']?[ \t]*[=:][ \t]*` + value,
		`(?i)--(?:password|secret|token|api-key)[ \t]+` + value,
		`(?i)\bbearer[ \t]+(?P<secret>[\w.~+/=-]+)`,
		`://[^\s:/@]+:(?P<secret>[^\s/@]+)@`,
		`\b(?:AKIA|ASIA)[0-9A-Z]{16}\b`,
		`\b(?:sk-|sk_live_|ghp_|gho_|ghs_|ghu_|github_pat_|glpat-|xoxb-|xoxp-|AIza)[\w-]{20,}`,
		`\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`,
		`-----BEGIN [A-Z ]*PRIVATE KEY-----[\w\s+/=\\]*(?:-----END [A-Z ]*PRIVATE KEY-----)?`,
	})
	if err != nil {
		panic(err)
	}
	return secrets
})

func compileSecrets(sources []string) (secrets []*secret, err error) {
	var byLine []string
	for _, source := range sources {
		byLine = append(byLine, "(?m)"+source)
	}
	patterns, err := compilePatterns("secrets", byLine)
	if err != nil {
		return nil, err
	}
	for _, p := range patterns {
		p.anchored = false // a stream has no start that a piece of it could tell
		s := &secret{pattern: p, group: max(p.SubexpIndex("secret"), 0)}
		if contains(p.tree, matchesNewline) {
			if s.open, err = regexp.Compile(beginnings(p.tree) + `\z`); err != nil {
				return nil, fmt.Errorf("secrets: `%s` is too large to match across lines", p)
			}
		}
		secrets = append(secrets, s)
	}
	return secrets, nil
}

func matchesNewline(re *syntax.Regexp) bool {
	for i := 0; re.Op == syntax.OpCharClass && i < len(re.Rune); i += 2 {
		if re.Rune[i] <= '\n' && '\n' <= re.Rune[i+1] {
			return true
		}
	}
	return re.Op == syntax.OpAnyChar || re.Op == syntax.OpLiteral && slices.Contains(re.Rune, '\n')
}

// beginnings returns an expression for every prefix of a match of re.
func beginnings(re *syntax.Regexp) string {
	switch {
	case isAssertion(re):
		return ""
	case re.Op == syntax.OpLiteral && len(re.Rune) > 1:
		letters := &syntax.Regexp{Op: syntax.OpConcat}
		for _, r := range re.Rune {
			letters.Sub = append(letters.Sub, &syntax.Regexp{Op: syntax.OpLiteral, Flags: re.Flags, Rune: []rune{r}})
		}
		return beginnings(letters)
	case re.Op == syntax.OpConcat:
		text := beginnings(re.Sub[len(re.Sub)-1])
		for _, sub := range slices.Backward(re.Sub[:len(re.Sub)-1]) {
			text = "(?:" + beginnings(sub) + "|(?:" + sub.String() + ")" + text + ")"
		}
		return text
	case re.Op == syntax.OpStar || re.Op == syntax.OpPlus:
		return "(?:" + re.Sub[0].String() + ")*" + beginnings(re.Sub[0])
	case len(re.Sub) > 0: // a group, an option or alternatives
		var choices []string
		for _, sub := range re.Sub {
			choices = append(choices, beginnings(sub))
		}
		return "(?:" + strings.Join(choices, "|") + ")"
	}
	return "(?:" + re.String() + ")?"
}

// A finding is a match, and the part of it to hide.
type finding struct{ start, end, from, to int }

// find returns the matches in text, in the order of what they hide.
func find(secrets []*secret, text *subject) (found []finding) {
	for _, s := range secrets {
		if !s.mayMatch(text) {
			continue
		}
		collect := func(part string, offset int) {
			for _, m := range s.FindAllStringSubmatchIndex(part, -1) {
				if from, to := m[2*s.group], m[2*s.group+1]; from < to {
					found = append(found, finding{offset + m[0], offset + m[1], offset + from, offset + to})
				}
			}
		}
		if s.open != nil {
			collect(text.text, 0)
			continue
		}
		offset := 0
		for line := range strings.Lines(text.text) {
			one := subject{text: strings.TrimSuffix(line, "\n")}
			if s.leads != nil && len(text.folded) == len(text.text) {
				one.folded = text.folded[offset : offset+len(one.text)]
			}
			if s.mayMatch(&one) {
				collect(one.text, offset)
			}
			offset += len(line)
		}
	}
	slices.SortFunc(found, func(a, b finding) int { return a.from - b.from })
	return found
}

// replace hides the findings that start within text.
func replace(text string, found []finding) string {
	if len(found) == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for _, f := range found {
		if f.from >= len(text) {
			break
		} else if f.from >= done {
			out.WriteString(text[done:f.from] + Redacted)
		}
		done = min(max(done, f.to), len(text))
	}
	return out.String() + text[done:]
}

func redact(secrets []*secret, text string) string {
	return replace(text, find(secrets, &subject{text: text}))
}

// Redact returns text without its secrets.
func (p *Policy) Redact(text string) string {
	if p == nil {
		return text
	}
	return redact(p.secrets, text)
}

// RedactCommon is Redact for a policy with only CommonSecrets.
func RedactCommon(text string) string { return redact(commonSecrets(), text) }

// Redactor returns a writer that passes text on to w without its secrets, however it is split
// into writes. It holds back an unfinished line, or an unfinished secret, until Close.
func (p *Policy) Redactor(w io.Writer) io.WriteCloser {
	r := &redactor{w: w}
	if p != nil {
		r.secrets, r.sieve = p.secrets, p.sieve
	}
	return r
}

const (
	// maxHeld bounds what a redactor holds back. Past it, a line is let go but for its last reach bytes.
	maxHeld = 256 << 10
	reach   = 16 << 10
	// smallHold is the size up to which held text is searched again at each line.
	smallHold = 1 << 10
)

type redactor struct {
	secrets []*secret
	sieve   *sieve
	w       io.Writer
	held    []byte
	retryAt int // waiting for growth keeps the searches of a long hold linear
}

func (r *redactor) Write(data []byte) (int, error) {
	if len(r.secrets) == 0 || len(r.held) == 0 && bytes.HasSuffix(data, []byte("\n")) && r.sieve.clears(data) {
		return r.w.Write(data)
	}
	r.held = append(r.held, data...)
	if len(r.held) < maxHeld && (len(r.held) < r.retryAt || !slices.Contains(data, '\n')) {
		return len(data), nil
	}
	if end := bytes.LastIndexByte(r.held, '\n') + 1; end > 0 && len(r.held)-end < maxHeld && r.sieve.clears(r.held[:end]) {
		_, err := r.w.Write(r.held[:end])
		r.held, r.retryAt = append(r.held[:0], r.held[end:]...), 0
		return len(data), err
	}
	text := &subject{text: string(r.held)}
	found := find(r.secrets, text)
	cut := outside(found, r.settled(text), func(i int) int { return strings.LastIndexByte(text.text[:i], '\n') + 1 })
	if len(r.held)-cut >= maxHeld {
		cut = outside(found, len(r.held)-reach, func(i int) int { return i })
	}
	if r.held = append(r.held[:0], r.held[cut:]...); len(r.held) >= maxHeld { // one vast secret: its ends stand for it
		r.held = append(r.held[:reach], r.held[len(r.held)-reach:]...)
	}
	if r.retryAt = 0; len(r.held) > smallHold {
		r.retryAt = len(r.held) + len(r.held)/2
	}
	if cut == 0 {
		return len(data), nil
	}
	_, err := io.WriteString(r.w, replace(text.text[:cut], found))
	return len(data), err
}

// settled returns the offset before which further text can start no match.
func (r *redactor) settled(text *subject) int {
	lines := text.text[:strings.LastIndexByte(text.text, '\n')+1]
	cut := len(lines)
	for _, s := range r.secrets {
		if s.open != nil && s.mayMatch(text) {
			cut = min(cut, s.open.FindStringIndex(lines)[0]) // the empty prefix always matches
		}
	}
	return cut
}

// outside moves a cut back to a boundary that is within no finding.
func outside(found []finding, cut int, boundary func(int) int) int {
	for moved := true; moved; {
		cut, moved = boundary(cut), false
		for _, f := range slices.Backward(found) {
			if f.start < cut && cut < f.end {
				cut, moved = boundary(f.start), true
			}
		}
	}
	return cut
}

func (r *redactor) Close() error {
	if len(r.held) == 0 {
		return nil
	}
	_, err := io.WriteString(r.w, redact(r.secrets, string(r.held)))
	r.held, r.retryAt = nil, 0
	return err
}
