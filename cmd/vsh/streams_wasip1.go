package main

import (
	"errors"
	"os"
	"syscall"
	"time"
)

func onStandardStreams() program {
	return program{patientFile{os.Stdin}, patientFile{os.Stdout}, patientFile{os.Stderr}}
}

// A patientFile tries again until its stream is ready. Go makes the standard streams non-blocking,
// and then does not wait for them under a host that misreports this, as Node does.
type patientFile struct{ file *os.File }

const retryDelay = 2 * time.Millisecond

func (f patientFile) Stat() (os.FileInfo, error) { return f.file.Stat() }

func (f patientFile) Read(buffer []byte) (int, error) {
	for {
		if n, err := f.file.Read(buffer); !errors.Is(err, syscall.EAGAIN) {
			return n, err
		}
		time.Sleep(retryDelay)
	}
}

func (f patientFile) Write(data []byte) (written int, _ error) {
	for {
		n, err := f.file.Write(data[written:])
		if written += n; !errors.Is(err, syscall.EAGAIN) {
			return written, err
		}
		time.Sleep(retryDelay)
	}
}
