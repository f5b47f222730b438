package overlay

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/hostgit"
	"github.com/vsh/vsh/internal/text/gitformat"
	"github.com/vsh/vsh/internal/text/gitignore"
)

// outerGitPath is where git finds a repository that lies outside the workspace.
const outerGitPath = "/repository"

// An OuterRepository is the repository of a workspace that is a linked work tree, a submodule,
// or a folder within a work tree. Only git, and the hooks and editors that it starts, can see it.
type OuterRepository struct {
	GitDir    string // in the sandbox
	Workspace string // in the sandbox
	Above     string // the workspace's path in the work tree: "", or else with a slash at its end

	top string // the work tree on the host
}

// OuterRepository returns nil if there is none, or the view is not git's.
func (v *View) OuterRepository() *OuterRepository {
	if !v.isGits {
		return nil
	}
	return v.fs.outer
}

// ForGit returns v as git has it, and passes it on to the programs that it starts.
func (f *FS) ForGit(v View) View {
	v.isGits = true
	return v
}

// ReadRules returns a .gitignore or .gitattributes file of a folder above the workspace, or "".
// They decide what git does with the workspace's files.
func (o *OuterRepository) ReadRules(file string) string {
	dir, name := path.Split(file)
	if !strings.HasPrefix(o.Above, dir) || name != ".gitignore" && name != ".gitattributes" {
		return ""
	}
	return readHostFile(filepath.Join(o.top, filepath.FromSlash(file)))
}

// readHostFile does not follow a symlink, as git does not for the files of a work tree.
func readHostFile(name string) string {
	host := hostgit.Files{}
	if mode, _ := host.Mode(name); !mode.IsRegular() {
		return ""
	}
	return host.Read(name)
}

// mountOuterRepository looks for the workspace's repository as git does, and mounts it if it lies outside.
func (f *FS) mountOuterRepository() error {
	if f.workspace.hostDir() == "" {
		return nil
	}
	workspace := realHostPath(f.workspace.hostDir())
	top, gitDir := findHostRepository(workspace)
	if gitDir == "" {
		return nil
	}
	common := gitDir
	if link := readHostFile(filepath.Join(gitDir, "commondir")); link != "" {
		common = resolveHostLink(gitDir, link)
	}
	view := f.View()
	own, err := filepath.Rel(common, gitDir)
	_, isShown := view.FromHost(common)
	if err != nil || !filepath.IsLocal(own) || isShown && top == workspace || f.mountAt(outerGitPath) != nil {
		return nil
	}
	if err := f.addMount(Mount{Path: outerGitPath, Source: Dir(common), ReadOnly: f.workspace.readOnly}); err != nil {
		return err
	}
	f.outer = &OuterRepository{GitDir: path.Join(outerGitPath, filepath.ToSlash(own)), Workspace: f.workspace.path, top: top}
	if above, _ := filepath.Rel(top, workspace); above != "." {
		f.outer.Above = filepath.ToSlash(above) + "/"
	}
	f.mountAt(outerGitPath).holdsHistoryOf = &historyTop{mount: f.workspace, shown: f.outer.Above}
	return nil
}

// hideInOuterRepository runs once the workspace has its rules.
func (f *FS) hideInOuterRepository() {
	h := &hiding{seals: f.outer.Above != "" || f.workspace.isSealing()}
	// These have the content of files, or the repositories of folders that are not in the workspace.
	h.rules = gitignore.Parse(budget.Unlimited(), "/rr-cache\n/lost-found\n/lfs/tmp\n/lfs/incomplete\n/annex\n/svn", 0)
	if h.seals {
		h.rules = append(h.rules, gitignore.Parse(budget.Unlimited(), "/modules\n/worktrees/*/modules", 0)...)
	}
	m := f.mountAt(outerGitPath)
	m.ignore = h
	m.maskPasswords()
}

// findHostRepository returns the top of the work tree that holds a folder, and its git folder.
func findHostRepository(dir string) (top, gitDir string) {
	ceilings := filepath.SplitList(os.Getenv("GIT_CEILING_DIRECTORIES"))
	for {
		dotGit := filepath.Join(dir, ".git")
		if isHostGitDir(dotGit) {
			return dir, realHostPath(dotGit)
		}
		if link, ok := strings.CutPrefix(readHostFile(dotGit), "gitdir: "); ok {
			if gitDir = resolveHostLink(dir, link); isHostGitDir(gitDir) && belongsTo(gitDir, dir) {
				return dir, gitDir
			}
			return "", ""
		}
		parent := filepath.Dir(dir)
		if parent == dir || isHostGitDir(dir) || containsPath(ceilings, parent) {
			return "", ""
		}
		dir = parent
	}
}

func containsPath(paths []string, wanted string) bool {
	for _, name := range paths {
		if filepath.IsAbs(name) && realHostPath(name) == wanted {
			return true
		}
	}
	return false
}

func isHostGitDir(dir string) bool {
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}
	return has("HEAD") && (has("commondir") || has("objects") && has("refs"))
}

func resolveHostLink(dir, link string) string {
	link = filepath.FromSlash(strings.TrimSpace(link))
	if !filepath.IsAbs(link) {
		link = filepath.Join(dir, link)
	}
	return realHostPath(link)
}

// belongsTo reports whether a git folder is that of a work tree by its own account. A .git file
// from an archive, or from a script, must not bring another of the user's repositories into reach.
func belongsTo(gitDir, top string) bool {
	if back := readHostFile(filepath.Join(gitDir, "gitdir")); back != "" {
		return resolveHostLink(gitDir, back) == filepath.Join(top, ".git")
	}
	settings, _ := gitformat.ParseConfig(budget.Unlimited(), readHostFile(filepath.Join(gitDir, "config")))
	isBare := false
	for _, s := range settings {
		switch s.Key {
		case "core.worktree":
			return resolveHostLink(gitDir, s.Value) == top
		case "core.bare":
			isBare = s.Value == "true"
		}
	}
	return !isBare && filepath.Base(gitDir) != ".git" // as git init --separate-git-dir leaves it
}
