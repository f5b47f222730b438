package overlay_test

import (
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh/internal/kernel/overlay"
	"github.com/vsh/vsh/vfs"
)

// surveyedSize returns that of the file "f" in a folder, or -1 if the survey leaves it out.
func surveyedSize(s *overlay.Surveyor, folder string) int64 {
	size := int64(-1)
	s.Survey(folder, []string{"f"}, true, func(_ int, info *vfs.Info) { size = info.Size() })
	return size
}

// sizedFolders gives each folder a file "f", whose size is the length of the folder's path.
func sizedFolders(t *testing.T, folders ...string) (top string) {
	top = t.TempDir()
	for _, folder := range folders {
		require.NoError(t, os.MkdirAll(filepath.Join(top, folder), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(top, folder, "f"), []byte(folder), 0o644))
	}
	return top
}

func TestASurveyorAgreesWithLstatInAnyOrderWhileTheOverlayChanges(t *testing.T) {
	folders := []string{"a", "a/bb", "a/bb/ccc", "aa", "aa/b", "hidden", "hidden/in"}
	for depth := range 40 {
		folders = append(folders, "deep"+strings.Repeat("/d", depth))
	}
	v := newFS(t, vfs.Mount{Source: vfs.Dir(sizedFolders(t, folders...)), Ignore: []string{"hidden"}}).View()
	folders = append(folders, ".", "absent", "a/f", "moved", "moved/ccc", "new", "new/aa", "new/aa/b")
	surveyor := overlay.NewSurveyor(&v, "/workspace")
	defer surveyor.Close()
	random := rand.New(rand.NewPCG(3, 4))
	for _, change := range []func() error{
		func() error { return nil },
		func() error { return v.Rename("a/bb", "moved") },
		func() error { return v.MkdirAll("new", 0o755) },
		func() error { return v.Rename("aa", "new/aa") },
		func() error { return v.Rename("a/f", "moved/ccc/f") },
		func() error { return v.Unlink("deep/d/d/f") },
		func() error { return v.Chmod("deep"+strings.Repeat("/d", 30), 0o600) },
	} {
		require.NoError(t, change())
		for _, i := range random.Perm(len(folders)) {
			folder := path.Join("/workspace", folders[i])
			want := int64(-1)
			if info, err := v.Lstat(folder + "/f"); err == nil {
				want = info.Size()
			}
			assert.Equal(t, want, surveyedSize(surveyor, folder), folder)
		}
	}
}

func TestASurveyorFollowsNoLinkAndStaysInItsTree(t *testing.T) {
	top := sizedFolders(t, "tree/plain", "tree/plain/in", "beside")
	require.NoError(t, os.Symlink(sizedFolders(t, "in"), filepath.Join(top, "tree/out")))
	require.NoError(t, os.Symlink("plain", filepath.Join(top, "tree/hosts")))
	v := newFS(t, vfs.Mount{Source: vfs.Dir(top)}).View()
	require.NoError(t, v.Symlink("plain", "tree/scripts"))
	surveyor := overlay.NewSurveyor(&v, "/workspace/tree")
	defer surveyor.Close()
	for _, folder := range []string{"out/in", "hosts", "hosts/in", "scripts", "scripts/in", "../beside", "plain/../plain", "plain/", "/plain"} {
		assert.EqualValues(t, -1, surveyedSize(surveyor, "/workspace/tree/"+folder), folder)
	}
	assert.EqualValues(t, -1, surveyedSize(surveyor, "/workspace/beside"))
	assert.EqualValues(t, len("tree/plain/in"), surveyedSize(surveyor, "/workspace/tree/plain/in"))
}
