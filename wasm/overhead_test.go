package wasm

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/wasm/internal/instrument"
)

var workloads = map[string]string{
	"python3": `python3 -c 'import json, re
d = {}
for i in range(150000): d[str(i % 5000)] = d.get(str(i % 777), 0) + i
print(len(re.findall(r"\d7", json.dumps(d, indent=1))))'`,
	"node": `node -e 'const o = {}; for (let i = 0; i < 300000; i++) o["k" + i % 5000] = [i, i * i]; console.log(JSON.stringify(o).length)'`,
	"sqlite3": `sqlite3 :memory: 'create table t as select value n, value * 7919 % 10007 m from generate_series(1, 100000);
create index i on t(m); select sum(n), count(distinct m) from t where m > 50'`,
	"yq": `for i in {1..1000}; do echo "- {n: $i, s: item$i}"; done | yq '[.[] | select(.n % 7 == 0) | .s] | join(",")'`,
}

// toolShell has the tools that .ci/toolbox builds, and one of them perhaps as it was before rewriting.
func toolShell(t testing.TB, plain string) *vsh.Shell {
	built := os.Getenv("VSH_TOOLBOX")
	if built == "" {
		t.Skip(".ci/toolbox builds the tools and runs this")
	}
	pack, err := OpenPack(os.DirFS(filepath.Join(built, "pack")))
	require.NoError(t, err)
	r := New(Config{CacheDir: filepath.Join(built, "compiled")})
	commands := pack.Commands(r)
	if plain != "" {
		binary, err := os.ReadFile(filepath.Join(built, "pack", pack.Modules[plain]))
		require.NoError(t, err)
		traits, err := instrument.Rewrite(binary, instrument.Options{})
		require.NoError(t, err)
		m := &module{traits: *traits}
		require.NoError(t, m.build(t.Context(), binary, filepath.Join(built, "plain")))
		t.Cleanup(m.close)
		commands[plain] = m.run
	}
	sh, err := vsh.New(vsh.Config{Commands: commands, Mounts: pack.Mounts(), Limits: vsh.Limits{Timeout: -1}})
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = sh.Close(), r.Close() })
	return sh
}

func succeed(t testing.TB, sh *vsh.Shell, script string) *vsh.Result {
	result, err := sh.Run(t.Context(), script)
	require.NoError(t, err)
	require.Zero(t, result.ExitCode, result.Stderr)
	require.NotEmpty(t, result.Stdout)
	return result
}

func TestRewrittenToolsAgreeWithPlainOnes(t *testing.T) {
	for tool, script := range workloads {
		t.Run(tool, func(t *testing.T) {
			require.Equal(t, succeed(t, toolShell(t, tool), script).Stdout, succeed(t, toolShell(t, ""), script).Stdout)
		})
	}
}

// reportRatio alternates two pieces of work and compares their best times, which other load disturbs least.
func reportRatio(b *testing.B, unit string, work, baseline func() time.Duration) {
	best, bestBaseline := work(), baseline()
	for b.Loop() {
		best, bestBaseline = min(best, work()), min(bestBaseline, baseline())
	}
	b.ReportMetric(float64(best), "ns/op")
	b.ReportMetric(float64(best)/float64(bestBaseline), unit)
}

func timed(b *testing.B, sh *vsh.Shell, script string) func() time.Duration {
	return func() time.Duration { return succeed(b, sh, script).Duration }
}

// BenchmarkAgainstPlain weighs the countdown, less what tightening the code gains.
func BenchmarkAgainstPlain(b *testing.B) {
	for _, tool := range slices.Sorted(maps.Keys(workloads)) {
		b.Run(tool, func(b *testing.B) {
			reportRatio(b, "x-plain", timed(b, toolShell(b, ""), workloads[tool]), timed(b, toolShell(b, tool), workloads[tool]))
		})
	}
}

func BenchmarkPython(b *testing.B) {
	computing := strings.Trim(strings.TrimPrefix(workloads["python3"], "python3 -c "), "'")
	for name, code := range map[string]string{"start": "print(1)", "computing": computing} {
		b.Run(name, func(b *testing.B) {
			reportRatio(b, "x-native", timed(b, toolShell(b, ""), "python3 -c '"+code+"'"), func() time.Duration {
				start := time.Now()
				require.NoError(b, exec.Command(filepath.Join(os.Getenv("VSH_TOOLBOX"), "native/python3.13"), "-c", code).Run())
				return time.Since(start)
			})
		})
	}
}
