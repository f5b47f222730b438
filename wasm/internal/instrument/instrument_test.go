package instrument

import (
	"bytes"
	"context"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tetratelabs/wazero"

	"github.com/vsh/vsh/internal/testing/wasmtest"
)

func newEngine(t testing.TB, refuel func(int32) int32) wazero.Runtime {
	engine := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter().WithMemoryLimitPages(128))
	t.Cleanup(func() { _ = engine.Close(context.Background()) })
	_, err := engine.NewHostModuleBuilder(HostModule).NewFunctionBuilder().WithFunc(refuel).Export(Refuel).
		NewFunctionBuilder().WithFunc(func(n int32) int32 { return n }).Export(Retain).Instantiate(t.Context())
	require.NoError(t, err)
	_, err = engine.NewHostModuleBuilder("wasi_snapshot_preview1").NewFunctionBuilder().WithFunc(func(int32) {}).Export("proc_exit").Instantiate(t.Context())
	require.NoError(t, err)
	return engine
}

func isValid(engine wazero.Runtime, binary []byte) (valid bool) {
	defer func() { _ = recover() }() // wazero panics on some invalid code
	compiled, err := engine.CompileModule(context.Background(), binary)
	return err == nil && compiled.Close(context.Background()) == nil
}

func callHelper(t testing.TB, engine wazero.Runtime, binary []byte, argument uint64) uint32 {
	instance, err := engine.InstantiateWithConfig(t.Context(), binary, wazero.NewModuleConfig().WithStartFunctions())
	require.NoError(t, err)
	results, err := instance.ExportedFunction("helper").Call(t.Context(), argument)
	require.NoError(t, err)
	return uint32(results[0])
}

func rewritten(t testing.TB, binary []byte) []byte {
	module, err := Rewrite(binary, Options{})
	require.NoError(t, err)
	return module.Binary
}

// Every opcode is tried with each length of operands. An operand read as an instruction, or the
// reverse, misplaces the index of the call that follows, and the result is then invalid.
func TestEveryInstructionThatWazeroAccepts(t *testing.T) {
	var opcodes []string
	for op := range 256 {
		opcodes = append(opcodes, string([]byte{byte(op)}), string([]byte{opMisc, byte(op)}), string(appendUint([]byte{opVector}, uint32(op))))
	}
	operands := []string{"", "\x00", "\x70", "\x00\x00", "\x01\x7f", "\x00\x10", "\x00\x10\x00", "\x40\x0b", "\x10\x10\x10\x10", strings.Repeat("\x10", 8), strings.Repeat("\x10", 16)}
	engine, accepted := newEngine(t, func(int32) int32 { return 0 }), map[string]bool{}
	for _, opcode := range opcodes {
		for _, operand := range operands {
			binary := wasmtest.Module{Main: "\x00" + opcode + operand + "\x00\x10\x02\x1a\x42\x00\x10\x01\x1a"}.Bytes()
			if isValid(engine, binary) {
				module, err := Rewrite(binary, Options{})
				if err != nil && opcode[0] == opMisc && opcode[1] >= 0x80 {
					continue // a padded number, which wazero reads in two ways
				}
				require.NoError(t, err, "%x %x", opcode, operand)
				require.True(t, isValid(engine, module.Binary), "%x %x", opcode, operand)
				accepted[opcode] = true
			}
		}
	}
	require.Greater(t, len(accepted), 430)
}

// expression returns random code that leaves an i32, and ends whatever the helper's argument.
func expression(r *rand.Rand, depth int) string {
	inner := func() string { return expression(r, depth-1) }
	if depth == 0 {
		return []string{wasmtest.Const(r.Int32()), "\x20\x00", "\x23\x00", "\x41\x04\x28\x02\x00"}[r.IntN(4)]
	}
	switch r.IntN(9) {
	case 0:
		return inner() + "\x41\x01\x71\x04\x7f" + inner() + "\x05" + inner() + "\x0b"
	case 1:
		return "\x02\x7f" + inner() + inner() + "\x41\x01\x71\x0d\x00" + inner() + "\x6a\x0b"
	case 2:
		return "\x02\x7f\x02\x7f" + inner() + inner() + "\x41\x01\x71\x0e\x01\x00\x01\x0b\x41\x07\x6c\x0b"
	case 3: // a loop that goes on while the spare local is not a multiple of 4
		return "\x03\x40\x23\x00\x41\x03\x6c\x24\x00\x20\x01\x41\x01\x6a\x22\x01\x41\x03\x71\x0d\x00\x0b" + inner()
	case 4:
		return inner() + "\x24\x00" + inner()
	case 5:
		return "\x41\x00" + inner() + wasmtest.Const(r.Int32N(500)) + "\xfc\x0b\x00" + inner()
	case 6: // a call on half the argument, until that is 0
		return "\x20\x00\x04\x7f\x20\x00\x41\x01\x76" + []string{"\x10\x02", "\x41\x00\x11\x02\x00"}[r.IntN(2)] + "\x05\x41\x09\x0b"
	case 7:
		return inner() + strings.Repeat("\x01", r.IntN(stride)) + "\xd2\x02\xd1\x6a"
	}
	return inner() + inner() + "\x73"
}

