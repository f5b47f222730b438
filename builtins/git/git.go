// Package git is the git command, working on the virtual filesystem. Its output is that of git 2.39.
//
//	vsh.New(vsh.Config{Commands: map[string]proc.Command{"git": git.Command}})
package git

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/hostgit"
	"github.com/vsh/vsh/internal/text/diff"
	"github.com/vsh/vsh/proc"
)

const version = "2.39.5"

const (
	exitFatal = 128
	exitUsage = 129
)

// git is one run of a subcommand.
type git struct {
	*repo.Repo
	o         *proc.Options
	paths     []string // what follows --
	hasDashes bool
	setup     setup
	quiet     bool
	headings  map[string]headingFinder // by the name of the driver
	aliases   []alias                  // of the mailmap
}

// What a subcommand cannot do without.
type need int

const (
	nothing need = iota
	repository
	workTree
)

type subcommand struct {
	run   func(*git)
	usage string
	needs need
}

func fatalf(format string, args ...any) { repo.Fatalf(format, args...) }

func exit(status int) { panic(proc.Exit(status)) }

// Config says what git gets besides the sandbox.
type Config struct {
	// HostSettings gives it those of the host user's settings that change what is stored, such as the
	// identity and line ends, as they are when New is called. It never gets a credential or a program.
	HostSettings bool
	// Transport lets it clone, fetch and push over HTTP. Use that of curl.GitTransport.
	Transport func(*proc.Proc, *http.Request) (*http.Response, error)
}

// A setup is what a git process passes on to the subcommands that it runs.
type setup struct {
	Config
	repo.Settings
}

// Command runs git with the zero Config.
func Command(p *proc.Proc) error { return setup{}.run(p) }

// New returns git. It fails if the host's settings are wanted and faulty.
func New(config Config) (proc.Command, error) {
	s := setup{Config: config}
	var err error
	if config.HostSettings {
		s.Host, err = hostgit.ReadUser()
	}
	return s.run, err
}

func (s setup) run(p *proc.Proc) error {
	p.FailStatus = exitUsage
	if fault := repo.Try(func() { start(p, p.Args[1:], s) }); fault != "" {
		_, _ = p.Stderr.WriteString("fatal: " + string(fault) + "\n")
		return proc.Exit(exitFatal)
	}
	return nil
}

func setenv(p *proc.Proc, name, value string) {
	p.Env = append(slices.DeleteFunc(slices.Clone(p.Env), func(entry string) bool { return strings.HasPrefix(entry, name+"=") }), name+"="+value)
}

// start reads the options that come before the subcommand.
func start(p *proc.Proc, args []string, s setup) {
	for ; len(args) > 0 && strings.HasPrefix(args[0], "-"); args = args[1:] {
		name, value, attached := strings.Cut(args[0], "=")
		if !attached && slices.Contains([]string{"-C", "-c", "--git-dir", "--work-tree"}, name) {
			if args = args[1:]; len(args) == 0 {
				p.Usagef("no value given for %s", name)
			}
			value = args[0]
		}
		switch name {
		case "-C":
			if err := p.FS.Chdir(cmp.Or(value, ".")); err != nil {
				fatalf("cannot change to '%s': %v", value, err)
			}
		case "-c":
			key, value, assigned := strings.Cut(value, "=")
			override := repo.Setting{Key: repo.CanonicalKey(key), Value: value, Bare: !assigned, Scope: "command"}
			s.Overrides = append(slices.Clip(s.Overrides), override)
		case "--git-dir", "--work-tree", "--literal-pathspecs", "--no-replace-objects":
			setenv(p, "GIT_"+strings.ToUpper(strings.ReplaceAll(name[2:], "-", "_")), cmp.Or(value, "1"))
		case "--version", "-v":
			args = []string{"", "version"}
		case "--help", "-h":
			args = []string{"", "help"}
		case "--exec-path":
			p.Stdout.Println("/usr/bin")
			return
		case "--no-pager", "-P", "--paginate", "-p", "--no-optional-locks":
		default:
			p.Usagef("unknown option: %s", args[0])
		}
	}
	if len(args) == 0 {
		args, p.Status = []string{"help"}, 1
	}
	g := &git{Repo: repo.Open(p, s.Settings), setup: s}
	defer g.Close()
	g.dispatch(args[0], args[1:])
}

