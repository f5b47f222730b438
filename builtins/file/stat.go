package file

import (
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/text/datetime"
	"github.com/vsh/vsh/internal/text/fileinfo"
	"github.com/vsh/vsh/internal/text/filemode"
	"github.com/vsh/vsh/internal/text/printf"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

const statUsage = `stat [OPTION]... FILE...
Describe files. A FORMAT has directives such as %n name, %s size, %a and %A mode, %F type, %U owner, and %y and %Y time.

  -L, --dereference    describe what symlinks lead to
  -c, --format=FORMAT  print this line for each file
      --printf=FORMAT  the same, with backslash escapes and no newline
  -t, --terse          print one line of numbers
  -f, --file-system    describe the filesystem
      --cached=MODE    ignored
`

const (
	statLong = "  File: %N\n  Size: %-10s\tBlocks: %-10b IO Block: %-6o %F\nDevice: %Hd,%Ld\tInode: %-10i  Links: %h\n" +
		"Access: (%04a/%10.10A)  Uid: (%5u/%8U)   Gid: (%5g/%8G)\nAccess: %x\nModify: %y\nChange: %z\n Birth: %w\n"
	statTerse = "%n %s %b %f %u %g %D %i %h %t %T %X %Y %Z %W %o\n"
	mountLong = "  File: \"%n\"\n    ID: %-8i Namelen: %-7l Type: %T\nBlock size: %-10s Fundamental block size: %S\n" +
		"Blocks: Total: %-10b Free: %-10f Available: %a\nInodes: Total: %-10c Free: %d\n"
	mountTerse = "%n %i %l %t %s %S %b %f %a %c %d\n"
)

func stat(p *proc.Proc) error {
	o := p.Options(statUsage)
	option, custom := o.Get("c", "printf")
	s := statter{p: p, escapes: option.Name == "printf", mount: o.Has("f"), quoting: quote.ShellEscapeAlways}
	if style, ok := quote.ParseStyle(p.Getenv("QUOTING_STYLE")); ok || !custom {
		s.quoting = style
	}
	format := option.Value
	switch {
	case custom:
	case s.mount && o.Has("t"):
		format = mountTerse
	case s.mount:
		format = mountLong
	case o.Has("t"):
		format = statTerse
	default:
		format = statLong
	}
	for _, s.name = range o.Need(1, proc.Any) {
		var err error
		if s.info, err = statFile(p, s.name, o.Has("L", "f")); s.name == "-" {
			s.info, err = p.Stdin.Stat()
		}
		if err != nil && s.mount {
			p.Warnf("cannot read file system information for %s: %v", q(s.name), err)
		} else if err != nil {
			p.Warnf("cannot statx %s: %v", q(s.name), err)
		} else if s.print(format); option.Name == "c" {
			p.Stdout.Byte('\n')
		}
	}
	return nil
}

type statter struct {
	p              *proc.Proc
	name           string
	info           *vfs.Info
	quoting        quote.Style
	escapes, mount bool
}

// Numbers that are printed in another base.
type (
	octal int64
	hex   int64
)

func (s *statter) print(format string) {
	for out := s.p.Stdout; ; {
		text, rest, found := strings.Cut(format, "%")
		if s.escapes {
			decoded, _ := printf.Unescape(nil, text, printf.GNUFormat)
			text = string(decoded)
		}
		if out.Print(text); !found {
			return
		}
		spec, n := printf.ParseFlags(rest)
		verb := rest[n:min(len(rest), n+1)]
		if (verb == "H" || verb == "L") && (strings.HasPrefix(rest[n+1:], "d") || strings.HasPrefix(rest[n+1:], "r")) {
			verb = rest[n : n+2]
		}
		if format = rest[n+len(verb):]; verb == "" || verb == "%" {
			if n > 0 {
				s.p.Fatalf("%s: invalid directive", quote.Curly("%"+rest[:n]+verb))
			}
			out.Byte('%')
			continue
		}
		if strings.HasSuffix(rest[:n], ".") && strings.Contains("WXYZ", verb) {
			spec.Precision = 9
		}
		if s.mount {
			out.Put(s.render(spec, s.mountField(verb)))
		} else {
			out.Put(s.render(spec, s.field(verb)))
		}
	}
}

func (s *statter) render(spec printf.Spec, value any) []byte {
	m := s.p.Meter
	switch spec.Verb = 'u'; value := value.(type) {
	case string:
		return spec.String(m, nil, value)
	case int:
		return spec.Int(m, nil, int64(value))
	case int64:
		return spec.Int(m, nil, value)
	case octal:
		spec.Verb = 'o'
		return spec.Int(m, nil, int64(value))
	case hex:
		spec.Verb = 'x'
		return spec.Int(m, nil, int64(value))
	case time.Time:
		fraction := ""
		if m.Fit(max(0, spec.Precision)); spec.Precision > 0 {
			fraction = fmt.Sprintf(".%09d%s", value.Nanosecond(), strings.Repeat("0", spec.Precision))[:spec.Precision+1]
		}
		if spec.Verb, spec.Precision = 'd', -1; spec.Left {
			return spec.String(m, nil, strconv.FormatInt(value.Unix(), 10)+fraction)
		}
		spec.Width = max(0, spec.Width-len(fraction))
		return append(spec.Int(m, nil, value.Unix()), fraction...)
	}
	return []byte("?")
}

func (s *statter) field(verb string) any {
	p, info := s.p, s.info
	major, minor := fileinfo.Device(info)
	switch verb {
	case "a":
		return octal(vfs.UnixMode(info.Mode()))
	case "A":
		return filemode.String(info.Mode())
	case "b":
		return info.Blocks
	case "B":
		return 512
	case "d", "Ld":
		return int64(info.Dev)
	case "D":
		return hex(info.Dev)
	case "Hd", "W":
		return 0
	case "f":
		return hex(vfs.UnixMode(info.Mode())) | [...]hex{8, 4, 10, 1, 12, 2, 6}[strings.IndexByte("-dlpscb", filemode.TypeLetter(info.Mode()))]<<12
	case "F":
		return describeType(info)
	case "g", "u":
		return info.UID
	case "G", "U":
		return vfs.UserName(info.UID)
	case "h":
		return fileinfo.Links(p, s.name, info)
	case "i":
		return int64(info.Ino)
	case "m":
		return mountPoint(p, s.name)
	case "n":
		return s.name
	case "N":
		if target, err := p.FS.Readlink(s.name); err == nil && info.IsSymlink() {
			return s.quoting.Quote(s.name) + " -> " + s.quoting.Quote(target)
		}
		return s.quoting.Quote(s.name)
	case "o":
		return 4096
	case "s":
		return info.Size()
	case "r":
		return major<<8 | minor
	case "R":
		return hex(major<<8 | minor)
	case "t", "Hr":
		return major
	case "T", "Lr":
		return minor
	case "w":
		return "-"
	case "x", "y", "z":
		return datetime.Format(p.Meter, fullTime, s.field(strings.ToUpper(verb)).(time.Time).In(datetime.Zone(p.Getenv("TZ"))))
	case "X":
		return info.AccessTime()
	case "Y":
		return info.ModTime()
	case "Z":
		return info.ChangeTime()
	}
	return nil
}

func (s *statter) mountField(verb string) any {
	used, size, entries, maxEntries := s.p.FS.Usage()
	switch verb {
	case "a", "f":
		return (size - used) / 4096
	case "b":
		return size / 4096
	case "c":
		return maxEntries
	case "d":
		return maxEntries - entries
	case "i":
		return hex(s.info.Dev)
	case "l":
		return 255
	case "n":
		return s.name
	case "s", "S":
		return 4096
	case "t":
		return hex(0x794c7630)
	case "T":
		return "overlayfs"
	}
	return nil
}

// mountPoint returns the top of the mount that a file is in.
func mountPoint(p *proc.Proc, name string) string {
	top, _ := canonical(p, name, "m", true)
	for info, err := p.FS.Stat(top); err == nil && top != "/"; top = path.Dir(top) {
		if above, err := p.FS.Stat(path.Dir(top)); err != nil || above.Dev != info.Dev {
			break
		}
	}
	return top
}
