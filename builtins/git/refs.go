package git

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/git/repo"
)

const refOptions = `
      --contains[=COMMIT]     list those that COMMIT leads to
      --no-contains[=COMMIT]  or does not
      --merged[=COMMIT]       list those that lead to COMMIT
      --no-merged[=COMMIT]    or do not
      --points-at[=OBJECT]    list those at OBJECT
      --sort=[-]FIELD         sort by a field, such as committerdate or v:refname
      --format=TEMPLATE       print fields, written as %(refname:short)
      --no-color, --no-column  ignored
`

const forEachRefUsage = `git for-each-ref [OPTION]... [PATTERN]...
List references.

      --count=N               at most N` + refOptions

func (g *git) forEachRef() {
	refs := g.selectRefs(g.Refs("refs/"), "", func(patterns []string, name string) bool {
		return g.matchesAny(patterns, name) || slices.ContainsFunc(patterns, func(dir string) bool { return strings.HasPrefix(name, strings.TrimSuffix(dir, "/")+"/") })
	})
	g.printRefs(refs[:min(len(refs), g.o.Int("count", len(refs), 0, "count"))], "%(objectname) %(objecttype)\t%(refname)")
}

// selectRefs filters and sorts references by refOptions and by the patterns among the operands.
func (g *git) selectRefs(refs []repo.Ref, section string, matches func(patterns []string, name string) bool) []repo.Ref {
	patterns := slices.Clone(g.o.Args)
	for _, option := range slices.Backward(g.o.All) {
		test, negated := strings.CutPrefix(option.Name, "no-")
		if test != "contains" && test != "merged" && test != "points-at" {
			continue
		} else if !option.HasValue && option.Position < len(patterns) {
			option.Value = patterns[option.Position]
			patterns = slices.Delete(patterns, option.Position, option.Position+1)
		}
		other := g.resolve(cmp.Or(option.Value, "HEAD"), "commit", "malformed object name %s")
		refs = slices.DeleteFunc(refs, func(ref repo.Ref) bool {
			id, ok := g.Peel(ref.ID, "commit")
			return !ok || negated == (id == other || test == "contains" && g.IsAncestor(other, id) || test == "merged" && g.IsAncestor(id, other))
		})
	}
	refs = slices.DeleteFunc(refs, func(ref repo.Ref) bool { return !matches(append(patterns, g.paths...), ref.Name) })
	for _, key := range choose(g.o.Has("sort"), g.o.Values("sort"), strings.Fields(g.Config.Get(section+".sort"))) {
		key, reversed := strings.CutPrefix(key, "-")
		field := strings.TrimPrefix(strings.TrimPrefix(key, "version:"), "v:")
		if name, _, _ := strings.Cut(field, ":"); strings.HasSuffix(name, "date") {
			field = name + ":unix"
		}
		slices.SortStableFunc(refs, func(a, b repo.Ref) int {
			order := choose(field == key, strings.Compare, compareVersions)(g.refField(a, field), g.refField(b, field))
			return choose(reversed, -order, order)
		})
	}
	return refs
}

func compareVersions(a, b string) int {
	for a != "" && b != "" {
		x, y := len(a)-len(strings.TrimLeft(a, "0123456789")), len(b)-len(strings.TrimLeft(b, "0123456789"))
		if x == 0 || y == 0 {
			x, y = 1, 1
		}
		if order := cmp.Or(x-y, strings.Compare(a[:x], b[:y])); order != 0 {
			return order
		}
		a, b = a[x:], b[y:]
	}
	return len(a) - len(b)
}

func (g *git) printRefs(refs []repo.Ref, usual string) {
	for _, ref := range refs {
		for rest := g.o.Value("format", usual); rest != ""; {
			text, after, isField := strings.Cut(rest, "%(")
			g.Stdout.Print(strings.ReplaceAll(expandBytes(text, "%"), "%%", "%"))
			field, after, closed := strings.Cut(after, ")")
			if rest = after; isField && !closed {
				fatalf("malformed format string %%(%s", field)
			} else if isField {
				g.Stdout.Print(g.refField(ref, field))
			}
		}
		g.Stdout.Println()
	}
}

func shortened(name, how string) string {
	parts := strings.Split(name, "/")
	kind, digits, _ := strings.Cut(how, "=")
	n := repo.Number(digits)
	if n = min(len(parts), choose(n < 0, max(0, len(parts)+n), n)); kind == "short" {
		return repo.ShortName(name)
	}
	return strings.Join(choose(kind == "rstrip", parts[:len(parts)-n], parts[n:]), "/")
}

