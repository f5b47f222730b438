package git

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/vsh/vsh/proc"
)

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
		names = g.readNames("-")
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

const checkAttrUsage = `git check-attr (-a | ATTRIBUTE...) [--] PATH...
Print what .gitattributes files say of paths.

  -a, --all  every attribute that they have
Unsupported: --stdin --cached -z
`

func (g *git) checkAttr() {
	names, paths := g.o.Args, g.paths
	if g.o.Has("a") {
		names, paths = nil, g.need(1, proc.Any)
	} else if !g.hasDashes {
		names, paths = g.need(2, proc.Any)[:1], g.o.Args[1:]
	}
	for _, path := range paths {
		for _, name := range choose(g.o.Has("a"), g.AttributeNames(g.Within(path)), names) {
			if state := g.Attribute(g.Within(path), name); state != "" || !g.o.Has("a") {
				g.Stdout.Println(g.quote(path), ": ", name, ": ", cmp.Or(state, "unspecified"))
			}
		}
	}
}
