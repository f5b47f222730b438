package overlay_test

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh/internal/kernel/overlay"
	"github.com/vsh/vsh/internal/kernel/sched"
	"github.com/vsh/vsh/vfs"
)

// mixedFolders has files that each kind of rule hides, beside plain ones. It returns the names in each folder.
func mixedFolders(t *testing.T) (top string, names map[string][]string) {
	hash := strings.Repeat("a", 40)
	files := []string{"main.go", ".env", "SERVER.KEY", "id_rsa", "config", "index", "debug.log", "é.txt", "linked", hash[2:], "pack-" + hash + ".pack"}
	top = t.TempDir()
	names = map[string][]string{}
	for _, folder := range []string{
		"src", "src/deep", "home/.ssh", "home/.kube", "node_modules/p",
		"bare", "bare/objects", "bare/objects/info", "bare/objects/pack", "borrowed/pack", "loose/ab",
	} {
		require.NoError(t, os.MkdirAll(filepath.Join(top, folder), 0o755))
		for _, name := range files {
			require.NoError(t, os.WriteFile(filepath.Join(top, folder, name), nil, 0o644))
		}
		names[folder] = append(slices.Clone(files), "absent", "objects", "..", "", strings.Repeat("x", 300))
	}
	require.NoError(t, os.Symlink("src/deep/linked", filepath.Join(top, ".env")))
	return top, names
}

func TestWholeFoldersAreJudgedAsSingleNamesAre(t *testing.T) {
	for name, config := range map[string]overlay.Config{
		"no rules": {},
		"secrets":  {HideSecrets: true},
		"patterns": {Workspace: vfs.Mount{Ignore: []string{"*.log", "/src/deep/main.go"}}},
		"both":     {HideSecrets: true, Workspace: vfs.Mount{Ignore: []string{"/src/config", "!id_rsa"}}},
	} {
		top, folders := mixedFolders(t)
		config.Workspace.Path = "/workspace"
		config.Workspace.Source = vfs.Dir(top)
		config.MaxBytes = 1 << 20
		config.MaxEntries = 1000
		config.Sched = sched.New()
		f, err := overlay.New(config)
		require.NoError(t, err)
		v := f.View()
		surveyor := overlay.NewSurveyor(&v, "/workspace")
		t.Cleanup(surveyor.Close)
		for folder, names := range folders {
			folder = path.Join("/workspace", folder)
			var want, listed, surveyed []string
			for _, name := range names {
				if info, err := v.Lstat(folder + "/" + name); err == nil && info.IsRegular() {
					want = append(want, name)
				}
			}
			entries, _ := v.ReadDir(folder) // a sealed one has none
			for _, e := range entries {
				if e.Type&fs.ModeDir == 0 {
					listed = append(listed, e.Name)
				}
			}
			surveyor.Survey(folder, names, true, func(i int, _ *vfs.Info) { surveyed = append(surveyed, names[i]) })
			assert.ElementsMatch(t, want, listed, "%s: %s", name, folder)
			assert.ElementsMatch(t, want, surveyed, "%s: %s", name, folder)
		}
	}
}

func TestWhatTheHostPutsInAMovedFolderIsJudgedByBothPaths(t *testing.T) {
	top := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(top, "old/in"), 0o755))
	v := newFS(t, vfs.Mount{Source: vfs.Dir(top), Ignore: []string{"/old/in/first", "/new/in/second"}}).View()
	require.NoError(t, v.Rename("old", "new"))
	for _, name := range []string{"first", "second", "third"} {
		require.NoError(t, os.WriteFile(filepath.Join(top, "old/in", name), nil, 0o644))
	}
	entries, err := v.ReadDir("new/in")
	require.NoError(t, err)
	assert.Equal(t, []vfs.Entry{{Name: "third"}}, entries)
}

func TestASurveyDescribesEachOfManyFiles(t *testing.T) {
	top := t.TempDir()
	var names []string
	for size := range 100 {
		names = append(names, strings.Repeat("n", 255-size))
		require.NoError(t, os.WriteFile(filepath.Join(top, names[size]), make([]byte, size), 0o644))
	}
	v := newFS(t, vfs.Mount{Source: vfs.Dir(top)}).View()
	described := 0
	surveyor := overlay.NewSurveyor(&v, "/workspace")
	defer surveyor.Close()
	surveyor.Survey("/workspace", names, false, func(i int, info *vfs.Info) {
		assert.EqualValues(t, i, info.Size())
		described++
	})
	assert.Equal(t, len(names), described)
}
