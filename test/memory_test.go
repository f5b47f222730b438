package vsh_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/vfs"
)

// liveHeap is of the whole process, so a test that uses it must not be parallel.
func liveHeap() int64 {
	runtime.GC()
	runtime.GC() // pools are emptied by the second
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestAShellDoesNotGrowWithItsRuns(t *testing.T) {
	scripts := []string{
		`n=%d; a=(x y $n); declare -A m=([k]=$n); echo "${a[@]}" $((n + 1))`,
		`echo %d > f; sort f | grep -c . > /tmp/count; rm /tmp/count`,
		`f() { local v=%d; [[ $v =~ ^$v$ ]]; }; f; alias l=ls; trap 'echo bye' USR1`,
		`mkdir d%d; cd d*; touch x; cd ..; rm -r d*`,
		`echo %d > /dev/null & wait`,
		`x=$(sed s/a/%d/ main); cat <(echo $x) <<< $x`,
		`awk '{ print $1 + %d }' main; jq -n '[1, 2] | add'`,
		`missing%d 2> /dev/null; exec 3< main; read -u 3 line; exec 3<&-`,
		`case %d in *[0-4]) : > "t$RANDOM";; esac; rm -f t*; (true &)`,
		`echo %d >> main; mv main moved; echo a > moved; mv moved main`,
	}
	runs := 100_000
	if testing.Short() {
		runs = 12_000
	}
	shared := vsh.NewBudget(1<<30, nil)
	sh := newShell(t, vsh.Config{Budget: shared, Workspace: vfs.Dir(folder(t, map[string]string{"main": "a\n"}))})
	var charged, held []int64
	for i := range runs {
		if result := run(t, sh, fmt.Sprintf(scripts[i%len(scripts)], i)); result.ExitCode != 0 {
			require.Fail(t, result.Stderr, "run %d", i)
		}
		if done := i + 1; done == len(scripts) || done%(runs/2) == 0 {
			charged, held = append(charged, shared.Used()), append(held, liveHeap())
		}
	}
	t.Logf("after ten runs, half and all: charged %d, held %d", charged, held)
	// At first its caches fill: 64 regular expressions, and the statuses of 1,024 jobs.
	assert.InDelta(t, charged[0], charged[2], 1<<20)
	assert.InDelta(t, held[0], held[2], 2<<20)
	assert.InDelta(t, held[1], held[2], 512<<10)
}

func TestASmallValueDoesNotKeepALargeOneAlive(t *testing.T) {
	for _, script := range []string{
		`y=$big$i; a[i]=${y:0:2}`,
		`read 'a[i]' y <<< "aa $big"`,
		`declare vv$i=1; declare vv$i=$big; declare vv$i=`,
		`getopts a: o -a$big; a[i]=$o; OPTIND=1`,
		`[[ $big$i =~ ^xx ]]; a[i]=$BASH_REMATCH`,
		`/bin/true $big$i & wait`,
		`eval ": $big$i & wait"`,
		`echo $big > f$i; truncate -s 1 f$i`,
	} {
		sh := newShell(t, vsh.Config{})
		run(t, sh, runawayPrelude)
		before := liveHeap()
		require.Empty(t, run(t, sh, "for i in {1..30}; do "+script+"; done", vsh.Timeout(5*time.Minute)).Stderr) // slow under -race
		assert.Less(t, liveHeap()-before, int64(10<<20), script)
	}
}

func TestRestoringChargesWhatItBringsBack(t *testing.T) {
	shared := vsh.NewBudget(1<<30, nil)
	sh := newShell(t, vsh.Config{Budget: shared})
	run(t, sh, runawayPrelude+`; alias a=$big; trap ": $big" USR1; eval "f() { :; }; g() { :; }; : $big"`)
	before := shared.Used()
	checkpoint, err := sh.Checkpoint()
	require.NoError(t, err)
	_, err = sh.Restore(checkpoint)
	require.NoError(t, err)
	assert.InDelta(t, before, shared.Used(), 128<<10)
}
