package git

import (
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
)

const remoteUsage = `git remote [-v] [add NAME URL | remove NAME | rename OLD NEW | get-url NAME | set-url NAME URL | prune NAME | update]
List and change the addresses of other repositories.

  -v, --verbose  show the addresses
      --push     the address to push to
`

func (g *git) remotes() (names []string) {
	for _, s := range g.Config {
		if rest, ok := strings.CutPrefix(s.Key, "remote."); ok && strings.Contains(rest, ".") {
			names = append(names, rest[:strings.LastIndexByte(rest, '.')])
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (g *git) remoteURL(name string, toPush bool) string {
	if forPush := g.Config.Get("remote." + name + ".pushurl"); toPush && forPush != "" {
		return g.rewritten(forPush, false)
	}
	return g.rewritten(g.Config.Get("remote."+name+".url"), toPush)
}

func (g *git) remote() {
	verb, name := g.o.Arg(0, ""), g.o.Arg(1, "")
	if verb == "update" {
		g.call("fetch", "--all")
		return
	}
	operands := map[string]int{"": 0, "add": 3, "remove": 2, "rm": 2, "rename": 3, "get-url": 2, "set-url": 3, "prune": 2}
	if _, known := operands[verb]; !known {
		g.Unsupported(verb)
	}
	g.need(operands[verb], operands[verb])
	if exists := slices.Contains(g.remotes(), name); verb == "add" && exists {
		g.failf(3, "error: remote %s already exists.", name)
	} else if verb != "add" && verb != "" && !exists {
		g.failf(2, "error: No such remote%s '%s'", choose(strings.HasSuffix(verb, "url"), "", ":"), name)
	}
	switch verb {
	case "":
		for _, name := range g.remotes() {
			g.Stdout.Println(name, choose(g.o.Has("v"), "\t"+g.remoteURL(name, false)+" (fetch)\n"+name+"\t"+g.remoteURL(name, true)+" (push)", ""))
		}
	case "prune":
		p := g.connect(name, false)
		defer p.close()
		heading := "Pruning " + name + "\nURL: " + p.url + "\n"
		g.pruneTrackers(p, func(ref string) {
			g.Stdout.Println(heading, " * [pruned] ", repo.ShortName(ref))
			heading = ""
		})
	case "get-url":
		g.Stdout.Println(g.remoteURL(name, g.o.Has("push")))
	case "add", "set-url":
		if g.Set("remote."+name+choose(g.o.Has("push"), ".pushurl", ".url"), g.o.Args[2]); verb == "add" {
			g.Set("remote."+name+".fetch", "+refs/heads/*:refs/remotes/"+name+"/*")
		}
	default:
		g.renameRemote(name, g.o.Arg(2, ""))
	}
}

// renameRemote removes a remote if there is no new name.
func (g *git) renameRemote(from, to string) {
	g.RenameSection(g.Path("config"), "remote."+from, choose(to == "", "", "remote."+to))
	if to != "" {
		g.Set("remote."+to+".fetch", "+refs/heads/*:refs/remotes/"+to+"/*")
	}
	for _, ref := range g.Refs("refs/remotes/" + from + "/") {
		if g.DeleteRef(ref.Name); to != "" {
			g.SetRef(strings.Replace(ref.Name, "/"+from+"/", "/"+to+"/", 1), ref.ID, "remote: renamed "+ref.Name)
		}
	}
	for _, s := range slices.Clone(g.Config) {
		if branch, ok := strings.CutSuffix(s.Key, ".remote"); ok && s.Value == from && to != "" {
			g.Set(s.Key, to)
		} else if ok && s.Value == from {
			g.Set(s.Key)
			g.Set(branch + ".merge")
		}
	}
}
