package overlay

import (
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/afero"
)

// hasWindowsNames reports whether Windows reads the names that a source is given.
func hasWindowsNames(source afero.Fs) bool {
	switch source := source.(type) {
	case nil, *afero.MemMapFs, afero.FromIOFS:
		return false
	case *hostDir:
		return runtime.GOOS == "windows" || isWindowsPath(source.path) // a WebAssembly build can tell only so
	}
	return runtime.GOOS == "windows"
}

func isWindowsPath(name string) bool {
	name = strings.TrimPrefix(name, "/")
	return len(name) > 2 && name[1] == ':' && (name[2] == '\\' || name[2] == '/') || strings.HasPrefix(name, `\\`)
}

// isPlainOnWindows reports whether Windows takes p's name for that one file. Patterns and the
// guard judge names as they are written, so no other may be used.
func (p *place) isPlainOnWindows() bool {
	name := p.name()
	if readsOtherwiseOnWindows(name) {
		return false
	}
	// A file may really have a name of that form, but a new one could become another's short name.
	return !isShortName(name) || p.exists && !p.isAlias()
}

// readsOtherwiseOnWindows finds separators, streams, wildcards, devices, and the dots and spaces that it drops.
func readsOtherwiseOnWindows(name string) bool {
	if strings.ContainsAny(name, `\:<>"|?*`) || strings.ContainsFunc(name, func(r rune) bool { return r < ' ' }) {
		return true
	}
	if strings.TrimRight(name, ". ") != name {
		return true
	}
	stem, _, _ := strings.Cut(strings.ToUpper(name), ".")
	stem = strings.TrimRight(stem, " ")
	if port, ok := cutAny(stem, "COM", "LPT"); ok {
		return slices.Contains(strings.Split("123456789¹²³", ""), port)
	}
	return slices.Contains([]string{"CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"}, stem)
}

// isShortName reports whether a name has the form of GIT~1 or SECRET~2.JSO.
func isShortName(name string) bool {
	stem, extension, _ := strings.Cut(name, ".")
	start := strings.TrimRight(stem, "0123456789")
	return len(stem) <= 8 && len(extension) <= 3 && start != stem && strings.HasSuffix(start, "~")
}
