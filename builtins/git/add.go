package git

import (
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
)

const addUsage = `git add [OPTION]... [--] [PATH]...
Stage the files as they are now.

  -A, --all            all files, if no path is given
  -u, --update         only tracked files
  -f, --force          ignored files too
  -N, --intent-to-add  note only that the files will be added
      --no-all, --ignore-removal  do not stage deletions
      --chmod=MODE     stage them with +x or -x
      --renormalize    convert their line ends again
  -n, --dry-run        only say what would be staged
  -v, --verbose        say what is staged
      --sparse         ignored
  -p, --patch          ask which changes to stage
      --pathspec-from-file=FILE  read the paths from FILE
Unsupported: --ignore-errors -i --interactive -e --edit --refresh --pathspec-file-nul
`

func (g *git) add() {
	o, paths := g.o, g.operands()
	if o.Has("pathspec-from-file") {
		paths = g.readNames(o.Value("pathspec-from-file", ""))
	}
	spec := g.Pathspec(paths)
	if o.Has("p") {
		g.askHunks(staging, spec)
		return
	} else if spec == nil && !o.Has("A", "u") {
		g.notef("Nothing specified, nothing added.")
		g.hint("addemptypathspec", "Maybe you wanted to say 'git add .'?\nTurn this message off by running\n\"git config advice.addEmptyPathspec false\"")
		return
	}
	var updates repo.Files
	g.Renormalizes = o.Has("renormalize")
	for _, row := range repo.Zip(g.Select(g.Index().Files, spec)) {
		staged := row[0]
		e := g.OnDisk(choose(o.Has("renormalize"), repo.Entry{Path: staged.Path, Mode: staged.Mode}, staged))
		if (!e.Same(staged) || staged.Stage != 0 || staged.Intent) && (e.Mode == 0 && !o.Has("no-all") || e.Mode != 0 && (!o.Has("N") || staged.Stage != 0)) || o.Has("chmod") {
			updates = append(updates, e)
		}
	}
	if !o.Has("u", "renormalize") {
		untracked, _ := g.Others(repo.Scan{Spec: spec, NoIgnores: o.Has("f")})
		for _, name := range untracked {
			updates = append(updates, g.newEntry(name))
		}
	}
	ignored := g.ignoredAmong(spec)
	for i, e := range updates {
		if o.Has("n", "v") {
			g.Stdout.Println(choose(e.Mode == 0, "remove", "add"), " '", e.Path, "'")
		}
		if o.Has("chmod") && e.IsFile() {
			updates[i].Mode = choose[uint32](o.Choice("chmod", "--chmod", "", "+x", "-x") == "+x", repo.Executable, repo.Regular)
		}
		if o.Has("N") && e.Mode != 0 {
			updates[i] = g.intentToAdd(e)
		}
	}
	if !o.Has("n") && updates != nil {
		g.CheckWritable()
		g.Stage(g.absorb(updates))
	}
	if ignored != nil {
		g.notef("The following paths are ignored by one of your .gitignore files:\n%s", strings.Join(ignored, "\n"))
		g.hint("addignoredfile", "Use -f if you really want to add them.\nTurn this message off by running\n\"git config advice.addIgnoredFile false\"")
		exit(1)
	}
}

func (g *git) intentToAdd(e repo.Entry) repo.Entry {
	return repo.Entry{Path: e.Path, Mode: e.Mode, ID: g.Store("blob", ""), Intent: true}
}

func (g *git) newEntry(name string) repo.Entry {
	e := g.OnDisk(repo.Entry{Path: strings.TrimSuffix(name, "/")})
	switch e.Mode {
	case 0:
		g.failf(exitFatal, "error: '%s' does not have a commit checked out\nfatal: adding files failed", name)
	case repo.Gitlink:
		g.notef("warning: adding embedded git repository: %s", e.Path)
	}
	return e
}

// absorb stores the content of entries from the work tree.
func (g *git) absorb(files repo.Files) repo.Files {
	for i, e := range files {
		if e.Disk && e.IsFile() && g.Config.Bool("core.safecrlf", true) && !g.Renormalizes {
			g.checkLineEnds(e.Path)
		}
		files[i] = g.Absorb(e)
	}
	return files
}

func (g *git) checkLineEnds(name string) {
	from, to := g.ChangesLineEnds(name)
	switch {
	case from == "":
	case g.Config.Bool("core.safecrlf", false) && g.Config.Get("core.safecrlf") != "warn":
		fatalf("%s would be replaced by %s in %s", from, to, name)
	default:
		g.notef("warning: in the working copy of '%s', %s will be replaced by %s the next time Git touches it", name, from, to)
	}
}

// ignoredAmong returns the ignored files that a Pathspec names, and fails if it names what does not exist.
func (g *git) ignoredAmong(spec repo.Pathspec) (ignored []string) {
	for _, item := range spec.Unmatched() {
		name := strings.TrimSuffix(item.Path, "/")
		if info := g.Lstat(name); g.Hidden(name) {
			g.RefuseHidden(name)
		} else if info == nil {
			fatalf("pathspec '%s' did not match any files", item.Text)
		} else if name != "" && g.IgnoredAt(name, info.IsDir()) != "" && !g.o.Has("f", "u") {
			ignored = append(ignored, g.IgnoredAt(name, info.IsDir()))
		}
	}
	slices.Sort(ignored)
	return slices.Compact(ignored)
}
