package diff

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh/internal/kernel/budget"
)

func TestASoleReplacementIsTheEditOfAWholeComparison(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 1))
	pieces := func(n int) (text []string) {
		for range n {
			text = append(text, []string{"a\n", "b\n", " a\n", "\n", "ab\n", "c", "a"}[random.IntN(1+random.IntN(7))])
		}
		return text
	}
	found := 0
	for range 20_000 {
		a := pieces(random.IntN(1 + []int{8, 400}[random.IntN(2)]))
		at := random.IntN(len(a) + 1)
		b := slices.Replace(slices.Clone(a), at, min(len(a), at+random.IntN(4)), pieces(random.IntN(4))...)
		before, after, m := strings.Join(a, ""), strings.Join(b, ""), budget.Unlimited()
		if edit, ok := soleReplacement(m, before, after); ok {
			found++
			want := Compare(m, Lines(m, before), Lines(m, after), Options{Indent: random.IntN(2) == 0})
			require.Equal(t, want, []Edit{edit}, "%q\n%q", before, after)
		}
	}
	assert.Greater(t, found, 2000)
}
