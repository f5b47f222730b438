package printf

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/quote"
)

// A Run is one call of the printf builtin or program.
type Run struct {
	Meter    *budget.Meter
	Bash     bool
	Out      []byte
	Flush    func([]byte) bool // takes output, and reports whether to go on; nil keeps all in Out
	Complain func(message string, fails bool)
	Time     func(format string, seconds int64) string // for bash's %(...)T
	SetCount func(name string, n int)                  // for bash's %n

	args    []string
	flushed int
	stopped bool
}

// Print uses format as often as the arguments need.
func (r *Run) Print(format string, args []string) {
	for r.args = args; !r.stopped; {
		left := len(r.args)
		if r.once(format); len(r.args) == left && left > 0 && !r.Bash && !r.stopped {
			r.Complain("warning: ignoring excess arguments, starting with "+quote.Curly(r.args[0]), false)
		}
		if len(r.args) == 0 || len(r.args) == left {
			break
		}
	}
	r.flush()
}

func (r *Run) flush() {
	if r.Flush != nil && len(r.Out) > 0 {
		r.stopped = !r.Flush(r.Out) || r.stopped
		r.flushed, r.Out = r.flushed+len(r.Out), r.Out[:0]
	}
}

func (r *Run) once(format string) {
	dialect := GNUFormat
	if r.Bash {
		dialect = BashFormat
	}
	for format != "" && !r.stopped {
		n := strings.IndexAny(format, `%\`)
		if n < 0 {
			n = len(format)
		}
		r.Meter.Scan(n)
		fit(r.Meter, r.Out, n)
		switch r.Out, format = append(r.Out, format[:n]...), format[n:]; {
		case format == "":
		case format[0] == '\\':
			r.Out, format, r.stopped = escape(r.Out, format[1:], dialect)
		case strings.HasPrefix(format, "%%"):
			r.Out, format = append(r.Out, '%'), format[2:]
		default:
			format = r.convert(format[1:])
		}
		if len(r.Out) > 32<<10 {
			r.flush()
		}
	}
}

func (r *Run) next() (arg string) {
	if len(r.args) > 0 {
		arg, r.args = r.args[0], r.args[1:]
	}
	return arg
}

func (r *Run) convert(format string) (rest string) {
	m := r.Meter
	spec, n := Parse(format)
	if rest = format[n:]; spec.StarWidth {
		spec.SetWidth(r.integer(true))
	}
	if spec.StarPrecision {
		spec.SetPrecision(r.integer(true))
	}
	switch verb := spec.Verb; {
	case verb == 's':
		r.Out = spec.String(m, r.Out, r.next())
	case verb == 'c':
		r.Out = spec.Pad(m, r.Out, (r.next() + "\x00")[:1], 1)
	case verb == 'b':
		dialect := GNUEcho
		if r.Bash {
			dialect = BashB
		}
		var text []byte
		text, r.stopped = Unescape(nil, r.next(), dialect)
		r.Out = spec.String(m, r.Out, string(text))
	case verb == 'q' || verb == 'Q' && r.Bash:
		if len(r.args) == 0 && !r.Bash {
			break
		}
		arg, form := r.next(), quote.ShellEscape.Quote
		if r.Bash {
			form = quote.Backslash
		}
		if m.Fit(budget.Times(len(arg), quote.MaxGrowth)); verb == 'Q' && spec.Precision >= 0 {
			arg, spec.Precision = arg[:min(len(arg), spec.Precision)], -1
		}
		r.Out = spec.String(m, r.Out, form(arg))
	case verb != 0 && strings.IndexByte("diouxX", verb) >= 0:
		r.Out = spec.Int(m, r.Out, r.integer(verb == 'd' || verb == 'i'))
	case verb != 0 && strings.IndexByte("eEfFgGaA", verb) >= 0:
		r.float(spec)
	case verb == 'n' && r.Bash:
		r.SetCount(r.next(), r.flushed+len(r.Out))
	case verb == '(' && r.Bash && strings.Contains(rest, ")T"):
		layout, after, _ := strings.Cut(rest, ")T")
		seconds := int64(-1)
		if len(r.args) > 0 {
			seconds = r.integer(true)
		}
		if layout == "" {
			layout = "%X"
		}
		r.Out, rest = spec.String(m, r.Out, r.Time(layout, seconds)), after
	default:
		r.flush()
		switch r.stopped = true; {
		case !r.Bash:
			r.Complain("%"+format[:n]+": invalid conversion specification", true)
		case verb == 0:
			r.Complain("`%"+format+"': missing format character", true)
		default:
			r.Complain("`"+string(verb)+"': invalid format character", true)
		}
	}
	return rest
}

