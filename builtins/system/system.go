// Package system is the commands that describe the virtual machine and run or signal its processes.
package system

import "github.com/vsh/vsh/proc"

// Commands returns the family's commands by name.
func Commands() map[string]proc.Command {
	return map[string]proc.Command{
		"[":        test,
		"arch":     fixedAnswer("arch\nPrint the machine's architecture.\n", architecture+"\n"),
		"cal":      cal,
		"clear":    clearScreen,
		"date":     date,
		"echo":     echo,
		"env":      env,
		"factor":   factor,
		"false":    func(*proc.Proc) error { return proc.Exit(1) },
		"flock":    flock,
		"getopt":   getoptCommand,
		"groups":   groups,
		"hostname": hostname,
		"id":       id,
		"kill":     kill,
		"logname":  fixedAnswer("logname\nPrint the name that the user logged in with.\n", "user\n"),
		"nice":     nice,
		"nohup":    nohup,
		"nproc":    nproc,
		"pgrep":    pgrep,
		"pkill":    pkill,
		"printenv": printenv,
		"ps":       ps,
		"pwd":      pwd,
		"setsid":   setsid,
		"sleep":    sleep,
		"stdbuf":   stdbuf,
		"test":     test,
		"time":     timeProgram,
		"timeout":  timeout,
		"true":     func(*proc.Proc) error { return nil },
		"tty":      tty,
		"uname":    uname,
		"whoami":   fixedAnswer("whoami\nPrint the user's name.\n", "user\n"),
		"yes":      yes,
	}
}
