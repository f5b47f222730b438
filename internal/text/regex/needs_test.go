package regex

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh/internal/text/grams"
)

func TestASketchRulesOutNoMatch(t *testing.T) {
	g, builder := newGenerator(), &grams.Builder{}
	ruledOut := 0
	for range 3000 {
		o := Options{Syntax: []Syntax{Extended, Perl}[g.IntN(2)], Lines: true, IgnoreCase: g.IntN(3) == 0, Bytes: g.IntN(4) == 0}
		pattern := g.pick("", "ab", "[cC]ab", "éab") + g.pattern(2, "*", "+", "?", "{2}")
		re := mustCompile(t, pattern, o)
		for range 4 {
			text := g.text()
			sketch, _, err := builder.Sketch(bytes.NewReader(text), int64(len(text)))
			require.NoError(t, err)
			if !re.Needs().Admits(sketch) {
				ruledOut++
				require.False(t, re.Match(text), "%q %+v in %q", pattern, o, text)
			}
		}
	}
	assert.Greater(t, ruledOut, 2000)
}
