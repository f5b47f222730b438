package vsh_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/vsh/vsh"
)

func TestSortKeepsItsOutputFileWhenTheDiskIsFull(t *testing.T) {
	sh := newShell(t, vsh.Config{Limits: vsh.Limits{Disk: 1 << 20}})
	result := run(t, sh, `seq 100000 > big; echo old > out; sort -o out big big; echo $?; cat out`)
	assert.Equal(t, "2\nold\n", result.Stdout)
	assert.Equal(t, "sort: write failed: out: No space left on device\n", result.Stderr)
}
