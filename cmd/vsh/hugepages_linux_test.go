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
	stacks := make(chan uint64)
	go func() {
		preferHugePages()
		stacks <- bytesOfStacks()
	}()
	whileHeld := <-stacks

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
	assert.Less(t, whileHeld, uint64(2*hugeRange))
	assert.Eventually(t, func() bool { return bytesOfStacks() < hugeRange }, time.Minute, time.Millisecond)
}

func bytesOfStacks() uint64 {
	stacks := []metrics.Sample{{Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(stacks)
	return stacks[0].Value.Uint64()
}
