// Package fileinfo is what ls, stat, du, find and file tell of a file beyond its vfs.Info.
package fileinfo

import (
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

// Time returns the time of access if which starts with a, that of change if with c, and otherwise that of modification.
func Time(info *vfs.Info, which string) time.Time {
	switch {
	case strings.HasPrefix(which, "a"):
		return info.AccessTime()
	case strings.HasPrefix(which, "c"):
		return info.ChangeTime()
	}
	return info.ModTime()
}

// Links counts a folder's links as Linux does: its name, its dot, and the two dots of each folder in it.
func Links(p *proc.Proc, name string, info *vfs.Info) int {
	count := info.Links
	if info.IsDir() {
		entries, _ := p.FS.ReadDir(name)
		p.Meter.Work(len(entries))
		for _, entry := range entries {
			if entry.Type.IsDir() {
				count++
			}
		}
	}
	return count
}

// Device returns the numbers that Linux gives a device, or zeros.
func Device(info *vfs.Info) (major, minor int) {
	if info.Mode()&fs.ModeDevice == 0 {
		return 0, 0
	}
	return 1, slices.Index([]string{3: "null", 5: "zero", 7: "full", 8: "random", 9: "urandom"}, info.Name()) & 0xff
}
