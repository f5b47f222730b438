//go:build !linux

package chunks

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// deleteOnClose is Windows's FILE_FLAG_DELETE_ON_CLOSE, which os.OpenFile passes on.
const deleteOnClose = 0x04000000

// NamelessFile returns a new file that is gone when it is closed.
func NamelessFile() (*os.File, error) {
	const flags = os.O_RDWR | os.O_CREATE | os.O_EXCL
	if !canSpill {
		return nil, os.ErrNotExist
	}
	name := filepath.Join(os.TempDir(), "vsh-"+rand.Text())
	if runtime.GOOS == "windows" {
		return os.OpenFile(name, flags|deleteOnClose, 0o600)
	}
	file, err := os.OpenFile(name, flags, 0o600)
	if err != nil {
		return nil, err
	}
	return file, os.Remove(name)
}

func isReadOnly(err error) bool { return errors.Is(err, syscall.EROFS) }

func punchHole(*os.File, slot) {}

func startWriting(*os.File) {}
