package git

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/gitignore"
)

const lsFilesUsage = `git ls-files [OPTION]... [--] [PATH]...
List the files of the index and the work tree.

  -c, --cached            those in the index, as by default
  -s, --stage             with their modes, ids and stages
  -u, --unmerged          only those in conflict
  -m, --modified          those that are changed
  -d, --deleted           those that are gone
  -o, --others            untracked files
  -i, --ignored           only ignored files
      --exclude-standard  read .gitignore files
  -x, --exclude=PATTERN   ignore this too
  -X, --exclude-from=FILE  and the patterns in FILE
      --directory         list an untracked folder as one
      --no-empty-directory  unless it is empty
      --full-name         print paths from the top
      --error-unmatch     fail if a path is not listed
      --deduplicate       list each file once
  -t                      print a letter for the state
  -v                      the same, in lower case if it is assumed unchanged
  -z                      end names with NUL
      --eol               show the line ends in the index and the work tree
      --abbrev[=N]        shorten ids
      --format=TEMPLATE   print fields: %(objectmode), %(objectname), %(stage) and %(path)
Unsupported: --recurse-submodules --with-tree -k --killed
`

func (g *git) lsFiles() {
	o := g.o
	spec := g.Pathspec(choose(len(g.operands()) == 0, []string{"."}, g.operands()))
	extra, last := gitignore.Parse(g.Meter, strings.Join(append(mapSlice(o.Values("X"), g.readFile), o.Values("x")...), "\n"), 0), ""
	tags, whole, staged := o.Has("t", "v"), o.Has("full-name"), o.Has("s", "u")
	list := func(tag string, e repo.Entry) {
		if tag = choose(tags, choose(e.Assume && o.Has("v"), strings.ToLower(tag), tag)+" ", ""); staged && e.Mode != 0 {
			tag += stageFields(e, g.Abbrev(e.ID, g.abbrevOr(40)))
		}
		if o.Has("eol") {
			g.Scope(func() { tag += g.lineEndFields(e) })
		}
		if o.Has("format") {
			g.printFields(e, g.Abbrev(e.ID, g.abbrevOr(40)), choose(whole, e.Path, g.Relative(e.Path)))
		} else if e.Path != last || !o.Has("deduplicate") {
			g.printPath(tag, choose(whole, e.Path, g.Relative(e.Path)))
		}
		last = e.Path
	}
	if o.Has("o") {
		untracked, ignored := g.Others(repo.Scan{Spec: spec, Folders: o.Has("directory"), Empty: o.Has("directory") && !o.Has("no-empty-directory"),
			Ignored: o.Has("i"), NoIgnores: !o.Has("exclude-standard"), Extra: extra})
		for _, name := range choose(o.Has("i"), ignored, untracked) {
			list("?", repo.Entry{Path: name})
		}
	}
	cached, looks := o.Has("c", "s", "u") || !o.Has("m", "d", "o"), o.Has("m", "d")
	for _, e := range g.Select(g.Index().Files, spec) {
		if o.Has("i") && extra.Match(g.Meter, e.Path, false) != gitignore.Ignored && (!o.Has("exclude-standard") || g.IgnoredAt(e.Path, false) == "") {
			continue
		} else if cached && (e.Stage != 0 || !o.Has("u")) {
			list(choose(e.Stage != 0, "M", choose(e.Skip, "S", "H")), e)
		}
		if !looks {
			continue
		}
		disk := g.OnDisk(e)
		if o.Has("d") && disk.Mode == 0 {
			list("R", e)
		}
		if o.Has("m") && !disk.Same(e) {
			list("C", e)
		}
	}
	if o.Has("error-unmatch") && len(spec.Unmatched()) > 0 {
		defer g.notef("Did you forget to 'git add'?")
		g.requireMatches(spec)
	}
}

func stageFields(e repo.Entry, id string) string {
	return fmt.Sprintf("%06o %s %d\t", e.Mode, id, e.Stage)
}

func (g *git) lineEndFields(e repo.Entry) string {
	kind := func(text string, exists bool) string {
		lf, crlf := strings.Count(text, "\n"), strings.Count(text, "\r\n")
		switch {
		case !exists:
			return ""
		case repo.LooksBinary(text):
			return "-text"
		case crlf == 0:
			return choose(lf == 0, "none", "lf")
		}
		return choose(crlf == lf, "crlf", "mixed")
	}
	text, eol := g.Attribute(e.Path, "text"), g.Attribute(e.Path, "eol")
	attributes := map[string]string{"set": "text", "unset": "-text", "auto": "text=auto"}[text]
	if eol != "" && text != "unset" {
		attributes = cmp.Or(attributes, "text") + " eol=" + eol
	}
	return fmt.Sprintf("i/%-5s w/%-5s attr/%-17s\t", kind(g.Content(e), e.IsFile()), kind(g.ReadAt(g.Full(e.Path))), attributes)
}
