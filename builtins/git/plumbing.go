package git

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/git/repo"
	"github.com/vsh/vsh/internal/gitignore"
)

// place answers the options of rev-parse that ask about the repository.
func (g *git) place(option string) (string, bool) {
	inDir, up := strings.HasPrefix(g.FS.Dir()+"/", g.Dir+"/"), strings.Repeat("../", strings.Count(g.Prefix, "/"))
	dir := choose(g.FS.Dir() == g.Dir, ".", choose(g.Dir == g.FS.Dir()+"/.git", ".git", g.Dir))
	if option == "--show-toplevel" {
		g.require(workTree)
	}
	answer, ok := map[string]any{
		"--show-toplevel": g.Root, "--show-prefix": g.Prefix, "--show-cdup": up, "--git-dir": dir, "--absolute-git-dir": g.Dir,
		"--git-common-dir": choose(g.Common == g.Root+"/.git", up+".git", g.Common), "--show-object-format": "sha1",
		"--is-inside-work-tree": g.Root != "" && !inDir, "--is-inside-git-dir": inDir, "--is-bare-repository": g.Config.Bool("core.bare", false), "--is-shallow-repository": g.Has("shallow"),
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
			g.Stdout.Println(g.Relative(strings.TrimPrefix(g.Path(args[0]), g.Root+"/")))
		case "--end-of-options":
		case "--":
			g.Stdout.Print(choose(verifies, "", strings.Join(args, "\n")+"\n"))
			args = args[:1]
		default:
			if answer, ok := g.place(name); ok {
				g.Stdout.Println(answer)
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

const lsFilesUsage = `git ls-files [OPTION]... [--] [PATH]...
List the files of the index and the work tree.

  -c, --cached            those in the index, as by default
  -s, --stage             with their modes, ids and stages
  -u, --unmerged          only those in conflict
  -m, --modified          those that are changed
  -d, --deleted           those that are gone
  -o, --others            untracked files
  -i, --ignored           only ignored files
      --exclude-standard  read .gitignore files
  -x, --exclude=PATTERN   ignore this too
      --directory         list an untracked folder as one
      --no-empty-directory  unless it is empty
      --full-name         print paths from the top
      --error-unmatch     fail if a path is not listed
      --deduplicate       list each file once
  -t                      print a letter for the state
  -v                      the same, in lower case if it is assumed unchanged
  -z                      end names with NUL
Unsupported: --eol --format --recurse-submodules --with-tree -k --killed -X --exclude-from
`

func (g *git) lsFiles() {
	o := g.o
	spec := g.Pathspec(choose(len(g.operands()) == 0, []string{"."}, g.operands()))
	extra, last := gitignore.Parse(g.Meter, strings.Join(o.Values("x"), "\n"), 0), ""
	tags, whole, staged := o.Has("t", "v"), o.Has("full-name"), o.Has("s", "u")
	list := func(tag string, e repo.Entry) {
		if tag = choose(tags, choose(e.Assume && o.Has("v"), strings.ToLower(tag), tag)+" ", ""); staged && e.Mode != 0 {
			tag += fmt.Sprintf("%06o %s %d\t", e.Mode, e.ID, e.Stage)
		}
		if e.Path != last || !o.Has("deduplicate") {
			g.printPath(tag, choose(whole, e.Path, g.Relative(e.Path)))
		}
		last = e.Path
	}
	if o.Has("o") {
		untracked, ignored := g.Others(repo.Scan{Spec: spec, Folders: o.Has("directory"), Empty: o.Has("directory") && !o.Has("no-empty-directory"),
			Ignored: o.Has("i"), NoIgnores: !o.Has("exclude-standard"), Extra: extra})
		for _, name := range choose(o.Has("i"), ignored, untracked) {
			list("?", repo.Entry{Path: name})
		}
	}
	cached, looks := o.Has("c", "s", "u") || !o.Has("m", "d", "o"), o.Has("m", "d")
	for _, e := range g.Select(g.Index().Files, spec) {
		if o.Has("i") && extra.Match(g.Meter, e.Path, false) != gitignore.Ignored && (!o.Has("exclude-standard") || g.IgnoredAt(e.Path, false) == "") {
			continue
		} else if cached && (e.Stage != 0 || !o.Has("u")) {
			list(choose(e.Stage != 0, "M", choose(e.Skip, "S", "H")), e)
		}
		if !looks {
			continue
		}
		disk := g.OnDisk(e)
		if o.Has("d") && disk.Mode == 0 {
			list("R", e)
		}
		if o.Has("m") && !disk.Same(e) {
			list("C", e)
		}
	}
	if o.Has("error-unmatch") && len(spec.Unmatched()) > 0 {
		defer g.notef("Did you forget to 'git add'?")
		g.requireMatches(spec)
	}
}

const lsTreeUsage = `git ls-tree [OPTION]... TREE [PATH]...
List the entries of a tree.

  -r                go into subtrees
  -t                list those too
  -d                list only trees
  -l, --long        show sizes
      --name-only, --name-status  print only the names
      --object-only  print only the ids
      --abbrev[=N]  shorten ids
      --full-name   print paths from the top
      --full-tree   list from the top
  -z                end names with NUL
Unsupported: --format
`

func (g *git) lsTree() {
	args := g.need(1, 1<<30)
	tree := g.resolve(args[0], "tree", "Not a valid object name %s")
	if g.o.Has("full-tree") {
		g.Prefix = ""
	}
	g.listTree(tree, "", mapSlice(choose(len(args) == 1, []string{"."}, args[1:]), g.Within))
}

func (g *git) listTree(tree repo.ID, dir string, paths []string) {
	g.Meter.Call()
	defer g.Meter.Return()
	o := g.o
	for e := range g.Tree(tree) {
		name, isTree := dir+e.Path, e.Mode == repo.Folder
		leads := isTree && slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(path, name+"/") })
		selected := slices.ContainsFunc(paths, func(path string) bool {
			return path == "" || name == path || strings.HasPrefix(name, strings.TrimSuffix(path, "/")+"/")
		})
		enters := leads || isTree && selected && o.Has("r")
		if (leads || selected) && !g.Hidden(name) && (!enters || o.Has("t") || o.Has("d") && o.Has("r")) && (e.Kind() != "blob" || !o.Has("d")) {
			id, size := g.Abbrev(e.ID, o.Int("abbrev", choose(o.Has("abbrev"), 0, 40), 0, "number")), choose(o.Has("l"), "       -", "")
			if o.Has("l") && e.Kind() == "blob" {
				g.Scope(func() { size = fmt.Sprintf(" %7d", len(g.Content(e))) })
			}
			if o.Has("object-only") {
				g.printPath("", id)
			} else {
				g.printPath(choose(o.Has("name-only"), "", fmt.Sprintf("%06o %s %s%s\t", e.Mode, e.Kind(), id, size)), choose(o.Has("full-name"), name, g.Relative(name)))
			}
		}
		if enters {
			g.listTree(e.ID, name+"/", paths)
		}
	}
}

const catFileUsage = `git cat-file (OPTION | TYPE) OBJECT
Print an object, or facts about it.

  -p                        its content, in readable form
  -t                        its type
  -s                        its size
  -e                        nothing; fail if there is none
      --batch[=FORMAT]        read names, and print facts and content for each
      --batch-check[=FORMAT]  only the facts
Unsupported: --batch-all-objects --textconv --filters
`

func (g *git) catFile() {
	if option, given := g.o.Get("batch", "batch-check"); given {
		g.catBatch(cmp.Or(option.Value, "%(objectname) %(objecttype) %(objectsize)"), option.Name == "batch")
		return
	}
	mode := g.o.Last("p", "t", "s", "e")
	args := g.need(choose(mode == "", 2, 1), choose(mode == "", 2, 1))
	name := args[len(args)-1]
	id, found := g.Resolve(name)
	kind := g.Kind(id)
	switch {
	case !found && strings.Contains(name, ":"):
		g.unknownRevision(name)
	case found && mode == "e":
		exit(choose(kind == "", 1, 0))
	case !found || kind == "":
		fatalf("Not a valid object name %s", name)
	case mode == "":
		g.Stdout.Print(g.Object(g.resolve(name, args[0], "git cat-file %s: bad file"), args[0]))
	case mode == "t":
		g.Stdout.Println(kind)
	case mode == "s":
		g.Stdout.Printf("%d\n", len(g.Object(id, kind)))
	case kind == "tree":
		for e := range g.Tree(id) {
			g.Stdout.Printf("%06o %s %s\t%s\n", e.Mode, e.Kind(), e.ID, g.quote(e.Path))
		}
	default:
		g.Stdout.Print(g.Object(id, kind))
	}
}

func (g *git) catBatch(format string, withContent bool) {
	for line := range g.MustInput("-").Lines('\n') {
		name, rest := string(line), ""
		if strings.Contains(format, "%(rest)") {
			name, rest, _ = strings.Cut(name, " ")
		}
		id, found := g.Resolve(name)
		if !found || g.Kind(id) == "" {
			g.Stdout.Println(name, " missing")
			continue
		}
		g.Scope(func() {
			data := g.Object(id, g.Kind(id))
			g.Stdout.Println(strings.NewReplacer("%(objectname)", id.String(), "%(objecttype)", g.Kind(id), "%(objectsize)", fmt.Sprint(len(data)), "%(rest)", rest).Replace(format))
			if withContent {
				g.Stdout.Println(data)
			}
		})
	}
}

const hashObjectUsage = `git hash-object [OPTION]... [FILE]...
Print the ids that files would have as objects.

  -w                 store them
  -t TYPE            as objects of this type, not blobs
      --stdin        hash standard input
      --stdin-paths  read the names of the files from it
      --no-filters   do not convert line ends
`

func (g *git) hashObject() {
	kind, names := g.o.Choice("t", "-t", "blob", "blob", "tree", "commit", "tag"), append(choose(g.o.Has("stdin"), []string{"-"}, nil), g.operands()...)
	if g.require(choose(g.o.Has("w"), repository, nothing)); g.o.Has("stdin-paths") {
		names = strings.FieldsFunc(g.readFile("-"), func(c rune) bool { return c == '\n' })
	}
	for _, name := range names {
		g.Scope(func() {
			text := g.readFile(name)
			if path, inside := strings.CutPrefix(g.FS.Abs(name), g.Root+"/"); inside && name != "-" && kind == "blob" && g.Root != "" && !g.o.Has("no-filters") {
				text = g.ToStore(path, text)
			}
			g.Stdout.Println(choose(g.o.Has("w"), g.Store, repo.Hash)(kind, text).String())
		})
	}
}

const mergeBaseUsage = `git merge-base [OPTION]... COMMIT COMMIT...
Print the best common ancestor.

  -a, --all          all of them
      --is-ancestor  succeed only if the first commit leads to the second
Unsupported: --fork-point --octopus --independent
`

func (g *git) mergeBase() {
	ids := mapSlice(g.need(2, 1<<30), func(name string) repo.ID { return g.resolve(name, "commit", "Not a valid object name %s") })
	if g.o.Has("is-ancestor") {
		exit(choose(g.IsAncestor(ids[0], ids[1]), 0, 1))
	}
	bases := g.MergeBases(ids[0], ids[1:]...)
	if len(bases) == 0 {
		exit(1)
	}
	for _, id := range choose(g.o.Has("a"), bases, bases[:1]) {
		g.Stdout.Println(id.String())
	}
}

const checkIgnoreUsage = `git check-ignore [OPTION]... PATH...
Print the paths that .gitignore files exclude.

  -v, --verbose       with the pattern that decides
  -n, --non-matching  and the paths that none matches
      --stdin         read the paths from standard input
      --no-index      judge tracked files too
  -q, --quiet         print nothing
`

func (g *git) checkIgnore() {
	names := g.operands()
	if g.o.Has("stdin") {
		names = strings.FieldsFunc(g.readFile("-"), func(c rune) bool { return c == '\n' })
	} else if len(names) == 0 {
		fatalf("no path specified")
	}
	g.Status = 1
	for _, name := range names {
		path := strings.TrimSuffix(g.Within(name), "/")
		info := g.Lstat(path)
		source, line, pattern := g.IgnoreRule(path, info != nil && info.IsDir() || strings.HasSuffix(name, "/"))
		if line > 0 && (g.o.Has("no-index") || g.Index().Files.Get(path).Mode == 0) && (g.o.Has("v") || pattern[0] != '!') {
			g.sayf("%s%s", choose(g.o.Has("v"), fmt.Sprintf("%s:%d:%s\t", source, line, pattern), ""), g.quote(name))
			g.Status = 0
		} else if g.o.Has("n") {
			g.sayf("::\t%s", g.quote(name))
		}
	}
}
