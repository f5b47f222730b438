package overlay

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// A gitGuard finds the changes that would make the host's own git run a program, and so let a script out.
type gitGuard struct {
	fs       *FS
	hookDirs []string // where the repository's settings say that its hooks are
}

const maxGitConfig = 1 << 20

func (f *FS) newGitGuard() gitGuard {
	g := gitGuard{fs: f}
	if config, _ := f.onHost(".git/config"); config != nil {
		settings, _ := gitSettings(config)
		for _, setting := range settings {
			if dir, ok := strings.CutPrefix(setting, "core.hookspath="); ok {
				dir = path.Clean(strings.Trim(dir, `"`))
				g.hookDirs = append(g.hookDirs, strings.ToLower(strings.TrimSuffix(dir, "/_"))) // husky's call those one up
			}
		}
	}
	return g
}

func (g gitGuard) runsProgram(d delta) bool {
	if d.after == nil || d.after.mode.IsDir() {
		return false
	}
	name := strings.ToLower(d.path)
	parts := strings.Split(name, "/")
	base := parts[len(parts)-1]
	inGit := slices.ContainsFunc(parts, func(part string) bool { return strings.TrimRight(part, ". ") == ".git" || part == "git~1" })
	switch {
	case slices.ContainsFunc(g.hookDirs, func(dir string) bool { return within(name, dir) }):
		return true
	case inGit && slices.Contains(parts, "refs") && d.after.mode.IsRegular() && !slices.Contains(parts, "modules"):
		return false // a branch may have any name
	case (base == "config" || base == "config.worktree") && (inGit || g.isRepository(path.Dir(d.path))):
		return !harmlessConfig(d)
	case !inGit:
		return path.Base(path.Dir(name)) == "hooks" && g.isRepository(path.Dir(path.Dir(d.path)))
	case slices.Contains(parts, "hooks"):
		return !strings.HasSuffix(base, ".sample")
	case base == "git-rebase-todo":
		if d.after.size > maxGitConfig { // a sparse file may be vast
			return true
		}
		text, _ := d.after.bytes()
		return slices.ContainsFunc(strings.Split(string(text), "\n"), func(line string) bool {
			word, _, _ := strings.Cut(strings.TrimSpace(strings.ReplaceAll(line, "\t", " ")), " ")
			return word == "x" || word == "exec"
		})
	}
	// These send git to another folder for its settings.
	return d.after.mode.Type() == fs.ModeSymlink || strings.TrimRight(base, ". ") == ".git" || base == "commondir" || base == "strategy"
}

// isRepository reports whether git would take a folder for a bare repository.
func (g gitGuard) isRepository(dir string) bool {
	return g.fs.locate(&g.fs.state, g.fs.workspace, path.Join(dir, "HEAD")).exists
}

const harmlessGitKeys = ` core.repositoryformatversion core.filemode core.bare core.logallrefupdates core.ignorecase core.symlinks
	core.precomposeunicode core.autocrlf core.eol core.safecrlf core.quotepath core.abbrev user.name user.email init.defaultbranch
	branch.remote branch.merge branch.rebase branch.description remote.url remote.fetch pull.rebase pull.ff push.default merge.ff
	merge.conflictstyle color.ui diff.renames advice.detachedhead `

// harmlessConfig reports whether every setting that a change adds is one of a known few.
func harmlessConfig(d delta) bool {
	settings, ok := gitSettings(d.after)
	old, _ := gitSettings(d.before)
	return ok && !slices.ContainsFunc(settings, func(setting string) bool {
		key, value, _ := strings.Cut(setting, "=")
		redirects := strings.HasSuffix(key, "url") || strings.HasSuffix(key, "remote")
		return !slices.Contains(old, setting) && (!slices.Contains(strings.Fields(harmlessGitKeys), key) || redirects && strings.Contains(value, "::"))
	})
}

// gitSettings returns section.key=value for each line. It reports false for any syntax but the plainest.
func gitSettings(v *version) (settings []string, ok bool) {
	if v == nil || !v.mode.IsRegular() || v.size > maxGitConfig {
		return nil, false
	}
	text, err := v.bytes()
	section, ok := "", err == nil
	for line := range strings.Lines(string(text)) {
		switch line = strings.TrimSpace(line); {
		case strings.HasSuffix(line, `\`):
			ok = false
		case line == "" || line[0] == '#' || line[0] == ';':
		case line[0] == '[':
			section, _, _ = strings.Cut(strings.Trim(line, "[]"), " ")
			ok = ok && strings.Index(line, "]") == len(line)-1
		default:
			key, value, _ := strings.Cut(line, "=")
			settings = append(settings, strings.ToLower(section+"."+strings.TrimSpace(key))+"="+strings.TrimSpace(value))
		}
	}
	return settings, ok
}
