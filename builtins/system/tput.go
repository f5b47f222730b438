package system

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/vsh/vsh/proc"
)

const tputUsage = `tput [OPTION] NAME [NUMBER]...
Print a size of the terminal, or the codes for a colour, a style or a move. Every terminal but dumb is taken for an xterm.

  -T TERM  the type of terminal, in place of $TERM
`

func tput(p *proc.Proc) error {
	p.FailStatus = 2
	o := p.LeadingOptions(tputUsage)
	name, kind := o.Need(1, 3)[0], o.Value("T", p.Getenv("TERM"))
	if kind == "" {
		p.Fatalf("No value for $TERM and no -T specified")
	}
	columns, rows, colors := 80, 24, 8
	if terminal := p.Stderr.Terminal(); terminal != nil {
		columns, rows = terminal.Size()
	}
	if kind == "dumb" {
		colors = -1
	} else if strings.HasSuffix(kind, "256color") {
		colors = 256
	}
	if size, isSize := map[string]int{"cols": columns, "lines": rows, "colors": colors}[name]; isSize {
		set, _ := strconv.Atoi(p.Getenv(map[string]string{"cols": "COLUMNS", "lines": "LINES"}[name]))
		p.Stdout.Println(strconv.Itoa(cmp.Or(max(set, 0), size)))
		return nil
	}
	first, _ := strconv.Atoi(o.Arg(1, "0"))
	second, _ := strconv.Atoi(o.Arg(2, "0"))
	codes := terminalCodes(name, first, second, colors)
	if p.FailStatus = 4; codes == "" {
		p.Fatalf("unknown terminfo capability '%s'", name)
	} else if kind == "dumb" {
		return proc.Exit(1)
	}
	p.Stdout.Print(strings.ReplaceAll(codes, "^", "\x1b"))
	return nil
}

// terminalCodes writes the escape character as ^.
func terminalCodes(name string, first, second, colors int) string {
	switch name {
	case "setaf", "setab":
		layer := 3 + strings.Count(name, "b")
		if first < 8 || colors < 256 {
			return fmt.Sprintf("^[%d%dm", layer, first)
		} else if first < 16 {
			return fmt.Sprintf("^[%d%dm", layer+6, first-8)
		}
		return fmt.Sprintf("^[%d8;5;%dm", layer, first)
	case "cup":
		return fmt.Sprintf("^[%d;%dH", first+1, second+1)
	case "cuu", "cud", "cuf", "cub":
		return fmt.Sprintf("^[%d%c", first, 'A'+strings.IndexByte("udfb", name[2]))
	}
	return map[string]string{"bold": "^[1m", "dim": "^[2m", "sitm": "^[3m", "ritm": "^[23m", "smul": "^[4m", "rmul": "^[24m", "blink": "^[5m", "rev": "^[7m",
		"smso": "^[7m", "rmso": "^[27m", "invis": "^[8m", "sgr0": "^(B^[m", "op": "^[39;49m", "el": "^[K", "el1": "^[1K", "ed": "^[J", "clear": "^[H^[2J^[3J",
		"home": "^[H", "cuu1": "^[A", "cud1": "\n", "cuf1": "^[C", "cub1": "\b", "cr": "\r", "bel": "\a", "sc": "^7", "rc": "^8", "civis": "^[?25l",
		"cnorm": "^[?12l^[?25h", "smcup": "^[?1049h^[22;0;0t", "rmcup": "^[?1049l^[23;0;0t"}[name]
}
