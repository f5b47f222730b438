package proc

import "fmt"

// Confirm asks a question on standard error, and reports whether the next line of standard input says yes.
func (p *Proc) Confirm(format string, args ...any) bool {
	_, _ = fmt.Fprintf(p.Stderr, p.Name()+": "+format+"? ", args...)
	answer := p.Answer()
	return answer != "" && answer[0]|0x20 == 'y'
}

// Answer returns the start of the next line of standard input with its newline, and takes no more than that line.
func (p *Proc) Answer() (start string) {
	for buf := make([]byte, 256); ; {
		n, err := p.Stdin.ReadUntil(buf, '\n', Forever)
		if start == "" {
			start = string(buf[:n])
		}
		if err != nil || n == 0 || buf[n-1] == '\n' {
			return start
		}
	}
}