func (g *git) refField(ref repo.Ref, field string) string {
	name, how, _ := strings.Cut(field, ":")
	if rest, ok := strings.CutPrefix(name, "*"); ok {
		if g.Kind(ref.ID) != "tag" {
			return ""
		}
		name = rest
		ref.ID, _ = g.Peel(ref.ID, "")
	}
	branch := strings.TrimPrefix(ref.Name, "refs/heads/")
	switch name {
	case "refname":
		return shortened(ref.Name, how)
	case "objectname":
		return g.Abbrev(ref.ID, choose(how == "", 40, repo.Number(strings.TrimPrefix(how, "short="))))
	case "objecttype":
		return g.Kind(ref.ID)
	case "HEAD":
		return choose(branch == cmp.Or(g.Branch(), "HEAD"), "*", " ")
	case "symref":
		target, _ := g.Follow(ref.Name)
		return choose(target == ref.Name, "", shortened(target, how))
	case "color":
		return ""
	case "upstream":
		if t := g.tracking(branch); how == "trackshort" && t.upstream != "" && !t.gone {
			return cmp.Or(choose(t.behind > 0, "<", "")+choose(t.ahead > 0, ">", ""), "=")
		} else if strings.HasPrefix(how, "track") {
			return choose(t.String() == "" || strings.HasSuffix(how, "nobracket"), t.String(), "["+t.String()+"]")
		}
		return shortened(g.Upstream(branch), how)
	}
	return g.objectField(g.Object(ref.ID, g.Kind(ref.ID)), name, how)
}

func (g *git) objectField(object, name, how string) string {
	_, message, _ := strings.Cut(object, "\n\n")
	subject, body := repo.SplitMessage(message)
	switch choose(name == "contents", how, name) {
	case "":
		return message
	case "subject":
		return subject
	case "body":
		return body
	case "objectsize":
		return strconv.Itoa(len(object))
	case "tree", "parent", "object", "type", "tag":
		return repo.Header(object, name)
	}
	for _, role := range []string{"author", "committer", "tagger", "creator"} {
		if part, ok := strings.CutPrefix(name, role); ok {
			line := choose(role == "creator", repo.Header(object, "tagger")+repo.Header(object, "committer"), repo.Header(object, role))
			who := repo.ParseSignature(line)
			if i := slices.Index([]string{"", "name", "email", "date"}, part); i >= 0 {
				return choose(line == "", "", []string{line, who.Name, choose(how == "trim", who.Email, "<"+who.Email+">"), g.formatDate(who, choose(i == 3, how, ""))}[i])
			}
		}
	}
	fatalf("unknown field name: %s", name)
	return ""
}

const showRefUsage = `git show-ref [OPTION]... [NAME]...
List references with their ids.

      --heads        only branches
      --tags         only tags
      --head         HEAD too
  -d, --dereference  and what tags lead to
  -s, --hash         print only the ids
      --verify       each name must be a whole one that exists
  -q, --quiet        print nothing
`

func (g *git) showRef() {
	o, names := g.o, g.operands()
	refs := slices.DeleteFunc(g.Refs("refs/"), func(ref repo.Ref) bool {
		return o.Has("heads", "tags") && !(o.Has("heads") && strings.HasPrefix(ref.Name, "refs/heads/") || o.Has("tags") && strings.HasPrefix(ref.Name, "refs/tags/")) ||
			len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix("/"+ref.Name, "/"+name) })
	})
	if o.Has("verify") {
		refs = mapSlice(names, func(name string) repo.Ref { return repo.Ref{Name: name, ID: g.Ref(name)} })
	} else if o.Has("head") {
		refs = slices.Insert(refs, 0, repo.Ref{Name: "HEAD", ID: g.Head()})
	}
	for _, ref := range refs {
		if ref.ID.IsZero() && g.quiet {
			exit(1)
		} else if ref.ID.IsZero() {
			fatalf("'%s' - not a valid ref", ref.Name)
		}
		g.sayf("%s%s", ref.ID, choose(o.Has("s"), "", " "+ref.Name))
		if id, _ := g.Peel(ref.ID, ""); id != ref.ID && o.Has("d") {
			g.sayf("%s %s^{}", id, ref.Name)
		}
	}
	g.Status = choose(len(refs) == 0, 1, 0)
}

const symbolicRefUsage = `git symbolic-ref [OPTION]... NAME [REFERENCE]
Print or set what a symbolic reference leads to.

      --short  shorten the name
  -q, --quiet  say nothing if it is not symbolic
`

func (g *git) symbolicRef() {
	args := g.need(1, 2)
	switch target, _ := g.Follow(args[0]); {
	case len(args) == 2 && (!repo.IsRefName(args[1]) || !strings.HasPrefix(args[1], "refs/") || !repo.IsFullRefName(args[0])):
		fatalf("Refusing to point %s outside of refs/", args[0])
	case len(args) == 2:
		g.Write(args[0], "ref: "+args[1]+"\n")
	case target != args[0]:
		g.Stdout.Println(choose(g.o.Has("short"), repo.ShortName(target), target))
	case g.quiet:
		exit(1)
	default:
		fatalf("ref %s is not a symbolic ref", args[0])
	}
}

