package git

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const colorOptions = `
      --color[=WHEN]           use colour: always, never or auto
      --no-color               do not`

const (
	reset       = "\x1b[m"
	bold        = "\x1b[1m"
	red         = "\x1b[31m"
	green       = "\x1b[32m"
	yellow      = "\x1b[33m"
	blue        = "\x1b[34m"
	magenta     = "\x1b[35m"
	cyan        = "\x1b[36m"
	boldRed     = "\x1b[1;31m"
	boldGreen   = "\x1b[1;32m"
	boldYellow  = "\x1b[1;33m"
	boldBlue    = "\x1b[1;34m"
	boldMagenta = "\x1b[1;35m"
	boldCyan    = "\x1b[1;36m"
)

// A painter colours text if it is true.
type painter bool

func (p painter) paint(color, text string) string {
	if !p {
		return text
	}
	return color + text + reset
}

// painter decides on colour by colorOptions, the settings color.SECTION and color.ui, and the terminal.
func (g *git) painter(section string) painter {
	when := "auto"
	for _, key := range []string{"color.ui", "color." + section} {
		if s, ok := g.Config.Lookup(key); ok && section != "" {
			when = choose(s.Value == "always" || s.Value == "never", s.Value, choose(g.Config.Bool(key, true), "auto", "never"))
		}
	}
	if section == "" { // plumbing
		when = "never"
	}
	for _, option := range g.given() {
		switch option.Name {
		case "color":
			when = g.Choose("--color", cmp.Or(option.Value, "always"), "always", "never", "auto")
		case "no-color":
			when = "never"
		}
	}
	return painter(when == "always" || g.Colors(when) && g.Getenv("TERM") != "dumb")
}

// parseColor turns words such as "bold red" into an escape sequence.
func parseColor(words string) string {
	names := []string{"black", "red", "green", "yellow", "blue", "magenta", "cyan", "white", "", "default"}
	var attributes []int
	var colors []string
	resets := false
	for word := range strings.FieldsSeq(strings.ToLower(words)) {
		base := 30 + 10*len(colors)
		name, bright := strings.CutPrefix(word, "bright")
		n, err := strconv.Atoi(word)
		rgb, rgbErr := strconv.ParseUint(strings.TrimPrefix(word, "#"), 16, 24)
		if style := slices.Index([]string{"", "bold", "dim", "italic", "ul", "blink", "", "reverse", "", "strike"}, word); style > 0 {
			attributes = append(attributes, style)
			continue
		}
		switch i := slices.Index(names, name); {
		case word == "reset":
			resets = true
		case word == "normal":
			colors = append(colors, "")
		case i >= 0 && name != "":
			colors = append(colors, strconv.Itoa(base+i+choose(bright, 60, 0)))
		case err == nil && n >= 0 && n < 16:
			colors = append(colors, strconv.Itoa(base+n%8+n/8*60))
		case err == nil && n >= 0 && n < 256:
			colors = append(colors, fmt.Sprintf("%d;5;%d", base+8, n))
		case rgbErr == nil && len(word) == 7 && word[0] == '#':
			colors = append(colors, fmt.Sprintf("%d;2;%d;%d;%d", base+8, rgb>>16, rgb>>8&255, rgb&255))
		default:
			fatalf("invalid color value: %s", words)
		}
	}
	slices.Sort(attributes)
	codes := slices.Concat(choose(resets, []string{""}, nil), mapSlice(attributes, strconv.Itoa), slices.DeleteFunc(colors, func(code string) bool { return code == "" }))
	return choose(len(codes) == 0, "", "\x1b["+strings.Join(codes, ";")+"m")
}

// visible returns a line without its colours.
func visible(line string) string {
	var text strings.Builder
	for line != "" {
		before, rest, _ := strings.Cut(line, "\x1b[")
		text.WriteString(before)
		_, line, _ = strings.Cut(rest, "m")
	}
	return text.String()
}
