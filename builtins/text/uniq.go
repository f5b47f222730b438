package text

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

const uniqUsage = `uniq [OPTION]... [INPUT [OUTPUT]]
Print one of each group of equal lines that follow one another.

  -c, --count               put the group's size first
  -d, --repeated            print only groups of several lines
  -D                        print all the lines of those
      --all-repeated[=HOW]  the same, with empty lines between groups: none, prepend or separate
      --group[=HOW]         print all lines, with empty lines: separate, prepend, append or both
  -u, --unique              print only groups of one line
  -f, --skip-fields=N       do not compare the first N fields
  -NUM                      the same as -f NUM
  -s, --skip-chars=N        do not compare the first N bytes
  -w, --check-chars=N       compare no more than N bytes
  -i, --ignore-case         compare lower case as upper
  -z, --zero-terminated     lines end in NUL
`

// A uniqKey is the part of a line that uniq compares.
type uniqKey struct{ fields, skip, length int }

func (k uniqKey) of(line []byte) []byte {
	i := 0
	for field := 0; field < k.fields && i < len(line); field++ {
		for i < len(line) && (isBlank(line[i]) || line[i] == '\n') {
			i++
		}
		for i < len(line) && !isBlank(line[i]) && line[i] != '\n' {
			i++
		}
	}
	line = line[i+min(k.skip, len(line)-i):]
	return line[:min(k.length, len(line))]
}

func compareFolded(a, b []byte) int {
	upper := func(c byte) int {
		if c-'a' < 26 {
			c -= 'a' - 'A'
		}
		return int(c)
	}
	for i := range min(len(a), len(b)) {
		if order := upper(a[i]) - upper(b[i]); order != 0 {
			return order
		}
	}
	return len(a) - len(b)
}

func uniq(p *proc.Proc) error {
	o := p.Options(uniqUsage)
	skip := "0"
	if len(o.Args) > 0 && len(o.Args[0]) > 1 && strings.TrimRight(o.Args[0], "0123456789") == "+" && !slices.Contains(p.Args, "--") {
		skip, o.Args = o.Args[0], o.Args[1:] // the old form of -s
	}
	o.Need(0, 2)
	number := func(name, fallback, what string) int {
		text := o.Value(name, fallback)
		n, rest, ok := cutNumber(strings.TrimPrefix(text, "+"))
		if !ok || rest != "" {
			p.Fatalf("%s: invalid number of %s", text, what)
		}
		return n
	}
	key := uniqKey{number("f", o.Value("NUM", "0"), "fields to skip"), number("s", skip, "bytes to skip"),
		number("w", strconv.Itoa(math.MaxInt), "bytes to compare")}
	counted, fold, grouped, all := o.Has("c"), o.Has("i"), o.Has("group"), o.Has("D", "all-repeated")
	singles, repeats, delim := !all && !o.Has("d"), !o.Has("u"), o.Delimiter("z")
	gaps := o.Choice("all-repeated", "--all-repeated", "none", "none", "prepend", "separate")
	if grouped {
		gaps = o.Choice("group", "--group", "separate", "prepend", "append", "separate", "both")
	}
	if grouped && (all || o.Has("c", "d", "u")) {
		p.Usagef("--group is mutually exclusive with -c/-d/-D/-u")
	} else if all && counted {
		p.Usagef("printing all duplicated lines and repeat counts is meaningless")
	}
	in, out := p.MustInput(o.Arg(0, "-")), p.Stdout
	redirect(p, o.Arg(1, "-"))
	var held, heldKey []byte
	count, printed := int64(0), false
	put := func(line []byte) {
		out.Put(line)
		out.Byte(delim)
		printed = true
	}
	gap := func() {
		if gaps == "prepend" || gaps == "both" || printed && gaps != "none" {
			out.Byte(delim)
		}
	}
	streaming := grouped || singles && repeats && !counted
	endGroup := func() {
		if !streaming && (count == 1 && singles || count > 1 && repeats) {
			if counted {
				out.Int(count, 7)
				out.Byte(' ')
			}
			put(held)
		}
	}
	for line := range in.Lines(delim) {
		lineKey := key.of(line)
		same := count > 0 && (bytes.Equal(lineKey, heldKey) || fold && compareFolded(lineKey, heldKey) == 0)
		if !same {
			endGroup()
			if count = 0; grouped {
				gap()
			}
		} else if all {
			if count == 1 {
				gap()
			}
			put(held)
		}
		if count++; grouped || streaming && !same {
			put(line)
		}
		if !same || all {
			held = budget.Append(p.Meter, held[:0], line)
			heldKey = key.of(held)
		}
	}
	if endGroup(); printed && (gaps == "append" || gaps == "both") {
		out.Byte(delim)
	}
	if in.Close() != nil {
		return fmt.Errorf("error reading %s", quote.Always(in.Name))
	}
	return nil
}
