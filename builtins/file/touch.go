package file

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/vsh/vsh/internal/text/datetime"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

const touchUsage = `touch [OPTION]... FILE...
Set the times of files to now, and make those that are missing.

  -a                    set only the time of access
  -m                    set only the time of modification
      --time=WORD       access is -a, and modify is -m
  -c, --no-create       make no file
  -d, --date=STRING     use this date
  -r, --reference=FILE  use this file's times
  -t STAMP              use [[CC]YY]MMDDhhmm[.ss]
  -h, --no-dereference  change a symlink itself
  -f                    ignored
`

func touch(p *proc.Proc) error {
	o := p.Options(touchUsage)
	atime, mtime := touchTimes(p, o)
	word := o.Choice("time", "--time", "", "atime access use", "mtime modify")
	if modify, access := o.Has("m") || word == "mtime", o.Has("a") || word == "atime"; modify && !access {
		atime = time.Time{}
	} else if access && !modify {
		mtime = time.Time{}
	}
	if len(o.Args) == 0 {
		p.Usagef("missing file operand")
	}
	for _, name := range o.Args {
		if p.Meter.Work(10); name == "-" {
			if f := p.Descriptor(1).Disk(); f != nil {
				name = f.Path()
			} else {
				continue
			}
		}
		err := p.FS.Chtimes(name, atime, mtime, !o.Has("h"))
		if err != nil && !o.Has("c", "h") {
			f, err := p.FS.Open(name, os.O_WRONLY|os.O_CREATE, 0o666)
			if err == nil {
				_ = f.Close() // nothing was written
			} else if !errors.Is(err, syscall.EISDIR) && !strings.HasSuffix(name, "/") {
				p.Warnf("cannot touch %s: %v", q(name), err)
				continue
			}
		}
		if err != nil {
			err = p.FS.Chtimes(name, atime, mtime, !o.Has("h"))
		}
		if err != nil && (!o.Has("c") || !errors.Is(err, syscall.ENOENT)) {
			p.Warnf("setting times of %s: %v", q(name), err)
		}
	}
	return nil
}

func touchTimes(p *proc.Proc, o *proc.Options) (atime, mtime time.Time) {
	zone, ok := datetime.Zone(p.Getenv("TZ")), true
	mtime = p.Now().In(zone)
	for _, stamp := range o.Values("t") {
		if mtime, ok = datetime.ParseStamp(stamp, p.Now().In(zone)); !ok {
			p.Fatalf("invalid date format %s", quote.Curly(stamp))
		}
	}
	if o.Has("t") && o.Has("d", "r") {
		p.Usagef("cannot specify times from more than one source")
	}
	if atime = mtime; o.Has("r") {
		info, err := statFile(p, o.Value("r", ""), !o.Has("h"))
		if err != nil {
			p.Fatalf("failed to get attributes of %s: %v", q(o.Value("r", "")), err)
		}
		atime, mtime = info.AccessTime().In(zone), info.ModTime().In(zone)
	}
	if o.Has("d") {
		atime, _ = datetime.Parse(o.Value("d", ""), atime)
		mtime, ok = datetime.Parse(o.Value("d", ""), mtime)
	}
	if !ok {
		p.Fatalf("invalid date format %s", quote.Curly(o.Value("d", "")))
	}
	return atime, mtime
}
