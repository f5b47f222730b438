package overlay

import (
	"os"
	"path/filepath"
	"strings"
)

// hostPaths returns the absolute paths of the host, with slashes, that a pattern could be for a
// workspace at dir. Each comes as it is written, and with its links followed.
func hostPaths(pattern, dir string) (paths []string) {
	if dir == "" {
		return nil
	}
	written := []string{filepath.Join(dir, pattern)}
	working, _ := os.Getwd() // without it, no relative path is the host's
	_, startsInside := belowHostDir(filepath.ToSlash(working)+"/.", dir)
	if rest, ok := cutHome(pattern); ok {
		home, _ := os.UserHomeDir()
		written = append(written, filepath.Join(home, rest))
	} else if rest, ok := cutWorkingDir(pattern); ok {
		written = append(written, filepath.Join(working, rest))
	} else if filepath.IsAbs(pattern) {
		written = append(written, filepath.Clean(pattern))
	} else if pattern[0] != '/' && (!startsInside || pattern[0] == '.') { // as a shell's completion gives it
		written = append(written, filepath.Join(working, pattern))
	}
	for _, name := range written {
		paths = append(paths, filepath.ToSlash(name), filepath.ToSlash(realHostPath(name)))
	}
	return paths
}

// realHostPath follows the links in as much of a path as exists.
func realHostPath(name string) string {
	if target, err := filepath.EvalSymlinks(name); err == nil {
		return target
	}
	dir := filepath.Dir(name)
	if dir == name {
		return name
	}
	return filepath.Join(realHostPath(dir), filepath.Base(name))
}

// belowHostDir returns the rest of a path, with slashes, that starts with a folder of the host.
func belowHostDir(name, dir string) (rest string, ok bool) {
	if dir == "" {
		return "", false
	}
	for _, top := range []string{dir, realHostPath(dir)} {
		prefix := strings.TrimSuffix(filepath.ToSlash(top), "/") + "/"
		if len(name) <= len(prefix) {
			continue
		}
		start := name[:len(prefix)]
		if start == prefix || isWindowsPath(dir) && strings.EqualFold(start, prefix) {
			return name[len(prefix):], true
		}
	}
	return "", false
}

// FromHost returns where the sandbox shows an absolute path of the host, as git's own files
// name one another by those.
func (v *View) FromHost(name string) (string, bool) {
	name = filepath.ToSlash(filepath.Clean(name)) // a script may have written it, so the host is not asked about it
	var inner *mount
	var inside string
	for _, m := range v.fs.mounts {
		rest, ok := belowHostDir(name+"/.", m.hostDir())
		if ok && (inner == nil || len(rest) < len(inside)) {
			inner, inside = m, rest
		}
	}
	if inner == nil {
		return "", false
	}
	return v.Abs(inner.path + "/" + inside), true
}
