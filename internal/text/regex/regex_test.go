package regex

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh/internal/kernel/budget"
)

type generator struct{ *rand.Rand }

func newGenerator() generator { return generator{rand.New(rand.NewPCG(1, 2))} }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// pattern writes what Go and this package read alike. A group that is repeated always takes a
// character, as engines disagree on a turn that takes none.
func (g generator) pattern(depth int, repeats ...string) string {
	text := ""
	for range 1 + g.IntN(4) {
		switch n := g.IntN(10); {
		case n == 0:
			text += g.pick("^", "$")
		case n == 1 && depth > 0:
			text += "(" + g.pattern(depth-1, repeats...) + ")"
		case n == 2 && depth > 0:
			text += "((" + g.pattern(depth-1, repeats...) + ")[ab])" + g.pick(repeats...)
		case n < 6:
			text += g.pick("abc", "cab", "a b", "bb", "C")
		default:
			text += g.pick("a", "b", "é", "[ab]", "[^a\n]", "[[:digit:]]") + g.pick(append(repeats, "", "", "")...)
		}
	}
	if depth > 0 && g.IntN(3) == 0 {
		text += "|" + g.pattern(depth-1, repeats...)
	}
	return text
}

// text is short or long, as the ways to skip differ.
func (g generator) text() []byte {
	var text []byte
	for range g.IntN(1 + [...]int{6, 20, 400}[g.IntN(3)]) {
		text = append(text, g.pick("a", "b", "c", "C", "ab", "abc", "é", "É", " ", "1", "\n", "xx")...)
	}
	return text
}

func mustCompile(t testing.TB, pattern string, o Options) *Regexp {
	re, err := Compile(budget.Unlimited(), pattern, o)
	require.NoError(t, err, pattern)
	return re
}

func bounds(start, end int) []int {
	if start < 0 {
		return nil
	}
	return []int{start, end}
}

func TestAgreesWithGo(t *testing.T) {
	g := newGenerator()
	for range 3000 {
		o := Options{Syntax: Extended, IgnoreCase: g.IntN(3) == 0, Multiline: true}
		repeats := []string{"*", "+", "?", "{2}", "{1,3}"}
		if g.IntN(2) == 0 {
			o.Syntax, repeats = Perl, append(repeats, "*?", "+?", "??")
		}
		pattern := g.pattern(2, repeats...)
		ours, theirs := mustCompile(t, pattern, o), regexp.MustCompile(map[bool]string{true: "(?mi)", false: "(?m)"}[o.IgnoreCase]+pattern)
		if o.Syntax == Extended {
			theirs.Longest()
		}
		for range 8 {
			text := g.text()
			require.Equal(t, theirs.Match(text), ours.Match(text), "%q %+v in %q", pattern, o, text)
			require.Equal(t, theirs.FindIndex(text), bounds(ours.Find(text, 0)), "%q %+v in %q", pattern, o, text)
			require.Equal(t, theirs.FindSubmatchIndex(text), ours.Groups(text, 0, nil), "%q %+v in %q", pattern, o, text)
		}
	}
}

func TestManyPatternsMatchAsEachDoes(t *testing.T) {
	g := newGenerator()
	for range 100 {
		o, patterns := Options{Syntax: Extended, IgnoreCase: g.IntN(2) == 0, Whole: true}, make([]string, 40)
		for i := range patterns {
			patterns[i] = g.pattern(0, "?")
		}
		all, err := CompileAny(budget.Unlimited(), patterns, o)
		require.NoError(t, err)
		for range 10 {
			text := g.pick("abc", "a", "C", "b") + g.pick("", "bb", "CAB", "é")
			want := slices.ContainsFunc(patterns, func(pattern string) bool { return mustCompile(t, pattern, o).MatchString(text) })
			require.Equal(t, want, all.MatchString(text), "%q in %q", patterns, text)
		}
	}
}

// plainly finds a match by backtracking from each offset, with no DFA and no skipping.
func plainly(re *Regexp, text []byte, from int) []int {
	for ; from <= len(text); from = re.Step(text, from) {
		if groups := re.backtrack(text, from, len(text)); groups != nil {
			return bounds(groups[0], groups[1])
		}
	}
	return nil
}

