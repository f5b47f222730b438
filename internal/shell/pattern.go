package shell

import (
	"strings"

	"github.com/vsh/vsh/internal/text/glob"
)

// A pattern is a word that is matched against. If it is constant, it is compiled once.
type pattern struct {
	word     *word
	constant *glob.Pattern // for the usual flags
}

func (c *compiler) pattern(text string) *pattern {
	p := &pattern{word: c.word(text, plain)}
	var source []byte
	for _, part := range p.word.parts {
		switch part := part.(type) {
		case quotedText:
			source = glob.AppendQuoted(source, string(part))
		case unquotedText:
			if source = append(source, part...); strings.Contains(string(part), "(") {
				return p
			}
		default:
			return p
		}
	}
	c.keep(16 * len(source))
	p.constant = glob.Compile(c.m, string(source), 0)
	return p
}

func (sh *shell) glob(p *pattern, flags glob.Flags) *glob.Pattern {
	if p.constant != nil && flags&^glob.Extended == 0 {
		return p.constant
	}
	return glob.Compile(sh.m, sh.expandQuoting(p.word, glob.AppendQuoted), flags)
}

func (sh *shell) patternFlags() (flags glob.Flags) {
	if sh.options[optExtglob] {
		flags |= glob.Extended
	}
	if !sh.utf8() {
		flags |= glob.Bytes
	}
	return flags
}

// matchFlags is patternFlags where nocasematch applies.
func (sh *shell) matchFlags() glob.Flags {
	if sh.options[optNocasematch] {
		return sh.patternFlags() | glob.Fold
	}
	return sh.patternFlags()
}
