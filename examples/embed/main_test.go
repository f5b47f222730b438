package main

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPreview(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, fstest.MapFS{"notes": {Data: []byte("colour\n")}, ".env": {Data: []byte("colour\n")}}))
	var out strings.Builder
	require.NoError(t, preview(&out, dir))
	assert.Contains(t, out.String(), "status 0, 1 file(s) changed\ndiff --git a/notes b/notes\n")
	assert.Contains(t, out.String(), "-colour\n+color\n")
	data, err := os.ReadFile(dir + "/notes")
	require.NoError(t, err)
	assert.Equal(t, "colour\n", string(data))
}
