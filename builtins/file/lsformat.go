package file

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/text/datetime"
	"github.com/vsh/vsh/internal/text/fileinfo"
	"github.com/vsh/vsh/internal/text/filemode"
	"github.com/vsh/vsh/internal/text/glob"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/internal/text/width"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

// An lsStyle is how ls prints.
type lsStyle struct {
	format, marks, end            string
	quoting                       quote.Style
	hideControl, inodes, blocks   bool
	owner, group, author, numeric bool
	contexts, hyperlinks          bool
	width, tab                    int
	sizeUnit, spaceUnit           blockSize
	oldTime, recentTime           string
	zone                          *time.Location
	colors                        *palette
}

// when reads an option whose value is always, never or auto. It is "" if the option is not given.
func when(o *proc.Options, name string) string {
	if !o.Has(name) {
		return ""
	}
	return o.Choice(name, "--"+name, "always", "always yes force", "never no none", "auto tty if-tty")
}

func (l *lister) parseStyle() {
	p, o := l.p, l.o
	l.lsStyle = lsStyle{format: "1", marks: "none", end: "\n", inodes: o.Has("i"), blocks: o.Has("s"), sizeUnit: blockSize{bytes: 1},
		owner: !o.Has("g"), group: !o.Has("o", "G"), author: o.Has("author"), numeric: o.Has("n"), contexts: o.Has("Z"), hyperlinks: o.Has("hyperlink") && p.Colors(when(o, "hyperlink"))}
	l.quoting, _ = quote.ParseStyle(p.Getenv("QUOTING_STYLE"))
	if p.Descriptor(1).Terminal() != nil {
		l.format, l.quoting = "C", quote.ShellEscape
	}
	for _, option := range o.All {
		switch name := option.Name; name {
		case "l", "g", "o", "n", "full-time":
			l.format = "l"
		case "C", "x", "m":
			l.format = name
		case "1", "zero":
			if l.format != "l" {
				l.format = "1"
			}
			if name == "zero" {
				l.end, l.quoting, l.hideControl = "\x00", quote.Literal, false
			}
		case "format":
			word := p.Choose("--format", option.Value, "verbose long", "commas", "horizontal across", "vertical", "single-column")
			l.format = string("lmxC1"[slices.Index([]string{"verbose", "commas", "horizontal", "vertical", "single-column"}, word)])
		case "F", "classify":
			if name == "F" || p.Colors(when(o, name)) {
				l.marks = "classify"
			}
		case "file-type":
			l.marks = name
		case "p":
			l.marks = "slash"
		case "indicator-style":
			l.marks = p.Choose("--"+name, option.Value, "none", "slash", "file-type", "classify")
		case "b", "N", "Q":
			l.quoting = [...]quote.Style{quote.Escape, quote.Literal, quote.C}[strings.Index("bNQ", name)]
		case "quoting-style":
			l.quoting, _ = quote.ParseStyle(p.Choose("--"+name, option.Value, quote.StyleNames()...))
		case "q", "show-control-chars":
			l.hideControl = name == "q"
		}
	}
	if p.Colors(when(o, "color")) {
		l.colors = newPalette(p)
	}
	p.FailStatus = 2
	if terminal := p.Descriptor(1).Terminal(); terminal != nil {
		l.width, _ = terminal.Size()
	} else if l.width, _ = strconv.Atoi(p.Getenv("COLUMNS")); l.width <= 0 {
		l.width = 80
	}
	if l.width, l.tab = o.Int("w", l.width, 0, "line width"), o.Int("T", 8, 0, "tab size"); l.width == 0 || l.colors != nil {
		l.tab = 0
	}
	var given bool
	if l.spaceUnit, given = parseBlockSize(p, o, "si", "block-size"); given {
		l.sizeUnit = l.spaceUnit
	}
	if l.format == "l" {
		l.parseTimeStyle()
	}
	p.FailStatus = 1
}

func (l *lister) parseTimeStyle() {
	style := l.o.Value("time-style", l.p.Getenv("TIME_STYLE"))
	if l.o.Last("time-style", "full-time") == "full-time" {
		style = "full-iso"
	}
	if style == "" || style == "locale" || strings.HasPrefix(style, "posix-") {
		l.oldTime, l.recentTime = "%b %e  %Y", "%b %e %H:%M"
	} else if style == "iso" {
		l.oldTime, l.recentTime = "%Y-%m-%d ", "%m-%d %H:%M"
	} else {
		old, recent, two := strings.Cut(timeFormat(l.p, style), "\n")
		if l.oldTime, l.recentTime = old, recent; !two {
			l.recentTime = old
		}
	}
	l.zone = datetime.Zone(l.p.Getenv("TZ"))
}

