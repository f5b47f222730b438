package vsh_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/testing/scripttest"
	"github.com/vsh/vsh/internal/text/quote"
)

var generatedCalls = flag.Int("generated-calls", 25, "how many calls of each utility to generate; with -bash they are compared with GNU's")

// TestUtilityCalls runs the calls that testdata/utilities.txt describes. None may panic or end the run.
func TestUtilityCalls(t *testing.T) {
	const batchSize, separator = 100, "\n=== next\n"
	g := loadGrammar(t, "testdata/utilities.txt")
	for _, command := range strings.Fields(strings.Join(g["commands"], " ")) {
		t.Run(command, func(t *testing.T) {
			end := *generatedFrom + *generatedCalls
			for first := *generatedFrom; first < end; first += batchSize {
				var calls []string
				batch := strings.Join(g["prelude"], "\n")
				for seed := first; seed < min(first+batchSize, end); seed++ {
					call := g.expand(rand.New(rand.NewPCG(uint64(seed), 0)), command, 0)
					calls = append(calls, call)
					batch += fmt.Sprintf("\ntry %s; printf %s", quote.Single(call), quote.Single(separator))
				}
				got := strings.Split(run(t, newShell(t, vsh.Config{Limits: vsh.Limits{Output: 64 << 20}}), batch).Stdout, separator)
				require.Len(t, got, len(calls)+1)
				if !*confirm {
					continue
				}
				answer, err := scripttest.RealBash(batch)
				require.NoError(t, err)
				for i, want := range strings.SplitN(answer.Stdout, separator, len(got)) {
					if want != got[i] {
						want, got := fromFirstDifference(want, got[i])
						assert.Fail(t, "differs from GNU", "seed %d: %s\nwant %.200q\ngot  %.200q", first+i, calls[i], want, got)
					}
				}
			}
		})
	}
}

// fromFirstDifference drops the lines with which both texts begin.
func fromFirstDifference(a, b string) (string, string) {
	start := 0
	for i := 0; i < min(len(a), len(b)) && a[i] == b[i]; i++ {
		if a[i] == '\n' {
			start = i + 1
		}
	}
	return a[start:], b[start:]
}
