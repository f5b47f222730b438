package git

import (
	"fmt"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
)

const revParseUsage = `git rev-parse [OPTION]... [REVISION]...
Print the ids of revisions, and facts about the repository.

      --verify              there must be one revision, and a valid one
  -q, --quiet               and say nothing if there is not
      --short[=N]           shorten its id
      --abbrev-ref          print short names of references
      --symbolic-full-name  print their full names
      --symbolic            print the revisions as they were given
      --all, --branches, --tags, --remotes  take all such references
      --show-toplevel, --show-prefix, --show-cdup, --show-superproject-working-tree  say where the work tree is
      --git-dir, --absolute-git-dir, --git-common-dir  say where the git folder is
      --git-path=NAME       or a file of it
      --path-format=absolute  give those in full
      --is-inside-work-tree, --is-inside-git-dir, --is-bare-repository, --is-shallow-repository  print true or false
      --show-object-format  print sha1
`

// place answers the options of rev-parse that ask about the repository.
func (g *git) place(option string) (string, bool) {
	inDir, up := strings.HasPrefix(g.FS.Dir()+"/", g.Dir+"/"), strings.Repeat("../", strings.Count(g.Prefix, "/")-strings.Count(g.Above, "/"))
	dir := choose(g.FS.Dir() == g.Dir, ".", choose(g.Dir == g.FS.Dir()+"/.git", ".git", g.Dir))
	if option == "--show-toplevel" {
		g.require(workTree)
	}
	answer, ok := map[string]any{
		"--show-toplevel": g.Root, "--show-prefix": g.Prefix, "--show-cdup": up, "--git-dir": dir, "--absolute-git-dir": g.Dir,
		"--git-common-dir": choose(g.Common == g.Root+"/.git", up+".git", g.Common), "--show-object-format": "sha1",
		"--is-inside-work-tree": g.Root != "" && !inDir, "--is-inside-git-dir": inDir, "--is-bare-repository": g.IsBare(), "--is-shallow-repository": g.Has("shallow"),
	}[option]
	return fmt.Sprint(answer), ok
}

type revParser struct {
	*git
	digits int
	names  string // how references are printed: by their ids if ""
}

func (g *git) revParse() {
	p, verifies, verified := revParser{git: g, digits: 40}, false, []string(nil)
	absolute := false
	for args := g.Args[1:]; len(args) > 0; args = args[1:] {
		switch name, value, _ := strings.Cut(args[0], "="); name {
		case "--verify":
			verifies = true
		case "-q", "--quiet":
			g.quiet = true
		case "--short":
			p.digits, verifies = repo.Number(value), true
		case "--abbrev-ref", "--symbolic-full-name", "--symbolic":
			p.names = choose(p.names == "--abbrev-ref", p.names, name)
		case "--all", "--branches", "--tags", "--remotes":
			for _, ref := range g.Refs(map[string]string{"--all": "refs/", "--branches": "refs/heads/", "--tags": "refs/tags/", "--remotes": "refs/remotes/"}[name]) {
				p.print("", ref.Name)
			}
		case "--git-path":
			args = args[min(1, len(args)-1):]
			file, inWorkTree := strings.CutPrefix(g.Path(args[0]), g.Root+"/")
			if inWorkTree {
				file = g.Relative(g.Above + file)
			}
			g.Stdout.Println(file)
		case "--path-format":
			absolute = value == "absolute"
		case "--show-superproject-working-tree":
			if above, _, nested := strings.Cut(g.Dir, "/.git/modules/"); nested {
				g.Stdout.Println(above)
			}
		case "--end-of-options":
		case "--":
			g.Stdout.Print(choose(verifies, "", strings.Join(args, "\n")+"\n"))
			args = args[:1]
		default:
			if answer, ok := g.place(name); ok {
				g.Stdout.Println(choose(absolute && strings.HasSuffix(name, "-dir") && !strings.HasPrefix(name, "--is"), g.FS.Abs(answer), answer))
			} else if strings.HasPrefix(name, "-") {
				g.Unsupported(name)
			} else if verifies {
				verified = append(verified, args[0])
			} else {
				p.operand(args[0])
			}
		}
	}
	if ok := false; verifies {
		if repo.Try(func() { _, ok = g.Resolve(strings.Join(verified, " ")) }); !ok && g.quiet {
			exit(1)
		} else if !ok {
			fatalf("Needed a single revision")
		}
		p.print("", verified[0])
	}
}

func (p revParser) operand(name string) {
	from, to, dots := splitRange(name)
	from, parents := splitParents(from)
	switch {
	case !p.isRevision(name):
		if !p.looksLikePath(name) {
			p.notef("fatal: %s", repo.Try(func() { p.unknownRevision(name) }))
			defer exit(exitFatal)
		}
		p.Stdout.Println(name)
	case dots > 0:
		p.print("", to)
		if p.print(choose(dots == 2, "^", ""), from); dots == 3 {
			for _, base := range p.MergeBases(p.resolve(from, "commit", "bad object %s"), p.resolve(to, "commit", "bad object %s")) {
				p.print("^", base.String())
			}
		}
	case parents != "":
		if parents != "@" {
			p.print("", from)
		}
		for _, parent := range p.Commit(p.resolve(from, "commit", "bad object %s")).Parents {
			p.print(choose(parents == "@", "", "^"), parent.String())
		}
	default:
		p.print(choose(name[0] == '^', "^", ""), strings.TrimPrefix(name, "^"))
	}
}

func (p revParser) print(sign, name string) {
	if id, _ := p.Resolve(name); p.names == "" {
		p.Stdout.Println(sign, p.Abbrev(id, p.digits))
	} else if full, _ := p.Follow(p.RefOf(name)); p.names == "--symbolic" {
		p.Stdout.Println(sign, name)
	} else if full != "" {
		p.Stdout.Println(sign, choose(p.names == "--abbrev-ref", repo.ShortName(full), full))
	}
}
