package wasm

import (
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type countingFS struct {
	files  fs.FS
	opened int
}

func (c *countingFS) Open(name string) (fs.File, error) {
	c.opened++
	return c.files.Open(name)
}

func TestAPackIsAskedAboutEachFileOnce(t *testing.T) {
	files := &countingFS{files: fstest.MapFS{"lib/a": {Data: []byte("one")}, "lib/sub/b": {}, "outside": {}}}
	folder := packFolder{&knownFiles{}, files, "lib"}
	require.NoError(t, fstest.TestFS(folder, "a", "sub/b"))

	before := files.opened
	require.NoError(t, fs.WalkDir(folder, ".", func(_ string, entry fs.DirEntry, err error) error {
		require.NoError(t, err)
		_, err = entry.Info()
		return err
	}))
	assert.Equal(t, before, files.opened)

	_, err := folder.Open("../outside")
	assert.ErrorIs(t, err, fs.ErrInvalid)
}
