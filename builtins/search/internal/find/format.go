package find

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/text/datetime"
	"github.com/vsh/vsh/internal/text/fileinfo"
	"github.com/vsh/vsh/internal/text/filemode"
	"github.com/vsh/vsh/internal/text/printf"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

// A segment of a -printf format is text, and then a directive unless its Verb is 0.
type segment struct {
	text string
	printf.Spec
	timeField byte
}

func (f *finder) parseFormat(s string) (segments []segment) {
	var text []byte
	for s != "" && !strings.HasPrefix(s, `\c`) {
		c := s[0]
		switch s = s[1:]; {
		case c == '\\' && s != "":
			value, n := printf.Digits(s, 8, 3)
			if control, ok := printf.Control(s[0]); ok || s[0] == '\\' {
				value, n = int(cmp.Or(control, '\\')), 1
			} else if n == 0 {
				f.p.Notef("warning: unrecognized escape `\\%c'", s[0])
				value = '\\'
			}
			text, s = append(text, byte(value)), s[n:]
		case c != '%':
			text = append(text, c)
		default:
			spec, n := printf.ParseFlags(s)
			if n == len(s) {
				f.p.Fatalf("error: %% at end of format string")
			}
			switch spec.Verb = s[n]; {
			case spec.Verb == '%':
				text = append(text, '%')
			case spec.Verb == 'F' && n == 0:
				text = append(text, "overlay"...)
			case strings.IndexByte("BFZ", spec.Verb) >= 0:
				f.p.Unsupported("-printf %" + s[n:n+1])
			case strings.IndexByte("ACT", spec.Verb) >= 0 && n+1 < len(s):
				n++
				fallthrough
			case strings.IndexByte("abcdDfgGhHiklmMnpPsStuUyY", spec.Verb) >= 0:
				segments, text = append(segments, segment{string(text), spec, s[n]}), nil
			default:
				f.p.Notef("warning: unrecognized format directive `%%%c'", spec.Verb)
				text = append(append(text, '%'), s[:n+1]...)
			}
			s = s[n+1:]
		}
	}
	return append(segments, segment{text: string(text)})
}

func (f *finder) printFormat(w *proc.Writer, format string) test {
	segments, m := f.parseFormat(format), f.p.Meter
	var field []byte
	return func(n *proc.Node) bool {
		for _, s := range segments {
			switch w.Print(s.text); s.Verb {
			case 0:
				continue
			case 'd':
				field = s.Int(m, field[:0], int64(n.Depth))
			case 'm':
				s.Verb = 'o'
				field = s.Int(m, field[:0], int64(vfs.UnixMode(f.info(n).Mode())))
			default:
				s.Zero = false
				field = s.String(m, field[:0], f.directive(n, s))
			}
			w.Put(field)
		}
		return true
	}
}

func (f *finder) directive(n *proc.Node, s segment) string {
	switch s.Verb {
	case 'p':
		return n.Path
	case 'f':
		if n.Depth == 0 && n.Name != "/" && strings.HasSuffix(n.Path, "/") {
			return n.Name + "/"
		}
		return n.Name
	case 'h':
		if !strings.Contains(strings.TrimRight(n.Path, "/"), "/") && strings.HasSuffix(n.Path, "/") {
			return strings.TrimRight(n.Path, "/")
		}
		return folder(n)
	case 'H':
		return f.root.Path
	case 'P':
		return strings.TrimPrefix(n.Path[len(f.root.Path):], "/")
	case 'l':
		return f.linkTarget(n)
	case 'y':
		return string(typeLetter(n.Type))
	case 'Y':
		if info, err := f.p.FS.Stat(n.Path); err == nil {
			return string(typeLetter(info.Mode()))
		} else if errors.Is(err, fs.ErrNotExist) {
			return "N"
		}
		return "L"
	}
	info, err := n.Info()
	if err != nil {
		f.warn(n, err)
		return ""
	}
	if s.Verb == 'n' {
		return strconv.Itoa(fileinfo.Links(f.p, n.Path, info))
	}
	return f.infoDirective(info, s)
}

func (f *finder) infoDirective(info *vfs.Info, s segment) string {
	switch s.Verb {
	case 'a', 'c', 't':
		return f.formatTime("%a %b %e %H:%M:%S.%N0 %Y", fileinfo.Time(info, string(s.Verb)))
	case 'A', 'C', 'T':
		format := "%" + string(rune(s.timeField))
		if i := strings.IndexByte("@+STX", s.timeField); i >= 0 {
			format = [...]string{"%s", "%F+%T", "%S", "%T", "%T"}[i] + ".%N0"
		}
		return f.formatTime(format, fileinfo.Time(info, string(s.Verb|0x20)))
	case 'u', 'g':
		return owner(info.UID)
	case 'M':
		return filemode.String(info.Mode())
	case 'S':
		if info.Size() == 0 {
			return "1"
		}
		return strconv.FormatFloat(float64(512*info.Blocks)/float64(info.Size()), 'g', 6, 64)
	}
	numbers := [...]uint64{uint64(info.Size()), uint64(info.Blocks), uint64(info.Blocks+1) / 2, info.Dev, info.Ino, uint64(info.UID), uint64(info.UID)}
	return strconv.FormatUint(numbers[strings.IndexByte("sbkDiUG", s.Verb)], 10)
}

func (f *finder) formatTime(format string, t time.Time) string {
	return datetime.Format(f.p.Meter, format, t.In(f.now.Location()))
}

// printLong is -ls.
func (f *finder) printLong(w *proc.Writer) test {
	escape := func(name string) string {
		var out []byte
		for _, c := range []byte(name) {
			if i := strings.IndexByte("\\\n\b\r\t\f \"", c); i >= 0 {
				out = append(out, '\\', `\nbrtf "`[i])
			} else if c < ' ' || c > '~' {
				out = fmt.Appendf(out, `\%03o`, c)
			} else {
				out = append(out, c)
			}
		}
		return string(out)
	}
	return func(n *proc.Node) bool {
		return f.onInfo(func(info *vfs.Info) bool {
			format := "%b %e %H:%M"
			if age := f.now.Sub(info.ModTime()); age > 180*24*time.Hour || age < -time.Hour {
				format = "%b %e  %Y"
			}
			w.Printf("%9d %6d %s %3d %-8s %-8[5]s %8d %s %s", info.Ino, (info.Blocks+1)/2, filemode.String(info.Mode()), fileinfo.Links(f.p, n.Path, info),
				owner(info.UID), info.Size(), f.formatTime(format, info.ModTime()), escape(n.Path))
			if info.IsSymlink() {
				w.Print(" -> ", escape(f.linkTarget(n)))
			}
			w.Byte('\n')
			return true
		})(n)
	}
}
