package repo

import (
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/text/diff"
	"github.com/vsh/vsh/internal/text/gitignore"
	"github.com/vsh/vsh/vfs"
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

func (r *Repo) parseIgnores(name, dir, text string, next *ignoreFile) *ignoreFile {
	if text == "" {
		return next
	}
	return &ignoreFile{name, dir, text, gitignore.Parse(r.Meter, text, r.nameFlags()), next}
}

func (r *Repo) ignoresIn(dir string) *ignoreFile {
	file, known := r.ignores[dir]
	if known {
		return file
	}
	if dir == "" {
		r.ignores = map[string]*ignoreFile{}
		name, text := r.userRules("core.excludesfile", "ignore")
		file = r.parseIgnores(name, "", text, nil)
		text, _ = r.ReadAt(r.Path("info/exclude"))
		file = r.parseIgnores(strings.TrimPrefix(r.Path("info/exclude"), r.Root+"/"), "", text, file)
	} else {
		file = r.ignoresIn(parentDir(dir))
	}
	r.keep(64 + len(dir))
	r.ignores[dir] = r.parseIgnores(dir+".gitignore", dir, r.readRules(dir+".gitignore"), file)
	return r.ignores[dir]
}

// noteListing saves looking for a .gitignore in a folder that has none.
func (r *Repo) noteListing(dir string, entries []vfs.Entry) {
	isIgnoreFile := func(e vfs.Entry) bool { return strings.EqualFold(e.Name, ".gitignore") }
	if _, known := r.ignores[dir]; known || dir == "" || slices.ContainsFunc(entries, isIgnoreFile) {
		return
	}
	above := r.ignoresIn(parentDir(dir))
	r.keep(64 + len(dir))
	r.ignores[dir] = above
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
			if gitignore.Parse(r.Meter, text, r.nameFlags()).Match(r.Meter, name[len(file.dir):], isDir) != gitignore.Unmatched {
				return file.name, i + 1, strings.TrimRight(text, " \r\n")
			}
		}
	}
	return "", 0, ""
}
