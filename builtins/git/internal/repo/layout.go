package repo

import (
	"cmp"
	"path"
	"strings"

	"github.com/vsh/vsh/proc"
)

// Open finds the repository that the working folder is in. Without one it returns a Repo that
// has only the user's settings.
func Open(p *proc.Proc, settings Settings) *Repo {
	r := &Repo{Proc: p, given: settings}
	if dir := p.Getenv("GIT_DIR"); dir != "" {
		r.Dir = r.gitDirOrLink(p.FS.Abs(dir))
		r.Root = p.FS.Dir()
	} else {
		r.discover()
	}
	r.load()
	return r
}

// OpenAt opens the repository whose work tree or git folder is dir.
func OpenAt(p *proc.Proc, dir string, settings Settings) *Repo {
	r := &Repo{Proc: p, given: settings}
	if dir, err := p.FS.Realpath(r.InSandbox(dir)); err == nil {
		r.findAt(dir)
	}
	r.load()
	return r
}

func (r *Repo) discover() {
	ceilings := ":" + r.Getenv("GIT_CEILING_DIRECTORIES") + ":"
	for dir := r.FS.Dir(); !r.findAt(dir) && dir != "/" && !strings.Contains(ceilings, ":"+path.Dir(dir)+":"); {
		dir = path.Dir(dir)
	}
}

func (r *Repo) findAt(dir string) bool {
	dotGit := path.Join(dir, ".git")
	outer := r.FS.OuterRepository()
	if outer != nil && dir == outer.Workspace && r.gitDirAt(dotGit) == "" {
		r.Dir, r.Root = outer.GitDir, dir
		return true
	}
	r.Dir = r.gitDirOrLink(dotGit)
	if r.Dir != "" {
		r.Root = dir
	} else {
		r.Dir = r.gitDirAt(dir)
	}
	return r.Dir != ""
}

func (r *Repo) gitDirOrLink(name string) string { return cmp.Or(r.gitDirAt(name), r.linkedDir(name)) }

func (r *Repo) gitDirAt(dir string) string {
	if !r.exists(dir+"/HEAD") || !r.exists(dir+"/refs") && !r.exists(dir+"/commondir") {
		return ""
	}
	target, _ := r.FS.Realpath(dir)
	return target
}

func (r *Repo) linkedDir(file string) string {
	text, ok := r.ReadAt(file)
	if !ok {
		return ""
	}
	target, ok := strings.CutPrefix(strings.TrimSpace(text), "gitdir: ")
	if !ok {
		Fatalf("invalid gitfile format: %s", file)
	}
	dir := r.gitDirAt(r.linkTarget(path.Dir(file), target))
	if dir == "" {
		Fatalf("not a git repository: %s (the git folder that %s names is not in the sandbox)", target, file)
	}
	return dir
}

// InSandbox returns where a path from one of git's files is. The host's git wrote its own paths there.
func (r *Repo) InSandbox(name string) string {
	isAbsolute := path.IsAbs(name) || strings.HasPrefix(name[min(1, len(name)):], ":/")
	if !isAbsolute || r.exists(name) {
		return name
	}
	if shown, ok := r.FS.FromHost(name); ok {
		return shown
	}
	return name
}

// linkTarget returns the absolute path that a file in dir names.
func (r *Repo) linkTarget(dir, name string) string { return relativeTo(dir, r.InSandbox(name)) }

func relativeTo(dir, name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(dir, name)
}

func (r *Repo) load() {
	r.hides = r.FS.Ignores()
	r.Common = r.Dir
	if r.Dir == "" {
		r.Root = ""
		r.readSettings()
		return
	}
	if text, ok := r.ReadAt(r.Dir + "/commondir"); ok {
		r.Common = r.linkTarget(r.Dir, strings.TrimSpace(text))
	}
	r.readSettings()
	r.checkFormat()
	r.findWorkTree()
	if rest, ok := strings.CutPrefix(r.FS.Dir()+"/", r.Root+"/"); ok && r.Root != "" {
		r.Prefix = r.Above + rest
	}
	if r.hides != nil {
		r.findShelves()
	}
}

func (r *Repo) findWorkTree() {
	outer := r.FS.OuterRepository()
	isOuter := outer != nil && r.Dir == outer.GitDir
	switch {
	case r.Getenv("GIT_WORK_TREE") != "":
		r.Root, _ = r.FS.Realpath(r.Getenv("GIT_WORK_TREE"))
	case isOuter:
		r.Root = outer.Workspace
	case r.IsBare():
		r.Root = ""
	case r.Config.Get("core.worktree") != "" && (r.Common == r.Dir || r.hasOwnSettings()):
		r.Root, _ = r.FS.Realpath(r.linkTarget(r.Dir, r.Config.Get("core.worktree")))
	}
	if isOuter && r.Root == outer.Workspace {
		r.Above = outer.Above
	}
}

// IsBare reports whether the git folder has no work tree. A linked one of a bare repository has.
func (r *Repo) IsBare() bool { return r.Config.Bool("core.bare", false) && r.Common == r.Dir }

// Full returns the absolute name of a path in the work tree. The folders above the workspace
// stand for the workspace itself, and nothing else of theirs exists.
func (r *Repo) Full(name string) string {
	if inside, ok := strings.CutPrefix(name, r.Above); ok {
		return proc.JoinPath(r.Root, inside)
	}
	if name == "" || strings.HasPrefix(r.Above, strings.TrimSuffix(name, "/")+"/") {
		return r.Root
	}
	return "/dev/null/" + name
}

// readRules returns a .gitignore or .gitattributes file of the work tree, or "".
func (r *Repo) readRules(name string) string {
	if !strings.HasPrefix(name, r.Above) {
		text := r.FS.OuterRepository().ReadRules(name)
		r.Meter.Reserve(len(text))
		return text
	}
	text, _ := r.ReadAt(r.Full(name))
	return text
}
