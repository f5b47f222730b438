package file

import (
	"io/fs"

	"github.com/vsh/vsh/internal/filemode"
	"github.com/vsh/vsh/proc"
)

const mkfifoUsage = `mkfifo [OPTION]... NAME...
Make named pipes.

  -m, --mode=MODE  set the permissions, as chmod does
  -Z, --context    ignored
`

func mkfifo(p *proc.Proc) error {
	o := p.Options(mkfifoUsage)
	names, mode := o.Need(1, proc.Any), uint32(0o666)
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
