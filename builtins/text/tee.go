package text

import (
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

const teeUsage = `tee [OPTION]... [FILE]...
Copy standard input to standard output and to each file.

  -a, --append               add to the files
  -i, --ignore-interrupts    ignore SIGINT
  -p                         the same as --output-error=warn-nopipe
      --output-error[=MODE]  when a write fails: warn, warn-nopipe, exit or exit-nopipe
`

func tee(p *proc.Proc) error {
	o := p.Options(teeUsage)
	mode := o.Choice("output-error", "--output-error", "warn-nopipe", "warn", "warn-nopipe", "exit", "exit-nopipe")
	if o.Has("p", "output-error") {
		p.Handle(proc.SIGPIPE, proc.Ignore)
	}
	if o.Has("i") {
		p.Handle(proc.SIGINT, proc.Ignore)
	}
	complain, flag := p.Warnf, os.O_TRUNC
	if strings.HasPrefix(mode, "exit") {
		complain = p.Fatalf
	}
	if o.Has("a") {
		flag = os.O_APPEND
	}
	type output struct {
		name string
		file *proc.File
	}
	outputs := []output{{"standard output", p.Descriptor(1)}}
	for _, name := range o.Args {
		if file, err := p.OpenFile(name, os.O_WRONLY|os.O_CREATE|flag, 0o666); err != nil {
			complain("%s: %v", quote.Name(name), err)
		} else {
			outputs = append(outputs, output{name, file})
		}
	}
	in := p.MustInput("-")
	for len(outputs) > 0 && !in.AtEnd() {
		chunk := in.Chunk()
		outputs = slices.DeleteFunc(outputs, func(out output) bool {
			_, err := out.file.Write(chunk)
			if err != nil && !(errors.Is(err, syscall.EPIPE) && strings.HasSuffix(mode, "nopipe")) {
				complain("%s: %v", quote.Name(out.name), err)
			}
			return err != nil
		})
	}
	if err := in.Close(); err != nil {
		p.Fatalf("read error: %v", err)
	}
	return nil
}
