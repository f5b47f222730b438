package git

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

func (g *git) runAlias(text string, args []string) {
	g.Meter.Enter()
	if script, ok := strings.CutPrefix(text, "!"); ok {
		exit(g.shell(script, args...))
	}
	start(g.Proc, append(splitWords(text), args...), g.setup)
}

func splitWords(text string) (words []string) {
	var word []byte
	quote, started := byte(0), false
	for text += " "; text != ""; text = text[1:] {
		switch c := text[0]; {
		case quote == 0 && (c == ' ' || c == '\t' || c == '\n'):
			if started {
				words, word, started = append(words, string(word)), nil, false
			}
			continue
		case c == quote || quote == 0 && (c == '"' || c == '\''):
			quote ^= c
		case c == '\\' && quote != '\'' && len(text) > 2:
			word, text = append(word, text[1]), text[1:]
		default:
			word = append(word, c)
		}
		started = true
	}
	return words
}

// shell runs a command line with further arguments.
func (g *git) shell(script string, args ...string) int {
	line := script
	if len(args) > 0 {
		line += ` "$@"`
	}
	return g.spawn(false, append([]string{"sh", "-c", line, script}, args...))
}

// spawn runs a program at the top of the work tree. A hook prints on standard error.
func (g *git) spawn(isHook bool, args []string) int {
	child := g.Child()
	_ = child.FS.Chdir(cmp.Or(g.Root, "."))
	setenv(child, "GIT_PREFIX", g.Prefix)
	for i, s := range g.setup.Overrides {
		n := repo.Number(g.Getenv("GIT_CONFIG_COUNT")) + i
		setenv(child, "GIT_CONFIG_KEY_"+strconv.Itoa(n), s.Key)
		setenv(child, "GIT_CONFIG_VALUE_"+strconv.Itoa(n), choose(s.Bare, "true", s.Value))
		setenv(child, "GIT_CONFIG_COUNT", strconv.Itoa(n+1))
	}
	if isHook {
		_ = child.SetFile(1, g.Stderr)
	}
	defer g.Reload()
	return child.Run(func(p *proc.Proc) error { return p.Exec(args) })
}

// hookFile returns the program of a hook, or "" if there is none.
func (g *git) hookFile(name string) string {
	file := g.Path("hooks/" + name)
	if dir := g.UserPath(g.Config.Get("core.hookspath")); dir != "" {
		file = choose(strings.HasPrefix(dir, "/"), g.InSandbox(dir), g.Full(dir)) + "/" + name
	}
	return choose(g.FS.Access(file, vfs.Executable) == nil, choose(g.Root == "", file, strings.TrimPrefix(file, g.Root+"/")), "")
}

// hook runs a hook if there is one, and reports whether it lets the command go on.
func (g *git) hook(name string, args ...string) bool {
	file := g.hookFile(name)
	if file == "" || g.isLFSHook(name) {
		return true
	}
	return g.spawn(true, append([]string{file}, args...)) == 0
}

// isLFSHook reports whether a hook is one of those with which Git LFS only sets the permissions of locked files.
func (g *git) isLFSHook(name string) bool {
	text, _ := g.ReadAt(g.Path("hooks/" + name))
	isStock := strings.Count(text, "\n") <= 3 && strings.HasSuffix(text, "\ngit lfs "+name+" \"$@\"\n")
	return isStock && g.Config.Get("core.hookspath") == ""
}

func (g *git) editor() string {
	return cmp.Or(g.Getenv("GIT_EDITOR"), g.Config.Get("core.editor"), g.Getenv("EDITOR"), ":")
}

// edit passes a file of the git folder through the user's editor. Without one it stays as it is.
func (g *git) edit(editor, name, text string) string {
	g.Write(name, text)
	if editor = cmp.Or(editor, g.editor()); editor != ":" && g.shell(editor, g.Path(name)) != 0 {
		g.failf(1, "error: There was a problem with the editor '%s'.", editor)
	}
	return g.Read(name)
}