const updateRefUsage = `git update-ref [OPTION]... NAME [NEW [OLD]]
Set or delete a reference.

  -d         delete it
  -m REASON  for its log
Unsupported: --stdin --no-deref
`

func (g *git) updateRef() {
	values := choose(g.o.Has("d"), 0, 1)
	args := g.need(1+values, 2+values)
	name, now := g.Follow(args[0])
	if old, _ := g.Resolve(args[len(args)-1]); len(args) == 2+values && old != now {
		fatalf("update_ref failed for ref '%s': cannot lock ref '%[1]s': is at %s but expected %s", args[0], now, old)
	} else if values == 0 {
		g.DeleteRef(name)
	} else if id, ok := g.Resolve(args[1]); ok && g.HasObject(id) {
		g.SetRef(name, id, g.o.Value("m", ""))
	} else {
		fatalf("%s: not a valid SHA1", args[1])
	}
}

const describeUsage = `git describe [OPTION]... [COMMIT]...
Name a commit after the nearest tag before it.

      --tags           use tags without a message too
      --all            use any reference
      --match=GLOB     only tags that match
      --exclude=GLOB   not those that match
      --exact-match    only a tag of the commit itself
      --first-parent   follow only first parents
      --long           always give the distance and the id
      --abbrev[=N]     digits of the id; 0 for only the tag
      --always         give the id if there is no tag
      --dirty[=MARK]   add -dirty if there are local changes
Unsupported: --contains --broken
`

func (g *git) describe() {
	o, names, passedOver := g.o, map[repo.ID]repo.Ref{}, false
	for _, ref := range g.Refs(choose(o.Has("all"), "refs/", "refs/tags/")) {
		id, _ := g.Peel(ref.ID, "commit")
		if short := repo.ShortName(ref.Name); !g.matchesAny(o.Values("match"), short) || o.Has("exclude") && g.matchesAny(o.Values("exclude"), short) {
			continue
		} else if id == ref.ID && !o.Has("tags", "all") {
			passedOver = true
		} else if old, known := names[id]; !known || compareVersions(g.refField(ref, "taggerdate:unix"), g.refField(old, "taggerdate:unix")) > 0 {
			names[id] = ref
		}
	}
	mark := ""
	if o.Has("dirty") && len(g.Compare(g.FilesOf(g.Head()), g.WorkFiles(nil), nil)) > 0 {
		mark = o.Value("dirty", "-dirty")
	}
	for _, name := range choose(len(g.operands()) == 0, []string{"HEAD"}, g.operands()) {
		id, digits := g.resolve(name, "commit", "Not a valid object name %s"), o.Int("abbrev", 0, 0, "number")
		tagged, distance := g.nearest(id, names)
		tag := shortened(names[tagged].Name, choose(o.Has("all"), "strip=1", "strip=2"))
		switch {
		case distance != 0 && o.Has("exact-match") && len(names) > 0:
			fatalf("no tag exactly matches '%s'", id)
		case distance == 0 && !o.Has("long") || distance >= 0 && o.Value("abbrev", "") == "0":
			g.Stdout.Println(tag, mark)
		case distance >= 0:
			g.Stdout.Println(fmt.Sprint(tag, "-", distance, "-g", g.Abbrev(id, digits)), mark)
		case o.Has("always"):
			g.Stdout.Println(g.Abbrev(id, digits), mark)
		case passedOver:
			fatalf("No annotated tags can describe '%s'.\nHowever, there were unannotated tags: try --tags.", id)
		case len(names) == 0:
			fatalf("No names found, cannot describe anything.")
		default:
			fatalf("No tags can describe '%s'.\nTry --always, or create some tags.", id)
		}
	}
}

// nearest returns which of the latest named commits before id has the fewest commits after it, and how many, or -1.
func (g *git) nearest(id repo.ID, names map[repo.ID]repo.Ref) (best repo.ID, distance int) {
	w, candidates := g.NewWalk(), 10
	w.FirstParent, distance = g.o.Has("first-parent"), -1
	w.Include(id, "")
	for n := range w.Commits() {
		if _, named := names[n.ID]; named {
			if candidates--; distance < 0 || !g.IsAncestor(n.ID, best) {
				if count := len(g.Range(n.ID, id)); distance < 0 || count < distance {
					best, distance = n.ID, count
				}
			}
		}
		if candidates == 0 || distance == 0 {
			break
		}
	}
	return best, distance
}
