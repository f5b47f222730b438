package lang_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
)

// fuzzPrograms checks that no program, which script gets as $1, causes a fault or outlasts its steps.
func fuzzPrograms(f *testing.F, script string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, program string) {
		sh, err := vsh.New(vsh.Config{Deterministic: true, Limits: vsh.Limits{Steps: 100_000, Memory: 16 << 20, Disk: 1 << 20}})
		require.NoError(t, err)
		defer func() { require.NoError(t, sh.Close()) }()
		result, err := sh.Run(t.Context(), script, vsh.Args("bash", program))
		require.NoError(t, err)
		require.Empty(t, result.Panics)
		require.False(t, result.TimedOut)
	})
}

func FuzzAwk(f *testing.F) {
	fuzzPrograms(f, `awk -- "$1" <<< $'a 1,é\n\nb 2.5 c'`,
		`{ n[$1] += $2 } END { for (k in n) printf "%-5s %*d %c\n", k, 3, n[k], k }`,
		`function f(a, b) { a[1][2] = b; return b ? f(a, b - 1) : length(a) } BEGIN { print f(x, 3); delete x[1] }`,
		`BEGIN { RS = ""; FPAT = "[^,]*"; OFS = "\t" } /a/, NF > 1 { $5 = NF--; print > "/dev/stderr"; next }`,
		`{ gsub(/[a-c]|$/, "\\&&", $1); print gensub(/(.)\./, "\\1", 2), substr($0, 2, 3), match($0, "é", m) }`,
		`BEGINFILE { FIELDWIDTHS = "1 1:*" } { switch ($1) { case /a/: getline x < "-"; break; default: nextfile } }`,
		`BEGIN { split("b a", p, / /, s); asort(p, q, "@val_str_desc"); do i++; while (!((i, 1) in p) && i < 2 ^ 3); "echo" | getline }`)
}

func FuzzBC(f *testing.F) {
	fuzzPrograms(f, `bc -l <<< "$1"`,
		"scale=5; sqrt(2)^-3 % .7; obase=20; -10.5; ibase=16; A.F",
		"define f(n, *a[]) { auto b[]; if (n) return f(n-1, a[]) else a[n]++ }\nf(3, x[])",
		`for (i=0; i<3; ++i) { print e(i), l(i), j(i, s(a(i))), "\n" /* c */ }`)
}
