package shell

import (
	"fmt"
	"time"

	"mvdan.cc/sh/v3/syntax"
)

// timeClause compiles the reserved word time.
func (c *compiler) timeClause(clause *syntax.TimeClause) code {
	body := succeed
	if clause.Stmt != nil {
		body = c.statement(clause.Stmt).run
	}
	posix := clause.PosixFormat
	return func(sh *shell) {
		start := sh.p.Now()
		body(sh)
		format := sh.timeFormat(posix)
		if format != "" {
			sh.m.Fit(8 * len(format))
			sh.printError(formatTimes(format, sh.p.Now().Sub(start)) + "\n")
		}
	}
}

func (sh *shell) timeFormat(posix bool) string {
	if posix {
		return "real %2R\nuser %2U\nsys %2S"
	}
	if format, ok := sh.lookupValue("TIMEFORMAT"); ok {
		return format
	}
	return "\nreal\t%3lR\nuser\t%3lU\nsys\t%3lS"
}

// formatTimes fills in TIMEFORMAT. Processor time is not measured, and shows as zero.
func formatTimes(format string, elapsed time.Duration) string {
	var out []byte
	for i := 0; i < len(format); i++ {
		if format[i] != '%' || i+1 == len(format) {
			out = append(out, format[i])
			continue
		}
		i++
		precision, seconds := 3, 0.0
		if isDigit(format[i]) {
			precision, i = min(int(format[i]-'0'), 3), i+1
		}
		long := byteAt(format, i) == 'l'
		if long {
			i++
		}
		switch byteAt(format, i) {
		case '%':
			out = append(out, '%')
			continue
		case 'R':
			seconds = elapsed.Truncate(time.Second / time.Duration([]int{1, 10, 100, 1000}[precision])).Seconds()
		case 'P':
			precision = 2
		}
		if minutes := int(seconds / 60); long {
			out = fmt.Appendf(out, "%dm%.*fs", minutes, precision, seconds-float64(60*minutes))
		} else {
			out = fmt.Appendf(out, "%.*f", precision, seconds)
		}
	}
	return string(out)
}
