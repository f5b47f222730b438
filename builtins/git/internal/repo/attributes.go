package repo

import (
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/gitignore"
	"github.com/vsh/vsh/internal/text/glob"
)

// attributes is what the files of attributes say, as far as they have been read.
type attributes struct {
	byDir     map[string][]attributeLine // the lines that bear on a folder, the weakest first
	strongest []attributeLine            // of info/attributes
	macros    map[string][]string
}

type attributeLine struct {
	dir    string
	rules  gitignore.Rules
	states []string
}

func (r *Repo) loadAttributes() *attributes {
	if r.attributes != nil {
		return r.attributes
	}
	a := &attributes{byDir: map[string][]attributeLine{}, macros: map[string][]string{"binary": {"-diff", "-merge", "-text"}}}
	r.attributes = a
	_, users := r.userRules("core.attributesfile", "attributes")
	a.byDir[""] = slices.Concat(r.parseAttributes(users, ""), r.parseAttributes(r.attributesText(""), ""))
	info, _ := r.ReadAt(r.Path("info/attributes"))
	a.strongest = r.parseAttributes(info, "")
	return a
}

// attributesText returns a folder's .gitattributes. Git takes the staged one if the work tree has none.
func (r *Repo) attributesText(dir string) string {
	name := dir + ".gitattributes"
	text := r.readRules(name)
	if text != "" || !strings.HasPrefix(name, r.Above) || r.Hidden(name) || r.Lstat(name) != nil {
		return text
	}
	if staged := r.Index().Files.Get(name); staged.IsFile() && r.HasObject(staged.ID) {
		return r.Content(staged)
	}
	return ""
}

func (r *Repo) parseAttributes(text, dir string) (lines []attributeLine) {
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		r.Meter.Fit(budget.Times(len(line), 16))
		pattern, states := splitAttributeLine(line)
		if len(states) == 0 {
			continue
		}
		r.keep(128 + 16*len(line))
		if macro, ok := strings.CutPrefix(pattern, "[attr]"); !ok {
			lines = append(lines, attributeLine{dir, gitignore.Parse(r.Meter, pattern, r.nameFlags()), states})
		} else if dir == "" {
			r.attributes.macros[macro] = states
		}
	}
	return lines
}

func splitAttributeLine(line string) (pattern string, states []string) {
	line = strings.TrimSpace(line)
	if quoted, err := strconv.QuotedPrefix(line); err == nil && line[0] == '"' {
		pattern, _ = strconv.Unquote(quoted)
		return pattern, strings.Fields(line[len(quoted):])
	}
	fields := strings.Fields(line)
	if len(fields) == 0 {
		return "", nil
	}
	return fields[0], fields[1:]
}

// nameFlags says how the patterns of ignore and attribute files are matched.
func (r *Repo) nameFlags() glob.Flags {
	if r.Config.Bool("core.ignorecase", false) {
		return glob.Bytes | glob.Fold
	}
	return glob.Bytes
}

func (r *Repo) attributesIn(dir string) []attributeLine {
	a := r.loadAttributes()
	lines, known := a.byDir[dir]
	if !known {
		lines = r.attributesIn(parentDir(dir))
		r.keep(64 + len(dir) + 64*len(lines))
		lines = append(slices.Clip(lines), r.parseAttributes(r.attributesText(dir), dir)...)
		a.byDir[dir] = lines
	}
	return lines
}

// Attribute returns the state of one of a path's attributes: "set", "unset", a value, or "".
func (r *Repo) Attribute(path, name string) string {
	if r.Root == "" {
		return ""
	}
	for _, lines := range [][]attributeLine{r.loadAttributes().strongest, r.attributesIn(parentDir(path))} {
		for _, line := range slices.Backward(lines) {
			state, isNamed := r.stateAmong(line.states, name, 0)
			if isNamed && line.rules.Match(r.Meter, path[len(line.dir):], false) == gitignore.Ignored {
				return state
			}
		}
	}
	return ""
}

// stateAmong returns what the last of some states that names an attribute, itself or by a macro, makes of it.
func (r *Repo) stateAmong(states []string, name string, depth int) (state string, isNamed bool) {
	const deepestMacro = 8
	for _, text := range slices.Backward(states) {
		r.Meter.Tick()
		key, value, assigned := strings.Cut(text, "=")
		switch {
		case strings.TrimLeft(key, "-!") != name:
		case assigned || key[0] == '!':
			return value, true
		case key[0] == '-':
			return "unset", true
		default:
			return "set", true
		}
		if macro := r.attributes.macros[text]; macro != nil && depth < deepestMacro {
			if state, ok := r.stateAmong(macro, name, depth+1); ok {
				return state, true
			}
		}
	}
	return "", false
}

// AttributeNames returns the attributes that any line for a path's folder names, the common ones first.
func (r *Repo) AttributeNames(path string) []string {
	names := []string{"binary", "diff", "merge", "text"}
	var note func(states []string)
	note = func(states []string) {
		for _, state := range states {
			name, _, _ := strings.Cut(strings.TrimLeft(state, "-!"), "=")
			if !slices.Contains(names, name) {
				names = append(names, name)
				note(r.attributes.macros[name])
			}
		}
	}
	for _, line := range slices.Concat(r.attributesIn(parentDir(path)), r.attributes.strongest) {
		note(line.states)
	}
	return names
}
