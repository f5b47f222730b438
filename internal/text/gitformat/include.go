package gitformat

import (
	"path"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/gitignore"
	"github.com/vsh/vsh/internal/text/glob"
)

// Includes says how to follow include.path and includeIf from one file of settings to the next.
// Paths are absolute, with slashes.
type Includes struct {
	Read func(file string) string // "" if there is no such file
	Home string

	// What the conditions of includeIf are judged by. If Always is set, every one holds.
	GitDirs    []string // the names of the repository's git folder
	Branch     func() string
	RemoteURLs func() []string
	Always     bool
}

// A FileSetting is a setting with the file that it is in.
type FileSetting struct {
	Setting
	File string
}

// Expand returns the settings of a file, each include followed by the settings that it brings.
func (in Includes) Expand(meter *budget.Meter, file string) []FileSetting {
	return in.expand(meter, file, 0)
}

func (in Includes) expand(meter *budget.Meter, file string, depth int) (all []FileSetting) {
	const deepest = 10 // as in git
	if depth > deepest {
		fatalf("exceeded maximum include depth (%d) while including %s", deepest, file)
	}
	settings, badLine := ParseConfig(meter, in.Read(file))
	if badLine > 0 {
		fatalf("bad config line %d in file %s", badLine, file)
	}
	for _, s := range settings {
		if s.IsSection() {
			continue
		}
		all = append(all, FileSetting{s, file})
		if in.includes(meter, s.Key, file) && s.Value != "" {
			all = append(all, in.expand(meter, in.Path(s.Value, path.Dir(file)), depth+1)...)
		}
	}
	return all
}

// Path returns the file that a setting names, given the folder that relative names start from.
func (in Includes) Path(name, dir string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return path.Join(in.Home, rest)
	}
	if IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(dir, name)
}

// IsAbs reports whether git takes a path for an absolute one, on Windows too.
func IsAbs(name string) bool { return path.IsAbs(name) || len(name) > 2 && name[1:3] == ":/" }

func (in Includes) includes(meter *budget.Meter, key, file string) bool {
	if key == "include.path" {
		return true
	}
	rest, isConditional := strings.CutPrefix(key, "includeif.")
	condition, namesFile := strings.CutSuffix(rest, ".path")
	if !isConditional || !namesFile {
		return false
	}
	if in.Always {
		return true
	}
	switch kind, pattern, _ := strings.Cut(condition, ":"); kind {
	case "gitdir":
		return matchesAny(meter, in.dirPattern(pattern, file), in.GitDirs, 0)
	case "gitdir/i":
		return matchesAny(meter, in.dirPattern(pattern, file), in.GitDirs, glob.Fold)
	case "onbranch":
		return matchesAny(meter, pattern, []string{in.Branch()}, 0)
	case "hasconfig":
		pattern, ok := strings.CutPrefix(pattern, "remote.*.url:")
		return ok && matchesAny(meter, pattern, in.RemoteURLs(), 0)
	}
	return false
}

func (in Includes) dirPattern(pattern, file string) string {
	switch {
	case strings.HasPrefix(pattern, "~/"):
		return in.Home + pattern[1:]
	case strings.HasPrefix(pattern, "./"):
		return path.Dir(file) + pattern[1:]
	case !IsAbs(pattern):
		return "**/" + pattern
	}
	return pattern
}

// matchesAny matches whole names, in which only ** crosses a slash. A pattern that ends in one means all below.
func matchesAny(meter *budget.Meter, pattern string, names []string, flags glob.Flags) bool {
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	plain := func(text string) string { return strings.TrimPrefix(strings.ReplaceAll(text, "//", "/"), "/") }
	rules := gitignore.Parse(meter, "/"+plain(pattern), flags)
	return slices.ContainsFunc(names, func(name string) bool {
		return name != "" && rules.Match(meter, plain(name), true) == gitignore.Ignored
	})
}
