package repo

import (
	"path"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/text/gitignore"
	"github.com/vsh/vsh/internal/text/glob"
)

// A Pathspec selects paths. A nil one selects all.
type Pathspec []*PathItem

// A PathItem is one pattern of a Pathspec.
type PathItem struct {
	Text    string // as it was given
	Path    string // from the top of the work tree
	Exclude bool
	Matched bool

	fixed    string // what every match starts with
	fold     bool
	wildcard func(string) bool
}

// Pathspec reads patterns that are relative to the working folder.
func (r *Repo) Pathspec(args []string) (spec Pathspec) {
	for _, arg := range args {
		spec = append(spec, r.pathItem(arg))
	}
	if spec != nil && !slices.ContainsFunc(spec, func(item *PathItem) bool { return !item.Exclude }) {
		spec = append(spec, r.pathItem("."))
	}
	return spec
}

// Only returns a Pathspec for one path.
func Only(path string) Pathspec { return Pathspec{{Text: path, Path: path, fixed: path}} }

func (r *Repo) pathItem(arg string) *PathItem {
	if arg == "" {
		Fatalf("empty string is not a valid pathspec. please use . instead if you meant to match all paths")
	}
	item, text, magic := &PathItem{Text: arg}, arg, ""
	if r.Getenv("GIT_LITERAL_PATHSPECS") == "1" {
		magic = "literal"
	} else if rest, ok := strings.CutPrefix(arg, ":("); ok {
		magic, text, _ = strings.Cut(rest, ")")
	} else if arg[0] == ':' {
		text = strings.TrimLeft(arg[1:], "/!^")
		magic, text = strings.NewReplacer("/", "top,", "!", "exclude,", "^", "exclude,").Replace(arg[1:len(arg)-len(text)]), strings.TrimPrefix(text, ":")
	}
	words := strings.Split(magic, ",")
	for _, word := range words {
		if !slices.Contains([]string{"", "top", "exclude", "icase", "glob", "literal"}, word) {
			Fatalf("Invalid pathspec magic '%s' in '%s'", word, arg)
		}
	}
	if item.Path = text; !slices.Contains(words, "top") {
		item.Path = r.Within(text)
	}
	if item.Exclude, item.fold, item.fixed = slices.Contains(words, "exclude"), slices.Contains(words, "icase"), item.Path; item.fold {
		item.Path, item.fixed = strings.ToLower(item.Path), ""
	}
	if i := strings.IndexAny(item.Path, `*?[\`); i >= 0 && !slices.Contains(words, "literal") {
		item.fixed = item.fixed[:min(i, len(item.fixed))]
		if slices.Contains(words, "glob") {
			rules := gitignore.Parse(r.Meter, "/"+item.Path, glob.Bytes)
			item.wildcard = func(name string) bool { return rules.Match(r.Meter, name, false) == gitignore.Ignored }
		} else {
			pattern := glob.Compile(r.Meter, item.Path, glob.Bytes)
			item.wildcard = func(name string) bool { return pattern.Match(r.Meter, name) }
		}
	}
	return item
}

// throughRoot spells an absolute path from the work tree's root, if some start of it leads there in
// another way, such as a symlink or the workspace's path on the host. Links within the tree stay.
func (r *Repo) throughRoot(name string) string {
	if strings.HasPrefix(name+"/", r.Root+"/") {
		return name
	}
	for end := 1; end <= len(name); end++ {
		if end < len(name) && name[end] != '/' {
			continue
		}
		real, err := r.FS.Realpath(name[:end])
		if err != nil {
			break
		}
		if real == r.Root {
			return real + name[end:]
		}
	}
	return name
}

// Within returns a name that is relative to the working folder as a path of the work tree.
func (r *Repo) Within(name string) string {
	inside := path.Join(r.Prefix, name)
	if path.IsAbs(name) {
		inside = r.throughRoot(path.Clean(name))
		if rest, ok := strings.CutPrefix(inside+"/", r.Root+"/"); ok {
			inside = path.Clean(r.Above + rest)
		}
	}
	if path.IsAbs(inside) || inside == ".." || strings.HasPrefix(inside, "../") {
		Fatalf("%s: '%s' is outside repository at '%s'", name, name, r.Root)
	} else if inside == "." || inside == "" {
		return ""
	} else if strings.HasSuffix(name, "/") || path.Base(name) == "." || path.Base(name) == ".." {
		inside += "/"
	}
	return inside
}

func (item *PathItem) matches(name string) bool {
	if item.fold {
		name = strings.ToLower(name)
	}
	rest, ok := strings.CutPrefix(name, item.Path)
	return ok && (rest == "" || rest[0] == '/' || item.Path == "" || strings.HasSuffix(item.Path, "/")) || item.wildcard != nil && item.wildcard(name)
}

// Match reports whether a path is selected, and notes which patterns match it.
func (spec Pathspec) Match(name string) bool {
	selected, excluded := spec == nil, false
	for _, item := range spec {
		if item.matches(name) {
			item.Matched, selected, excluded = true, selected || !item.Exclude, excluded || item.Exclude
		}
	}
	return selected && !excluded
}

// Enters reports whether a folder, given with a slash at its end, may hold a selected path.
func (spec Pathspec) Enters(dir string) bool {
	return spec == nil || slices.ContainsFunc(spec, func(item *PathItem) bool {
		return !item.Exclude && (strings.HasPrefix(item.fixed, dir) || strings.HasPrefix(dir, item.fixed) && (item.wildcard != nil || item.fold || item.matches(dir)))
	})
}

// Unmatched returns the patterns that have selected nothing so far.
func (spec Pathspec) Unmatched() []*PathItem {
	return slices.DeleteFunc(slices.Clone(spec), func(item *PathItem) bool { return item.Matched || item.Exclude })
}

// Select returns the files that a Pathspec selects and that are not hidden.
func (r *Repo) Select(files Files, spec Pathspec) Files {
	if spec == nil && r.hides == nil {
		return files
	}
	r.Meter.Work(len(files) * len(spec) / 4)
	isLeftOut := func(e Entry) bool { return r.Withheld(e) || !spec.Match(e.Path) }
	first := slices.IndexFunc(files, isLeftOut)
	if first < 0 {
		return files
	}
	selected := slices.Clone(files[:first])
	for _, e := range files[first+1:] {
		if !isLeftOut(e) {
			selected = append(selected, e)
		}
	}
	return selected
}
