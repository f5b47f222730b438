package file

import (
	"fmt"
	"strings"

	"github.com/vsh/vsh/internal/text/filemode"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

const chmodUsage = `chmod [OPTION]... MODE[,MODE]... FILE...
Change permissions. A MODE is octal, or like u+x, go-w or a=rX.

  -c, --changes           name the files that change
  -f, --silent, --quiet   say nothing of most errors
  -v, --verbose           name every file
  -R, --recursive         change all that is in folders too
      --reference=FILE    use this file's mode
      --preserve-root     refuse -R on /
      --no-preserve-root  allow it
`

func chmod(p *proc.Proc) error {
	var dashed []string // modes such as -w look like options
	args := p.Args[:1:1]
	for i, arg := range p.Args[1:] {
		if arg == "--" {
			args = append(args, p.Args[1+i:]...)
			break
		} else if len(arg) > 1 && arg[0] == '-' && strings.IndexByte("rwxXstugoa,+=01234567", arg[1]) >= 0 {
			dashed = append(dashed, arg)
		} else {
			args = append(args, arg)
		}
	}
	p.Args = args
	o := p.Options(chmodUsage)
	text, names := strings.Join(dashed, ","), o.Args
	if o.Has("reference") {
		text = fmt.Sprintf("%05o", vfs.UnixMode(reference(p, o).Mode()))
	}
	if text == "" {
		text, names = o.Need(2, proc.Any)[0], o.Args[1:]
	}
	o.Need(1, proc.Any)
	change, ok := filemode.Parse(text)
	if !ok {
		p.Usagef("invalid mode: %s", quote.Curly(text))
	}
	changeEach(p, o, names, proc.FollowRoot, func(n *proc.Node, info *vfs.Info) {
		if info.IsSymlink() && n.Depth == 0 {
			if warnUnlessSilent(p, o, "cannot operate on dangling symlink %s", q(n.Path)); o.Last("c", "v") == "v" {
				p.Stdout.Println(q(n.Path), " could not be accessed")
			}
		} else if !info.IsSymlink() {
			changeMode(p, o, n.Path, info, change, len(dashed) > 0)
		} else if o.Last("c", "v") == "v" {
			p.Stdout.Println("neither symbolic link ", q(n.Path), " nor referent has been changed")
		}
	})
	return nil
}

func changeMode(p *proc.Proc, o *proc.Options, name string, info *vfs.Info, change filemode.Change, checkUmask bool) {
	letters := func(mode uint32) string { return filemode.String(vfs.FileMode(mode))[1:] }
	show := func(mode uint32) string { return fmt.Sprintf("%04o (%s)", mode, letters(mode)) }
	old := vfs.UnixMode(info.Mode())
	mode := change.Apply(old, info.IsDir(), uint32(p.FS.Umask))
	switch err, verbose := p.FS.Chmod(name, vfs.FileMode(mode)), o.Last("c", "v") == "v"; {
	case err != nil:
		if warnUnlessSilent(p, o, "changing permissions of %s: %v", q(name), err); verbose {
			p.Stdout.Println("failed to change mode of ", q(name), " from ", show(old), " to ", show(mode))
		}
		return
	case mode != old && o.Has("c", "v"):
		p.Stdout.Println("mode of ", q(name), " changed from ", show(old), " to ", show(mode))
	case verbose:
		p.Stdout.Println("mode of ", q(name), " retained as ", show(mode))
	}
	if expected := change.Apply(old, info.IsDir(), 0); checkUmask && mode&^expected != 0 {
		p.Warnf("%s: new permissions are %s, not %s", quote.Name(name), letters(mode), letters(expected))
	}
}

func reference(p *proc.Proc, o *proc.Options) *vfs.Info {
	info, err := p.FS.Stat(o.Value("reference", ""))
	if err != nil {
		p.Fatalf("failed to get attributes of %s: %v", q(o.Value("reference", "")), err)
	}
	return info
}

func warnUnlessSilent(p *proc.Proc, o *proc.Options, format string, args ...any) {
	if p.Status = p.FailStatus; !o.Has("f") {
		p.Notef(format, args...)
	}
}

// changeEach is the walk of chmod, chown and chgrp.
func changeEach(p *proc.Proc, o *proc.Options, names []string, follow proc.Follow, change func(*proc.Node, *vfs.Info)) {
	var visit func(n *proc.Node)
	visit = func(n *proc.Node) {
		info, err := n.Info()
		if err != nil {
			if warnUnlessSilent(p, o, "cannot access %s: %v", q(n.Path), err); o.Last("c", "v") == "v" && p.Name() == "chmod" {
				p.Stdout.Println(q(n.Path), " could not be accessed")
			}
			return
		}
		if o.Has("R") && o.Last("preserve-root", "no-preserve-root") == "preserve-root" && refusesRoot(p, n.Path) {
			return
		}
		if change(n, info); o.Has("R") && n.IsDir() {
			if err := n.Children(visit); err != nil && err != proc.ErrLoop {
				warnUnlessSilent(p, o, "cannot read directory %s: %v", q(n.Path), err)
			}
		}
	}
	for _, name := range names {
		n, _ := p.Root(name, follow) // visit meets the error again
		visit(n)
	}
}
