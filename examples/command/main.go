// Command adds a command of one's own to a shell.
package main

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/proc"
)

// The help text is also the declaration of the options.
const shoutUsage = `shout [OPTION]... [FILE]...
Print each line in capitals.

  -n, --marks=NUM  end it with NUM exclamation marks
`

func shout(p *proc.Proc) error {
	o := p.Options(shoutUsage)
	marks := o.Int("n", 1, 0, "number of marks")
	p.EachInput(o.Args, func(in *proc.Input) {
		for line := range in.Lines('\n') {
			p.Stdout.Put(bytes.ToUpper(line))
			p.Stdout.Repeat('!', marks)
			p.Stdout.Byte('\n')
		}
	})
	return nil
}

func main() {
	sh, err := vsh.New(vsh.Config{Commands: map[string]proc.Command{"shout": shout}})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = sh.Close() }()
	result, err := sh.Run(context.Background(), `echo hello > greeting; echo world | shout --marks 2 greeting missing -`, vsh.Merged())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(result.Stdout)
}
