package git

import (
	"path"
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/proc"
)

const mvUsage = `git mv [OPTION]... SOURCE... DESTINATION
Move or rename tracked files and folders.

  -f, --force    replace a file that is there
  -k             pass over the moves that cannot be made
  -n, --dry-run  only say what would be moved
  -v, --verbose  say what is moved
`

func (g *git) mv() {
	names := mapSlice(g.need(2, proc.Any), g.Within)
	target, index := names[len(names)-1], g.Index().Files
	info := g.Lstat(strings.TrimSuffix(target, "/"))
	into := info != nil && info.IsDir()
	if !into && len(names) > 2 {
		fatalf("destination '%s' is not a directory", target)
	}
	var moves [][2]string
	for _, from := range names[:len(names)-1] {
		from, to := strings.TrimSuffix(from, "/"), choose(into, path.Join(target, path.Base(from)), target)
		if g.o.Has("n") {
			g.Stdout.Printf("Checking rename of '%s' to '%s'\n", from, to)
		}
		if fault := g.moveFault(from, to); fault == "" {
			moves = append(moves, [2]string{from, strings.TrimSuffix(to, "/")})
		} else if !g.o.Has("k") {
			fatalf("%s, source=%s, destination=%s", fault, from, to)
		}
	}
	for _, move := range moves {
		if g.o.Has("n", "v") {
			g.Stdout.Println("Renaming ", move[0], " to ", move[1])
		}
		if g.o.Has("n") {
			continue
		}
		g.CheckWritable()
		if err := g.FS.Rename(g.Full(move[0]), g.Full(move[1])); err != nil {
			fatalf("renaming '%s' failed: %v", move[0], err)
		}
		var updates repo.Files
		for _, e := range slices.Concat(index.Stages(move[0]), index.Under(move[0])) {
			updates = append(updates, repo.Entry{Path: e.Path}, repo.Entry{Path: move[1] + e.Path[len(move[0]):], ID: e.ID, Mode: e.Mode, Intent: e.Intent})
		}
		g.Stage(updates)
	}
}

func (g *git) moveFault(from, to string) string {
	index, source, target := g.Index().Files, g.Lstat(from), g.Lstat(strings.TrimSuffix(to, "/"))
	switch {
	case source == nil:
		return "bad source"
	case strings.HasPrefix(to+"/", from+"/"):
		return "can not move directory into itself"
	case !repo.IsSafePath(strings.TrimSuffix(to, "/")):
		return "invalid path"
	case source.IsDir() && target != nil:
		return "cannot move directory over file"
	case source.IsDir():
		return choose(len(index.Under(from)) == 0 && index.Get(from).Mode == 0, "source directory is empty", "")
	case index.Get(from).Mode == 0:
		return "not under version control"
	case index.Get(from).Stage != 0:
		return "conflicted"
	case target != nil && !g.o.Has("f"):
		return "destination exists"
	}
	return choose(strings.HasSuffix(to, "/"), "destination directory does not exist", "")
}
