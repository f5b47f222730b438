package file

import (
	"strings"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

const ownerOptions = `
  -c, --changes           name the files that change
  -f, --silent, --quiet   say nothing of most errors
  -v, --verbose           name every file
  -R, --recursive         change all that is in folders too
  -h, --no-dereference    change symlinks themselves
      --dereference       change what they lead to, as by default
  -H                      with -R, follow the symlinks that are operands
  -L                      with -R, follow all
  -P                      with -R, follow none
      --reference=FILE    use this file's
      --preserve-root     refuse -R on /
      --no-preserve-root  allow it
`

const (
	chownUsage = "chown [OPTION]... [OWNER][:GROUP] FILE...\nChange owners. There is one user, who cannot give a file away.\n" + ownerOptions + "      --from=OWNER:GROUP  change only the files that these have now\n"
	chgrpUsage = "chgrp [OPTION]... GROUP FILE...\nChange groups. The one user is in one group.\n" + ownerOptions
)

func chown(p *proc.Proc) error { return changeOwners(p, p.Options(chownUsage), "") }
func chgrp(p *proc.Proc) error { return changeOwners(p, p.Options(chgrpUsage), ":") }

func changeOwners(p *proc.Proc, o *proc.Options, prefix string) error {
	names, spec := o.Need(1, proc.Any), ""
	if !o.Has("reference") {
		names, spec = o.Need(2, proc.Any)[1:], names[0]
	} else if spec = vfs.UserName(reference(p, o).UID); prefix == "" {
		spec += ":" + spec
	}
	user, group, _ := strings.Cut(prefix+spec, ":")
	uid, gid, what := mustID(p, "user", user, spec), mustID(p, "group", group, spec), "ownership"
	if prefix != "" {
		what = "group"
	}
	follow, throughLinks := proc.FollowNone, o.Last("h", "dereference") != "h"
	if o.Has("R") {
		follow = followOption(o)
		throughLinks = throughLinks && follow != proc.FollowNone
	}
	changeEach(p, o, names, follow, func(n *proc.Node, info *vfs.Info) {
		if prefix == "" && !isOwnedBy(p, info, o.Value("from", "")) {
			return
		}
		err := p.FS.Chown(n.Path, uid, gid, throughLinks)
		if isMissing(err) {
			warnUnlessSilent(p, o, "cannot dereference %s: %v", q(n.Path), err)
		} else if err != nil {
			warnUnlessSilent(p, o, "changing %s of %s: %v", what, q(n.Path), err)
		} else if o.Last("c", "v") == "v" {
			p.Stdout.Println(what, " of ", q(n.Path), " retained as ", strings.Repeat(":"+vfs.UserName(info.UID), 1+min(1, 1-len(prefix), len(group)))[1:])
		}
	})
	return nil
}

func isOwnedBy(p *proc.Proc, info *vfs.Info, spec string) bool {
	user, group, _ := strings.Cut(spec, ":")
	return (user == "" || mustID(p, "user", user, spec) == info.UID) && (group == "" || mustID(p, "group", group, spec) == info.UID)
}

// mustID returns the id of a user or group, or -1 for no name.
func mustID(p *proc.Proc, kind, name, spec string) int {
	id, ok := vfs.LookupUser(name)
	if name == "" {
		return -1
	} else if !ok {
		p.Fatalf("invalid %s: %s", kind, quote.Curly(spec))
	}
	return id
}