func TestSameResults(t *testing.T) {
	r, refuels := rand.New(rand.NewPCG(1, 2)), 0
	engine := newEngine(t, func(int32) int32 { refuels++; return 3 })
	for range 300 {
		binary := wasmtest.Module{Helper: expression(r, 4)}.Bytes()
		require.Equal(t, callHelper(t, engine, binary, 3), callHelper(t, engine, rewritten(t, binary), 3))
	}
	require.Greater(t, refuels, 300)
}

func TestBulkMemoryWorksInPieces(t *testing.T) {
	const size = 4 << 20
	r, largest := rand.New(rand.NewPCG(5, 6)), int32(0)
	engine := newEngine(t, func(left int32) int32 { largest = max(largest, -left); return 0 })
	memoryAfter := func(binary []byte, before []byte) []byte {
		instance, err := engine.InstantiateWithConfig(t.Context(), binary, wazero.NewModuleConfig().WithStartFunctions())
		require.NoError(t, err)
		defer func() { _ = instance.Close(t.Context()) }()
		instance.Memory().Grow(size >> 16)
		require.True(t, instance.Memory().Write(0, before))
		if _, err := instance.ExportedFunction("helper").Call(t.Context(), 0); err != nil {
			return nil
		}
		after, _ := instance.Memory().Read(0, size)
		return bytes.Clone(after)
	}
	before := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(before)
	for i := range 24 {
		operands := wasmtest.Const(r.Int32N(size/2)) + wasmtest.Const(r.Int32N(size/2)) + wasmtest.Const(r.Int32N(size))
		binary := wasmtest.Module{Helper: operands + []string{"\xfc\x0a\x00\x00", "\xfc\x0b\x00"}[i%2] + "\x20\x00"}.Bytes()
		require.True(t, bytes.Equal(memoryAfter(binary, before), memoryAfter(rewritten(t, binary), before)), "%x", operands)
	}
	require.EqualValues(t, 1<<20/64, largest)
}

func TestNoPathAvoidsTheCountdown(t *testing.T) {
	const pieces = 100
	idle := strings.Repeat("\x01", stride/2)
	for _, piece := range []string{idle, idle + "\x02\x40\x0c\x00" + idle + idle + "\x0b", idle + "\x41\x00\x04\x40" + idle + idle + "\x0b",
		idle + "\x41\x01\x04\x40\x05" + idle + idle + "\x0b", idle + "\x02\x40\x41\x01\x0d\x00\x03\x40\x0b\x0b"} {
		counts := 0
		engine := newEngine(t, func(int32) int32 { counts++; return 0 })
		callHelper(t, engine, rewritten(t, wasmtest.Module{Helper: strings.Repeat(piece, pieces) + "\x20\x00"}.Bytes()), 0)
		require.GreaterOrEqual(t, counts, pieces/2, "%x", strings.ReplaceAll(piece, idle, ""))
	}
}

// FuzzRewrite checks that Rewrite never panics, and keeps a valid module valid.
func FuzzRewrite(f *testing.F) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 20 {
		f.Add(wasmtest.Module{Helper: strings.ReplaceAll(expression(r, 2), "\x01\x01\x01", ""), Eager: r.IntN(2) == 0}.Bytes())
	}
	engine := newEngine(f, func(int32) int32 { return 0 })
	f.Fuzz(func(t *testing.T, binary []byte) {
		if module, err := Rewrite(binary, Options{}); err == nil && !isValid(engine, module.Binary) {
			require.False(t, isValid(engine, withoutCustomSections(binary)))
		}
	})
}

// withoutCustomSections drops what Rewrite has not checked, and wazero would allocate by.
func withoutCustomSections(binary []byte) []byte {
	out := []byte(string(binary[:8]))
	for r := (&reader{data: binary, at: 8}); r.left() > 0; {
		if id, content := r.byte(), r.sized(); id != sectionCustom {
			out = appendSized(append(out, id), content)
		}
	}
	return out
}
