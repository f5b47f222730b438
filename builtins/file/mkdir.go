package file

import (
	"strings"

	"github.com/vsh/vsh/internal/text/filemode"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

const mkdirUsage = `mkdir [OPTION]... DIRECTORY...
Make folders.

  -m, --mode=MODE  set the permissions, as chmod does
  -p, --parents    make missing parents too, and accept a folder that exists
  -v, --verbose    name each folder that is made
  -Z, --context    ignored
`

func mkdir(p *proc.Proc) error {
	o := p.Options(mkdirUsage)
	names := o.Need(1, proc.Any)
	change, ok := filemode.Parse(o.Value("m", "+"))
	if !ok {
		p.Fatalf("invalid mode %s", quote.Curly(o.Value("m", "")))
	}
	for _, name := range names {
		if !o.Has("p") || makeParents(p, name, o.Has("v"), "created") {
			if makeFolder(p, name, o.Has("p"), o.Has("v"), "created") && o.Has("m") {
				_ = p.FS.Chmod(name, vfs.FileMode(change.Apply(0o777, true, uint32(p.FS.Umask)))) // it was just made
			}
		}
	}
	return nil
}

// makeFolder reports whether it made the folder.
func makeFolder(p *proc.Proc, name string, mayExist, verbose bool, verb string) bool {
	p.Meter.Work(10)
	err := p.FS.Mkdir(name, 0o777)
	if err == nil && verbose {
		p.Stdout.Println(p.Name(), ": ", verb, " directory ", q(name))
	}
	if err != nil && (!mayExist || !isFolder(p, name)) {
		p.Warnf("cannot create directory %s: %v", quote.Curly(name), err)
	}
	return err == nil
}

// makeParents makes the folders above name, and reports whether they are all there.
func makeParents(p *proc.Proc, name string, verbose bool, verb string) bool {
	if isFolder(p, parentOf(name)) {
		return true
	}
	umask := p.FS.Umask
	p.FS.Umask &^= 0o300
	defer func() { p.FS.Umask = umask }()
	for i := 1; i < len(strings.TrimRight(name, "/")); i++ {
		if name[i] != '/' || name[i-1] == '/' {
			continue
		}
		if info, err := statFile(p, name[:i], true); err == nil && !info.IsDir() {
			p.Warnf("cannot create directory %s: Not a directory", quote.Curly(name[:i]))
			return false
		} else if err != nil && !makeFolder(p, name[:i], true, verbose, verb) && !isFolder(p, name[:i]) {
			return false
		}
	}
	return true
}

func isFolder(p *proc.Proc, name string) bool {
	info, err := statFile(p, name, true)
	return err == nil && info.IsDir()
}
