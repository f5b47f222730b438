package git

import (
	"cmp"
	"fmt"
	"io"
	"mime"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/diff"
)

const amDir = "rebase-apply/"

const amUsage = `git am [OPTION]... [MAILBOX]...
Commit the patches that format-patch wrote.

  -3, --3way     merge, if the patch names its base
  -s, --signoff  add a Signed-off-by line
  -k, --keep     keep [PATCH] in the subject
      --committer-date-is-author-date  date each commit as its author did
      --whitespace=ACTION  as for apply
      --ignore-whitespace  the same
  -r, --continue, --resolved  commit the index in place of the patch that failed, and go on
      --skip     pass over that patch
      --abort    go back to how things were
      --quit     stop, and leave things as they are
      --show-current-patch[=PART]  print that mail
  -q, --quiet    print nothing
Unsupported: -i --interactive --reject -p --directory
`

func mailName(n int) string { return fmt.Sprintf("%s%04d", amDir, n) }

func (g *git) am() {
	if action := g.o.Last("r", "skip", "abort", "quit", "show-current-patch"); action != "" {
		g.resumeMails(action)
		return
	} else if g.Has(amDir) {
		fatalf("previous rebase directory .git/rebase-apply still exists but mbox given.")
	}
	var mails []string
	empty := true
	for _, name := range choose(len(g.operands()) == 0, []string{"-"}, g.operands()) {
		text := g.readFile(name)
		empty = empty && text == ""
		if first, _, _ := strings.Cut(text, "\n"); strings.HasSuffix(first, "\r") { // as git does, since mail has CRLF on the way
			text = strings.ReplaceAll(text, "\r\n", "\n")
		}
		for i, mail := range strings.Split(text, " Mon Sep 17 00:00:00 2001\n") {
			if i > 0 || strings.Contains(mail, "\nSubject: ") {
				mails = append(mails, mail)
			}
		}
	}
	if mails == nil && !empty {
		g.failf(exitFatal, "Patch format detection failed.")
	}
	for i, mail := range mails {
		g.Write(mailName(i+1), mail)
	}
	g.Write(amDir+"applying", "")
	g.Write(amDir+"last", strconv.Itoa(len(mails))+"\n")
	g.Write(amDir+"start", g.Head().String()+"\n")
	if g.saveOptions(amDir); !g.Head().IsZero() {
		g.Write("ORIG_HEAD", g.Head().String()+"\n")
	}
	g.Write(amDir+"next", "1\n")
	if dirty := g.stagedPaths(); dirty != nil {
		g.Write(amDir+"dirtyindex", "t\n")
		fatalf("Dirty index: cannot apply patches (dirty: %s)", strings.Join(dirty, " "))
	}
	g.applyMails(1)
}

func (g *git) applyMails(from int) {
	for n := from; g.Has(mailName(n)); n++ {
		g.Write(amDir+"next", strconv.Itoa(n)+"\n")
		c := g.readMail(g.Read(mailName(n)))
		if g.sayf("Applying: %s", c.Subject()); !g.applyMail(g.Path(mailName(n)), c.Subject()) {
			g.Stdout.Printf("Patch failed at %04d %s\n", n, c.Subject())
			g.hint("amworkdir", "Use 'git am --show-current-patch=diff' to see the failed patch")
			g.stopMails()
		}
		g.commitMail(c)
	}
	g.Remove(amDir)
}

func (g *git) stopMails() {
	g.Stdout.Println(`When you have resolved this problem, run "git am --continue".`, "\n", `If you prefer to skip this patch, run "git am --skip" instead.`, "\n",
		`To restore the original branch and stop patching, run "git am --abort".`)
	exit(exitFatal)
}

func (g *git) commitMail(c *repo.Commit) {
	c.Tree, c.Parents, c.Committer = g.StoreTree(g.Index().Files), choose(g.Head().IsZero(), nil, []repo.ID{g.Head()}), g.identity("committer")
	if g.o.Has("committer-date-is-author-date") {
		c.Committer = c.Committer.At(c.Author.Time())
	}
	g.record(c, "am")
}

func (g *git) applyMail(file, subject string) bool {
	args := append([]string{"--index", "--whitespace=" + g.o.Value("whitespace", "warn")}, choose(g.o.Has("ignore-whitespace"), []string{"--ignore-whitespace"}, nil)...)
	inner := &git{Repo: g.Repo}
	inner.parse("apply", args, applyUsage)
	g.Prefix = "" // a mail's names are from the top
	a := &applier{git: inner, drafts: map[string]*draft{}, indexed: true, silent: g.o.Has("3")}
	patches := a.read(file, true)
	if !slices.ContainsFunc(patches, func(f *filePatch) bool { return !a.try(f) }) {
		a.write()
		return true
	}
	return g.o.Has("3") && g.mergeMail(a, patches, subject)
}

