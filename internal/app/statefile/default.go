package statefile

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// DefaultPath returns where the state of a workspace is kept if no file is named. All spellings of
// one folder give the same path. It makes the folder that the file goes in.
func DefaultPath(workspace string) (string, error) {
	folder, err := filepath.Abs(workspace)
	if err == nil {
		folder, err = filepath.EvalSymlinks(folder)
	}
	if err != nil {
		return "", err
	}
	dir, err := stateHome()
	if err != nil {
		return "", err
	}
	dir = filepath.Join(dir, "vsh")
	sum := sha256.Sum256([]byte(folder))
	name := fmt.Sprintf("%.40s-%x.vsh", filepath.Base(folder), sum[:8])
	return filepath.Join(dir, filepath.Base(name)), os.MkdirAll(dir, 0o700)
}

func stateHome() (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	if runtime.GOOS == "windows" {
		return os.UserCacheDir() // the local application data
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state"), err
}