// absentCommands are those of real git that vsh lacks.
const absentCommands = " annotate bundle checkout-index difftool fast-export fast-import filter-branch interpret-trailers lfs maintenance mergetool mktree pack-refs patch-id " +
	"range-diff repack request-pull rerere send-email show-branch sparse-checkout stripspace verify-commit verify-pack verify-tag whatchanged "

// selfParsing are the commands whose options depend on their other arguments.
const selfParsing = " bisect reflog rev-parse stash "

func (g *git) dispatch(name string, args []string) {
	sub, known := subcommands()[name]
	switch {
	case known:
	case g.Config.Get("alias."+strings.ToLower(name)) != "":
		g.runAlias(g.Config.Get("alias."+strings.ToLower(name)), args)
		return
	case strings.Contains(absentCommands, " "+name+" "):
		g.FailStatus = exitFatal
		g.Unsupported(name)
	default:
		g.failf(1, "git: '%s' is not a git command. See 'git --help'.", name)
	}
	if g.Args = append([]string{"git " + name}, args...); !strings.Contains(selfParsing, " "+name+" ") || slices.Equal(args, []string{"-h"}) || slices.Equal(args, []string{"--help"}) {
		g.parse(name, args, sub.usage)
	}
	g.require(sub.needs)
	g.checkSettings(name)
	if slices.Contains([]string{"fetch", "push", "fsck", "gc", "prune", "replace"}, name) {
		g.IgnoreReplacements()
	}
	sub.run(g)
}

func (g *git) parse(name string, args []string, usage string) {
	if g.Args = append([]string{"git " + name}, args...); len(args) == 1 && args[0] == "-h" {
		g.Stdout.Print("usage: ", usage)
		exit(exitUsage)
	} else if i := slices.Index(args, "--"); i >= 0 {
		g.Args, g.paths, g.hasDashes = g.Args[:i+1], args[i+1:], true
	}
	g.o = g.Options(usage)
	g.quiet = g.uses("q")
}

// uses reports whether an option was given, which not every caller's subcommand need have.
func (g *git) uses(name string) bool {
	return slices.ContainsFunc(g.given(), func(option proc.Option) bool { return option.Name == name })
}

func (g *git) given() []proc.Option {
	if g.o == nil {
		return nil
	}
	return g.o.All
}

// openAt opens another repository or work tree, with the same options. The caller closes it.
func (g *git) openAt(dir string) *git {
	return &git{Repo: repo.OpenAt(g.Proc, dir, g.setup.Settings), o: g.o, setup: g.setup, quiet: g.quiet}
}

func (g *git) require(needs need) {
	switch {
	case needs > nothing && g.Dir == "" && g.Getenv("GIT_DIR") != "":
		fatalf("not a git repository: '%s'", g.Getenv("GIT_DIR"))
	case needs > nothing && g.Dir == "":
		fatalf("not a git repository (or any of the parent directories): .git")
	case needs == workTree && g.Root == "":
		fatalf("this operation must be run in a work tree")
	}
}

// call runs another subcommand in the same process.
func (g *git) call(name string, args ...string) {
	(&git{Repo: g.Repo, setup: g.setup}).dispatch(name, args)
}

// notef prints a line on standard error.
func (g *git) notef(format string, args ...any) {
	_, _ = g.Stderr.WriteString(fmt.Sprintf(format, args...) + "\n")
}

func (g *git) failf(status int, format string, args ...any) {
	g.notef(format, args...)
	exit(status)
}

