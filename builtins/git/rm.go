package git

import (
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
)

const rmUsage = `git rm [OPTION]... [--] PATH...
Remove files from the index and the work tree.

      --cached          from the index only
  -r                    whole folders
  -f, --force           even if changes would be lost
  -n, --dry-run         only say what would be removed
      --ignore-unmatch  succeed if a path matches nothing
  -q, --quiet           print nothing
`

func (g *git) rm() {
	spec := g.Pathspec(g.operands())
	if spec == nil {
		fatalf("No pathspec was given. Which files should I remove?")
	}
	files := g.Select(g.Index().Files, spec)
	for _, item := range spec {
		if dir := strings.TrimSuffix(item.Path, "/"); !item.Matched && !item.Exclude && !g.o.Has("ignore-unmatch") {
			fatalf("pathspec '%s' did not match any files", item.Text)
		} else if !g.o.Has("r") && !item.Exclude && (dir == "" || len(files.Under(dir)) > 0) {
			fatalf("not removing '%s' recursively without -r", item.Text)
		}
	}
	if !g.o.Has("f") {
		g.checkRemovable(files)
	}
	var gone repo.Files
	for name := range repo.Zip(files) {
		g.sayf("rm '%s'", name)
		gone = append(gone, repo.Entry{Path: name})
	}
	if g.o.Has("n") || gone == nil {
		return
	} else if !g.o.Has("cached") {
		g.Update(gone)
	}
	g.Stage(gone)
}

func (g *git) checkRemovable(files repo.Files) {
	head, cached := g.FilesOf(g.Head()), g.o.Has("cached")
	var lists [3][]string
	for _, e := range files {
		disk := g.AtRisk(e)
		switch changed, staged := !disk.Same(e), !head.Get(e.Path).Same(e); {
		case disk.Mode == 0 || e.Stage != 0 || cached && e.Intent:
		case changed && staged:
			lists[0] = append(lists[0], e.Path)
		case staged && !cached:
			lists[1] = append(lists[1], e.Path)
		case changed && !cached:
			lists[2] = append(lists[2], e.Path)
		}
	}
	for i, fault := range []string{"staged content different from both the\nfile and the HEAD", "changes staged in the index", "local modifications"} {
		if lists[i] != nil {
			g.notef("error: the following %s %s:\n    %s\n(use %s-f to force removal)", choose(len(lists[i]) == 1, "file has", "files have"), fault,
				strings.Join(lists[i], "\n    "), choose(i == 0, "", "--cached to keep the file, or "))
			defer exit(1)
		}
	}
}
