package shell

import (
	"cmp"
	"strings"

	"github.com/vsh/vsh/internal/text/glob"
)

func keywordSynopses() map[string]string {
	const loop = "NAME [in WORDS ... ] ; do COMMANDS; done"
	return map[string]string{
		"case": "WORD in [PATTERN [| PATTERN]...) COMMANDS ;;]... esac", "coproc": "[NAME] command [redirections]",
		"for": loop, "select": loop, "function": "name { COMMANDS ; } or name () { COMMANDS ; }", "time": "[-p] pipeline",
		"if":    "COMMANDS; then COMMANDS; [ elif COMMANDS; then COMMANDS; ]... [ else COMMANDS; ] fi",
		"until": "COMMANDS; do COMMANDS-2; done", "while": "COMMANDS; do COMMANDS-2; done",
	}
}

func builtinHelp(sh *shell, args []string) (status int) {
	o, ok := sh.flagsOf(args, "dms")
	if !ok {
		return 2
	}
	if len(o.args) == 0 {
		sh.print("help", "vsh, a sandboxed bash ", bashVersion, ". These commands are built in; `ls /usr/bin' lists the others.\n\n")
		o.args = []string{"*"}
	}
	topics, keywords := sh.completions("helptopic", ""), keywordSynopses()
	for _, topic := range o.args {
		if builtins()[topic].run == nil && keywords[topic] == "" {
			topic += "*"
		}
		matcher, found := glob.Compile(sh.m, topic, 0), false
		for _, name := range topics {
			if matcher.Match(sh.m, name) {
				found = true
				sh.print("help", strings.TrimSpace(name+": "+name+" "+cmp.Or(builtins()[name].synopsis, keywords[name])), "\n")
			}
		}
		if !found {
			status = sh.errorf("help: no help topics match `%s'.", strings.TrimSuffix(topic, "*"))
		}
	}
	return status
}
