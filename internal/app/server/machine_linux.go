package server

import (
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// machineMemory returns the least of the machine's memory, and the limits of the process and its control groups.
func machineMemory() int64 {
	least := uint64(1 << 50)
	var system unix.Sysinfo_t
	if unix.Sysinfo(&system) == nil {
		least = uint64(system.Totalram) * uint64(system.Unit) //nolint:unconvert // it has 32 bits on some machines
	}
	var data unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_DATA, &data) == nil {
		least = min(least, data.Cur/4*3) // it counts addresses, which the heap does not give back
	}
	for _, name := range controlGroupLimits() {
		text, _ := os.ReadFile(name)
		limit, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64)
		if err == nil {
			least = min(least, limit)
		}
	}
	return int64(least)
}

// controlGroupLimits returns the files that may hold a limit: of the process's group, and of each above it.
func controlGroupLimits() (files []string) {
	groups, _ := os.ReadFile("/proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controller, group, _ := strings.Cut(rest, ":")
		name, known := map[string]string{"": "memory.max", "memory": "memory.limit_in_bytes"}[controller]
		for dir := path.Join("/", group); known; dir = path.Dir(dir) {
			files = append(files, path.Join("/sys/fs/cgroup", controller, dir, name))
			known = dir != "/"
		}
	}
	return files
}
