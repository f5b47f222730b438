package git

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/proc"
)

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
      --format=TEMPLATE  print fields: %(objectmode), %(objecttype), %(objectname), %(objectsize) and %(path)
`

func (g *git) lsTree() {
	args := g.need(1, proc.Any)
	tree := g.resolve(args[0], "tree", "Not a valid object name %s")
	if g.o.Has("full-tree") || g.Above != "" && strings.Contains(args[0], ":") {
		g.Prefix = ""
	}
	g.listTree(tree, "", g.ShowsIn(args[0]), mapSlice(choose(len(args) == 1, []string{"."}, args[1:]), g.Within))
}

func (g *git) listTree(tree repo.ID, dir string, shows func(repo.Entry) bool, paths []string) {
	g.Meter.Call()
	defer g.Meter.Return()
	o := g.o
	for e := range g.Tree(tree) {
		name, isTree := dir+e.Path, e.Mode == repo.Folder
		leads := isTree && slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(path, name+"/") })
		selected := slices.ContainsFunc(paths, func(path string) bool {
			return path == "" || name == path || strings.HasPrefix(name, strings.TrimSuffix(path, "/")+"/")
		})
		if !(leads || selected) || !shows(repo.Entry{Path: name, ID: e.ID, Mode: e.Mode}) {
			continue
		}
		enters := leads || isTree && selected && o.Has("r")
		if (!enters || o.Has("t") || o.Has("d") && o.Has("r")) && (e.Kind() != "blob" || !o.Has("d")) {
			id, size := g.Abbrev(e.ID, g.abbrevOr(40)), choose(o.Has("l"), "       -", "")
			if o.Has("l") && e.Kind() == "blob" {
				g.Scope(func() { size = fmt.Sprintf(" %7d", len(g.Content(e))) })
			}
			if o.Has("format") {
				g.printFields(e, id, choose(o.Has("full-name"), name, g.Relative(name)))
			} else if o.Has("object-only") {
				g.printPath("", id)
			} else {
				g.printPath(choose(o.Has("name-only"), "", fmt.Sprintf("%06o %s %s%s\t", e.Mode, e.Kind(), id, size)), choose(o.Has("full-name"), name, g.Relative(name)))
			}
		}
		if enters {
			g.listTree(e.ID, name+"/", shows, paths)
		}
	}
}

// printFields prints an entry by the template of --format.
func (g *git) printFields(e repo.Entry, id, name string) {
	size := func() (text string) {
		g.Scope(func() { text = strconv.Itoa(len(g.Content(choose(e.Kind() == "blob", e, repo.Entry{})))) })
		return choose(e.Kind() == "blob", text, "-")
	}
	fields := map[string]string{"objectmode": fmt.Sprintf("%06o", e.Mode), "objecttype": e.Kind(), "objectname": id, "stage": strconv.Itoa(int(e.Stage)), "path": choose(g.o.Has("z"), name, g.quote(name))}
	for rest := g.o.Value("format", ""); rest != ""; {
		plain, after, isField := strings.Cut(rest, "%(")
		field, after, _ := strings.Cut(after, ")")
		if rest = after; strings.HasPrefix(field, "objectsize") {
			fields[field] = fmt.Sprintf("%*s", choose(field == "objectsize:padded", 7, 0), size())
		} else if isField && fields[field] == "" {
			fatalf("bad format: %%(%s)", field)
		}
		g.Stdout.Print(strings.NewReplacer("%%", "%", "%n", "\n").Replace(expandBytes(plain, "%x")), fields[field])
	}
	g.Stdout.Print(choose(g.o.Has("z"), "\x00", "\n"))
}

const catFileUsage = `git cat-file (OPTION | TYPE) OBJECT
Print an object, or facts about it.

  -p                        its content, in readable form
  -t                        its type
  -s                        its size
  -e                        nothing; fail if there is none
      --batch[=FORMAT]        read names, and print facts and content for each
      --batch-check[=FORMAT]  only the facts
      --batch-all-objects     take every object, and read no names
Unsupported: --textconv --filters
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
		g.Stdout.Print(g.Shown(name, g.resolve(name, args[0], "git cat-file %s: bad file"), args[0]))
	case mode == "t":
		g.Stdout.Println(kind)
	case mode == "s":
		g.Stdout.Printf("%d\n", len(g.Shown(name, id, kind)))
	case kind == "tree":
		for e := range g.ShownEntries(name, id) {
			g.Stdout.Printf("%06o %s %s\t%s\n", e.Mode, e.Kind(), e.ID, g.quote(e.Path))
		}
	default:
		g.Stdout.Print(g.Object(id, kind))
	}
}

func (g *git) catBatch(format string, withContent bool) {
	lines := g.MustInput("-").Lines('\n')
	if g.o.Has("batch-all-objects") {
		if g.Sealed() {
			fatalf("cannot read every object: those of %s are sealed, as they may hold files that the shell hides", g.Common)
		}
		lines = slices.Values(mapSlice(slices.CompactFunc(g.Inventory(), func(a, b repo.Stored) bool { return a.ID == b.ID }), func(o repo.Stored) []byte { return []byte(o.String()) }))
	}
	for line := range lines {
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
			data := g.Shown(name, id, g.Kind(id))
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
		names = g.readNames("-")
	}
	for _, name := range names {
		g.Scope(func() {
			text := g.readFile(name)
			if path, inside := strings.CutPrefix(g.FS.Abs(name), g.Root+"/"); inside && name != "-" && kind == "blob" && g.Root != "" && !g.o.Has("no-filters") {
				if g.o.Has("w") {
					g.Prepare(g.Above+path, text)
				}
				text = g.ToStore(g.Above+path, text)
			}
			g.Stdout.Println(choose(g.o.Has("w"), g.Store, repo.Hash)(kind, text).String())
		})
	}
}

const commitTreeUsage = `git commit-tree [OPTION]... TREE
Make a commit of a tree, and print its id.

  -p PARENT  give it a parent
  -m TEXT    a paragraph of the message
  -F FILE    read the message from FILE, not standard input
`

func (g *git) commitTree() {
	const unknown = "not a valid object name %s"
	c := &repo.Commit{Tree: g.resolve(g.need(1, 1)[0], "tree", unknown), Author: g.identity("author"), Committer: g.identity("committer")}
	c.Parents = slices.Compact(mapSlice(g.o.Values("p"), func(name string) repo.ID { return g.resolve(name, "commit", unknown) }))
	message, given := g.givenMessage()
	if c.Message = strings.TrimSuffix(message, "\n") + "\n"; !given {
		c.Message = g.readFile("-")
	}
	g.Stdout.Println(g.StoreCommit(c).String())
}
