package compare

import (
	"bytes"
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/text/units"
	"github.com/vsh/vsh/proc"
)

const cmpUsage = `cmp [OPTION]... FILE1 [FILE2 [SKIP1 [SKIP2]]]
Compare two files byte by byte. The status is 0 if they are the same, 1 if not, and 2 on trouble.

  -b, -c, --print-bytes, --print-chars  show the bytes that differ
  -i, --ignore-initial=SKIP  skip that many bytes of both files, or with SKIP1:SKIP2 of each
  -l, --verbose              list every difference
  -n, --bytes=LIMIT          compare no more than LIMIT bytes
  -s, --quiet, --silent      print nothing
      --version, -v          print the version
`

func cmpCommand(p *proc.Proc) error {
	p.FailStatus = trouble
	o := p.Options(cmpUsage)
	if o.Has("l") && o.Has("s") {
		usagef(p, "options -l and -s are incompatible")
	}
	need(p, o, 1, 4)
	var skips [2]int64
	for _, text := range o.Values("i") {
		first, second, _ := strings.Cut(text, ":")
		skips = [2]int64{max(skips[0], byteCount(p, "ignore-initial", first)), max(skips[1], byteCount(p, "ignore-initial", cmp.Or(second, first)))}
	}
	limit, longest := byteCount(p, "bytes", o.Value("n", strconv.FormatInt(math.MaxInt64, 10))), int64(math.MaxInt64)
	var files [2]*proc.Input
	for i, skip := range skips {
		name := o.Arg(i, "-")
		in, err := p.Input(name)
		if err != nil && o.Has("s") {
			return proc.Exit(trouble)
		} else if err != nil {
			p.Fatalf("%s: %v", name, err)
		}
		files[i], skips[i] = in, max(skip, byteCount(p, "ignore-initial", o.Arg(2+i, "0")))
		if info, err := in.File.Stat(); err == nil && info.IsRegular() {
			longest = min(longest, max(0, info.Size()-skips[i]))
		}
	}
	if files[0].Name == files[1].Name && skips[0] == skips[1] {
		return nil
	}
	for i, in := range files {
		for left := skips[i]; left > 0 && !in.AtEnd(); {
			left -= int64(len(in.Take(int(min(left, 32<<10)))))
		}
	}
	return compareBytes(p, o, files, limit, len(strconv.FormatInt(min(longest, limit), 10)))
}

func byteCount(p *proc.Proc, option, text string) int64 {
	n, err := strconv.ParseInt(text, 0, 64)
	if ok := err == nil && n >= 0; !ok {
		if n, ok = units.Size(text); !ok {
			usagef(p, "invalid --%s value '%s'", option, text)
		}
	}
	return n
}

func compareBytes(p *proc.Proc, o *proc.Options, files [2]*proc.Input, limit int64, width int) error {
	list, show, quiet := o.Has("l"), o.Has("b"), o.Has("s")
	offset, lines, last := int64(0), 0, byte('\n')
	for offset < limit {
		a, b := files[0].Peek(1), files[1].Peek(1)
		n := int(min(int64(min(len(a), len(b))), limit-offset))
		for _, in := range files {
			if in.Err != nil {
				p.Fatalf("%s: %v", in.Name, in.Err)
			}
		}
		if n == 0 && len(a) == len(b) {
			break
		} else if n == 0 {
			switch short := files[min(1, len(a))].Name; {
			case quiet:
			case offset == 0:
				p.Notef("EOF on %s which is empty", short)
			case list:
				p.Notef("EOF on %s after byte %d", short, offset)
			case last == '\n':
				p.Notef("EOF on %s after byte %d, line %d", short, offset, lines)
			default:
				p.Notef("EOF on %s after byte %d, in line %d", short, offset, lines+1)
			}
			return proc.Exit(1)
		}
		for i, same := 0, bytes.Equal(a[:n], b[:n]); !same && i < n; i++ {
			switch at := offset + int64(i) + 1; {
			case a[i] == b[i]:
				continue
			case quiet:
			case list && show:
				p.Stdout.Printf("%*d %3o %-4s %3o %s\n", width, at, a[i], showByte(a[i]), b[i], showByte(b[i]))
			case list:
				p.Stdout.Printf("%*d %3o %3o\n", width, at, a[i], b[i])
			default:
				p.Stdout.Printf("%s %s differ: byte %d, line %d", files[0].Name, files[1].Name, at, lines+bytes.Count(a[:i], []byte("\n"))+1)
				if show {
					p.Stdout.Printf(" is %3o %s %3o %s", a[i], showByte(a[i]), b[i], showByte(b[i]))
				}
				p.Stdout.Println()
			}
			if p.Status = 1; !list {
				return nil
			}
		}
		offset, lines, last = offset+int64(n), lines+bytes.Count(a[:n], []byte("\n")), a[n-1]
		files[0].Take(n)
		files[1].Take(n)
	}
	return nil
}

func showByte(c byte) string {
	switch {
	case c >= 0x80:
		return "M-" + showByte(c-0x80)
	case c < ' ' || c == 0x7f:
		return "^" + string(rune(c^0x40))
	}
	return string(rune(c))
}
