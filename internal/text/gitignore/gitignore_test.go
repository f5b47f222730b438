package gitignore

import (
	"math/rand/v2"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh/internal/kernel/budget"
)

func TestVerdicts(t *testing.T) {
	m := budget.Unlimited()
	rules := Parse(m, "\ufeff*.log\r\n# a comment\n\n!keep.log\n/top\nbuild/\ndoc/*.md  \nin/**\n\\#hash\n\\!bang\nspace\\ \n[bad\n", 0)
	for name, want := range map[string]Verdict{
		"a.log": Ignored, "x/y/a.log": Ignored, "x/keep.log": Included, "# a comment": Unmatched, "top": Ignored, "x/top": Unmatched,
		"x/build/": Ignored, "build": Unmatched, "doc/a.md": Ignored, "doc/x/a.md": Unmatched, "x/doc/a.md": Unmatched,
		"in/": Unmatched, "in/a/b": Ignored, "#hash": Ignored, "!bang": Ignored, "space ": Ignored, "space": Unmatched, "[bad": Unmatched,
	} {
		assert.Equal(t, want, rules.Match(m, strings.TrimSuffix(name, "/"), strings.HasSuffix(name, "/")), name)
	}
}

func TestMalformedPatternsAreErrors(t *testing.T) {
	for _, pattern := range []string{"a//b", "../a", "./a", "[a", `a\`, "a\nb", "/", "!"} {
		assert.Error(t, new(Rules).Add(budget.Unlimited(), pattern, 0), pattern)
	}
}

// matchesPlainly tries every way to share the names out.
func matchesPlainly(segments, names []string) bool {
	switch {
	case len(segments) == 0 || len(names) == 0:
		return len(segments) == len(names)
	case segments[0] == "**":
		return len(segments) == 1 || matchesPlainly(segments[1:], names) || matchesPlainly(segments, names[1:])
	}
	matched, _ := path.Match(segments[0], names[0])
	return matched && matchesPlainly(segments[1:], names[1:])
}

func TestAgreesWithPlainSearch(t *testing.T) {
	random, m := rand.New(rand.NewPCG(1, 2)), budget.Unlimited()
	some := func(choices ...string) (picked []string) {
		for range 1 + random.IntN(5) {
			picked = append(picked, choices[random.IntN(len(choices))])
		}
		return picked
	}
	for range 20000 {
		segments, names := some("a", "b", "*", "a*", "**", "**"), some("a", "b", "ab")
		pattern, name := "/"+strings.Join(segments, "/"), strings.Join(names, "/")
		require.Equal(t, matchesPlainly(segments, names), Parse(m, pattern, 0).Match(m, name, false) == Ignored, "%s against %s", pattern, name)
	}
}

func FuzzNegation(f *testing.F) {
	for _, pattern := range []string{"**/a/**", "/a/*/[b-c]/", `\!a\ `, "a/**/**/b", "[[:alpha:]]?"} {
		f.Add(pattern, "a/b/c")
	}
	f.Fuzz(func(t *testing.T, pattern, name string) {
		var rules Rules
		m := budget.Unlimited()
		if rules.Add(m, pattern, 0) == nil && rules.Match(m, name, true) == Ignored {
			require.NoError(t, rules.Add(m, "!"+pattern, 0))
			require.Equal(t, Included, rules.Match(m, name, true))
		}
	})
}
