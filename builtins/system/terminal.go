package system

import "github.com/vsh/vsh/proc"

const ttyUsage = `tty [OPTION]
Say whether standard input is a terminal.

  -s, --silent, --quiet  only fail
`

func tty(p *proc.Proc) error {
	p.FailStatus = 2
	o := p.Options(ttyUsage)
	name := "/dev/tty"
	if o.Need(0, 0); p.Stdin.Terminal() == nil {
		name, p.Status = "not a tty", 1
	}
	if !o.Has("s") {
		p.Stdout.Println(name)
	}
	return nil
}

const clearUsage = `clear [OPTION]...
Print the ANSI codes that clear a screen.

  -T TERM  the type of terminal, in place of $TERM
  -x       keep what has scrolled away
`

func clearScreen(p *proc.Proc) error {
	o := p.Options(clearUsage)
	switch o.Value("T", p.Getenv("TERM")) {
	case "":
		_, _ = p.Stderr.WriteString("TERM environment variable not set.\n")
		return proc.Exit(1)
	case "dumb":
		return proc.Exit(1)
	}
	if p.Stdout.Print("\x1b[H\x1b[2J"); !o.Has("x") {
		p.Stdout.Print("\x1b[3J")
	}
	return nil
}
