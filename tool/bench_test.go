package tool_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/tool"
)

// BenchmarkPolicy makes the same calls in turn with no policy, and with every tier, every common secret,
// and lists longer than any dialect's. It reports the ratio of their best times.
func BenchmarkPolicy(b *testing.B) {
	dir := b.TempDir()
	for i := range 100 {
		text := strings.Repeat("func example() error { return errors.New(\"an ordinary line of source\") }\n", 100) + "// TODO: more\n"
		require.NoError(b, os.WriteFile(fmt.Sprintf("%s/f%d.go", dir, i), []byte(text), 0o644))
	}
	rules := policy.Rules{Role: "builder", CommonSecrets: true, Allow: strings.Fields("cat find grep head ls sed sort wc xargs echo")}
	for i := range 100 {
		rules.Allow, rules.Block = append(rules.Allow, fmt.Sprint("tool", i)), append(rules.Block, fmt.Sprint("other", i, " -x"))
	}
	for i := range 15 {
		rules.BlockPatterns = append(rules.BlockPatterns, fmt.Sprintf(`(?i)danger%d\s+-[a-z]*f`, i))
	}
	rules.BlockText = rules.BlockPatterns
	largest, err := policy.New(rules)
	require.NoError(b, err)
	clients := [2]client{open(b, "vsh", "", tool.Options{Path: dir}), open(b, "vsh", "", tool.Options{Path: dir, Shell: vsh.Config{Policy: largest}})}
	for _, c := range [][2]string{{"search", `grep -rn TODO . | head -20`}, {"count", `find . -name '*.go' | xargs wc -l | sort -n | head -5`},
		{"list", `ls -la`}, {"read", `sed -n 1,60p f1.go`}, {"echo", `echo hello`}} {
		b.Run(c[0], func(b *testing.B) {
			best := [2]time.Duration{time.Hour, time.Hour}
			for b.Loop() {
				for i, client := range clients {
					start := time.Now()
					result := client.run(c[1])
					best[i] = min(best[i], time.Since(start))
					require.False(b, result.IsError, result.Text)
				}
			}
			b.ReportMetric(float64(best[0].Microseconds()), "µs-without")
			b.ReportMetric(float64(best[1])/float64(best[0]), "ratio")
		})
	}
}
