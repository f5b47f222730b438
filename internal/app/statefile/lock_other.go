//go:build !unix && !windows

package statefile

import "os"

// lockFile does nothing: WASI has no locks, so its host must not run two programs on one state at once.
func lockFile(*os.File) error { return nil }
