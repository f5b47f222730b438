package system

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/text/printf"
	"github.com/vsh/vsh/proc"
)

const timeUsage = `time [OPTION]... COMMAND [ARG]...
Run a command and print how long it took. Processor time and memory are not measured, and show as 0.

  -a, --append         add to the output file
  -f, --format=FORMAT  print %e seconds, %E as m:ss, %C the command and %x its status
  -o, --output=FILE    write there, not to standard error
  -p, --portability    print as POSIX does
  -q, --quiet          do not mention a failure
Unsupported: -v --verbose
`

func timeProgram(p *proc.Proc) error {
	p.FailStatus = 125
	o := p.LeadingOptions(timeUsage)
	command, err := p.Find(o.Need(1, proc.Any))
	if err != nil {
		return err
	}
	report, format := p.Stderr, "%Uuser %Ssystem %Eelapsed"
	if o.Has("p") {
		format = "real %e\nuser %U\nsys %S"
	}
	if flag := os.O_TRUNC; o.Has("o") {
		if o.Has("a") {
			flag = os.O_APPEND
		}
		if report, err = p.OpenFile(o.Value("o", ""), os.O_WRONLY|os.O_CREATE|flag, 0o666); err != nil {
			return err
		}
	}
	start := p.Now()
	status := p.Child().Run(command)
	hundredths := p.Now().Sub(start).Milliseconds() / 10
	out := p.NewWriter(report)
	if status != 0 && !o.Has("q", "p") {
		out.Println("Command exited with non-zero status ", strconv.Itoa(status))
	}
	fields := map[byte]string{'%': "%", 'U': "0.00", 'S': "0.00", 'P': "0%", 'x': strconv.Itoa(status), 'C': strings.Join(o.Args, " "),
		'e': fmt.Sprintf("%d.%02d", hundredths/100, hundredths%100), 'E': fmt.Sprintf("%d:%02d.%02d", hundredths/6000, hundredths/100%60, hundredths%100)}
	text, _ := printf.Unescape(nil, o.Value("f", format), printf.GNUEcho)
	for i := 0; i < len(text); i++ {
		if text[i] != '%' || i+1 == len(text) {
			out.Byte(text[i])
			continue
		}
		i++
		out.Print(cmp.Or(fields[text[i]], "0"))
	}
	out.Byte('\n')
	out.Flush()
	return proc.Exit(status)
}
