package vsh_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/vfs"
)

func benchBash(script string) func(*testing.B) {
	return func(b *testing.B) {
		for b.Loop() {
			require.NoError(b, exec.Command("bash", "-c", script).Run())
		}
	}
}

func oneShot(b *testing.B, config vsh.Config, script string) {
	sh, err := vsh.New(config)
	if err == nil && script != "" {
		_, err = sh.Run(b.Context(), script)
	}
	if err != nil || sh.Close() != nil {
		b.Error(err)
	}
}

func BenchmarkNew(b *testing.B) {
	for _, files := range []int{10, 100_000} {
		b.Run(fmt.Sprint(files, "-files"), func(b *testing.B) {
			dir := b.TempDir()
			for i := range files {
				require.NoError(b, os.WriteFile(fmt.Sprint(dir, "/", i), nil, 0o644))
			}
			for b.Loop() {
				oneShot(b, vsh.Config{Workspace: vfs.Dir(dir)}, "")
			}
		})
	}
}

const pipeline = "echo hello | grep l | wc -c"

func BenchmarkOneShot(b *testing.B) {
	b.Run("bash", benchBash(pipeline))
	b.Run("vsh", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			oneShot(b, vsh.Config{}, pipeline)
		}
	})
}

// BenchmarkIndependentShells is meant for -cpu 1,2.
func BenchmarkIndependentShells(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) {
		sh := newShell(b, vsh.Config{})
		for pb.Next() {
			run(b, sh, `for i in {1..50}; do echo "line $i"; done > f; grep -c 1 f`)
		}
	})
}

func heapInUse() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // pools are emptied by the second
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc + stats.StackInuse)
}

func BenchmarkIdleShell(b *testing.B) {
	for b.Loop() {
		shells, before := make([]*vsh.Shell, 10_000), heapInUse()
		for i := range shells {
			shells[i], _ = vsh.New(vsh.Config{})
			run(b, shells[i], "x=1; "+pipeline+" > f")
		}
		b.ReportMetric((heapInUse()-before)/float64(len(shells)), "bytes/shell")
		for _, sh := range shells {
			require.NoError(b, sh.Close())
		}
	}
}

// BenchmarkStreaming shows by its bytes allocated that a pipeline's memory does not grow with its data.
func BenchmarkStreaming(b *testing.B) {
	for _, size := range []int{10 << 20, 1 << 30} {
		b.Run(fmt.Sprint(size>>20, "MiB"), func(b *testing.B) {
			dir := b.TempDir()
			file, err := os.Create(dir + "/big")
			require.NoError(b, err)
			fill := newShell(b, vsh.Config{})
			run(b, fill, fmt.Sprint("yes 'the quick brown fox jumps over the lazy dog' | head -c ", size), vsh.Stdout(file))
			require.NoError(b, file.Close())
			b.ReportAllocs()
			for b.Loop() {
				oneShot(b, vsh.Config{Workspace: vfs.Dir(dir)}, "cat big | grep x | wc -l")
			}
		})
	}
}

func withPendingFiles(b *testing.B, use func(*testing.B, *vsh.Shell)) {
	for _, files := range []int{10, 100_000} {
		b.Run(fmt.Sprint(files, "-pending"), func(b *testing.B) {
			sh := newShell(b, vsh.Config{})
			run(b, sh, fmt.Sprintf("for i in {1..%d}; do echo $i > $i; done", files))
			use(b, sh)
		})
	}
}

func BenchmarkFork(b *testing.B) {
	b.Run("bash", benchBash(":"))
	withPendingFiles(b, func(b *testing.B, sh *vsh.Shell) {
		for b.Loop() {
			fork, _ := sh.Fork()
			_ = fork.Close()
		}
	})
}

func BenchmarkOneChange(b *testing.B) {
	withPendingFiles(b, func(b *testing.B, sh *vsh.Shell) {
		for b.Loop() {
			require.Len(b, run(b, sh, "echo $((n++))x > 5").Changes, 1)
		}
	})
}

// BenchmarkTenfold reports how many times longer ten times the work takes.
func BenchmarkTenfold(b *testing.B) {
	for name, script := range map[string]string{
		"lines":         `seq 10000001 $((10000000 + n * 20)) | sed s/1/x/ | grep -c x`,
		"files":         `for ((i = 0; i < n; i++)); do : > $i; done; ls | wc -l`,
		"elements":      `for ((i = 0; i < n; i++)); do a+=($i); m[i*2]=$(: ); done; echo "${a[@]}"`,
		"string-append": `for ((i = 0; i < n; i++)); do s+=0123456789; done`,
		"file-append":   `for ((i = 0; i < n; i++)); do echo 0123456789 >> f; done`,
	} {
		b.Run(name, func(b *testing.B) {
			var spent [2]time.Duration
			for b.Loop() {
				for i, n := range []string{"n=10000", "n=100000"} {
					sh, _ := vsh.New(vsh.Config{Env: []string{n}})
					spent[i] += run(b, sh, script, vsh.Stdout(io.Discard)).Duration
					require.NoError(b, sh.Close())
				}
			}
			b.ReportMetric(float64(spent[1])/float64(spent[0]), "times")
		})
	}
}
