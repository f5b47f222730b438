//go:build !linux

package hostfile

import "os"

// Uncache is a hint that only Linux is given.
func Uncache(*os.File) {}
