package search

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/builtins/search/internal/linesearch"
	"github.com/vsh/vsh/proc"
)

// A paint is the escape sequences of one part of rg's output, in the order that they are printed.
type paint struct{ bold, underline, fg, bg string }

func (c paint) String() string { return "\x1b[0m" + c.bold + c.underline + c.fg + c.bg }

// rgColors applies the values of --colors to the usual ones.
func rgColors(p *proc.Proc, specs []string) linesearch.Colors {
	parts := map[string]*paint{"path": {fg: "\x1b[35m"}, "line": {fg: "\x1b[32m"}, "column": {}, "match": {bold: "\x1b[1m", fg: "\x1b[31m"}}
	for _, spec := range specs {
		name, change, _ := strings.Cut(strings.ToLower(spec), ":")
		if part := parts[name]; part == nil || !part.apply(change) {
			rgFatal(p, "invalid color spec format: '%s'. Valid format is '(path|line|column|match):(fg|bg|style):(value)'.", spec)
		}
	}
	colors := linesearch.Colors{Name: parts["path"].String(), Number: parts["line"].String(), Offset: parts["column"].String(), End: paint{}.String()}
	if *parts["match"] != (paint{}) {
		colors.Match, colors.JoinMatches = parts["match"].String(), true
	}
	return colors
}

func (c *paint) apply(change string) (ok bool) {
	switch kind, value, _ := strings.Cut(change, ":"); {
	case kind == "none":
		*c = paint{}
	case kind == "fg":
		c.fg, ok = colorCode('3', value)
		return ok
	case kind == "bg":
		c.bg, ok = colorCode('4', value)
		return ok
	case change == "style:bold":
		c.bold = "\x1b[1m"
	case change == "style:nobold":
		c.bold = ""
	case change == "style:underline":
		c.underline = "\x1b[4m"
	case change == "style:nounderline":
		c.underline = ""
	default:
		return change == "style:nointense"
	}
	return true
}

// colorCode reads a colour's name, its number among 256, or its red, green and blue.
func colorCode(layer byte, value string) (code string, ok bool) {
	if i := slices.Index([]string{"black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"}, value); i >= 0 {
		return fmt.Sprintf("\x1b[%c%dm", layer, i), true
	}
	form := map[int]string{0: "5", 2: "2"}[strings.Count(value, ",")]
	code = "\x1b[" + string(layer) + "8;" + form
	for text := range strings.SplitSeq(value, ",") {
		n, err := strconv.ParseUint(text, 0, 8)
		if err != nil || form == "" {
			return "", false
		}
		code += ";" + strconv.Itoa(int(n))
	}
	return code + "m", true
}
