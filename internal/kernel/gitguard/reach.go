package gitguard

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/gitformat"
)

// reach is the files outside git folders that the host's settings lead git to. Every value of a
// setting counts, and every include, as a script can change which one decides. Paths are folded.
type reach struct {
	programs map[string]bool // files and folders that are run
	settings map[string]bool // files that are included
	onTheWay map[string]bool // what git passes through to get to those

	users    []gitformat.FileSetting // the settings that hold in every repository
	anywhere []string                // their programs, by paths from the top of a work tree, which any folder may become
	followed map[string]bool
}

// isReached judges a change by its absolute path.
func (g *Guard) isReached(file string, c Change) bool {
	file = fold(file)
	switch {
	case g.reach.onTheWay[file] && c.IsLink:
		return true
	case g.reach.settings[file] && !isHarmlessSettings(c):
		return true
	}
	for dir := file; dir != path.Dir(dir); dir = path.Dir(dir) {
		if g.reach.programs[dir] {
			return true
		}
	}
	below := "/" + fold(c.Path) + "/"
	return slices.ContainsFunc(g.reach.anywhere, func(program string) bool {
		first, _, _ := strings.Cut(program, "/")
		return strings.Contains(below, "/"+program+"/") || c.IsLink && strings.Contains(below, "/"+first+"/")
	})
}

// followUser reads the settings of the host's system and user.
func (g *Guard) followUser() {
	g.reach = reach{programs: map[string]bool{}, settings: map[string]bool{}, onTheWay: map[string]bool{}, followed: map[string]bool{}}
	g.reach.users = g.readSettings(slices.Concat(g.Places.System, g.Places.Global)...)
	for _, s := range g.reach.users {
		g.followSetting(s, g.Places.Home)
		dir := path.Clean(s.Value)
		if s.Key == "core.hookspath" && !gitformat.IsAbs(dir) && dir[0] != '~' && dir != "." {
			g.reach.anywhere = append(g.reach.anywhere, fold(strings.TrimLeft(strings.TrimSuffix(dir, "/_"), "/")))
		}
	}
}

// readSettings returns all that some files could bring, and guards each file that it looks for.
func (g *Guard) readSettings(files ...string) (all []gitformat.FileSetting) {
	includes := gitformat.Includes{Home: g.Places.Home, Always: true}
	includes.Read = func(file string) string {
		target := g.resolve(file)
		g.reach.settings[fold(target)] = true
		return g.Host.Read(target)
	}
	for _, file := range files {
		// Git refuses to start with a faulty file, and the guard lets no script mend one but harmlessly.
		_ = gitformat.Try(func() { all = append(all, includes.Expand(budget.Unlimited(), file)...) })
	}
	return all
}

// followWorkTree follows the repository that a folder's .git is or names, if it has one.
func (g *Guard) followWorkTree(dir string) {
	gitDir := path.Join(dir, ".git")
	if _, exists := g.Host.Mode(gitDir); !exists {
		return
	}
	gitDir = g.resolve(gitDir)
	if target, ok := strings.CutPrefix(g.Host.Read(gitDir), "gitdir: "); ok {
		gitDir = g.resolve(g.pathFrom(dir, strings.TrimSpace(target)))
	}
	g.followRepository(gitDir, dir)
}

// followRepository guards what a repository leads to when git runs at top.
func (g *Guard) followRepository(gitDir, top string) {
	if g.reach.followed[gitDir+"\x00"+top] {
		return
	}
	g.reach.followed[gitDir+"\x00"+top] = true
	common := gitDir
	if link := strings.TrimSpace(g.Host.Read(gitDir + "/commondir")); link != "" {
		common = g.resolve(g.pathFrom(gitDir, link))
	}
	g.followHooks(common+"/hooks", top)
	for _, s := range slices.Concat(g.reach.users, g.readSettings(common+"/config", gitDir+"/config.worktree")) {
		g.followSetting(s, top)
	}
}

func (g *Guard) pathFrom(dir, name string) string {
	return gitformat.Includes{Home: g.Places.Home}.Path(name, dir)
}

// commandNames are the last parts of the keys whose values are commands.
const commandNames = `command cmd driver clean smudge process textconv fsmonitor editor pager sshcommand gitproxy askpass helper
	program external tool path uploadpack receivepack packobjectshook alternaterefscommand defaultkeycommand difffilter`

func (g *Guard) followSetting(s gitformat.FileSetting, top string) {
	section, _, _ := strings.Cut(s.Key, ".")
	switch {
	case s.Value == "" || section == "include" || section == "includeif" || section == "submodule":
	case s.Key == "core.hookspath":
		g.followHooks(g.pathFrom(top, s.Value), top)
	case s.Key == "init.templatedir":
		g.guardProgram(g.pathFrom(top, s.Value))
	case section == "alias" || section == "pager" || isAmong(s.Key[strings.LastIndexByte(s.Key, '.')+1:], commandNames):
		g.followCommand(s.Value, top, true)
	}
}

