//go:build !linux && !darwin

package hostfile

import (
	"io/fs"

	"github.com/spf13/afero"
)

func detailsOf(fs.FileInfo) Details { return Details{} }

// Lock does nothing on this system.
func Lock(afero.File) {}

// CopyAttributes does nothing on this system.
func CopyAttributes(_, _ afero.File) error { return nil }
