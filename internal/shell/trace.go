package shell

import (
	"path"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/text/datetime"
	"github.com/vsh/vsh/internal/text/printf"
	"github.com/vsh/vsh/internal/text/quote"
)

// trace prints a line for set -x.
func (sh *shell) trace(text string) {
	if !sh.options[optXtrace] {
		return
	}
	status, substituted, prefix := sh.status, sh.substituted, sh.get("PS4")
	sh.options[optXtrace] = false
	defer func() { sh.options[optXtrace], sh.status, sh.substituted = true, status, substituted }()
	sh.protect(func() { prefix = sh.prompt(prefix) })
	_, size := utf8.DecodeRuneInString(prefix)
	fd, ok := parseInt(sh.get("BASH_XTRACEFD"))
	if !ok || !sh.p.IsOpen(fd) {
		fd = 2
	}
	file := sh.p.Descriptor(fd)
	_, _ = file.WriteString(strings.Repeat(prefix[:size], sh.traceDepth) + prefix + text + "\n")
}

func (sh *shell) traceWords(words []string) {
	if sh.options[optXtrace] {
		quoted := make([]string, len(words))
		for i, w := range words {
			if quoted[i] = sh.quoted(quote.Trace, w); sh.arrayArgs[i] != nil && isDeclarer(words[0]) {
				quoted[i] = strings.TrimRight(w, "+=")
			}
		}
		sh.trace(strings.Join(quoted, " "))
	}
}

func (sh *shell) traceAssignment(head, value string) {
	if sh.options[optXtrace] {
		if value != "" {
			value = sh.quoted(quote.Trace, value)
		}
		sh.trace(head + value)
	}
}

func (sh *shell) traceArray(head string, elements []element) {
	if sh.options[optXtrace] {
		words := make([]string, len(elements))
		for i, e := range elements {
			if words[i] = sh.quoted(quote.Single, e.value); e.hasKey {
				words[i] = "[" + sh.quoted(quote.Single, e.key) + "]=" + words[i]
			}
		}
		sh.trace(head + "(" + strings.Join(words, " ") + ")")
	}
}

// prompt decodes the escapes of PS4 or ${x@P}, and expands the result.
func (sh *shell) prompt(text string) string {
	sh.m.Enter()
	defer sh.m.Leave()
	x := sh.newExpander(false)
	defer x.recycle()
	for {
		before, rest, found := strings.Cut(text, `\`)
		if x.addQuoted(before); !found {
			break
		}
		var value string
		value, text = sh.promptEscape(rest)
		x.addQuoted(value)
	}
	if !sh.options[optPromptvars] {
		return x.text()
	}
	return sh.expandString(sh.compiler().deferredWord(x.text(), heredoc))
}

var promptProtector = strings.NewReplacer(`\`, `\\`, "$", `\$`, "`", "\\`")

func (sh *shell) promptEscape(s string) (value, rest string) {
	if s == "" {
		return `\`, ""
	}
	clock := func(format string) string { return sh.formatTime(format, sh.p.Now().Unix()) }
	switch s[0] {
	case 'a', 'e', 'n', 'r':
		decoded, _ := printf.Unescape(nil, `\`+s[:1], printf.ANSIC)
		value = string(decoded)
	case '0', '1', '2', '3':
		if n, err := strconv.ParseUint(s[:min(3, len(s))], 8, 8); err == nil && len(s) >= 3 {
			return string([]byte{byte(n)}), s[3:]
		}
		return `\`, s
	case 'D':
		if format, rest, ok := strings.Cut(s[1:], "}"); ok && strings.HasPrefix(format, "{") {
			if format == "{" {
				format = "{%X"
			}
			return clock(format[1:]), rest
		}
		return `\`, s
	case 'd', 't', 'T', '@', 'A':
		value = clock([]string{"%a %b %d", "%H:%M:%S", "%I:%M:%S", "%I:%M %p", "%H:%M"}[strings.IndexByte("dtT@A", s[0])])
	case 'w':
		value = promptProtector.Replace(sh.abbreviate(sh.get("PWD")))
	case 'W':
		value = promptProtector.Replace(path.Base(sh.abbreviate(sh.get("PWD"))))
	case 's':
		value = path.Base(sh.name)
	case 'j':
		value = strconv.Itoa(len(sh.listedJobs()))
	default:
		i := strings.IndexByte(`hHuvVl$\![]#`, s[0])
		if i < 0 {
			return `\`, s
		}
		value = []string{"vsh", "vsh", "user", "5.2", "5.2.15", "tty", `\$`, `\`, "1", "", "", "0"}[i]
	}
	return value, s[1:]
}

func (sh *shell) formatTime(format string, seconds int64) string {
	zone := ""
	if v := sh.vars.m["TZ"]; v != nil && v.attrs&attrExport != 0 {
		zone = v.value
	}
	return datetime.Format(sh.m, format, datetime.Unix(seconds, zone))
}
