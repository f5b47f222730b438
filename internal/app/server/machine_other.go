//go:build !linux

package server

// machineMemory is a guess. An operator gives Config.Memory for a better one.
func machineMemory() int64 { return 8 << 30 }
