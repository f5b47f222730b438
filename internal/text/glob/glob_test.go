package glob

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// generate returns a pattern, and a regular expression that means the same.
func generate(random *rand.Rand, depth int) (pattern, expression string) {
	parts := [][2]string{{"a", "a"}, {"ab", "ab"}, {"B", "B"}, {"k", "k"}, {"é", "é"}, {"Ⱥ", "Ⱥ"}, {"*", ".*"}, {"*", ".*"}, {"?", "."}, {`\*`, `\*`},
		{"[a-b]", "[a-b]"}, {"[!a]", "[^a]"}, {"[]é]", `[\]é]`}, {"[[:digit:]]", `\d`}}
	for range random.IntN(5) {
		part := parts[random.IntN(len(parts))]
		if depth > 0 && random.IntN(4) == 0 {
			kind := []string{"@", "?", "*", "+"}[random.IntN(4)]
			a, aMeans := generate(random, depth-1)
			b, bMeans := generate(random, depth-1)
			part = [2]string{kind + "(" + a + "|" + b + ")", "(?:" + aMeans + "|" + bMeans + ")" + strings.Trim(kind, "@")}
		}
		pattern, expression = pattern+part[0], expression+part[1]
	}
	return pattern, expression
}

func TestAgreesWithRegularExpressions(t *testing.T) {
	random, m := rand.New(rand.NewPCG(1, 2)), budget.Unlimited()
	for range 3000 {
		pattern, expression := generate(random, random.IntN(3))
		flags := Extended
		if random.IntN(3) == 0 {
			flags, expression = flags|Fold, "(?i)"+expression
		}
		ours, whole := Compile(m, pattern, flags), regexp.MustCompile("^(?:"+expression+")$")
		for range 6 {
			text, cuts := "", []int{0}
			for range random.IntN(6) {
				text += []string{"a", "a", "b", "B", "é", "É", "ⱥ", "*", "1", "\u212a"}[random.IntN(10)]
				cuts = append(cuts, len(text))
			}
			shortPrefix, longPrefix, shortSuffix, longSuffix := -1, -1, -1, -1
			for i, cut := range cuts {
				back := cuts[len(cuts)-1-i]
				for result, at := range map[*int]int{&longPrefix: cut, &shortPrefix: back} {
					if whole.MatchString(text[:at]) {
						*result = at
					}
				}
				for result, at := range map[*int]int{&shortSuffix: cut, &longSuffix: back} {
					if whole.MatchString(text[at:]) {
						*result = at
					}
				}
			}
			require.Equal(t, []any{whole.MatchString(text), shortPrefix, longPrefix, shortSuffix, longSuffix},
				[]any{ours.Match(m, text), ours.Prefix(m, text, false), ours.Prefix(m, text, true), ours.Suffix(m, text, false), ours.Suffix(m, text, true)},
				"%q with flags %d against %q", pattern, flags, text)
		}
	}
}

func TestNegatedGroup(t *testing.T) {
	m := budget.Unlimited()
	for text, want := range map[string]bool{"a.go": false, "b.go": false, "ab.go": true, ".go": true, "c.rs": false} {
		assert.Equal(t, want, Compile(m, "!(a|b).go", Extended).Match(m, text), text)
	}
}

func FuzzQuoted(f *testing.F) {
	for _, text := range []string{`*a?[!b-c]\`, `@(a|+([[:alpha:]]))!(x)`, "[[=a=][.-.]]\xff", "[a-"} {
		f.Add(text, "ab", uint8(Extended))
	}
	f.Fuzz(func(t *testing.T, text, subject string, flags uint8) {
		if len(text) > 40 || len(subject) > 12 {
			t.Skip("nested groups take polynomial time")
		}
		m := budget.Unlimited()
		require.True(t, Compile(m, string(AppendQuoted(nil, text)), Flags(flags)).Match(m, text))
		start, end := Compile(m, text, Flags(flags)).Find(m, subject)
		require.True(t, start <= end && end <= len(subject))
	})
}
