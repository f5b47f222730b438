package repo

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/diff"
	"github.com/vsh/vsh/internal/text/gitignore"
	"github.com/vsh/vsh/internal/text/glob"
)

// An ignoreFile is the patterns of one file, in front of those that they override.
type ignoreFile struct {
	name, dir, text string
	rules           gitignore.Rules
	next            *ignoreFile
}

func parentDir(name string) string {
	return name[:strings.LastIndexByte(strings.TrimSuffix(name, "/"), '/')+1]
}

func (r *Repo) readIgnores(name, dir string, next *ignoreFile) *ignoreFile {
	text, _ := r.ReadAt(relativeTo(r.Root, name))
	if text == "" {
		return next
	}
	return &ignoreFile{name, dir, text, gitignore.Parse(r.Meter, text, glob.Bytes), next}
}

func (r *Repo) ignoresIn(dir string) *ignoreFile {
	file, known := r.ignores[dir]
	if known {
		return file
	}
	if dir == "" {
		r.ignores = map[string]*ignoreFile{}
		file = r.readIgnores(cmp.Or(r.UserPath(r.Config.Get("core.excludesfile")), r.userFile("ignore")), "", nil)
		file = r.readIgnores(strings.TrimPrefix(r.Path("info/exclude"), r.Root+"/"), "", file)
	} else {
		file = r.ignoresIn(parentDir(dir))
	}
	r.keep(64 + len(dir))
	r.ignores[dir] = r.readIgnores(dir+".gitignore", dir, file)
	return r.ignores[dir]
}

// judge returns the file that decides on a path by its own name, if any does.
func (r *Repo) judge(name string, isDir bool) (*ignoreFile, gitignore.Verdict) {
	for file := r.ignoresIn(parentDir(name)); file != nil; file = file.next {
		if verdict := file.rules.Match(r.Meter, name[len(file.dir):], isDir); verdict != gitignore.Unmatched {
			return file, verdict
		}
	}
	return nil, gitignore.Unmatched
}

// IgnoredAt returns the path, or the folder above it, that .gitignore files exclude, or "".
func (r *Repo) IgnoredAt(name string, isDir bool) string {
	for i := range len(name) + 1 {
		if i == len(name) || name[i] == '/' {
			if _, verdict := r.judge(name[:i], isDir || i < len(name)); verdict == gitignore.Ignored {
				return name[:i]
			}
		}
	}
	return ""
}

// IgnoreRule returns the pattern that decides on a path, and where it is. The line is 0 if none does.
func (r *Repo) IgnoreRule(name string, isDir bool) (source string, line int, pattern string) {
	if at := r.IgnoredAt(name, isDir); at != "" && at != name {
		name, isDir = at, true
	}
	if file, _ := r.judge(name, isDir); file != nil {
		for i, text := range slices.Backward(diff.Lines(r.Meter, file.text)) {
			if gitignore.Parse(r.Meter, text, glob.Bytes).Match(r.Meter, name[len(file.dir):], isDir) != gitignore.Unmatched {
				return file.name, i + 1, strings.TrimRight(text, " \r\n")
			}
		}
	}
	return "", 0, ""
}

type attributeLine struct {
	dir    string
	rules  gitignore.Rules
	states []string
}

func (r *Repo) readAttributes(file, dir string) (lines []attributeLine) {
	text, _ := r.ReadAt(file)
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		r.Meter.Fit(budget.Times(len(line), 16))
		if fields := strings.Fields(line); len(fields) > 1 {
			if i := slices.Index(fields[1:], "binary"); i >= 0 {
				fields = slices.Insert(fields, i+1, "-diff", "-merge", "-text")
			}
			r.keep(128 + 16*len(line))
			lines = append(lines, attributeLine{dir, gitignore.Parse(r.Meter, fields[0], glob.Bytes), fields[1:]})
		}
	}
	return lines
}

// attributesIn returns the lines that bear on a folder, the weakest first.
func (r *Repo) attributesIn(dir string) []attributeLine {
	lines, known := r.attributes[dir]
	if !known {
		if dir != "" {
			lines = r.attributesIn(parentDir(dir))
		}
		r.keep(64 + len(dir) + 64*len(lines))
		lines = append(slices.Clip(lines), r.readAttributes(r.Full(dir+".gitattributes"), dir)...)
		r.attributes[dir] = lines
	}
	return lines
}

