package git

import (
	"path"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/git/repo"
	"github.com/vsh/vsh/internal/gitignore"
	"github.com/vsh/vsh/proc"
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
      --ignore-errors, --sparse  ignored
Unsupported: -p --patch -i --interactive -e --edit --pathspec-from-file
`

func (g *git) add() {
	o, spec := g.o, g.Pathspec(g.operands())
	if spec == nil && !o.Has("A", "u") {
		g.notef("Nothing specified, nothing added.")
		g.hint("addemptypathspec", "Maybe you wanted to say 'git add .'?\nTurn this message off by running\n\"git config advice.addEmptyPathspec false\"")
		return
	}
	var updates repo.Files
	for _, row := range repo.Zip(g.Select(g.Index().Files, spec)) {
		staged := row[0]
		e := g.OnDisk(choose(o.Has("renormalize"), repo.Entry{Path: staged.Path, Mode: staged.Mode}, staged))
		if (!e.Same(staged) || staged.Stage != 0 || staged.Intent) && (e.Mode == 0 && !o.Has("no-all") || e.Mode != 0 && !o.Has("N")) || o.Has("chmod") {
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
			updates[i] = repo.Entry{Path: e.Path, Mode: e.Mode, ID: g.Store("blob", ""), Intent: true}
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
		if e.Disk && e.IsFile() && g.Config.Bool("core.safecrlf", true) {
			if change := g.ChangesLineEnds(e.Path); change != "" {
				g.notef("warning: in the working copy of '%s', %s the next time Git touches it", e.Path, change)
			}
		}
		files[i] = g.Absorb(e)
	}
	return files
}

// ignoredAmong returns the ignored files that a Pathspec names, and fails if it names what does not exist.
func (g *git) ignoredAmong(spec repo.Pathspec) (ignored []string) {
	for _, item := range spec.Unmatched() {
		name := strings.TrimSuffix(item.Path, "/")
		if info := g.Lstat(name); g.Hidden(name) {
			fatalf("path '%s' is hidden by the shell's ignore patterns", item.Text)
		} else if info == nil {
			fatalf("pathspec '%s' did not match any files", item.Text)
		} else if name != "" && g.IgnoredAt(name, info.IsDir()) != "" && !g.o.Has("f", "u") {
			ignored = append(ignored, g.IgnoredAt(name, info.IsDir()))
		}
	}
	slices.Sort(ignored)
	return slices.Compact(ignored)
}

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
		disk := g.OnDisk(e)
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

const mvUsage = `git mv [OPTION]... SOURCE... DESTINATION
Move or rename tracked files and folders.

  -f, --force    replace a file that is there
  -k             pass over the moves that cannot be made
  -n, --dry-run  only say what would be moved
  -v, --verbose  say what is moved
`

func (g *git) mv() {
	names := mapSlice(g.need(2, 1<<30), g.Within)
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

const cleanUsage = `git clean [OPTION]... [--] [PATH]...
Delete untracked files.

  -f, --force            really do; twice for other repositories too
  -n, --dry-run          only say what would be deleted
  -d                     folders too
  -x                     ignored files too
  -X                     only ignored files
  -e, --exclude=PATTERN  ignore this too
  -q, --quiet            print nothing
Unsupported: -i --interactive
`

func (g *git) clean() {
	o := g.o
	if !o.Has("f", "n") && g.Config.Bool("clean.requireforce", true) {
		fatalf("clean.requireForce defaults to true and neither -i, -n, nor -f given; refusing to clean")
	}
	folders, paths := o.Has("d") || len(g.operands()) > 0, choose(len(g.operands()) == 0, []string{"."}, g.operands())
	untracked, ignored := g.Others(repo.Scan{Spec: g.Pathspec(paths), Folders: true, Empty: true, Pure: folders, Ignored: true, NoIgnores: o.Has("x"),
		Extra: gitignore.Parse(g.Meter, strings.Join(o.Values("e"), "\n"), 0)})
	for _, name := range choose(o.Has("X"), ignored, untracked) {
		if strings.HasSuffix(name, "/") && (!folders || g.Lstat(name+".git") != nil && len(o.Values("f")) < 2) {
			continue
		}
		if g.sayf("%s %s", choose(o.Has("n"), "Would remove", "Removing"), g.quote(g.Relative(name))); o.Has("n") {
			continue
		} else if err := g.FS.RemoveAll(g.Full(name)); err != nil {
			g.notef("warning: failed to remove %s: %s", name, proc.Reason(err))
			g.Status = 1
		}
	}
}

const updateIndexUsage = `git update-index [OPTION]... [--] [FILE]...
Change entries of the index.

      --add                  allow new files
      --remove               allow files that are gone
      --force-remove         remove the entries even so
      --chmod=MODE           set +x or -x
      --assume-unchanged     take the files to be unchanged
      --no-assume-unchanged  do not
      --skip-worktree        leave the files in the work tree alone
      --no-skip-worktree     do not
      --refresh, --really-refresh  say which files need an update
  -q, --quiet                do not
Unsupported: --cacheinfo --index-info --stdin
`

func (g *git) updateIndex() {
	o, updates := g.o, repo.Files(nil)
	for _, name := range mapSlice(g.operands(), g.Within) {
		e := g.Index().Files.Get(name)
		switch disk := g.OnDisk(e); {
		case g.Hidden(name) || !repo.IsSafePath(name) || e.Mode == 0 && !o.Has("add", "force-remove") || disk.Mode == 0 && !o.Has("remove", "force-remove"):
			fatalf("Unable to process path %s", name)
		case o.Has("force-remove"):
			e.Mode = 0
		case o.Has("assume-unchanged", "no-assume-unchanged", "skip-worktree", "no-skip-worktree"):
			e = e.Flagged(g.toggled("assume-unchanged", "no-assume-unchanged", e.Assume), g.toggled("skip-worktree", "no-skip-worktree", e.Skip))
		default:
			if e = g.Absorb(disk); o.Has("chmod") && e.IsFile() {
				e.Mode = choose[uint32](o.Value("chmod", "") == "+x", repo.Executable, repo.Regular)
			}
		}
		updates = append(updates, e)
	}
	if updates != nil {
		g.Stage(updates)
	}
	if o.Has("refresh") && !g.quiet {
		for _, c := range g.Unstaged(nil) {
			g.Stdout.Println(c.New.Path, ": needs ", choose(c.Status == 'U', "merge", "update"))
			g.Status = 1
		}
	}
}
