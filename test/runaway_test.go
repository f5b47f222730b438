package vsh_test

import (
	"os"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/vfs"
)

const runawayPrelude = `rep() { printf "%$2s" '' | sed "s/ /${1//\//\\/}/g"; }; big=$(printf %1000000s '' | tr ' ' x)`

type runaway struct {
	script string
	limits []string
}

func loadRunaways(t testing.TB) (all []runaway) {
	text, err := os.ReadFile("testdata/runaways.txt")
	require.NoError(t, err)
	for line := range strings.Lines(string(text)) {
		if limits, script, ok := strings.Cut(strings.TrimSpace(line), "\t"); ok {
			all = append(all, runaway{script, strings.Fields(limits)})
		}
	}
	return all
}

func stoppedBy(r *vsh.Result) string {
	switch {
	case r.Limit != "":
		return r.Limit
	case strings.Contains(r.Stderr, "No space left on device"):
		return "disk"
	case strings.Contains(r.Stderr, "Too many open files"):
		return "files"
	case r.ExitCode != 0:
		return "refused"
	}
	return "nothing"
}

func TestRunawaysAreStoppedAndTheShellGoesOn(t *testing.T) {
	for i, r := range loadRunaways(t) {
		if testing.Short() && i%4 != 0 {
			continue
		}
		t.Run(r.script, func(t *testing.T) {
			t.Parallel()
			limits := vsh.Limits{Memory: 24 << 20, Disk: 4 << 20, Entries: 5000, Output: 4096, Timeout: 5 * time.Minute}
			if slices.Contains(r.limits, "steps") {
				limits.Steps = 2_000_000
			}
			sh := newShell(t, withGit(vsh.Config{Limits: limits}))
			require.Zero(t, run(t, sh, runawayPrelude).ExitCode)
			checkpoint, err := sh.Checkpoint()
			require.NoError(t, err)
			var options []vsh.RunOption
			if r.limits[0] == "time" {
				options = append(options, vsh.Timeout(50*time.Millisecond))
			}
			result := run(t, sh, r.script, options...)
			assert.Contains(t, r.limits, stoppedBy(result), "stderr: %.300s", result.Stderr)
			assert.Equal(t, "fine\n", run(t, sh, "echo fine").Stdout)
			_, err = sh.Restore(checkpoint)
			require.NoError(t, err)
			assert.Equal(t, "1000001\n", run(t, sh, "wc -c <<< $big").Stdout)
		})
	}
}

func TestHonestWorkFitsTheDefaults(t *testing.T) {
	if testing.Short() {
		t.Skip("it moves gigabytes")
	}
	for script, want := range map[string]string{
		`for ((i = 0; i < 1000000; i++)); do :; done; echo $i`:                                    "1000000\n",
		`f() { if (($1)); then f $(($1 - 1)); else echo bottom; fi; }; f 500`:                     "bottom\n",
		`seq -f '%020.0f some text to make up the line......' 1 1800000 | sort -r | tail -1 | wc`: "      1       8      57\n",
		`head -c 2000000000 /dev/zero | cat | wc -c`:                                              "2000000000\n",
	} {
		assert.Equal(t, want, run(t, newShell(t, vsh.Config{}), script, vsh.Timeout(-1), vsh.Merged()).Stdout, script)
	}
}

func TestJobsStayUnderTheLimitsBetweenRuns(t *testing.T) {
	sh := newShell(t, vsh.Config{Limits: vsh.Limits{Memory: 8 << 20}})
	run(t, sh, `mkfifo go; { read < go; x=a; while :; do x=$x$x; done; } &`)
	result := run(t, sh, `echo > go; wait $!; echo $?`)
	assert.Equal(t, "137\n", result.Stdout)
	assert.Contains(t, result.Stderr, "memory limit")

	sh = newShell(t, vsh.Config{Limits: vsh.Limits{JobLifetime: 30 * time.Millisecond}})
	assert.Equal(t, "137\n", run(t, sh, `x=$( (sleep 1000 &) & ); sleep 1000 & wait $!; echo $?`).Stdout)
}

func TestShellsShareABudget(t *testing.T) {
	config := vsh.Config{Budget: vsh.NewBudget(16<<20, nil)}
	const script = `printf -v x %5000000s; y=$x.`
	first := newShell(t, config)
	assert.Zero(t, run(t, first, script).ExitCode)
	assert.Equal(t, "memory", run(t, newShell(t, config), script).Limit)
}

func TestChangesThatCannotBeListedUndoTheRun(t *testing.T) {
	sh := newShell(t, vsh.Config{Limits: vsh.Limits{Memory: 4 << 20}})
	require.Len(t, run(t, sh, "mkdir a; cd a; touch {1..2000}; cd ..").Changes, 2000)
	for _, script := range []string{`mv a $deep`, `cd $deep; touch {1..2000}`, `cd $deep; : > f; for i in {1..2000}; do ln f $i; done`} {
		result := run(t, sh, `deep=$(printf '%0200d/' {1..19}); mkdir -p $deep; `+script)
		assert.Equal(t, []any{137, "memory"}, []any{result.ExitCode, result.Limit}, script)
		assert.Contains(t, result.Stderr, "the run was undone")
		assert.Equal(t, "a\n", run(t, sh, "ls").Stdout)
	}
}

func TestACommitDoesNotReadASparseFileWhole(t *testing.T) {
	sh := newShell(t, vsh.Config{Workspace: vfs.Dir(t.TempDir())})
	run(t, sh, "mkdir .git; truncate -s 1T .git/git-rebase-todo")
	report, err := sh.Commit()
	require.NoError(t, err)
	assert.Equal(t, []string{".git/git-rebase-todo"}, report.HeldBack)
}

// allocated returns how many bytes the whole process has allocated so far.
func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func TestNoOptionTakesASizeOnTrust(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs thousands of commands")
	}
	try := preparedShell(t, `git init -q; printf 'a\tb c\n1\n' > f; git add f; git commit -qm one; echo 2 >> f; seq 3 > g`)
	for _, u := range append(programUsages(t), gitUsages(t)...) {
		for _, option := range append(u.options, " ") {
			if !takesValue(option) {
				continue
			}
			for _, size := range []string{"999999999", "9223372036854775807", "-9223372036854775807", "%999999999d"} {
				for _, operands := range []string{"", "f g"} {
					script, before := "env "+u.command+" "+option+size+" "+operands+" < f > /dev/null", allocated()
					try(t, script, "")
					assert.Less(t, allocated()-before, uint64(128<<20), script)
				}
			}
		}
	}
}
