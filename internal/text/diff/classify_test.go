package diff

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh/internal/kernel/budget"
)

func TestPassingOverTheEndsChangesNoEdit(t *testing.T) {
	random := rand.New(rand.NewPCG(28, 1))
	lines := func(n int) (text []string) {
		for range n {
			text = append(text, strings.Repeat(" ", random.IntN(2))+string(rune('a'+random.IntN(1+random.IntN(20))))+"\n")
		}
		return text
	}
	whole := func(line string) string { return line } // a key makes every line be classified
	for range 3000 {
		a := lines(random.IntN(60))
		b := slices.Clone(a)
		for range 1 + random.IntN(3) {
			at := random.IntN(len(b) + 1)
			b = slices.Replace(b, at, min(len(b), at+random.IntN(4)), lines(random.IntN(4))...)
		}
		indent := random.IntN(2) == 0
		want := Compare(budget.Unlimited(), a, b, Options{Indent: indent, Key: whole})
		require.Equal(t, want, Compare(budget.Unlimited(), a, b, Options{Indent: indent}), "%q\n%q", a, b)
	}
}
