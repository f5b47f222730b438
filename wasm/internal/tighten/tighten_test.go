//go:build amd64

package tighten

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tetratelabs/wazero"

	"github.com/vsh/vsh/internal/testing/wasmtest"
)

// outcomes compiles a module with its cache in dir, and returns what its helper gives, or how it traps, for each argument.
func outcomes(t *testing.T, binary []byte, dir string, arguments []uint64) (all []string) {
	ctx := t.Context()
	cache, err := wazero.NewCompilationCacheWithDir(dir)
	require.NoError(t, err)
	defer func() { _ = cache.Close(ctx) }()
	engine := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfig().WithCompilationCache(cache))
	defer func() { _ = engine.Close(ctx) }()
	_, err = engine.NewHostModuleBuilder("wasi_snapshot_preview1").NewFunctionBuilder().WithFunc(func(int32) {}).Export("proc_exit").Instantiate(ctx)
	require.NoError(t, err)
	instance, err := engine.InstantiateWithConfig(ctx, binary, wazero.NewModuleConfig().WithStartFunctions())
	require.NoError(t, err)
	for _, argument := range arguments {
		results, err := instance.ExportedFunction("helper").Call(ctx, argument)
		outcome, _, _ := strings.Cut(fmt.Sprint(err), "\n")
		if err == nil {
			outcome = fmt.Sprint(uint32(results[0]))
		}
		all = append(all, outcome)
	}
	return all
}

// compare returns the outcomes, having checked that tightening shortens the code and changes none of them.
func compare(t *testing.T, helper string, arguments ...uint64) []string {
	binary := wasmtest.Module{Helper: helper}.Bytes()
	dir := t.TempDir()
	want := outcomes(t, binary, dir, arguments)
	paths, err := filepath.Glob(filepath.Join(dir, "*", "*"))
	require.NoError(t, err)
	require.Len(t, paths, 1)
	loose, err := os.ReadFile(paths[0])
	require.NoError(t, err)
	own := loose[:len("WAZEVO")+1+int(loose[len("WAZEVO")])] // in a test, wazero may not know its version
	tight, err := CacheFile(slices.Concat([]byte(header), loose[len(own):]))
	require.NoError(t, err)
	require.Less(t, len(tight)-len(header), len(loose)-len(own))
	tight = slices.Concat(own, tight[len(header):])
	require.NoError(t, os.WriteFile(paths[0], tight, 0o600))

	require.Equal(t, want, outcomes(t, binary, dir, arguments), "%x", helper)
	used, err := os.ReadFile(paths[0])
	require.NoError(t, err)
	require.Equal(t, tight, used, "wazero has compiled it again")
	return want
}

// expression returns random code that leaves an i32. Its operands stay live across one another, so that all registers are used.
func expression(r *rand.Rand, depth int) string {
	if depth == 0 {
		return []string{wasmtest.Const(r.Int32N(70_000)), "\x20\x00", "\x20\x00", "\x23\x00"}[r.IntN(4)]
	}
	inner := func() string { return expression(r, depth-1) }
	address := func() string { return inner() + wasmtest.Const(1<<16-1) + "\x71" }
	offset := string([]byte{0x80 | byte(r.IntN(128)), byte(r.IntN(4))})
	switch r.IntN(9) {
	case 0: // load
		return address() + "\x28\x00" + offset
	case 1: // store
		return address() + inner() + "\x36\x00" + offset + inner()
	case 2: // divide
		return inner() + inner() + "\x6e"
	case 3: // if
		return inner() + inner() + "\x49\x04\x7f" + inner() + "\x05" + inner() + "\x0b"
	case 4: // br_table
		return "\x02\x7f\x02\x40\x02\x40" + inner() + wasmtest.Const(3) + "\x71\x0e\x02\x00\x01\x00\x01\x0b" + inner() + "\x0c\x01\x0b" + inner() + "\x0b"
	case 5: // a countdown, as the rewriting adds
		return "\x23\x00\x41\x01\x6b\x24\x00\x23\x00\x41\x00\x48\x04\x40" + inner() + "\x24\x00\x0b" + inner()
	case 6: // through floating point
		return inner() + "\xb8\x9f\xab"
	}
	var operands strings.Builder
	count := 2 + r.IntN(6)
	for range count {
		operands.WriteString(expression(r, depth/2))
	}
	return operands.String() + inner() + strings.Repeat("\x73", count)
}

func TestRandomCodeGivesTheSameResultsAndTraps(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	seen := map[string]bool{}
	for range 150 {
		for _, outcome := range compare(t, expression(r, 6), 0, 1, 77, 40_000, 65_400, 65_535, 1<<32-1) {
			seen[outcome] = true
		}
	}
	assert.Greater(t, len(seen), 50)
	assert.Contains(t, seen, "wasm error: out of bounds memory access")
	assert.Contains(t, seen, "wasm error: integer divide by zero")
}

func TestTheEdgeOfMemoryStaysWhereItWas(t *testing.T) {
	const trap = "wasm error: out of bounds memory access"
	assert.Equal(t, []string{"0", trap, trap}, compare(t, "\x20\x00\x28\x00\x08", 65_524, 65_525, 1<<32-8))
	assert.Equal(t, []string{"0", trap, trap}, compare(t, "\x20\x00\x41\x01\x36\x00\x08\x41\x00", 65_524, 65_525, 1<<32-8))
}

func TestTheStackStillGrowsAndOverflows(t *testing.T) {
	const countDown = "\x20\x00\x04\x7f\x20\x00\x41\x01\x6b\x10\x02\x41\x01\x6a\x05\x41\x00\x0b"
	assert.Equal(t, []string{"100000", "stack overflow"}, compare(t, countDown, 100_000, 1<<31))
}

func TestThisIsTheVersionThatVshUses(t *testing.T) {
	version, err := exec.Command("go", "list", "-m", "-f", "{{.Version}}", "github.com/tetratelabs/wazero").Output()
	require.NoError(t, err)
	assert.True(t, strings.HasSuffix(header, strings.TrimSpace(string(version))), "see whether the new wazero still needs this package, and fits it")
}

func TestAnotherVersionIsLeftAlone(t *testing.T) {
	_, err := CacheFile([]byte("WAZEVO\x07v1.13.0" + strings.Repeat("\x00", 32)))
	assert.ErrorIs(t, err, ErrOtherVersion)
}
