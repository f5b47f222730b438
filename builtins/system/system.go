// Package system is the commands that describe the virtual machine and run or signal its processes.
package system

import "github.com/vsh/vsh/proc"

// Commands returns the family's commands by name.
func Commands() map[string]proc.Command {
	return map[string]proc.Command{
		"[":        test,
		"arch":     fixedAnswer("arch\nPrint the machine's architecture.\n", architecture+"\n"),
		"date":     date,
		"echo":     echo,
		"env":      env,
		"false":    func(*proc.Proc) error { return proc.Exit(1) },
		"groups":   groups,
		"hostname": hostname,
		"id":       id,
		"logname":  fixedAnswer("logname\nPrint the name that the user logged in with.\n", "user\n"),
		"printenv": printenv,
		"pwd":      pwd,
		"sleep":    sleep,
		"test":     test,
		"timeout":  timeout,
		"true":     func(*proc.Proc) error { return nil },
		"uname":    uname,
		"whoami":   fixedAnswer("whoami\nPrint the user's name.\n", "user\n"),
		"yes":      yes,
	}
}