// character reads the 'c form of a number.
func character(arg string) (int64, bool) {
	if arg == "" || arg[0] != '\'' && arg[0] != '"' {
		return 0, false
	} else if r, size := utf8.DecodeRuneInString(arg[1:]); size > 1 {
		return int64(r), true
	}
	return int64((arg + "\x00")[1]), true
}

func (r *Run) checkNumber(arg string, length int) {
	switch {
	case length == len(arg):
	case r.Bash && strings.HasPrefix(arg, "0x"):
		r.Complain(arg+": invalid hex number", true)
	case r.Bash && len(arg) > 1 && arg[0] == '0' && arg[1] >= '0' && arg[1] <= '9':
		r.Complain(arg+": invalid octal number", true)
	case r.Bash:
		r.Complain(arg+": invalid number", true)
	case length == 0:
		r.Complain(quote.Curly(arg)+": expected a numeric value", true)
	default:
		r.Complain(quote.Curly(arg)+": value not completely converted", true)
	}
}

const spaces = " \t\n\v\f\r"

func (r *Run) integer(signed bool) int64 {
	arg := r.next()
	if n, ok := character(arg); ok {
		return n
	}
	text := strings.TrimLeft(arg, spaces)
	text, negative := strings.CutPrefix(text, "-")
	if !negative {
		text = strings.TrimPrefix(text, "+")
	}
	base := 10
	if _, n := Digits(text[min(2, len(text)):], 16, 1); n > 0 && strings.EqualFold(text[:2], "0x") {
		text, base = text[2:], 16
	} else if strings.HasPrefix(text, "0") {
		base = 8
	}
	_, n := Digits(text, base, len(text))
	if n == 0 {
		r.checkNumber(arg, 0)
		return 0
	}
	r.checkNumber(arg, len(arg)-len(text)+n)
	magnitude, err := strconv.ParseUint(text[:n], base, 64)
	limit := uint64(math.MaxUint64)
	if signed {
		if limit = math.MaxInt64; negative {
			limit++
		}
	}
	if err != nil || magnitude > limit {
		if magnitude, negative = limit, negative && signed; r.Bash {
			r.Complain("warning: "+arg+": Numerical result out of range", false)
		} else {
			r.Complain(quote.Curly(arg)+": Numerical result out of range", true)
		}
	}
	if negative {
		magnitude = -magnitude
	}
	return int64(magnitude)
}

func (r *Run) float(spec Spec) {
	arg := r.next()
	if n, ok := character(arg); ok {
		r.Out = spec.Float(r.Meter, r.Out, float64(n))
		return
	}
	short, n := ParseFloat(arg)
	if r.checkNumber(arg, n); short == 0 || math.IsInf(short, 0) || math.IsNaN(short) || n > 1000 {
		r.Out = spec.Float(r.Meter, r.Out, short)
		return
	}
	long, _, _ := big.ParseFloat(strings.TrimLeft(arg[:n], spaces), 0, 64, big.ToNearestEven)
	r.Out = spec.LongDouble(r.Meter, r.Out, long)
}

// ParseFloat reads the number that s starts with, as strtod does, and returns its length.
func ParseFloat(s string) (f float64, length int) {
	text := strings.TrimLeft(s, spaces)
	start := len(s) - len(text)
	i := 0
	if text != "" && (text[0] == '-' || text[0] == '+') {
		i++
	}
	for _, name := range [...]string{"infinity", "inf", "nan"} {
		if end := i + len(name); end <= len(text) && strings.EqualFold(text[i:end], name) {
			if f, _ = strconv.ParseFloat(name, 64); text[0] == '-' {
				f = math.Copysign(f, -1)
			}
			return f, start + end
		}
	}
	base, marker := 10, byte('e')
	if _, n := Digits(strings.TrimPrefix(text[min(i+2, len(text)):], "."), 16, 1); n > 0 && strings.EqualFold(text[i:i+2], "0x") {
		base, marker, i = 16, 'p', i+2
	}
	_, whole := Digits(text[i:], base, len(text))
	fraction := 0
	if i += whole; i < len(text) && text[i] == '.' {
		_, fraction = Digits(text[i+1:], base, len(text))
		i += 1 + fraction
	}
	if whole+fraction == 0 {
		return 0, 0
	}
	number := text[:i]
	if base == 16 {
		number += "p0"
	}
	if j := i + 1; j < len(text) && text[i]|0x20 == marker {
		if text[j] == '-' || text[j] == '+' {
			j++
		}
		if _, n := Digits(text[j:], 10, len(text)); n > 0 {
			i = j + n
			number = text[:i]
		}
	}
	f, _ = strconv.ParseFloat(number, 64)
	return f, start + i
}
