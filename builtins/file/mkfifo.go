package file

import (
	"io/fs"
	"strings"
	"syscall"

	"github.com/vsh/vsh/internal/text/filemode"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

const mkfifoUsage = `mkfifo [OPTION]... NAME...
Make named pipes.

  -m, --mode=MODE  set the permissions, as chmod does
  -Z, --context    ignored
`

func mkfifo(p *proc.Proc) error {
	o := p.Options(mkfifoUsage)
	return makePipes(p, o, o.Need(1, proc.Any))
}

const mknodUsage = `mknod [OPTION]... NAME TYPE [MAJOR MINOR]
Make a named pipe, whose TYPE is p. Only root could make a device.

  -m, --mode=MODE  set the permissions, as chmod does
`

func mknod(p *proc.Proc) error {
	o := p.Options(mknodUsage)
	if kind := o.Need(2, 4)[1]; strings.HasPrefix(kind, "p") {
		o.Need(2, 2)
	} else if o.Need(4, 4); strings.IndexAny(kind, "bcu") != 0 {
		p.Usagef("invalid device type %s", quote.Curly(kind))
	} else {
		p.Fatalf("%s: %v", quote.Name(o.Args[0]), syscall.EPERM)
	}
	return makePipes(p, o, o.Args[:1])
}

func makePipes(p *proc.Proc, o *proc.Options, names []string) error {
	mode := uint32(0o666)
	if o.Has("m") {
		change, ok := filemode.Parse(o.Value("m", ""))
		if !ok {
			p.Fatalf("invalid mode")
		}
		if mode, p.FS.Umask = change.Apply(mode, false, uint32(p.FS.Umask)), 0; mode > 0o777 {
			p.Fatalf("mode must specify only file permission bits")
		}
	}
	for _, name := range names {
		if err := p.FS.Mkfifo(name, fs.FileMode(mode)); err != nil {
			p.Warnf("cannot create fifo %s: %v", q(name), err)
		}
	}
	return nil
}
