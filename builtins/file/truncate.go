package file

import (
	"cmp"
	"errors"
	"math"
	"os"
	"strconv"
	"strings"
	"syscall"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/internal/text/units"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

const truncateUsage = `truncate OPTION... FILE...
Set the length of files. SIZE may start with + or - to change it, < or > to bound it, and / or % to round it down or up.

  -s, --size=SIZE       the length, which may have a suffix such as K or MB
  -r, --reference=FILE  start from this file's length
  -c, --no-create       make no file
  -o, --io-blocks       SIZE counts blocks of 4096 bytes
`

func truncate(p *proc.Proc) error {
	o := p.Options(truncateUsage)
	text, op := strings.TrimSpace(o.Value("s", "+0")), byte('=')
	if text != "" && strings.IndexByte("+-<>/%", text[0]) >= 0 {
		op, text = text[0], strings.TrimSpace(text[1:])
	}
	amount, ok := units.Size(text)
	switch {
	case !ok:
		p.Fatalf("Invalid number: %s", quote.Curly(o.Value("s", "")))
	case amount == 0 && (op == '/' || op == '%'):
		p.Fatalf("division by zero")
	case !o.Has("s", "r"):
		p.Usagef("you must specify either ‘--size’ or ‘--reference’")
	case o.Has("r") && op == '=':
		p.Usagef("you must specify a relative ‘--size’ with ‘--reference’")
	case len(o.Args) == 0:
		p.Usagef("missing file operand")
	case o.Has("o"):
		amount = min(amount, math.MaxInt64/4096) * 4096
	}
	flag := os.O_WRONLY | os.O_CREATE
	if o.Has("c") {
		flag = os.O_WRONLY
	}
	for _, name := range o.Args {
		info, err := p.FS.Stat(o.Value("r", name))
		if err != nil && o.Has("r") {
			p.Fatalf("cannot stat %s: %v", q(o.Value("r", "")), err)
		}
		size := resize(cmp.Or(info, &vfs.Info{}).Size(), op, min(amount, math.MaxInt64/2))
		if f, err := p.FS.Open(name, flag, 0o666); err == nil {
			if err := cmp.Or(f.Truncate(size), f.Close()); err != nil {
				p.Warnf("failed to truncate %s at %d bytes: %v", q(name), size, err)
			}
		} else if !o.Has("c") || !errors.Is(err, syscall.ENOENT) {
			p.Warnf("cannot open %s for writing: %v", q(name), err)
		}
	}
	return nil
}

func resize(size int64, op byte, amount int64) int64 {
	switch op {
	case '+':
		return size + amount
	case '-':
		return max(0, size-amount)
	case '<':
		return min(size, amount)
	case '>':
		return max(size, amount)
	case '/':
		return size / amount * amount
	case '%':
		return (size + amount - 1) / amount * amount
	}
	return amount
}

const fallocateUsage = `fallocate OPTION... FILE
Make a file at least so long. What is added reads as zeros, and takes no space until it is written.

  -l, --length=SIZE  the length, which may have a suffix such as K or MB
  -o, --offset=SIZE  counted from here
Unsupported: -c --collapse-range -d --dig-holes -i --insert-range -n --keep-size -p --punch-hole -z --zero-range -x --posix
`

func fallocate(p *proc.Proc) error {
	o := p.Options(fallocateUsage)
	name := o.Need(1, 1)[0]
	length, isLength := units.Size(o.Value("l", ""))
	offset, isOffset := units.Size(o.Value("o", "0"))
	switch {
	case !o.Has("l"):
		p.Fatalf("no length argument specified")
	case !isLength || length == 0:
		p.Fatalf("invalid length value specified")
	case !isOffset:
		p.Fatalf("invalid offset value specified")
	}
	p.Args = []string{p.Args[0], "-s", ">" + strconv.FormatInt(min(length, math.MaxInt64/4)+min(offset, math.MaxInt64/4), 10), "--", name}
	return truncate(p)
}
