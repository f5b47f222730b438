package main

import (
	"os"
	"regexp"
	"runtime/metrics"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// This holds what preferHugePages assumes of Go's runtime.
func TestHugePagesAreAskedForARangeThatGoesBackToTheHeap(t *testing.T) {
	if _, err := os.Stat("/sys/kernel/mm/transparent_hugepage"); err != nil {
		t.Skip("this kernel has no huge pages")
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		preferHugePages()
	}()
	<-done

	mappings, err := os.ReadFile("/proc/self/smaps")
	require.NoError(t, err)
	advised := 0
	for _, mapping := range regexp.MustCompile(`(?ms)^Size: +(\d+) kB.*?^VmFlags:([^\n]*)`).FindAllSubmatch(mappings, -1) {
		if regexp.MustCompile(`\bhg\b`).Match(mapping[2]) {
			size, err := strconv.Atoi(string(mapping[1]))
			require.NoError(t, err)
			advised += size << 10
		}
	}
	assert.Greater(t, advised, hugeRange*9/10)
	assert.Eventually(t, func() bool {
		stacks := []metrics.Sample{{Name: "/memory/classes/heap/stacks:bytes"}}
		metrics.Read(stacks)
		return stacks[0].Value.Uint64() < hugeRange
	}, time.Minute, time.Millisecond)
}