func TestShortcutsChangeNothing(t *testing.T) {
	g := newGenerator()
	for range 1500 {
		o := Options{Syntax: Extended, Lines: true, IgnoreCase: g.IntN(3) == 0, Word: g.IntN(5) == 0, Whole: g.IntN(9) == 0, Bytes: g.IntN(4) == 0}
		pattern := g.pick("", "", `\b`, `\<`, `(a|b)\1`) + g.pattern(1, "*", "+", "?") + g.pick("", "", `\B`, `\>`)
		if g.IntN(3) == 0 {
			o.Syntax, pattern = Perl, g.pick("", "(?<=a)", "(?<!é|bc)", `ab\K`)+g.pattern(1, "*", "+?", "++")+g.pick("", "(?=b)", "(?!c)")
		}
		re := mustCompile(t, pattern, o)
		for range 4 {
			text := bytes.ReplaceAll(g.text(), []byte("1"), []byte("\xff"))
			from := bytes.IndexByte(text, ' ') + 1
			require.Equal(t, plainly(re, text, from), bounds(re.Find(text, from)), "%q %+v in %q", pattern, o, text)
			var want, got []string
			for line := range bytes.Lines(text) {
				if line = bytes.TrimSuffix(line, []byte("\n")); plainly(re, line, 0) != nil {
					want = append(want, string(line))
				}
			}
			for start, end := re.FindLine(text, 0); start >= 0; start, end = re.FindLine(text, end+1) {
				got = append(got, string(text[start:end]))
			}
			require.Equal(t, want, got, "%q %+v in %q", pattern, o, text)
		}
	}
}

func TestLiteralsAreFoundAsByIndex(t *testing.T) {
	g := newGenerator()
	for range 3000 {
		text := make([]byte, 600)
		for i := range text {
			text[i] = "abc"[g.IntN(3)]
		}
		at := g.IntN(len(text) - 40)
		literal := text[at : at+1+g.IntN(40)]
		start, _ := mustCompile(t, string(literal), Options{Syntax: Fixed}).Find(text, 0)
		require.Equal(t, bytes.Index(text, literal), start)
	}
}

type stepCounter struct{ steps int }

func (c *stepCounter) Poll(steps int) { c.steps += steps }

func TestWorkIsLinear(t *testing.T) {
	for pattern, syntax := range map[string]Syntax{`(a*)*b`: Extended, `(a|aa)+$c`: Extended, `(.*)(.*)(.*)x`: Extended, `a.*?a`: Perl, `(?<=a)a.*?(?=a)`: Perl} {
		steps := func(size int) int {
			var counter stepCounter
			m := budget.NewMeter(budget.NewPool(1<<30, nil), 1000, &counter)
			re, err := Compile(&m, pattern, Options{Syntax: syntax})
			require.NoError(t, err)
			text := bytes.Repeat([]byte("a"), size)
			for groups := re.Groups(text, 0, nil); groups != nil; {
				groups = re.Groups(text, groups[1], groups)
			}
			return counter.steps + m.Close()
		}
		assert.Less(t, steps(100_000), 13*steps(10_000), pattern)
	}
}

func FuzzMatch(f *testing.F) {
	for i, pattern := range []string{`\(a*\)\1\{2,3\}$`, `(a|b)+[^[:alpha:]-]{,2}`, `\y[\]\n]\101`, `\(a\|b\)+`, `a.b`, `(?i)(?<n>\x{e9})\k<n>(?<!b)\p{L}*+\Qa\E`, `\bx{2}?\z`} {
		f.Add(pattern, "aaa éÉ\nxx\xff", uint16(i))
	}
	f.Fuzz(func(t *testing.T, pattern, text string, flags uint16) {
		o := Options{Syntax: Syntax(flags % 8 % 7), IgnoreCase: flags&8 != 0, Multiline: flags&16 != 0, Bytes: flags&32 != 0, Word: flags&64 != 0, Strict: flags&128 != 0}
		m := budget.NewMeter(budget.NewPool(16<<20, nil), 100, &stepLimit{1 << 20})
		_ = budget.Catch(func() { // a limit is a fair end
			re, err := Compile(&m, pattern, o)
			if err != nil {
				return
			}
			groups := re.Groups(Bytes(text), 0, nil)
			require.Equal(t, groups != nil, re.MatchString(text))
			for i := 0; i < len(groups); i += 2 {
				require.True(t, groups[i] <= groups[i+1] && groups[i+1] <= len(text) && (groups[i] < 0) == (groups[i+1] < 0), groups)
			}
		})
	})
}

type stepLimit struct{ left int }

func (l *stepLimit) Poll(steps int) {
	if l.left -= steps; l.left < 0 {
		panic(&budget.Breach{Limit: budget.Steps})
	}
}

func BenchmarkFindLine(b *testing.B) {
	text := []byte(strings.Repeat("\tif err := c.conn.SetReadLimit(limit); err != nil { // the first line of many\n", 1<<12))
	for _, pattern := range []string{"Unexpected", "terminate", "(?i)deadline|timeout", `[a-z]+\d+`} {
		ours, theirs := mustCompile(b, pattern, Options{Syntax: Perl, Lines: true}), regexp.MustCompile(pattern)
		for name, find := range map[string]func(){"vsh": func() { ours.FindLine(text, 0) }, "go": func() { theirs.Match(text) }} {
			b.Run(pattern+"/"+name, func(b *testing.B) {
				for b.SetBytes(int64(len(text))); b.Loop(); {
					find()
				}
			})
		}
	}
}
