package shell

import "strings"

// What bash -i and bash -l do that a script can notice. The prompt of the vsh program is another matter.

func (sh *shell) becomeInteractive() {
	sh.interactive = true
	for _, option := range []int{optExpandAliases, optEmacs, optHistory, optHistexpand} {
		sh.options[option] = true
	}
	for name, value := range map[string]string{"PS1": `\s-\v\$ `, "PS2": "> "} {
		if sh.vars.m[name] == nil {
			sh.set(name, value)
		}
	}
}

// runStartupFile runs the first of the files that exists. A leading ~ stands for $HOME.
func (sh *shell) runStartupFile(paths ...string) {
	for _, path := range paths {
		if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
			path = sh.get("HOME") + "/" + rest
		}
		if text, err := sh.readScript(path); err == nil {
			sh.runFile(path, text)
			return
		}
	}
}

// showPrompt precedes each command that an interactive shell reads from its input.
func (sh *shell) showPrompt() {
	status := sh.status
	for _, command := range sh.lookup("PROMPT_COMMAND").values(sh) {
		sh.runScript(script{text: command, label: "PROMPT_COMMAND"})
		sh.status = status
	}
	sh.protect(func() { sh.printError(sh.prompt(sh.get("PS1"))) })
	sh.status = status
}

func builtinLogout(sh *shell, args []string) int {
	if !sh.options[optLoginShell] {
		return sh.errorf("logout: not login shell: use `exit'")
	}
	return builtinExit(sh, args)
}

func builtinSuspend(sh *shell, _ []string) int {
	return sh.errorf("suspend: cannot suspend: no job control")
}

// builtinBind lets the bindings of a start-up file pass, as bash does without a line editor.
func builtinBind(sh *shell, args []string) int {
	o, ok := sh.flagsOf(args, "lpsvPSVXm:f:q:u:r:x:")
	if !ok {
		return 2
	} else if strings.ContainsAny(o.on, "lpsvPSVXq") {
		sh.p.ReportUnsupported("bind -" + o.on)
		return sh.errorf("bind: -%s is not supported in vsh", o.on)
	}
	sh.errorf("bind: warning: line editing not enabled")
	return 0
}
