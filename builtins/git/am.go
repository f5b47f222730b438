package git

import (
	"cmp"
	"io"
	"mime"
	"strings"

	"github.com/vsh/vsh/internal/diff"
	"github.com/vsh/vsh/internal/git/repo"
)

const amUsage = `git am [OPTION]... [MAILBOX]...
Commit the patches that format-patch wrote. If one does not fit, none is committed.

  -3, --3way     merge, if the patch names its base
  -s, --signoff  add a Signed-off-by line
  -k, --keep     keep [PATCH] in the subject
  -q, --quiet    print nothing
Unsupported: --continue --skip --abort --resolved -i --interactive
`

func (g *git) am() {
	start := g.Head()
	if g.Compare(g.FilesOf(start), g.Index().Files, nil) != nil {
		fatalf("Dirty index: cannot apply patches")
	}
	var mails []string
	for _, name := range choose(len(g.operands()) == 0, []string{"-"}, g.operands()) {
		for i, mail := range strings.Split(g.readFile(name), " Mon Sep 17 00:00:00 2001\n") {
			if i > 0 || strings.Contains(mail, "\nSubject: ") {
				mails = append(mails, mail)
			}
		}
	}
	if mails == nil {
		g.failf(exitFatal, "Patch format detection failed.")
	}
	for i, mail := range mails {
		c := g.readMail(mail)
		g.sayf("Applying: %s", c.Subject())
		g.Write("PATCH", mail)
		status := g.spawn(false, append([]string{"git", "apply", "--index", g.Path("PATCH")}, choose(g.o.Has("3"), []string{"-3"}, nil)...))
		if g.Remove("PATCH"); status != 0 {
			g.resetTo(start, "merge", start.String())
			g.failf(exitFatal, "Patch failed at %04d %s\nNo patch was committed.", i+1, c.Subject())
		}
		c.Tree, c.Parents, c.Committer = g.StoreTree(g.Index().Files), choose(g.Head().IsZero(), nil, []repo.ID{g.Head()}), g.identity("committer")
		g.record(c, "am")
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
	c := &repo.Commit{Author: author.At(when), Message: tidy(subject+"\n"+body, false)}
	if g.o.Has("s") {
		c.Message = g.signOff(c.Message)
	}
	return c
}
