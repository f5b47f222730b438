package shell

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// The history is one text, with a NUL after each entry.
const historyKey = ""

func (sh *shell) historyEntries() []string {
	text := sh.history.m[historyKey]
	sh.hold(fieldCost * strings.Count(text, "\x00"))
	sh.m.Scan(len(text))
	entries := strings.Split(text, "\x00")
	return entries[:len(entries)-1]
}

func (sh *shell) addHistory(entries string) {
	sh.m.Scan(len(sh.history.m[historyKey]))
	sh.setText(&sh.history, historyKey, sh.history.m[historyKey]+entries)
}

func builtinHistory(sh *shell, args []string) int {
	o, ok := sh.flagsOf(args, "acd:nprsw")
	if !ok {
		return 2
	} else if o.has('c') {
		sh.deleteText(&sh.history, historyKey)
	}
	switch position, deletes := o.value('d'); {
	case o.has('s') && len(o.args) > 0:
		sh.addHistory(strings.Join(o.args, " ") + "\x00")
	case o.has('p') || o.has('n') || o.has('a') && len(sh.history.m) > 0:
		sh.p.ReportUnsupported("history -" + o.on)
		return sh.errorf("history: -%s is not supported in vsh", o.on)
	case deletes:
		return sh.deleteHistory(position)
	case o.has('r') || o.has('w'):
		return sh.historyFile(append(o.args[:len(o.args):len(o.args)], sh.get("HISTFILE"))[0], o.has('w'))
	case o.on == "":
		return sh.listHistory(args[0], o.args)
	}
	return 0
}

func (sh *shell) listHistory(name string, operands []string) int {
	entries := sh.historyEntries()
	count := len(entries)
	if len(operands) > 0 {
		var ok bool
		if count, ok = parseInt(operands[0]); !ok {
			return sh.errorf("%s: %s: numeric argument required", name, operands[0])
		} else if len(operands) > 1 {
			sh.fail("%s: too many arguments", name)
		}
	}
	for i := len(entries) - min(max(count, 0), len(entries)); i < len(entries); i++ {
		sh.print(name, fmt.Sprintf("%5d  ", i+1), entries[i], "\n")
	}
	return 0
}

// deleteHistory takes N or N-M, where a negative number counts from the end.
func (sh *shell) deleteHistory(positions string) int {
	entries := sh.historyEntries()
	index := func(text string) int {
		n, _ := parseInt(text)
		if n < 0 {
			return len(entries) + n
		}
		return n - 1
	}
	first, last := index(positions), index(positions)
	if dash := strings.LastIndexByte(strings.ReplaceAll(positions, "--", "- "), '-'); dash > 0 {
		first, last = index(positions[:dash]), index(positions[dash+1:])
	}
	if first < 0 || first > last || last >= len(entries) {
		return sh.errorf("history: %s: history position out of range", positions)
	}
	sh.setText(&sh.history, historyKey, strings.Join(append(append(entries[:first], entries[last+1:]...), ""), "\x00"))
	return 0
}

func (sh *shell) historyFile(path string, write bool) int {
	if path == "" {
		path = sh.get("HOME") + "/.history"
	}
	if !write {
		text, err := sh.readScript(path)
		if sh.hold(2 * len(text)); text != "" {
			sh.addHistory(strings.NewReplacer("\n", "\x00", "\x00", "").Replace(strings.TrimSuffix(text, "\n") + "\n"))
		}
		return statusOf(err == nil)
	}
	file, err := sh.p.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err == nil {
		_, err = file.Write([]byte(strings.ReplaceAll(sh.history.m[historyKey], "\x00", "\n")))
		_ = file.Close()
	}
	return statusOf(err == nil)
}

// builtinFc only lists: the other forms start an editor.
func builtinFc(sh *shell, args []string) int {
	flagCount := 1
	for flagCount < len(args) && !isNumber(strings.TrimPrefix(args[flagCount], "-")) {
		flagCount++
	}
	o, ok := sh.flagsOf(args[:flagCount], "e:lnrs")
	if !ok {
		return 2
	} else if !o.has('l') {
		sh.p.ReportUnsupported("fc without -l")
		return sh.errorf("fc: only -l is supported in vsh")
	}
	entries := sh.historyEntries()
	if sh.options[optHistory] && len(entries) > 0 { // the last is this command
		entries = entries[:len(entries)-1]
	}
	bounds := [2]int{max(len(entries)-16, 0), len(entries) - 1}
	for i, text := range slices.Concat(o.args, args[flagCount:], []string{"", ""})[:2] {
		if n, isNumber := parseInt(text); isNumber && n > 0 {
			bounds[i] = min(n, len(entries)) - 1
		} else if isNumber {
			bounds[i] = max(len(entries)+min(n, -1), 0)
		} else if text != "" {
			for bounds[i] = len(entries) - 1; bounds[i] >= 0 && !strings.HasPrefix(entries[bounds[i]], text); {
				bounds[i]--
			}
			if bounds[i] < 0 {
				return sh.errorf("fc: no command found")
			}
		}
	}
	var lines []string
	for i := min(bounds[0], bounds[1]); i <= max(bounds[0], bounds[1]) && len(entries) > 0; i++ {
		number := strconv.Itoa(i + 1)
		if o.has('n') {
			number = ""
		}
		lines = append(lines, number+"\t "+entries[i]+"\n")
	}
	if o.has('r') || bounds[0] > bounds[1] {
		slices.Reverse(lines)
	}
	return sh.print("fc", lines...)
}
