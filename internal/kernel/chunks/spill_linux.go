package chunks

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// NamelessFile returns a new file that is gone when it is closed. It is in $TMPDIR or else in
// /var/tmp, since /tmp is often memory too.
func NamelessFile() (*os.File, error) {
	if os.Getenv("TMPDIR") == "" {
		if file, err := namelessIn("/var/tmp"); err == nil {
			return file, nil
		}
	}
	return namelessIn(os.TempDir())
}

func namelessIn(dir string) (*os.File, error) {
	if file, err := os.OpenFile(dir, os.O_RDWR|unix.O_TMPFILE|os.O_EXCL, 0o600); err == nil {
		return file, nil
	}
	file, err := os.CreateTemp(dir, "vsh-") // not every filesystem has O_TMPFILE
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

func isReadOnly(err error) bool { return errors.Is(err, unix.EROFS) }

// punchHole gives a free slot's space back, where the filesystem can take it.
func punchHole(file *os.File, place slot) {
	_ = unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, place.offset, int64(place.size))
}

// startWriting waits for the batch before, and sends the next on its way. It is only a hint: a
// failure shows when the bytes are read.
func startWriting(file *os.File) {
	_ = unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WAIT_BEFORE|unix.SYNC_FILE_RANGE_WRITE)
}