// timeFormat returns the format that a value of --time-style stands for.
func timeFormat(p *proc.Proc, style string) string {
	if format, ok := strings.CutPrefix(style, "+"); ok {
		return format
	}
	styles := []string{"full-iso", "long-iso", "iso"}
	return [...]string{fullTime, "%Y-%m-%d %H:%M", "%Y-%m-%d"}[slices.Index(styles, p.Choose("time style", style, styles...))]
}

const fullTime = "%Y-%m-%d %H:%M:%S.%N %z"

func (l *lister) quote(name, special string) string {
	if l.quoting == quote.Escape && special == "" {
		special = " "
	}
	if l.quoting != quote.Literal {
		name = l.quoting.QuoteAlso(name, special)
	}
	if !l.hideControl {
		return name
	}
	return strings.Map(func(r rune) rune {
		if r == utf8.RuneError || !quote.Printable(r) {
			return '?'
		}
		return r
	}, name)
}

func (l *lister) mark(kind fs.FileMode, info *vfs.Info) string {
	switch {
	case l.marks == "none":
	case kind.IsDir():
		return "/"
	case l.marks == "slash":
	case kind == fs.ModeSymlink:
		return "@"
	case kind == fs.ModeNamedPipe:
		return "|"
	case kind == fs.ModeSocket:
		return "="
	case l.marks == "classify" && info != nil && info.IsRegular() && info.Mode()&0o111 != 0:
		return "*"
	}
	return ""
}

// print writes files, with columns as wide as those of all need.
func (l *lister) print(files, all []listed) {
	var widths []int
	rows := make(map[string][]string)
	if l.format == "l" || l.inodes || l.blocks || l.contexts {
		for _, f := range all {
			row := l.details(f)
			if rows[f.path] = row; widths == nil {
				widths = make([]int, len(row))
			}
			for i, field := range row {
				if l.format != "m" && len(field) > 0 && field[0] != unpadded {
					widths[i] = max(widths[i], len(field)-1)
				}
			}
		}
	}
	// Where some names are in quotes, the others are lined up with what is inside them.
	aligns := (l.quoting == quote.Shell || l.quoting == quote.ShellEscape) && (l.format == "l" || l.width > 0 && (l.format == "C" || l.format == "x")) &&
		slices.ContainsFunc(all, func(f listed) bool { return l.quote(f.name, "") != f.name })
	var cells []cell
	for _, f := range files {
		name, before, after := l.quote(f.name, ""), joinFields(rows[f.path], widths), l.mark(f.kind, f.info)
		if l.format == "l" && f.kind == fs.ModeSymlink {
			after = l.linkTarget(f)
		}
		if aligns && name == f.name {
			before += " "
		}
		shown := l.colors.paint(l.hyperlink(name, f.path), f)
		if l.format == "1" || l.format == "l" {
			l.p.Stdout.Print(before, shown, after, l.end)
		} else {
			cells = append(cells, cell{before + shown + after, len(before) + width.String(name) + len(after)})
		}
	}
	if l.format == "m" || l.width == 0 {
		l.printFlowing(cells)
	} else if len(cells) > 0 {
		l.printColumns(cells)
	}
}

func (l *lister) hyperlink(text, name string) string {
	if !l.hyperlinks {
		return text
	}
	absolute, _ := canonical(l.p, name, "m", true)
	var address []byte
	for _, c := range []byte(absolute) {
		if c < utf8.RuneSelf && glob.IsWord(rune(c)) || strings.IndexByte("/.-~", c) >= 0 {
			address = append(address, c)
		} else {
			address = fmt.Appendf(address, "%%%02x", c)
		}
	}
	return "\x1b]8;;file://vsh" + string(address) + "\a" + text + "\x1b]8;;\a"
}

func (l *lister) linkTarget(f listed) string {
	target, err := l.p.FS.Readlink(f.path)
	if err != nil || f.info == nil {
		return ""
	}
	info, err := l.p.FS.Stat(f.path)
	if err != nil {
		return " -> " + l.colors.paint(l.quote(target, ""), listed{})
	}
	mark := ""
	if l.marks != "slash" {
		mark = l.mark(info.Mode().Type(), info)
	}
	return " -> " + l.colors.paint(l.quote(target, ""), listed{target, f.path, info.Mode().Type(), info}) + mark
}

// The first byte of a field says how it is aligned.
const (
	toRight  = '>'
	toLeft   = '<'
	unpadded = '='
)

