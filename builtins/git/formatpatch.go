package git

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/proc"
)

const formatPatchUsage = `git format-patch [OPTION]... (SINCE | RANGE | -NUM [COMMIT]) [--] [PATH]...
Write each commit as a mail.

      --stdout                 print them, and make no files
  -o, --output-directory=DIR   put the files in DIR
      --root                   start from the first commit
  -n, --numbered               write [PATCH 1/1] even for one
  -N, --no-numbered            never number them
      --start-number=N         count from N
      --subject-prefix=TEXT    in place of PATCH
  -v, --reroll-count=N         mark them as version N
  -k, --keep-subject           add nothing to the subject
      --signoff                add a Signed-off-by line
      --no-stat                do not list the changed files
      --no-signature           do not end with git's version
      --zero-commit            hide the commit's id
  -q, --quiet                  do not print the files' names
Unsupported: --cover-letter --thread --attach --base --to --cc` + walkOptions + diffOptions

func (g *git) formatPatch() {
	o, numbered := g.o, g.takeNumbered()
	revisions, paths := g.splitRevisions()
	if len(revisions) == 1 && !strings.Contains(revisions[0], "..") && !strings.HasSuffix(revisions[0], "^!") && !o.Has("root", "NUM", "max-count") {
		revisions = []string{revisions[0] + "..HEAD"}
	} else if len(revisions) == 0 && !o.Has("root", "NUM", "max-count") {
		return
	}
	h := g.newHistory(revisions, paths)
	h.keep(func(n *repo.Node) bool { return len(n.Parents) < 2 })
	commits, d := slices.Collect(h.commits(true)), g.differFromOptions(choose(o.Has("no-stat"), 0, showStat|showSummary))
	slices.Reverse(commits)
	if d.Literals, d.stat.width = true, 72; o.Has("U") {
		d.shapes |= showStat | showSummary
	}
	d.shapes |= showPatch
	d.useColor(g.painter(""))
	first, version := o.Int("start-number", 1, 0, "number"), choose(o.Has("v"), "v"+o.Value("v", ""), "")
	last := first + len(commits) - 1
	for i, c := range commits {
		tag := strings.TrimSpace(o.Value("subject-prefix", "PATCH") + " " + version)
		if numbered || len(commits) > 1 && !o.Has("N") {
			tag += fmt.Sprintf(" %0*d/%d", digitsOf(last), first+i, last)
		}
		if o.Has("stdout") {
			g.Stdout.Print(choose(i > 0, "\n", ""))
			g.Scope(func() { d.mail(c.Commit, tag, h.walk.Paths) })
			continue
		}
		name := fmt.Sprintf("%s%04d-%s", choose(version == "", "", version+"-"), first+i, fileNameOf(c.Message))
		name = proc.JoinPath(o.Value("o", ""), name[:min(len(name), 57)]+".patch")
		_ = g.FS.MkdirAll(o.Value("o", "."), 0o777) // the next step reports a failure
		file, err := g.Create(name)
		if err != nil {
			fatalf("cannot open patch file %s: %v", name, err)
		}
		out := g.NewWriter(file)
		d.out = out
		d.mail(c.Commit, tag, h.walk.Paths)
		_, _ = out.Close(), file.Close()
		g.sayf("%s", name)
	}
}

// takeNumbered reports whether -n was given, and removes it lest it be taken for a count of commits.
func (g *git) takeNumbered() bool {
	given := g.o.Has("n")
	g.o.All = slices.DeleteFunc(g.o.All, func(option proc.Option) bool { return option.Name == "n" })
	return given
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool { return c >= utf8.RuneSelf })
}

// mailHeader appends text to the start of a header, folded and if need be encoded as mail requires.
func mailHeader(line, text, plain string) (folded string) {
	if isASCII(text) && !strings.Contains(text, "=?") {
		for i, word := range strings.Split(text, " ") {
			if i > 0 && len(line)+1+len(word) > 78 {
				folded, line = folded+line+"\n", ""
			}
			line += choose(i > 0, " ", "") + word
		}
		return folded + line
	}
	line += "=?UTF-8?q?"
	for _, c := range text {
		code := string(c)
		if c <= ' ' || c > '~' || strings.ContainsRune("=?_"+plain, c) {
			code = "=" + strings.ReplaceAll(fmt.Sprintf("% X", code), " ", "=")
		}
		if len(line)+len(code)+2 > 76 {
			folded, line = folded+line+"?=\n", " =?UTF-8?q?"
		}
		line += code
	}
	return folded + line + "?="
}

func (d *differ) mail(c *repo.Commit, tag string, spec repo.Pathspec) {
	const specials = `()<>[]:;@,."\`
	message, name := c.Message, c.Author.Name
	if d.o.Has("signoff") {
		message = d.signOff(message)
	}
	if isASCII(name) && strings.ContainsAny(name, specials) {
		name = `"` + strings.NewReplacer(`"`, `\"`, `\`, `\\`).Replace(name) + `"`
	}
	subject, body := repo.SplitMessage(message)
	d.out.Printf("From %s Mon Sep 17 00:00:00 2001\n%s <%s>\nDate: %s\n%s\n", choose(d.o.Has("zero-commit"), repo.ID{}, c.ID), mailHeader("From: ", name, specials+"'"), c.Author.Email,
		d.formatDate(c.Author, "rfc"), mailHeader("Subject: "+choose(d.o.Has("k"), "", "["+tag+"] "), subject, ""))
	if !isASCII(message) {
		d.out.Print("MIME-Version: 1.0\nContent-Type: text/plain; charset=UTF-8\nContent-Transfer-Encoding: 8bit\n")
	}
	changes := d.refine(d.CompareTrees(d.TreeOf(c.Parent()), c.Tree, spec))
	d.out.Print("\n", body, choose(len(changes) == 0, "", choose(d.shapes&showStat != 0, "---\n", "\n")))
	if d.show(changes); !d.o.Has("no-signature") {
		d.out.Print("-- \n", version, "\n\n")
	}
}
