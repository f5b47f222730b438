package file

import (
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/text/filemode"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

const nameiUsage = `namei [OPTION]... PATH...
Show each step of the way to a file, and through symlinks.

  -m, --modes       with its permissions
  -o, --owners      with its owner and group
  -v, --vertical    with those lined up
  -l, --long        the same as -mov
  -n, --nosymlinks  do not follow symlinks
Unsupported: -x --mountpoints -Z --context
`

type tracer struct {
	p     *proc.Proc
	o     *proc.Options
	links int
}

func namei(p *proc.Proc) error {
	o := p.Options(nameiUsage)
	for _, name := range o.Need(1, proc.Any) {
		p.Stdout.Println("f: ", name)
		if !(&tracer{p: p, o: o}).trace("", name, 0) {
			p.Status = 1
		}
	}
	return nil
}

func (t *tracer) trace(dir, name string, depth int) bool {
	parts := strings.FieldsFunc(name, func(r rune) bool { return r == '/' })
	if strings.HasPrefix(name, "/") {
		dir, parts = "", slices.Insert(parts, 0, "/")
	}
	for _, part := range parts {
		at := proc.JoinPath(dir, part)
		info, err := statFile(t.p, at, false)
		if err != nil {
			t.show(nil, part+" - "+proc.Reason(err), depth)
			return false
		}
		if !info.IsSymlink() {
			t.show(info, part, depth)
		} else if target, _ := t.p.FS.Readlink(at); t.links == 40 {
			t.p.Warnf("%s: exceeded limit of symlinks", name)
			return false
		} else if t.show(info, part+" -> "+target, depth); !t.o.Has("n") {
			if t.links++; !t.trace(dir, target, depth+1) {
				return false
			}
		}
		dir = at
	}
	return true
}

func (t *tracer) show(info *vfs.Info, text string, depth int) {
	mode, owner := "          ", "    "
	if info != nil {
		mode, owner = filemode.String(info.Mode()), vfs.UserName(info.UID)
	}
	if !t.o.Has("m", "l") {
		mode = mode[:1]
	}
	if t.o.Has("o", "l") {
		mode += " " + owner + " " + owner
	}
	if indent := strings.Repeat("  ", depth); t.o.Has("v", "l") {
		t.p.Stdout.Println(mode, " ", indent, text)
	} else {
		t.p.Stdout.Println(" ", indent, mode, " ", text)
	}
}

const mountpointUsage = `mountpoint [OPTION] DIRECTORY
Say whether a folder is the top of a mount. The status is 32 if not.

  -q, --quiet  print nothing
`

func mountpoint(p *proc.Proc) error {
	o := p.Options(mountpointUsage)
	name, verdict := o.Need(1, 1)[0], " is a mountpoint"
	resolved, err := canonical(p, name, "e", true)
	if err != nil && !o.Has("q") {
		p.Fatalf("%s: %v", name, err)
	} else if err != nil {
		return proc.Exit(1)
	} else if mountPoint(p, name) != resolved {
		verdict, p.Status = " is not a mountpoint", 32
	}
	if !o.Has("q") {
		p.Stdout.Println(name, verdict)
	}
	return nil
}
