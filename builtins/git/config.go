package git

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/regex"
	"github.com/vsh/vsh/internal/text/units"
)

const configUsage = `git config [OPTION]... [NAME [VALUE [PATTERN]]]
Read and change settings.

      --global          use the user's settings
      --local           use the repository's
      --system          use the machine's
  -f, --file=FILE       use FILE
      --get             print the last value
      --get-all         print every value
      --get-regexp      print the settings whose names match
  -l, --list            print all settings
      --add             add a value
      --replace-all     replace every value
      --unset           remove a value
      --unset-all       remove every value
      --rename-section  rename a section
      --remove-section  remove one
      --type=TYPE       read values as bool, int or path
      --bool            the same
      --int             the same
      --path            the same
      --default=VALUE   what to print if there is no value
      --name-only       print only names
      --show-origin     print the file of each setting
      --show-scope      print its scope
  -z, --null            end values with NUL
Unsupported: -e --edit --get-urlmatch --get-color --blob --worktree
`

func (g *git) config() {
	o, settings, file := g.o, g.Config, g.Path("config")
	if scope := o.Last("global", "local", "system", "f"); scope != "" {
		file = map[string]string{"global": g.GlobalConfig(), "local": file, "system": "/etc/gitconfig", "f": o.Value("f", "")}[scope]
		settings = g.ReadConfig(file, choose(scope == "f", "command", scope))
		if scope == "global" || scope == "system" {
			settings = append(g.ReadHostConfig(scope), settings...)
		}
	}
	action := cmp.Or(o.Last("get", "get-all", "get-regexp", "l", "add", "replace-all", "unset", "unset-all", "rename-section", "remove-section"), choose(len(g.operands()) < 2, "get", "set"))
	if action == "l" || strings.HasPrefix(action, "get") {
		g.printSettings(settings, action)
		return
	} else if g.Dir == "" && !o.Has("global", "system", "f") {
		fatalf("not in a git directory")
	}
	values := choose(strings.HasPrefix(action, "unset") || action == "remove-section", 0, 1)
	args := g.need(1+values, 2+values)
	if strings.HasSuffix(action, "section") {
		if !g.RenameSection(file, args[0], o.Arg(1, "")) {
			fatalf("no such section: %s", args[0])
		}
		return
	}
	g.checkKey(args[0], 2)
	matches := g.valueTest(o.Arg(1+values, ""))
	drop := func(s repo.Setting) bool {
		return action != "add" && s.File == file && s.Key == repo.CanonicalKey(args[0]) && matches(s.Value)
	}
	switch n := len(slices.DeleteFunc(g.ReadConfig(file, ""), func(s repo.Setting) bool { return !drop(s) })); {
	case n > 1 && action == "set":
		g.failf(5, "warning: %s has multiple values\nerror: cannot overwrite multiple values with a single value\n       Use a regexp, --add or --replace-all to change %[1]s.", args[0])
	case n > 1 && action == "unset":
		g.failf(5, "warning: %s has multiple values", args[0])
	case n == 0 && values == 0:
		exit(5)
	}
	g.EditConfig(file, args[0], drop, mapSlice(args[1:1+values], func(value string) string { return g.typed(repo.Setting{Key: args[0], Value: value}) })...)
}

func (g *git) checkKey(key string, status int) {
	if !strings.Contains(key, ".") {
		g.failf(status, "error: key does not contain a section: %s", key)
	} else if !repo.IsKey(key) {
		g.failf(1, "error: invalid key: %s", key)
	}
}

func (g *git) valueTest(pattern string) func(string) bool {
	pattern, negated := strings.CutPrefix(pattern, "!")
	re := g.compile([]string{pattern}, regex.Options{Syntax: regex.Extended})
	return func(value string) bool { return re.MatchString(value) != negated }
}

func (g *git) typed(s repo.Setting) string {
	switch g.o.Value("type", g.o.Last("bool", "int", "path")) {
	case "bool":
		return strconv.FormatBool(repo.Config{s}.Bool(s.Key, false))
	case "int":
		n, ok := units.Size(strings.ToUpper(strings.TrimPrefix(s.Value, "-")))
		if !ok {
			fatalf("bad numeric config value '%s' for '%s': invalid unit", s.Value, s.Key)
		}
		return strconv.FormatInt(choose(s.Value[0] == '-', -n, n), 10)
	case "path":
		return g.UserPath(s.Value)
	}
	return s.Value
}

func (g *git) printSettings(settings repo.Config, action string) {
	o, keyed := g.o, action == "l" || action == "get-regexp"
	if action != "l" {
		key := g.need(1, 2)[0]
		named, valued := func(name string) bool { return name == repo.CanonicalKey(key) }, g.valueTest(o.Arg(1, ""))
		if keyed {
			named = g.valueTest(key)
		} else {
			g.checkKey(key, 1)
		}
		if settings = slices.DeleteFunc(slices.Clone(settings), func(s repo.Setting) bool { return !named(s.Key) || !valued(s.Value) }); len(settings) == 0 {
			if settings = (repo.Config{{Key: key, Value: o.Value("default", "")}}); !o.Has("default") {
				exit(1)
			}
		}
	}
	for _, s := range settings[choose(action == "get", len(settings)-1, 0):] {
		g.Stdout.Print(choose(o.Has("show-scope"), s.Scope+"\t", ""))
		if o.Has("show-origin") {
			g.Stdout.Print(g.settingOrigin(s), "\t")
		}
		text := g.typed(s)
		if keyed {
			text = s.Key + choose(s.Bare || o.Has("name-only"), "", choose(o.Has("z"), "\n", choose(action == "l", "=", " "))+text)
		}
		g.Stdout.Print(text, choose(o.Has("z"), "\x00", "\n"))
	}
}

func (g *git) settingOrigin(s repo.Setting) string {
	switch {
	case s.OfHost:
		return "host:"
	case s.File == "":
		return "command line:"
	}
	return "file:" + strings.TrimPrefix(s.File, g.Root+"/")
}

const varUsage = `git var NAME
Print GIT_AUTHOR_IDENT, GIT_COMMITTER_IDENT, GIT_EDITOR, GIT_PAGER or GIT_DEFAULT_BRANCH.
`

func (g *git) variable() {
	switch name := g.need(1, 1)[0]; name {
	case "GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT":
		g.Stdout.Println(g.identity(choose(name == "GIT_AUTHOR_IDENT", "author", "committer")).String())
	case "GIT_EDITOR":
		g.Stdout.Println(g.editor())
	case "GIT_PAGER":
		g.Stdout.Println("cat")
	case "GIT_DEFAULT_BRANCH":
		g.Stdout.Println(cmp.Or(g.Config.Get("init.defaultbranch"), "master"))
	default:
		g.Usagef("unknown variable %s", name)
	}
}
