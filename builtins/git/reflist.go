package git

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
)

const refOptions = `
      --contains[=COMMIT]     list those that COMMIT leads to
      --no-contains[=COMMIT]  or does not
      --merged[=COMMIT]       list those that lead to COMMIT
      --no-merged[=COMMIT]    or do not
      --points-at[=OBJECT]    list those at OBJECT
      --sort=[-]FIELD         sort by a field, such as committerdate or v:refname
      --format=TEMPLATE       print fields, written as %(refname:short)
  -i, --ignore-case           in patterns and sorting case does not count
      --no-column             ignored` + colorOptions + `
Unsupported: --column --shell --perl --python --tcl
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
	patterns, fold := slices.Clone(g.o.Args), choose(g.o.Has("i"), strings.ToLower, func(text string) string { return text })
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
	refs = slices.DeleteFunc(refs, func(ref repo.Ref) bool { return !matches(mapSlice(append(patterns, g.paths...), fold), fold(ref.Name)) })
	for _, key := range choose(g.o.Has("sort"), g.o.Values("sort"), strings.Fields(g.Config.Get(section+".sort"))) {
		key, reversed := strings.CutPrefix(key, "-")
		field := strings.TrimPrefix(strings.TrimPrefix(key, "version:"), "v:")
		if name, _, _ := strings.Cut(field, ":"); strings.HasSuffix(name, "date") {
			field = name + ":unix"
		}
		slices.SortStableFunc(refs, func(a, b repo.Ref) int {
			order := choose(field == key, strings.Compare, compareVersions)(fold(g.refField(a, field)), fold(g.refField(b, field)))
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
		g.Scope(func() {
			text, end, _ := g.expandRef(ref, g.o.Value("format", usual))
			if end != "" {
				fatalf("format: %%(%s) atom used without corresponding atom", end)
			}
			g.Stdout.Println(text)
		})
	}
}

// expandRef fills in a template up to its end, or to the first field that ends a block, which it names.
func (g *git) expandRef(ref repo.Ref, template string) (text, end, rest string) {
	g.Meter.Enter()
	defer g.Meter.Leave()
	for rest = template; rest != ""; {
		plain, after, isField := strings.Cut(rest, "%(")
		text += strings.ReplaceAll(expandBytes(plain, "%"), "%%", "%")
		field, after, closed := strings.Cut(after, ")")
		value := ""
		switch name, how, _ := strings.Cut(field, ":"); {
		case !isField:
		case !closed:
			fatalf("malformed format string %%(%s", field)
		case name == "then" || name == "else" || name == "end":
			return text, name, after
		case name == "if" || name == "align":
			value, after = g.expandBlock(ref, name, how, after)
		default:
			value = g.refField(ref, field)
		}
		g.Meter.Reserve(len(text) + len(value))
		text, rest = text+value, after
	}
	return text, "", ""
}

func (g *git) expandBlock(ref repo.Ref, name, how, template string) (value, rest string) {
	parts, end := map[string]string{}, name
	for rest = template; end != "end"; {
		label := end
		if parts[label], end, rest = g.expandRef(ref, rest); end == "" {
			fatalf("format: %%(end) atom missing")
		}
	}
	if name == "align" {
		columns, side := "", "<"
		for word := range strings.SplitSeq(strings.NewReplacer("width=", "", "position=", "").Replace(how), ",") {
			if sign, ok := map[string]string{"left": "<", "right": ">", "middle": "><"}[word]; ok {
				side = sign
			} else {
				columns = word
			}
		}
		return g.pad(parts[name], side+"("+columns, ""), rest
	}
	holds := strings.TrimSpace(parts[name]) != ""
	if test, other, ok := strings.Cut(how, "="); ok {
		holds = (parts[name] == other) == (test == "equals")
	}
	return parts[choose(holds, "then", "else")], rest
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
		return choose(bool(g.painter("branch")), parseColor(how), "")
	case "worktreepath":
		return g.checkedOutAt(branch)
	case "upstream", "push":
		if how == "remotename" {
			return g.Config.Get("branch." + branch + ".remote")
		}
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
	case "tree", "parent":
		ids := strings.Fields(repo.Header(object, "tree"))
		if headers, _, _ := strings.Cut(object, "\n\n"); name == "parent" {
			ids = strings.Split(headers, "\nparent ")[1:]
		}
		return strings.Join(mapSlice(ids, func(digits string) string {
			id, _ := repo.ParseID(digits[:min(len(digits), 40)])
			return g.Abbrev(id, choose(how == "", 40, repo.Number(strings.TrimPrefix(how, "short="))))
		}), " ")
	case "object", "type", "tag":
		return repo.Header(object, name)
	case "trailers":
		return trailers(message, how)
	}
	if count, ok := strings.CutPrefix(how, "lines="); ok && name == "contents" {
		lines := strings.Split(strings.TrimSuffix(message, "\n"), "\n")
		return strings.Join(lines[:min(len(lines), max(0, repo.Number(count)))], "\n    ")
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
