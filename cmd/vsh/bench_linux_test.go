package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// built returns a way to run the program itself, which gives the time taken and the peak of resident memory.
func built(b *testing.B) func(args ...string) (time.Duration, float64) {
	program := b.TempDir() + "/vsh"
	output, err := exec.Command("go", "build", "-o", program, ".").CombinedOutput()
	require.NoError(b, err, "%s", output)
	return func(args ...string) (took time.Duration, mebibytes float64) {
		command := exec.Command(program, append([]string{"--max-disk", "4G", "--timeout", "10m"}, args...)...)
		command.Stderr = os.Stderr
		start := time.Now()
		require.NoError(b, command.Run())
		return time.Since(start), float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	}
}

func BenchmarkWriteDiffAndSave(b *testing.B) {
	vsh := built(b)
	for b.Loop() {
		_, peak := vsh("-w", b.TempDir(), "--state", b.TempDir()+"/state", "--diff", "-c", "seq 300000000 | head -c 2000000000 > large")
		b.ReportMetric(peak, "MiB-resident")
	}
}

func BenchmarkTrivialCallWithAState(b *testing.B) {
	vsh := built(b)
	crowded := b.TempDir()
	for folder := range 300 {
		dir := fmt.Sprint(crowded, "/many/", folder)
		require.NoError(b, os.MkdirAll(dir, 0o755))
		for file := range 1000 {
			require.NoError(b, os.WriteFile(fmt.Sprint(dir, "/", file), nil, 0o644))
		}
	}
	for name, script := range map[string]string{"1GB": "seq 200000000 | head -c 1000000000 > large", "300000-deletions": "rm -r many"} {
		b.Run(name, func(b *testing.B) {
			empty, full := b.TempDir()+"/state", b.TempDir()+"/state"
			vsh("-w", crowded, "--state", full, "-c", script)
			times := map[string][]time.Duration{}
			for b.Loop() {
				for _, state := range []string{empty, full} {
					took, _ := vsh("-w", crowded, "--state", state, "-c", "echo x > small")
					times[state] = append(times[state], took)
				}
			}
			b.ReportMetric(median(times[full])/median(times[empty]), "times-empty")
		})
	}
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds()
}
