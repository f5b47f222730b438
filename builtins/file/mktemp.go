package file

import (
	"cmp"
	"errors"
	"os"
	"strings"
	"syscall"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

const mktempUsage = `mktemp [OPTION]... [TEMPLATE]
Make a file with a new name, and print the name. The template's last run of X is replaced.

  -d, --directory      make a folder
  -u, --dry-run        only print a name
  -q, --quiet          say nothing if it fails
      --suffix=SUFFIX  end the name with SUFFIX
  -p DIR               make it in DIR
      --tmpdir[=DIR]   make it in DIR, $TMPDIR or /tmp
  -t                   make it in $TMPDIR, the folder of -p, or /tmp
`

func mktemp(p *proc.Proc) error {
	o := p.Options(mktempUsage)
	if len(o.Args) > 1 {
		p.Usagef("too many templates")
	}
	template := o.Arg(0, "tmp.XXXXXXXXXX")
	if o.Has("suffix") && !strings.HasSuffix(template, "X") {
		p.Fatalf("with --suffix, template %s must end in X", quote.Curly(template))
	}
	end := strings.LastIndexByte(template, 'X') + 1
	prefix, suffix := strings.TrimRight(template[:end], "X"), template[end:]+o.Value("suffix", "")
	count := end - len(prefix)
	template += o.Value("suffix", "")
	switch dir, _ := o.Get("p", "tmpdir"); {
	case end > 0 && strings.Contains(suffix, "/"):
		p.Fatalf("invalid suffix %s, contains directory separator", quote.Curly(suffix))
	case count < 3:
		p.Fatalf("too few X's in template %s", quote.Curly(template))
	case o.Has("t") && strings.Contains(template, "/"):
		p.Fatalf("invalid template, %s, contains directory separator", quote.Curly(template))
	case o.Has("t"):
		prefix = proc.JoinPath(cmp.Or(p.Getenv("TMPDIR"), dir.Value, "/tmp"), prefix)
	case dir.Name != "" && template[0] == '/':
		p.Fatalf("invalid template, %s; with --tmpdir, it may not be absolute", quote.Curly(template))
	case dir.Name != "" || len(o.Args) == 0:
		prefix = proc.JoinPath(cmp.Or(dir.Value, p.Getenv("TMPDIR"), "/tmp"), prefix)
	}
	var err error = syscall.EEXIST
	for tries := 0; errors.Is(err, syscall.EEXIST) && tries < 1<<18; tries++ {
		name := prefix + randomName(p, count) + suffix
		if err = makeTemporary(p, o, name); err == nil {
			p.Stdout.Println(name)
			return nil
		}
	}
	kind := "file"
	if o.Has("d") {
		kind = "directory"
	}
	if !o.Has("q") {
		p.Notef("failed to create %s via template %s: %v", kind, quote.Curly(prefix+strings.Repeat("X", count)+suffix), err)
	}
	return proc.Exit(1)
}

func randomName(p *proc.Proc, length int) string {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	p.Meter.Fit(length)
	name := make([]byte, length)
	p.Random(name)
	for i, b := range name {
		name[i] = alphabet[int(b)%len(alphabet)]
	}
	return string(name)
}

func makeTemporary(p *proc.Proc, o *proc.Options, name string) error {
	switch p.Meter.Work(10); {
	case o.Has("u"):
		if _, err := p.FS.Lstat(name); !errors.Is(err, syscall.ENOENT) {
			return cmp.Or(err, error(syscall.EEXIST))
		}
		return nil
	case o.Has("d"):
		return p.FS.Mkdir(name, 0o700)
	}
	f, err := p.FS.Open(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return f.Close()
}
