package shell

import (
	"cmp"
	"fmt"
	"io/fs"
	"math"
	"strconv"
	"strings"
	"syscall"

	"github.com/vsh/vsh/internal/text/filemode"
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

const unlimited = "unlimited"

var resourceLimits = [...]struct {
	letter            byte
	name, unit, value string
}{
	{'R', "real-time non-blocking time", "microseconds, ", unlimited},
	{'c', "core file size", "blocks, ", "0"}, {'d', "data seg size", "kbytes, ", unlimited},
	{'e', "scheduling priority", "", "0"}, {'f', "file size", "blocks, ", unlimited},
	{'i', "pending signals", "", "256"}, {'l', "max locked memory", "kbytes, ", "8192"},
	{'m', "max memory size", "kbytes, ", unlimited}, {'n', "open files", "", "1024"},
	{'p', "pipe size", "512 bytes, ", "8"}, {'q', "POSIX message queues", "bytes, ", "819200"},
	{'r', "real-time priority", "", "0"}, {'s', "stack size", "kbytes, ", "8192"},
	{'t', "cpu time", "seconds, ", unlimited}, {'u', "max user processes", "", "256"},
	{'v', "virtual memory", "kbytes, ", unlimited}, {'x', "file locks", "", unlimited},
}

// builtinUlimit enforces -f and -n. It only remembers the others, and the run's result says so.
func builtinUlimit(sh *shell, args []string) int {
	o, ok := sh.flagsOf(args, "SHaRcdefilmnpqrstuvx")
	if !ok {
		return 2
	}
	letters := cmp.Or(strings.NewReplacer("S", "", "H", "").Replace(o.on), "f")
	for _, limit := range resourceLimits {
		key := string(limit.letter)
		soft, hard, changed := strings.Cut(sh.limits.m[key], " ")
		if !changed {
			soft, hard = limit.value, cmp.Or(map[string]string{"c": unlimited, "n": "1048576", "s": unlimited}[key], limit.value)
		}
		shown := soft
		if o.has('H') && !o.has('S') {
			shown = hard
		}
		switch {
		case !o.has('a') && !strings.Contains(letters, key):
		case len(o.args) > 0 && !o.has('a'):
			if problem := sh.setLimit(&o, key, soft, hard); problem == syscall.EDOM {
				return sh.errorf("ulimit: %s: invalid number", o.args[0])
			} else if problem != nil {
				return sh.errorf("ulimit: %s: cannot modify limit: %v", limit.name, problem)
			}
		case o.has('a') || len(letters) > 1:
			sh.print("ulimit", fmt.Sprintf("%-20s %19s %s\n", limit.name, "("+limit.unit+"-"+key+")", shown))
		default:
			sh.print("ulimit", shown, "\n")
		}
	}
	return 0
}

func (sh *shell) setLimit(o *flags, key, soft, hard string) error {
	value := cmp.Or(map[string]string{"soft": soft, "hard": hard}[o.args[0]], o.args[0])
	size := func(text string) uint64 {
		if n, err := strconv.ParseUint(text, 10, 64); err == nil {
			return n
		}
		return math.MaxUint64
	}
	if value != unlimited && size(value) == math.MaxUint64 {
		return syscall.EDOM
	}
	ceiling := size(hard)
	if o.has('S') || !o.has('H') {
		soft = value
	}
	if o.has('H') || !o.has('S') {
		hard = value
	}
	if size(soft) > size(hard) {
		return syscall.EINVAL
	} else if size(hard) > ceiling {
		return syscall.EPERM
	}
	if key != "f" && key != "n" && key != "c" {
		sh.p.ReportUnsupported("ulimit -" + key)
	}
	sh.setText(&sh.limits, key, soft+" "+hard)
	sh.applyLimits()
	return nil
}

func (sh *shell) applyLimits() {
	soft := func(key string) int {
		text, _, _ := strings.Cut(sh.limits.m[key], " ")
		if n, ok := parseInt(text); ok && n < math.MaxInt32 {
			return n
		}
		return -1
	}
	block := int64(1024)
	if sh.options[optPosix] {
		block = 512
	}
	sh.p.SetLimits(int64(soft("f"))*block, soft("n"))
}
