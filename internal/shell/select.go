package shell

import (
	"fmt"
	"strconv"
	"strings"
)

// choose shows the menu of select, and reads an answer.
func (sh *shell) choose(values []string) (value string, ended bool) {
	for {
		sh.printMenu(values)
		prompt, ok := sh.lookupValue("PS3")
		if !ok {
			prompt = "#? "
		}
		if sh.printError(prompt); builtinRead(sh, []string{"read"}) != 0 {
			sh.print("select", "\n")
			return "", true
		}
		reply := sh.get("REPLY")
		if n, err := strconv.Atoi(strings.TrimSpace(reply)); err == nil && n >= 1 && n <= len(values) {
			return values[n-1], false
		} else if reply != "" {
			return "", false
		}
	}
}

// printMenu lays out the choices down as many columns as fit, or in one if they would all fit in a row.
func (sh *shell) printMenu(values []string) {
	digits, longest := len(strconv.Itoa(len(values))), 0
	for _, value := range values {
		longest = max(longest, sh.characters(value))
	}
	screen, ok := parseInt(sh.get("COLUMNS"))
	if !ok || screen <= 0 {
		screen = 80
	}
	width := digits + longest + 4
	columns := max(screen/width, 1)
	rows := (len(values)-1)/columns + 1
	if rows == 1 {
		rows = len(values)
	}
	for row := range rows {
		label := fmt.Sprintf("%*d) ", len(strconv.Itoa(rows)), row+1)
		for i, at := row, 0; i < len(values); i += rows {
			sh.printError(label + values[i])
			if i+rows < len(values) {
				sh.printError(padding(at+len(label)+sh.characters(values[i]), at+width))
			}
			label, at = fmt.Sprintf("%*d) ", digits, i+rows+1), at+width
		}
		sh.printError("\n")
	}
}

// padding leads from one column to another with tabs and spaces.
func padding(from, to int) string {
	if to/8 > from/8 {
		return strings.Repeat("\t", to/8-from/8) + strings.Repeat(" ", to%8)
	}
	return strings.Repeat(" ", to-from)
}