// Attribute returns the state of one of a path's attributes: "set", "unset", a value, or "".
func (r *Repo) Attribute(path, name string) string {
	if r.Root == "" {
		return ""
	} else if r.attributes == nil {
		r.attributes = map[string][]attributeLine{".git": r.readAttributes(r.Path("info/attributes"), "")}
	}
	for _, lines := range [][]attributeLine{r.attributes[".git"], r.attributesIn(parentDir(path))} {
		for _, line := range slices.Backward(lines) {
			for _, state := range slices.Backward(line.states) {
				key, value, assigned := strings.Cut(state, "=")
				switch {
				case strings.TrimLeft(key, "-!") != name || line.rules.Match(r.Meter, path[len(line.dir):], false) != gitignore.Ignored:
				case assigned || key[0] == '!':
					return value
				case key[0] == '-':
					return "unset"
				default:
					return "set"
				}
			}
		}
	}
	return ""
}

// AttributeNames returns the attributes that any line for a path's folder names, the common ones first.
func (r *Repo) AttributeNames(path string) []string {
	names := []string{"binary", "diff", "merge", "text"}
	r.Attribute(path, "") // it reads the files
	for _, line := range slices.Concat(r.attributesIn(parentDir(path)), r.attributes[".git"]) {
		for _, state := range line.states {
			if name, _, _ := strings.Cut(strings.TrimLeft(state, "-!"), "="); !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// lineEnds says whether a path's line ends are converted, whether only if it looks like text, and
// whether they are CRLF in the work tree.
func (r *Repo) lineEnds(path string) (converted, auto, crlf bool) {
	if filter := r.Attribute(path, "filter"); filter != "" && r.Config.Get("filter."+filter+".clean")+r.Config.Get("filter."+filter+".process") != "" {
		Fatalf("%s: the content filter '%s' is not supported in vsh", path, filter)
	}
	text, eol, input := r.Attribute(path, "text"), r.Attribute(path, "eol"), r.Config.Get("core.autocrlf") == "input"
	always := !input && r.Config.Bool("core.autocrlf", false)
	converted = text != "unset" && (text != "" || eol != "" || always || input)
	return converted, text == "auto" || text == "" && eol == "", eol == "crlf" || eol == "" && (always || !input && r.Config.Get("core.eol") == "crlf")
}

// LooksBinary reports whether line ends are left alone where they are converted only in text.
func LooksBinary(text string) bool {
	return strings.Contains(text, "\x00") || strings.Count(text, "\r") != strings.Count(text, "\r\n")
}

// ToStore converts the line ends of a file in the work tree for the repository.
func (r *Repo) ToStore(path, text string) string {
	converted, auto, _ := r.lineEnds(path)
	if !converted || !strings.Contains(text, "\r\n") || auto && LooksBinary(text) {
		return text
	}
	if staged := r.Index().Files.Get(path); auto && staged.IsFile() && !staged.Intent {
		if o, _ := r.read(staged.ID); strings.Contains(o.Data, "\r\n") {
			return text
		}
	}
	r.Meter.Reserve(len(text))
	return strings.ReplaceAll(text, "\r\n", "\n")
}

// ToDisk converts them the other way.
func (r *Repo) ToDisk(path, text string) string {
	if converted, auto, crlf := r.lineEnds(path); !converted || !crlf || auto && strings.ContainsAny(text, "\r\x00") {
		return text
	}
	r.Meter.Reserve(3 * len(text))
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", "\r\n")
}

// ChangesLineEnds says what a round trip through the repository would do to a file, such as "CRLF will be replaced by LF".
func (r *Repo) ChangesLineEnds(path string) string {
	if converted, _, _ := r.lineEnds(path); !converted {
		return ""
	}
	text, _ := r.ReadAt(r.Full(path))
	defer r.Meter.Release(len(text))
	switch after := r.ToDisk(path, r.ToStore(path, text)); {
	case len(after) < len(text):
		return "CRLF will be replaced by LF"
	case len(after) > len(text):
		return "LF will be replaced by CRLF"
	}
	return ""
}
