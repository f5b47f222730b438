package shell

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/text/glob"
	"github.com/vsh/vsh/vfs"
)

// A globber finds the files that a pattern names.
type globber struct {
	sh      *shell
	flags   glob.Flags
	dots    bool // wildcards match a leading dot
	matches []string
}

func (sh *shell) expandGlob(pattern string) []string {
	ignore := sh.get("GLOBIGNORE")
	g := globber{sh: sh, flags: sh.patternFlags(), dots: sh.options[optDotglob]}
	if sh.options[optNocaseglob] {
		g.flags |= glob.Fold
	}
	g.walk("", pattern, false)
	for ignore != "" {
		end := 0
		for depth := 0; end < len(ignore) && (ignore[end] != ':' || depth > 0); end++ {
			depth += strings.Count(ignore[end:end+1], "[") - strings.Count(ignore[end:end+1], "]")
		}
		sh.m.Work(len(g.matches))
		ignored, slashes := glob.Compile(sh.m, ignore[:end], g.flags), strings.Count(ignore[:end], "/")
		g.matches = slices.DeleteFunc(g.matches, func(path string) bool {
			return (strings.Count(path, "/") == slashes || strings.HasSuffix(ignore[:end], "*")) && ignored.Match(sh.m, path)
		})
		ignore = ignore[min(end+1, len(ignore)):]
	}
	sh.m.Work(4 * len(g.matches))
	slices.Sort(g.matches)
	return g.matches
}

func (g *globber) found(path string) {
	g.sh.hold(fieldCost + len(path))
	g.matches = append(g.matches, path)
}

func (g *globber) list(dir string) []vfs.Entry {
	if dir == "" {
		dir = "."
	}
	entries, _ := g.sh.p.FS.ReadDir(dir) // what cannot be read has no matches
	g.sh.m.Work(10 + len(entries))
	return entries
}

// walk matches pattern below prefix, which is empty or ends in a slash.
func (g *globber) walk(prefix, pattern string, exists bool) {
	m := g.sh.m
	if m.Scan(len(prefix) + len(pattern)); !glob.HasMeta(pattern, g.flags) {
		name, _ := glob.Compile(m, pattern, 0).Literal()
		m.Work(10)
		if exists && name == "" {
			g.found(prefix)
		} else if _, err := g.sh.p.FS.Lstat(prefix + name); err == nil {
			g.found(prefix + name)
		}
		return
	}
	m.Call()
	defer m.Return()
	component, rest, more := strings.Cut(pattern, "/")
	if component == "**" && g.sh.options[optGlobstar] {
		for rest == "**" || strings.HasPrefix(rest, "**/") {
			_, rest, more = strings.Cut(rest, "/")
		}
		if !more {
			g.walk(prefix, "", false)
		}
		g.descend(prefix, rest, more)
		return
	}
	matcher := glob.Compile(m, component, g.flags)
	if name, literal := matcher.Literal(); literal {
		g.walk(prefix+name+"/", rest, false)
		return
	}
	entries := g.list(prefix)
	if !g.sh.options[optGlobskipdots] && matcher.LeadingDot() && g.sh.get("GLOBIGNORE") == "" {
		entries = append(entries, vfs.Entry{Name: ".", Type: fs.ModeDir}, vfs.Entry{Name: "..", Type: fs.ModeDir})
	}
	for _, entry := range entries {
		switch {
		case entry.Name[0] == '.' && !g.dots && !matcher.LeadingDot(), !matcher.Match(m, entry.Name):
		case !more:
			g.found(prefix + entry.Name)
		case entry.Type&(fs.ModeDir|fs.ModeSymlink) != 0:
			g.walk(prefix+entry.Name+"/", rest, entry.Type.IsDir())
		}
	}
}

// descend matches ** and then rest. It enters no symlink.
func (g *globber) descend(prefix, rest string, more bool) {
	g.sh.m.Call()
	defer g.sh.m.Return()
	if more {
		g.walk(prefix, rest, false)
	}
	for _, entry := range g.list(prefix) {
		if entry.Name[0] == '.' && !g.dots {
			continue
		}
		if !more {
			g.found(prefix + entry.Name)
		}
		if entry.Type.IsDir() {
			g.descend(prefix+entry.Name+"/", rest, more)
		} else if more && rest == "" && entry.Type == fs.ModeSymlink {
			g.walk(prefix+entry.Name+"/", "", false)
		}
	}
}