// mergeMail applies patches to the blobs that they name, and merges the outcome.
func (g *git) mergeMail(a *applier, patches []*filePatch, subject string) bool {
	var before, after repo.Files
	ours := g.Index().Files
	for _, f := range patches {
		old, d := ours.Get(f.names[0]), &draft{}
		if f.names[0] != "" && f.ids[0] != "" {
			var found bool
			if old.ID, found = g.ResolveAs(f.ids[0], "blob"); !found {
				g.notef("error: sha1 information is lacking or useless (%s).\nerror: could not build fake ancestor", f.names[0])
				return false
			}
			old.Mode = cmp.Or(f.modes[0], repo.Regular)
		}
		if g.Hidden(f.names[0]) || g.Hidden(f.names[1]) || !a.patch(f, g.Content(old), d, false) {
			g.notef("error: Did you hand edit your patch?\nIt does not apply to blobs recorded in its index.")
			return false
		}
		if f.names[0] != "" {
			before = append(before, old)
		}
		if f.names[1] != "" {
			after = append(after, repo.Entry{Path: f.names[1], Mode: cmp.Or(f.modes[1], old.Mode), ID: g.Store("blob", d.text)})
		}
	}
	before, after = repo.Files{}.With(before), repo.Files{}.With(after)
	g.sayf("Using index info to reconstruct a base tree...")
	for _, c := range g.Compare(ours, before, nil) {
		if c.Status != 'D' {
			g.sayf("%c\t%s", c.Status, g.quote(c.New.Path))
		}
	}
	g.sayf("Falling back to patching base and 3-way merge...")
	m := g.MergeFiles(before, ours, after, diff.MergeOptions{Ours: "HEAD", Base: "constructed merge base", Theirs: subject})
	if !g.applyMerge(ours, m, !g.quiet) || m.Stages != nil {
		g.notef("error: Failed to merge in the changes.")
		return false
	}
	return true
}

func (g *git) resumeMails(action string) {
	if !g.Has(amDir + "applying") {
		fatalf("Resolve operation not in progress, we are not resuming.")
	}
	g.loadOptions(amDir)
	switch n := repo.Number(g.Read(amDir + "next")); action {
	case "show-current-patch":
		mail := g.Read(mailName(n))
		g.Stdout.Print(mail[choose(g.o.Value(action, "") == "diff", strings.Index(mail, "\n---\n")+1, 0):])
	case "skip":
		g.Reset(g.FilesOf(g.Head()), false)
		g.applyMails(n + 1)
	case "r":
		c := g.readMail(g.Read(mailName(n)))
		if g.sayf("Applying: %s", c.Subject()); g.Index().Files.Conflicts() != nil {
			g.Stdout.Println("You still have unmerged paths in your index.")
			g.stopMails()
		} else if g.Staged(g.TreeOf(g.Head()), nil) == nil {
			g.Stdout.Println("No changes - did you forget to use 'git add'?\nIf there is nothing left to stage, chances are that something else\nalready introduced the same changes; you might want to skip this patch.")
			g.stopMails()
		}
		g.commitMail(c)
		g.applyMails(n + 1)
	case "abort":
		start := g.stateID(amDir + "start")
		if g.Has(amDir + "dirtyindex") { // nothing was done
			g.Remove(amDir)
			return
		} else if g.Reset(g.FilesOf(start), false); start.IsZero() {
			g.DeleteRef("refs/heads/" + g.Branch())
		} else {
			g.SetRef("HEAD", start, "am --abort")
		}
		fallthrough
	default:
		g.Remove(amDir)
	}
}

func (g *git) readMail(mail string) *repo.Commit {
	headers, body, _ := strings.Cut(mail, "\n\n")
	header := func(name string) string {
		decoder := mime.WordDecoder{CharsetReader: func(_ string, input io.Reader) (io.Reader, error) { return input, nil }}
		value := repo.Header(strings.ReplaceAll(headers, "\n ", " "), name+":")
		decoded, _ := decoder.DecodeHeader(value)
		return cmp.Or(decoded, value)
	}
	subject, author := header("Subject"), repo.ParseSignature(header("From"))
	if _, rest, ok := strings.Cut(subject, "] "); ok && subject[0] == '[' && !g.o.Has("k") {
		subject = rest
	}
	if name, _, quoted := diff.Unquote(author.Name); quoted {
		author.Name = name
	}
	when, _ := g.ParseDate(header("Date"))
	body, _, _ = strings.Cut("\n"+body, "\n---\n")
	body, _, _ = strings.Cut(body, "\ndiff --git ")
	c := &repo.Commit{Author: author.At(when), Message: tidy(subject + "\n" + body)}
	if g.o.Has("s") {
		c.Message = g.signOff(c.Message)
	}
	return c
}