// sayf prints a line on standard output, and tellf on standard error, unless -q was given.
func (g *git) sayf(format string, args ...any) {
	if !g.quiet {
		g.Stdout.Printf(format+"\n", args...)
	}
}

func (g *git) tellf(format string, args ...any) {
	if !g.quiet {
		g.notef(format, args...)
	}
}

func (g *git) hint(setting, text string) {
	if g.Config.Bool("advice."+setting, true) {
		g.notef("hint: %s", strings.ReplaceAll(text, "\n", "\nhint: "))
	}
}

// operands returns the arguments on both sides of --.
func (g *git) operands() []string { return slices.Concat(g.o.Args, g.paths) }

// need returns the operands, of which there must be a certain number.
func (g *git) need(least, most int) []string {
	g.o.Args, g.paths = g.operands(), nil
	return g.o.Need(least, most)
}

// toggled reads a pair of options such as --edit and --no-edit.
func (g *git) toggled(yes, no string, fallback bool) bool {
	last := g.o.Last(yes, no)
	return last == yes || last == "" && fallback
}

func (g *git) quote(path string) string {
	return diff.Quote(path, !g.Config.Bool("core.quotepath", true))
}

// printPath prints a path and ends the line, in the manner of -z if that was given.
func (g *git) printPath(before, path string) {
	if g.o.Has("z") {
		g.Stdout.Print(before, path, "\x00")
	} else {
		g.Stdout.Println(before, g.quote(path))
	}
}

func (g *git) readFile(name string) string {
	text, err := g.ReadFile(name)
	if err != nil {
		fatalf("could not open '%s' for reading: %v", name, err)
	}
	return text
}

// createFile opens a file for the command's output. The caller flushes it.
func (g *git) createFile(name string) *proc.Writer {
	file, err := g.Create(name)
	if err != nil {
		fatalf("could not open '%s' for writing: %v", name, err)
	}
	return g.NewWriter(file)
}

// readNames returns the lines of a file, which may end in CRLF.
func (g *git) readNames(file string) []string {
	text := strings.TrimPrefix(g.readFile(file), "\ufeff")
	g.Meter.Reserve(budget.Times(strings.Count(text, "\n")+strings.Count(text, "\r"), 48))
	return strings.FieldsFunc(text, func(c rune) bool { return c == '\n' || c == '\r' })
}

// resolve returns the object of a kind that a revision leads to, or fails with a message about the name.
func (g *git) resolve(name, kind, message string) repo.ID {
	id, ok := g.ResolveAs(name, kind)
	if !ok {
		fatalf(message, name)
	}
	return id
}

// abbrevOr returns the digits that --abbrev asks for, which is 0 for the usual number.
func (g *git) abbrevOr(fallback int) int {
	return g.o.Int("abbrev", choose(g.o.Has("abbrev"), 0, fallback), 0, "number")
}

// oneline returns a commit's short id and subject.
func (g *git) oneline(id repo.ID) string { return g.Short(id) + " " + g.Commit(id).Subject() }

func choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func mapSlice[A, B any](items []A, convert func(A) B) (converted []B) {
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

func plural(n int, noun string) string { return strconv.Itoa(n) + " " + noun + choose(n == 1, "", "s") }

const versionUsage = "git version\nPrint the version of git that this one follows.\n"

func (g *git) version() { g.Stdout.Println("git version ", version) }

const helpUsage = "git help [COMMAND]\nList the commands, or the options of one.\n\n  -a, --all  as by default\n"

func (g *git) help() {
	if len(g.o.Args) > 0 {
		g.call(g.o.Args[0], "--help")
		return
	}
	g.Stdout.Println("usage: git [-C DIR] [-c NAME=VALUE] [--git-dir=DIR] [--work-tree=DIR] COMMAND [ARGUMENT]...\n")
	all := subcommands()
	for _, name := range slices.Sorted(maps.Keys(all)) {
		g.Stdout.Printf("   %-17s %s\n", name, strings.Split(all[name].usage, "\n")[1])
	}
}
