//go:build unix

package server

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh/internal/app/server/store/storetest"
)

var rounds = flag.Int("kills", 0, "build the program, and kill it under load this many times for each store")

// A cluster starts real processes of the program on one store.
type cluster struct {
	t    testing.TB
	args []string
}

func buildProgram(t testing.TB) string {
	if _, isTest := t.(*testing.T); isTest && *rounds == 0 {
		t.Skip("give -kills N")
	}
	program := filepath.Join(t.TempDir(), "vsh")
	output, err := exec.Command("go", "build", "-o", program, "../../../cmd/vsh").CombinedOutput()
	require.NoError(t, err, "%s", output)
	return program
}

func newCluster(t testing.TB, program, location string, entries ...string) cluster {
	tenants := filepath.Join(t.TempDir(), "tenants.json")
	require.NoError(t, os.WriteFile(tenants, tenantsFile(entries...), 0o600))
	return cluster{t, []string{program, "serve", "--listen", "127.0.0.1:0", "--tenants", tenants, "--store", location}}
}

// newMortalCluster is for servers that will be killed, whose shells should soon be free again.
func newMortalCluster(t *testing.T, program, location string) cluster {
	c := newCluster(t, program, location, entry("acme", `"history": "256KiB"`))
	c.args = append(c.args, "--lease", "200ms")
	return c
}

func (c cluster) start() (client, *os.Process) {
	command := exec.Command(c.args[0], c.args[1:]...)
	stderr, err := command.StderrPipe()
	require.NoError(c.t, err)
	require.NoError(c.t, command.Start())
	log := bufio.NewReader(stderr)
	line, _ := log.ReadString('\n')
	go func() { _, _ = io.Copy(io.Discard, log) }()
	replica := client{TB: c.t, url: parse[struct{ URL string }](c.t, line).URL, header: http.Header{}, ctx: c.t.Context()}
	replica.web = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}
	replica.stop = sync.OnceFunc(func() { _, _ = command.Process.Kill(), command.Wait() })
	c.t.Cleanup(replica.stop)
	return replica.as("acme"), command.Process
}

// Each run changes a variable and three files, of which one is large enough to make the log compact often.
// In every fourth run that one makes a blob.
const (
	crashStep  = "n=$((n + 1)); echo $n >> log; { echo $n; yes $n | head -c $((n % 4 ? 14000 : 200000)); echo; echo $n; } > big; echo $n > last; echo $n"
	crashCheck = "echo $n $(wc -l < log) $(head -1 big) $(tail -1 big) $(<last)"
)

func agreeingOn(n int) string { return fmt.Sprintln(n, n, n, n, n) }

func TestKillLosesNoAnsweredRun(t *testing.T) {
	program := buildProgram(t)
	storetest.Each(t, func(t *testing.T, location string) {
		servers, random := newMortalCluster(t, program, location), rand.New(rand.NewPCG(1, 1))
		c, _ := servers.start()
		shells, answered := make([]string, 8), make([]int, 8)
		for i := range shells {
			shells[i], answered[i] = c.newShell(), 1
			c.run(shells[i], crashStep)
		}
		for range *rounds {
			var load sync.WaitGroup
			var runs atomic.Int64
			for i, shell := range shells {
				load.Go(func() {
					for c.try(shell, crashStep).status == 200 {
						answered[i]++
						runs.Add(1)
					}
				})
			}
			eventually(t, func() bool { return runs.Load() >= 24 })
			time.Sleep(time.Duration(random.IntN(20_000)) * time.Microsecond)
			c.stop()
			load.Wait()
			c, _ = servers.start()
			for i, shell := range shells {
				state := c.output(shell, crashCheck)
				if state == agreeingOn(answered[i]+1) { // it was stored, and killed before it could answer
					answered[i]++
				}
				require.Equal(t, agreeingOn(answered[i]), state)
			}
		}
		t.Log("runs of each shell:", answered)
	})
}

func TestCounterAddsUpThroughFailures(t *testing.T) {
	location, crash := storetest.Location(t, "postgres"), strings.Fields(os.Getenv("VSH_TEST_POSTGRES_CRASH"))
	if len(crash) == 0 {
		t.Skip("run it through .ci/postgres, which can restart its database")
	}
	servers := newMortalCluster(t, buildProgram(t), location)
	first, _ := servers.start()
	second, stalling := servers.start()
	shell := first.newShell()
	var replicas [2]atomic.Pointer[client]
	replicas[0].Store(&first)
	replicas[1].Store(&second)
	var total atomic.Int64
	var seen sync.Map
	var load sync.WaitGroup
	running, stop := context.WithCancel(t.Context())
	defer stop()
	for worker := range 6 {
		load.Go(func() {
			for i := 0; running.Err() == nil; i++ {
				var a answer
				for attempt := worker; a.status != 200 && t.Context().Err() == nil; attempt++ {
					if a = replicas[attempt%2].Load().with("Idempotency-Key", fmt.Sprint(worker, i)).try(shell, crashStep); a.status != 200 {
						time.Sleep(10 * time.Millisecond)
					}
				}
				count, _, _ := strings.Cut(a.body, ",")
				_, twice := seen.LoadOrStore(count, true)
				assert.False(t, twice, "two runs answered %s", count)
				total.Add(1)
			}
		})
	}
	progress := func() {
		goal := total.Load() + 50
		eventually(t, func() bool { return total.Load() >= goal })
	}
	progress()
	first.stop()
	progress()
	third, _ := servers.start()
	replicas[0].Store(&third)
	progress()
	require.NoError(t, stalling.Signal(syscall.SIGSTOP))
	time.Sleep(600 * time.Millisecond)
	require.NoError(t, stalling.Signal(syscall.SIGCONT))
	progress()
	require.NoError(t, exec.Command(crash[0], crash[1:]...).Run())
	progress()
	stop()
	load.Wait()
	for _, c := range []client{second, third} {
		require.Equal(t, agreeingOn(int(total.Load())), c.output(shell, crashCheck))
	}
	t.Log("increments:", total.Load())
}
