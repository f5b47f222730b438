package wasm

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"strings"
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

// foldingFS finds names whatever their letter case, as macOS and Windows do.
type foldingFS struct{ files fs.FS }

func (f foldingFS) Open(name string) (fs.File, error) { return f.files.Open(strings.ToLower(name)) }

func TestWhatIsKeptOfAPackIsBoundedUnderEverySpelling(t *testing.T) {
	const name, size = "abcdefghij", 256
	files := fstest.MapFS{}
	for i := range size {
		files[fmt.Sprintf("%s/%d", name, i)] = &fstest.MapFile{}
	}
	folder := packFolder{&knownFiles{}, foldingFS{files}, "."}
	for capitals := range 2 * mostKnown / size {
		spelling := []byte(name)
		for i := range spelling {
			spelling[i] -= byte(capitals>>i&1) * ('a' - 'A')
		}
		entries, err := fs.ReadDir(folder, string(spelling))
		require.NoError(t, err)
		require.Len(t, entries, size)
	}

	kept := 0
	for range folder.known.infos.Range {
		kept++
	}
	for _, entries := range folder.known.listings.Range {
		kept += len(entries.([]fs.DirEntry))
	}
	assert.LessOrEqual(t, kept, mostKnown)
}

func TestAFileOfAZipArchiveCanBeReadInEveryWay(t *testing.T) {
	var packed bytes.Buffer
	writer := zip.NewWriter(&packed)
	require.NoError(t, writer.AddFS(fstest.MapFS{"lib/a": {Data: []byte("one")}}))
	require.NoError(t, writer.Close())
	archive, err := zip.NewReader(bytes.NewReader(packed.Bytes()), int64(packed.Len()))
	require.NoError(t, err)
	folder := packFolder{&knownFiles{}, archive, "lib"}

	data, err := fs.ReadFile(folder, "a")
	require.NoError(t, err)
	assert.Equal(t, "one", string(data))
	assert.NoError(t, fstest.TestFS(folder, "a"))
}