func joinFields(fields []string, widths []int) string {
	line := make([]byte, 0, 96)
	for i, field := range fields {
		if field[0] != toRight {
			line = append(line, field[1:]...)
		}
		for n := len(field) - 1; n < widths[i]; n++ {
			line = append(line, ' ')
		}
		if field[0] == toRight {
			line = append(line, field[1:]...)
		}
		line = append(line, ' ')
	}
	return string(line)
}

// details returns the fields that come before a name.
func (l *lister) details(f listed) []string {
	fields, info := make([]string, 0, 8), cmp.Or(f.info, &vfs.Info{})
	add := func(wanted bool, align byte, text string) {
		if f.info == nil && align != unpadded {
			text = "?"
		}
		if wanted {
			fields = append(fields, string(align)+text)
		}
	}
	add(l.inodes, toRight, strconv.FormatUint(info.Ino, 10))
	add(l.blocks, toRight, l.spaceUnit.format(info.Blocks*512))
	if l.format != "l" {
		add(l.contexts, toRight, "?")
		return fields
	}
	mode, size, when := filemode.String(info.Mode()), l.sizeUnit.format(info.Size()), l.formatTime(fileinfo.Time(info, l.timeWord))
	if major, minor := fileinfo.Device(info); major != 0 {
		size = fmt.Sprintf("%d, %d", major, minor)
	} else if f.info == nil {
		mode, when = string(filemode.TypeLetter(f.kind))+"?????????", fmt.Sprintf("%*s", len(when), "?")
	}
	owner, align := vfs.UserName(info.UID), byte(toLeft)
	if l.numeric {
		owner, align = strconv.Itoa(info.UID), toRight
	}
	add(true, unpadded, mode)
	add(true, toRight, strconv.Itoa(fileinfo.Links(l.p, f.path, info)))
	add(l.owner, align, owner)
	add(l.group, align, owner)
	add(l.author, align, owner)
	add(l.contexts, toLeft, "?")
	add(true, toRight, size)
	add(true, unpadded, when)
	return fields
}

func (l *lister) formatTime(t time.Time) string {
	const halfYear = 31556952 / 2 * time.Second
	format := l.oldTime
	if age := l.p.Now().Sub(t); age >= 0 && age < halfYear {
		format = l.recentTime
	}
	text := datetime.Format(l.p.Meter, format, t.In(l.zone))
	if len(text) > 64 {
		l.p.Meter.Reserve(len(text))
	}
	return text
}

type cell struct {
	text  string
	width int
}

func (l *lister) printFlowing(cells []cell) {
	at, separator := 0, " "
	if l.format == "m" {
		separator = ","
	}
	for i, c := range cells {
		if i > 0 && (l.width == 0 || at+c.width+2 < l.width) {
			l.p.Stdout.Print(separator, " ")
			at += 2
		} else if i > 0 {
			l.p.Stdout.Print(separator, l.end)
			at = 0
		}
		l.p.Stdout.Print(c.text)
		at += c.width
	}
	if len(cells) > 0 {
		l.p.Stdout.Print(l.end)
	}
}

// fitColumns returns the widths of the most columns that fit in a line.
func (l *lister) fitColumns(cells []cell) []int {
	const narrowest = 3
	for count := max(1, min(len(cells), (l.width-1)/narrowest+1)); ; count-- {
		l.p.Meter.Work(len(cells))
		widths, rows := slices.Repeat([]int{narrowest}, count), (len(cells)+count-1)/count
		total, fits := narrowest*count, true
		for i, c := range cells {
			column := i / rows
			if l.format == "x" {
				column = i % count
			}
			if extra := c.width + 2*min(1, count-1-column) - widths[column]; extra > 0 {
				widths[column], total = widths[column]+extra, total+extra
				fits = total < l.width
			}
		}
		if fits || count == 1 {
			return widths
		}
	}
}

func (l *lister) printColumns(cells []cell) {
	out, widths := l.p.Stdout, l.fitColumns(cells)
	rows := (len(cells) + len(widths) - 1) / len(widths)
	for row := range rows {
		first, step := row, rows
		if l.format == "x" {
			first, step = row*len(widths), 1
		}
		for column, at, start := 0, 0, 0; column < len(widths) && first+column*step < len(cells); column++ {
			for at < start {
				if l.tab > 0 && start/l.tab > (at+1)/l.tab {
					out.Byte('\t')
					at += l.tab - at%l.tab
				} else {
					out.Byte(' ')
					at++
				}
			}
			c := cells[first+column*step]
			out.Print(c.text)
			at, start = at+c.width, start+widths[column]
		}
		out.Print(l.end)
	}
}
