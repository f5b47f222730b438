package git

import (
	"fmt"
	"strings"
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
		names = g.namesFromStdin()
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
