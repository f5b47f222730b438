package system

import (
	"strconv"
	"strings"

	"github.com/vsh/vsh/proc"
)

const freeUsage = `free [OPTION]...
Print the shell's limit on memory, and how much of it is in use. It says nothing of the host.

  -b, --bytes  in bytes
  -k, --kibi   in KiB, as by default
  -m, --mebi   in MiB
  -g, --gibi   in GiB
  -h, --human  each in a unit that suits it
  -t, --total  with a line of totals
Unsupported: --kilo --mega --giga --tera --peta --tebi --pebi --si -l --lohi -v --committed -s --seconds -c --count -w --wide
`

func free(p *proc.Proc) error {
	o := p.Options(freeUsage)
	o.Need(0, 0)
	shift := map[string]int{"b": 0, "": 10, "k": 10, "m": 20, "g": 30}[o.Last("b", "k", "m", "g")]
	row := func(label string, sizes ...int64) {
		p.Stdout.Printf("%-8s", label)
		for _, size := range sizes {
			text := strconv.FormatInt(size>>shift, 10)
			if o.Has("h") {
				text = humanSize(size)
			}
			p.Stdout.Printf(" %11s", text)
		}
		p.Stdout.Byte('\n')
	}
	limit, used := p.Memory()
	p.Stdout.Printf("%20s%12s%12s%12s%12s%12s\n", "total", "used", "free", "shared", "buff/cache", "available")
	row("Mem:", limit, used, limit-used, 0, 0, limit-used)
	row("Swap:", 0, 0, 0)
	if o.Has("t") {
		row("Total:", limit, used, limit-used)
	}
	return nil
}

// humanSize takes the smallest unit in which a size fits five columns, with a decimal if that fits too.
func humanSize(size int64) string {
	if size < 1000 {
		return strconv.FormatInt(size, 10) + "B"
	}
	value := float64(size)
	for unit := range strings.FieldsSeq("Ki Mi Gi Ti Pi") {
		value /= 1024
		if text := strconv.FormatFloat(value, 'f', 1, 64); len(text) <= 3 {
			return text + unit
		}
		if value < 1000 {
			return strconv.Itoa(int(value)) + unit
		}
	}
	return strconv.Itoa(int(value)) + "Pi"
}
