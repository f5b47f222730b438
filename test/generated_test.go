package vsh_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/testing/scripttest"
	"github.com/vsh/vsh/internal/text/quote"
)

var (
	generated     = flag.Int("generated", 1000, "how many scripts to generate; with -bash they are compared with real bash")
	generatedFrom = flag.Int("generated-from", 0, "the seed of the first generated script")
)

// A grammar maps each symbol to its choices.
type grammar map[string][]string

func loadGrammar(t testing.TB, path string) grammar {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	g := grammar{}
	for line := range strings.Lines(string(text)) {
		if symbol, choices, ok := strings.Cut(strings.TrimSuffix(line, "\n"), " ::= "); ok {
			g[symbol] = append(g[symbol], strings.Split(strings.ReplaceAll(choices, "⏎", "\n"), " ¦ ")...)
		}
	}
	return g
}

var symbolPattern = regexp.MustCompile(`«\w+\*?»`)

// expand takes a symbol's first choice once it is deep, so that must be one that ends. A star stands for up to three.
func (g grammar) expand(rng *rand.Rand, symbol string, depth int) string {
	if symbol, starred := strings.CutSuffix(symbol, "*"); starred {
		words := make([]string, rng.IntN(4))
		for i := range words {
			words[i] = g.expand(rng, symbol, depth)
		}
		return strings.Join(words, " ")
	}
	choice := g[symbol][0]
	if depth < 7 {
		choice = g[symbol][rng.IntN(len(g[symbol]))]
	}
	return symbolPattern.ReplaceAllStringFunc(choice, func(inner string) string { return g.expand(rng, strings.Trim(inner, "«»"), depth+1) })
}

func TestGeneratedScripts(t *testing.T) {
	const batchSize, separator = 100, "\n=== "
	g := loadGrammar(t, "testdata/grammar.txt")
	prelude := g["prelude"][0]
	for first := *generatedFrom; first < *generatedFrom+*generated; first += batchSize {
		var scripts []string
		batch := "prelude=" + quote.Single(prelude) + "; mkdir dir; : > ab > ac > .hid > dir/x > 'b c'\n"
		for seed := first; seed < first+batchSize; seed++ {
			script := g.expand(rand.New(rand.NewPCG(uint64(seed), 0)), "script", 0)
			scripts = append(scripts, script)
			batch += fmt.Sprintf("bash -c \"$prelude\"%s 2>/dev/null; echo \"status $?\"; rm -f /tmp/[fg]; printf %s\n", quote.Single("\n"+script), quote.Single(separator))
		}
		got := strings.Split(run(t, newShell(t, vsh.Config{}), batch).Stdout, separator)
		require.Len(t, got, batchSize+1)
		if *confirm {
			answer, err := scripttest.RealBash(batch)
			require.NoError(t, err)
			for i, want := range strings.Split(answer.Stdout, separator) {
				if want != got[i] {
					assert.Fail(t, "differs from bash", "seed %d\n%s\nwant %q\ngot  %q", first+i, scripts[i], want, got[i])
				}
			}
		}
	}
}

func TestRecalledCodeRunsAsFreshCodeDoes(t *testing.T) {
	g := loadGrammar(t, "testdata/grammar.txt")
	for seed := range uint64(300) {
		script := g.expand(rand.New(rand.NewPCG(seed, 2)), "script", 0)
		thrice := func(comment string) string { // a comment that differs makes the text new each time
			loop := "for turn in 1 2 3; do eval " + quote.Single(script+"\n#") + comment + "; echo $?; done"
			return run(t, newShell(t, vsh.Config{Deterministic: true}), g["prelude"][0]+"\n"+loop, vsh.Merged()).Stdout
		}
		require.Equal(t, thrice("$turn"), thrice("same"), script)
	}
}

func FuzzScript(f *testing.F) {
	g := loadGrammar(f, "testdata/grammar.txt")
	for seed := range uint64(50) {
		f.Add(g["prelude"][0] + "\n" + g.expand(rand.New(rand.NewPCG(seed, 1)), "script", 0))
	}
	f.Fuzz(func(t *testing.T, script string) {
		sh := newShell(t, vsh.Config{Deterministic: true, Limits: vsh.Limits{Timeout: 2 * time.Second, Steps: 200_000, Memory: 16 << 20, Disk: 1 << 20}})
		run(t, sh, script)
		run(t, sh, "declare -f; declare -p")
	})
}
