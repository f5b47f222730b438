package system

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/text/printf"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/internal/text/testexpr"
	"github.com/vsh/vsh/internal/text/units"
	"github.com/vsh/vsh/proc"
)

const testUsage = `[ EXPRESSION ]
Succeed if the expression holds. It is that of the shell's own test, without -o OPTION, -v and -R.
`

func test(p *proc.Proc) error {
	p.FailStatus = 2
	if p.Name() == "[" {
		p.AnswerHelp(testUsage)
	}
	holds, err := testexpr.Tester{P: p}.Run(slices.Concat([]string{p.Name()}, p.Args[1:]))
	if err == nil && !holds {
		return proc.Exit(1)
	}
	return err
}

func succeed(p *proc.Proc) error {
	p.AnswerHelp("true\nDo nothing, and succeed.\n")
	return nil
}

func fail(p *proc.Proc) error {
	help := p.Child() // the answer ends its process with status 0
	help.Args = p.Args
	help.Run(func(p *proc.Proc) error {
		p.AnswerHelp("false\nDo nothing, and fail.\n")
		return nil
	})
	return proc.Exit(1)
}

const echoUsage = `echo [-neE] [TEXT]...
Print the words with spaces between, and a newline.

  -n  print no newline
  -e  decode backslash escapes
  -E  do not decode them
`

func echo(p *proc.Proc) error {
	p.AnswerHelp(echoUsage)
	p.Stdout.Put(printf.Echo(nil, p.Args[1:], false, printf.GNUEcho))
	return nil
}

const pwdUsage = `pwd [OPTION]...
Print the working folder.

  -L, --logical   as $PWD names it
  -P, --physical  without symlinks, as by default
`

func pwd(p *proc.Proc) error {
	o, dir := p.Options(pwdUsage), p.FS.Dir()
	if len(o.Args) > 0 {
		p.Notef("ignoring non-option arguments")
	}
	if logical := p.Getenv("PWD"); o.Last("L", "P") == "L" && logical == p.FS.Abs(logical) {
		if resolved, _ := p.FS.Realpath(logical); resolved == dir {
			dir = logical
		}
	}
	p.Stdout.Println(dir)
	return nil
}

const yesUsage = `yes [STRING]...
Print the strings, or y, as a line again and again.
`

func yes(p *proc.Proc) error {
	line := "y\n"
	if words := p.Options(yesUsage).Args; len(words) > 0 {
		line = strings.Join(words, " ") + "\n"
	}
	p.Meter.Reserve(len(line))
	for block := strings.Repeat(line, max(1, 8192/len(line))); ; {
		p.Stdout.Print(block)
		p.Meter.Scan(len(block))
	}
}

const sleepUsage = `sleep NUMBER[SUFFIX]...
Wait for the sum of the times. The suffix s is seconds, as by default, m minutes, h hours and d days.
`

// onlyHint is Usagef for a fault that has been told, or that GNU does not word.
func onlyHint(p *proc.Proc) error {
	_, _ = p.Stderr.WriteString("Try '" + p.Name() + " --help' for more information.\n")
	return proc.Exit(p.FailStatus)
}

func sleep(p *proc.Proc) error {
	var total time.Duration
	for _, arg := range p.Options(sleepUsage).Need(1, proc.Any) {
		d, ok := units.Duration(arg)
		if !ok {
			p.Warnf("invalid time interval %s", quote.Curly(arg))
		}
		total = min(total+d, math.MaxInt64/2)
	}
	if p.Status != 0 {
		return onlyHint(p)
	}
	p.Sleep(total)
	return nil
}