const hookNames = `applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg post-commit
	pre-rebase post-checkout post-merge pre-push pre-receive update proc-receive post-receive post-update reference-transaction
	push-to-checkout pre-auto-gc post-rewrite sendemail-validate fsmonitor-watchman post-index-change`

// followHooks guards a folder of hooks, and the files of the work tree that those in it are or call.
func (g *Guard) followHooks(dir, top string) {
	if above, isHuskys := strings.CutSuffix(dir, "/_"); isHuskys { // its hooks call those one up
		defer g.followHooks(above, top)
	}
	dir = g.resolve(dir)
	isShared := strings.HasPrefix(top+"/", strings.TrimSuffix(dir, "/")+"/") // with all the work tree's files
	if !isShared && path.Base(path.Dir(dir)) != ".git" && !g.isHooksOfGitDir(dir) {
		g.reach.programs[fold(dir)] = true
	}
	present := g.Host.List(dir)
	for _, name := range strings.Fields(hookNames) {
		if _, exists := present[name]; exists {
			g.followCommand(g.Host.Read(g.guardProgram(path.Join(dir, name))), top, false)
		} else {
			g.reach.programs[fold(path.Join(dir, name))] = true
		}
	}
}

// isHooksOfGitDir reports whether a folder is judged by the list of what is harmless, which lets samples in.
func (g *Guard) isHooksOfGitDir(dir string) bool {
	_, besideHead := g.Host.Mode(path.Dir(dir) + "/HEAD")
	return path.Base(dir) == "hooks" && besideHead
}

// followCommand guards the scripts that the text of a command or a hook names, and the files that
// tell the usual managers of hooks what to run. What those scripts run in their turn is not followed.
func (g *Guard) followCommand(text, top string, isSetting bool) {
	if strings.ContainsRune(text, 0) { // it is compiled
		return
	}
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t\r\n;&|<>()`\"'=!", r) }
	for i, word := range strings.FieldsFunc(text, isSeparator) {
		if strings.HasPrefix(word, "$") || !isSetting && strings.HasPrefix(word, "/") { // it follows the top's path
			_, word, _ = strings.Cut(word, "/")
		}
		file := g.pathFrom(top, word)
		switch {
		case word == "":
		case word == "lefthook":
			g.guardLefthook(top)
		case isSetting && i == 0 && strings.Contains(word, "/"), isScriptName(word), g.isExecutable(word, file):
			g.guardProgram(file)
		}
	}
}

func (g *Guard) guardLefthook(top string) {
	for _, stem := range []string{"lefthook", ".lefthook", "lefthook-local", ".lefthook-local"} {
		for _, extension := range []string{".yml", ".yaml", ".toml", ".json"} {
			g.reach.programs[fold(path.Join(top, stem+extension))] = true
		}
	}
	g.reach.programs[fold(path.Join(top, ".lefthook"))] = true
}

func isScriptName(word string) bool {
	return isAmong(path.Ext(word), ".sh .bash .py .pl .rb .js .mjs .cjs .ps1") || word == ".pre-commit-config.yaml"
}

func (g *Guard) isExecutable(word, file string) bool {
	if !strings.Contains(word, "/") {
		return false
	}
	mode, exists := g.Host.Mode(file)
	return exists && mode.IsRegular() && mode&0o100 != 0
}

// guardProgram returns where the program really is.
func (g *Guard) guardProgram(file string) string {
	target := g.resolve(file)
	if !strings.HasPrefix(g.Top+"/", strings.TrimSuffix(target, "/")+"/") {
		g.reach.programs[fold(target)] = true
	}
	return target
}

// resolve follows the symlinks in as much of a path as exists. No place on the way may become
// a new one, and a symlink on the way may become nothing else.
func (g *Guard) resolve(file string) string {
	const mostLinks = 40
	done, rest := splitRoot(file)
	for links := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := path.Join(done, name)
		g.reach.onTheWay[fold(next)] = true
		mode, _ := g.Host.Mode(next)
		if mode&fs.ModeSymlink == 0 || links == mostLinks {
			done = next
			continue
		}
		links++
		g.reach.programs[fold(path.Join(next, rest))] = true
		target := g.Host.Readlink(next)
		if gitformat.IsAbs(target) {
			done, target = splitRoot(target)
		}
		rest = strings.Trim(target+"/"+rest, "/")
	}
	return done
}

func splitRoot(file string) (root, rest string) {
	drive, rest, _ := strings.Cut(file, "/")
	return drive + "/", rest
}
