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

func randomLines(random *rand.Rand) []string {
	lines := make([]string, random.IntN(25))
	for i := range lines {
		lines[i] = string(rune('a'+random.IntN(4))) + "\n"
	}
	return lines
}

// longestCommon is the textbook table.
func longestCommon(a, b []string) int {
	row := make([]int, len(b)+1)
	for _, x := range a {
		above := slices.Clone(row)
		for j, y := range b {
			row[j+1] = max(row[j], above[j+1])
			if x == y {
				row[j+1] = above[j] + 1
			}
		}
	}
	return row[len(b)]
}

func TestEditsTurnOneTextIntoTheOther(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		a, b := randomLines(random), randomLines(random)
		for _, o := range []Options{{Algorithm: Myers, Minimal: true}, {Algorithm: GNU, Minimal: true}, {Indent: true}, {Algorithm: Patience}, {Algorithm: Histogram}} {
			var made []string
			at, removed := 0, 0
			for _, e := range Compare(budget.Unlimited(), a, b, o) {
				made = slices.Concat(made, a[at:e.A], b[e.B:e.EndB])
				at = e.EndA
				removed += e.EndA - e.A
			}
			require.Equal(t, strings.Join(b, ""), strings.Join(append(made, a[at:]...), ""), o)
			if o.Minimal && o.Algorithm == GNU {
				require.Equal(t, len(a)-longestCommon(a, b), removed, "%q %q", a, b)
			}
		}
	}
}

func TestMerge(t *testing.T) {
	const base = "1\n2\n3\n4\n5\n"
	merge := func(ours, theirs, favor string) string {
		merged, conflicts := Merge(budget.Unlimited(), base, ours, theirs, MergeOptions{Ours: "us", Theirs: "them", Favor: favor})
		assert.Equal(t, strings.Count(merged, "======="), conflicts)
		return merged
	}
	assert.Equal(t, "A\n2\n3\n4\nB\n", merge("A\n2\n3\n4\n5\n", "1\n2\n3\n4\nB\n", ""))
	assert.Equal(t, "1\nA\n", merge("1\nA\n", "1\nA\n", ""))
	assert.Equal(t, "1\n<<<<<<< us\nA\n=======\nB\n>>>>>>> them\n", merge("1\nA\n", "1\nB\n", ""))
	assert.Equal(t, "1\nA\nB\n", merge("1\nA\n", "1\nB\n", "union"))
}

func TestQuotedPathsComeBack(t *testing.T) {
	for _, path := range []string{"tab\there", `a"b\c`, "é\xff\n"} {
		back, rest, ok := Unquote(Quote(path, false) + " more")
		assert.Equal(t, []any{path, " more", true}, []any{back, rest, ok})
	}
}
