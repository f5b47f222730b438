package shell

import (
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/filemode"
)

// The builtins that tell or set attributes of the shell's process.

func builtinUmask(sh *shell, args []string) int {
	o, ok := sh.flagsOf(args, "pS")
	if !ok {
		return 2
	}
	if len(o.args) > 0 {
		mask, err := strconv.ParseUint(o.args[0], 8, 12)
		if isDigit(byteAt(o.args[0], 0)) && err != nil {
			return sh.errorf("umask: %s: octal number out of range", o.args[0])
		} else if err != nil {
			change, ok := filemode.Parse(o.args[0])
			if !ok || !isPlainMode(o.args[0]) {
				return sh.errorf("umask: `%s': invalid symbolic mode", o.args[0])
			}
			mask = uint64(^change.Apply(uint32(^sh.p.FS.Umask&0o777), false, 0))
		}
		if sh.p.FS.Umask = fs.FileMode(mask & 0o777); !o.has('S') {
			return 0
		}
	}
	text, prefix := fmt.Sprintf("%04o", uint32(sh.p.FS.Umask)), "umask "
	if o.has('S') {
		letters := (^sh.p.FS.Umask & 0o777).String()
		text, prefix = strings.ReplaceAll("u="+letters[1:4]+",g="+letters[4:7]+",o="+letters[7:], "-", ""), "umask -S "
	}
	if !o.has('p') {
		prefix = ""
	}
	return sh.print("umask", prefix, text, "\n")
}

// isPlainMode reports whether each clause has one operator and only r, w and x, which is all that umask takes.
func isPlainMode(mode string) bool {
	for clause := range strings.SplitSeq(mode, ",") {
		if len(strings.TrimRight(strings.TrimLeft(clause, "ugoa"), "rwx")) != 1 {
			return false
		}
	}
	return true
}

func builtinTimes(sh *shell, _ []string) int {
	return sh.print("times", "0m0.000s 0m0.000s\n0m0.000s 0m0.000s\n")
}

var resourceLimits = [...]struct {
	letter           byte
	name, unit, soft string
}{
	{'c', "core file size", "blocks, ", "0"}, {'d', "data seg size", "kbytes, ", "unlimited"},
	{'f', "file size", "blocks, ", "unlimited"}, {'l', "max locked memory", "kbytes, ", "8192"},
	{'m', "max memory size", "kbytes, ", "unlimited"}, {'n', "open files", "", "1024"},
	{'s', "stack size", "kbytes, ", "8192"}, {'t', "cpu time", "seconds, ", "unlimited"},
	{'u', "max user processes", "", "256"}, {'v', "virtual memory", "kbytes, ", "unlimited"},
}

// builtinUlimit remembers limits, but only the embedder's are enforced, and the run's result says so.
func builtinUlimit(sh *shell, args []string) int {
	o, ok := sh.flagsOf(args, "SHacdflmnstuv")
	if !ok {
		return 2
	}
	letters := strings.NewReplacer("S", "", "H", "").Replace(o.on)
	if letters == "" {
		letters = "f"
	}
	for _, limit := range resourceLimits {
		key := string(limit.letter)
		value, changed := sh.limits.m[key]
		if !changed {
			value = limit.soft
		}
		switch {
		case !o.has('a') && !strings.Contains(letters, key):
		case len(o.args) > 0 && !o.has('a'):
			if !isNumber(o.args[0]) && o.args[0] != "unlimited" {
				return sh.errorf("ulimit: %s: invalid number", o.args[0])
			}
			sh.p.ReportUnsupported("ulimit -" + key)
			sh.setText(&sh.limits, key, o.args[0])
		case o.has('a') || len(letters) > 1:
			sh.print("ulimit", fmt.Sprintf("%-20s %19s %s\n", limit.name, "("+limit.unit+"-"+key+")", value))
		default:
			sh.print("ulimit", value, "\n")
		}
	}
	return 0
}
