// Package wasmtest makes WebAssembly modules for tests, so that none is kept in the repository.
package wasmtest

import (
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// BuildGo compiles a Go package for WASI.
func BuildGo(pkg string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "wasmtest")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	out := filepath.Join(dir, "module.wasm")
	build := exec.Command("go", "build", "-o", out, pkg)
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	if output, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w: %s", err, output)
	}
	return os.ReadFile(out)
}

func number(n int) string { return string(binary.AppendUvarint(nil, uint64(n))) }

func sized(content string) string { return number(len(content)) + content }

func section(id byte, items ...string) string {
	content := number(len(items))
	for _, item := range items {
		content += item
	}
	return string([]byte{id}) + sized(content)
}

// A Module is a command with a memory, a table and a global. Function 0 is proc_exit, 1 is _start,
// and 2 is a helper from i32 to i32, which is also first in the table. Each has one more i32 local.
type Module struct {
	Main, Helper string // instructions, without the last end
	Pages, Table int
	Eager        bool // Main is also the start section's function
}

// Bytes encodes the module.
func (m Module) Bytes() []byte {
	if m.Helper == "" {
		m.Helper = "\x20\x00"
	}
	start := ""
	if m.Eager {
		start = "\x08\x01\x01"
	}
	return []byte("\x00asm\x01\x00\x00\x00" +
		section(1, "\x60\x01\x7f\x00", "\x60\x00\x00", "\x60\x01\x7f\x01\x7f") +
		section(2, sized("wasi_snapshot_preview1")+sized("proc_exit")+"\x00\x00") +
		section(3, "\x01", "\x02") +
		section(4, "\x70\x00"+number(max(m.Table, 1))) +
		section(5, "\x00"+number(max(m.Pages, 1))) +
		section(6, "\x7f\x01\x41\x00\x0b") +
		section(7, sized("_start")+"\x00\x01", sized("helper")+"\x00\x02", sized("memory")+"\x02\x00") + start +
		section(9, "\x00\x41\x00\x0b\x01\x02") +
		section(10, sized("\x01\x01\x7f"+m.Main+"\x0b"), sized("\x01\x01\x7f"+m.Helper+"\x0b")))
}

// Const is the instruction i32.const.
func Const(n int32) string {
	code := []byte{0x41}
	for ; n < -64 || n > 63; n >>= 7 {
		code = append(code, byte(n)|0x80)
	}
	return string(append(code, byte(n)&0x7f))
}

// Exiting returns a module that only exits with a status.
func Exiting(status int32) []byte { return Module{Main: Const(status) + "\x10\x00"}.Bytes() }
