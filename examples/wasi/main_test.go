package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh/internal/testing/wasmtest"
)

func TestRun(t *testing.T) {
	module, err := wasmtest.BuildGo("./rot13")
	require.NoError(t, err)
	var out strings.Builder
	require.NoError(t, run(module, &out))
	require.Equal(t, "Uryyb\nopen .env: Permission denied\n", out.String())
}
