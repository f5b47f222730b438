package file

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/internal/text/units"
	"github.com/vsh/vsh/proc"
)

const dfUsage = `df [OPTION]... [FILE]...
Print the space that is left. All mounts share the one quota of the overlay.

  -h, --human-readable   show sizes such as 1.5G
  -H, --si               the same, in powers of 1000
  -B, --block-size=SIZE  show sizes in this unit
  -k                     in units of 1K, as by default
  -m                     in units of 1M
  -i, --inodes           count files
  -T, --print-type       show the type of filesystem
  -P, --portability      use POSIX's headings
      --output[=LIST]    show these of source, fstype, itotal, iused, iavail, ipcent, size, used, avail, pcent, file and target
  -t, --type=TYPE        show only mounts of this type
  -x, --exclude-type=TYPE  leave out mounts of this type
  -a, --all              ignored
  -l, -v, --local        ignored
      --sync, --no-sync  ignored
      --total            end with the total, which is that quota
`

const dfFields = "source,fstype,itotal,iused,iavail,ipcent,size,used,avail,pcent,file,target"

func df(p *proc.Proc) error {
	o := p.Options(dfUsage)
	unit, _ := parseBlockSize(p, o, "H", "B", "k", "m")
	used, size, entries, maxEntries := p.FS.Usage()
	count := blockSize{bytes: 1, human: unit.human}
	percent := func(part, whole int64) string {
		return fmt.Sprintf("%.0f%%", math.Ceil(100*float64(part)/float64(max(1, whole))))
	}
	rows := [][]string{dfHeadings(o, unit)}
	names := o.Args
	if len(names) == 0 {
		names = slices.Compact([]string{"/", mountPoint(p, "."), "/tmp"})
	}
	for _, name := range names {
		if _, err := p.FS.Stat(name); err != nil {
			p.Warn(err)
		} else if !slices.Contains(o.Values("x"), "overlay") && (!o.Has("t") || slices.Contains(o.Values("t"), "overlay")) {
			p.Meter.Reserve(400)
			rows = append(rows, []string{"overlay", "overlay", count.format(maxEntries), count.format(entries), count.format(maxEntries - entries),
				percent(entries, maxEntries), unit.format(size), unit.format(used), unit.format(size - used), percent(used, size), name, mountPoint(p, name)})
		}
	}
	if len(rows) == 1 && p.Status == 0 {
		p.Warnf("no file systems processed")
	} else if len(rows) > 1 {
		if o.Has("total") {
			rows = append(rows, slices.Concat([]string{"total", "-"}, rows[1][2:10], []string{"-", "-"}))
		}
		printColumns(p, rows, dfColumns(p, o))
	}
	return nil
}

func dfHeadings(o *proc.Options, unit blockSize) []string {
	size, free, percent := strings.Replace(units.Human(unit.bytes, 1024), ".0", "", 1)+"-blocks", "Available", "Use%"
	switch {
	case unit.human > 0:
		size, free = "Size", "Avail"
	case o.Has("P"):
		size, percent = fmt.Sprint(unit.bytes, "-blocks"), "Capacity"
	case unit.bytes < 1024:
		size = fmt.Sprint(unit.bytes, "B-blocks")
	}
	if o.Has("output") {
		free = "Avail"
	}
	return []string{"Filesystem", "Type", "Inodes", "IUsed", "IFree", "IUse%", size, "Used", free, percent, "File", "Mounted on"}
}

func dfColumns(p *proc.Proc, o *proc.Options) (columns []int) {
	list := "size,used,avail,pcent,target"
	if o.Has("i") {
		list = "itotal,iused,iavail,ipcent,target"
	}
	if o.Has("T") {
		list = "fstype," + list
	}
	if list = "source," + list; o.Has("output") {
		list = o.Value("output", dfFields)
	}
	for field := range strings.SplitSeq(list, ",") {
		i := slices.Index(strings.Split(dfFields, ","), field)
		if i < 0 {
			p.Usagef("option --output: field %s unknown", quote.Curly(field))
		} else if slices.Contains(columns, i) {
			p.Usagef("option --output: field %s used more than once", quote.Curly(field))
		}
		columns = append(columns, i)
	}
	return columns
}

func printColumns(p *proc.Proc, rows [][]string, columns []int) {
	widths := [...]int{14, 4, 5, 5, 5, 4, 5, 5, 5, 4, 0, 0}
	for _, row := range rows {
		for i, text := range row {
			widths[i] = max(widths[i], len(text))
		}
	}
	for _, row := range rows {
		var cells []string
		for _, i := range columns {
			width := widths[i]
			if i < 2 || i > 9 {
				width = -width
			}
			cells = append(cells, fmt.Sprintf("%*s", width, row[i]))
		}
		p.Stdout.Println(strings.TrimRight(strings.Join(cells, " "), " "))
	}
}
