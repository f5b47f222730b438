package text

import (
	"bytes"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/text/printf"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

const seqUsage = `seq [OPTION]... [FIRST [STEP]] LAST
Print the numbers from FIRST, or 1, to LAST.

  -f, --format=FORMAT   print each by a printf format for floating point
  -s, --separator=TEXT  put TEXT between them, and not a newline
  -w, --equal-width     pad them with zeros to one width
`

// A seqNumber is an operand, with the 64 bits of precision that GNU computes with.
type seqNumber struct {
	value     *big.Float
	precision int // digits after the point, or -1 if it was not written in decimal
	width     int
}

func parseSeqNumber(p *proc.Proc, arg string) seqNumber {
	short, length := printf.ParseFloat(arg)
	text := strings.ToLower(strings.TrimLeft(arg, " \t\n\v\f\r+"))
	if length > 0 && math.IsNaN(short) {
		p.Usagef("invalid %s argument: %s", quote.Curly("not-a-number"), quote.Curly(arg))
	} else if length == 0 || length < len(arg) || length > 5000 || math.IsInf(short, 0) && !strings.Contains(text, "inf") {
		p.Usagef("invalid floating point argument: %s", quote.Curly(arg))
	}
	n := seqNumber{value: big.NewFloat(short).SetPrec(64)}
	if short != 0 && !n.value.IsInf() {
		_, _, _ = n.value.Parse(text, 0) // its syntax has been checked
	}
	if strings.Contains(text, "x") || n.value.IsInf() {
		if strings.ContainsAny(text, ".p") {
			n.precision = -1
		}
		return n
	}
	mantissa, power, _ := strings.Cut(text, "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	exponent, _ := strconv.ParseInt(power, 10, 16)
	n.precision = max(len(fraction)-int(exponent), 0)
	n.width = len(whole) + max(int(exponent), 0)
	if strings.TrimPrefix(whole, "-") == "" {
		n.width++
	}
	return n
}

func seq(p *proc.Proc) error {
	for i := 1; i < len(p.Args) && strings.HasPrefix(p.Args[i], "-") && p.Args[i] != "--"; i++ {
		if arg := p.Args[i]; strings.IndexAny(arg, ".0123456789") == 1 { // a negative number ends the options
			p.Args = slices.Concat(p.Args[:i], []string{"--"}, p.Args[i:])
			break
		} else if arg == "-s" || arg == "-f" || arg == "-ws" || len(arg) > 2 && (strings.HasPrefix("--separator", arg) || strings.HasPrefix("--format", arg)) {
			i++
		}
	}
	o := p.LeadingOptions(seqUsage)
	args := slices.Clone(o.Need(1, 3))
	for len(args) < 3 {
		args = slices.Insert(args, len(args)-1, "1")
	}
	var format numberFormat
	if o.Has("f") {
		if format = parseNumberFormat(p, o.Value("f", ""), "aAeEfFgG"); o.Has("w") {
			p.Usagef("format string may not be specified when printing equal width strings")
		}
	}
	first, step, last := parseSeqNumber(p, args[0]), parseSeqNumber(p, args[1]), parseSeqNumber(p, args[2])
	if step.value.Sign() == 0 {
		p.Usagef("invalid Zero increment value: %s", quote.Curly(args[1]))
	}
	separator := o.Value("s", "\n")
	if !o.Has("f") {
		format.spec = printf.Spec{Verb: 'f', Zero: true, Precision: max(first.precision, step.precision)}
	}
	switch {
	case o.Has("f"):
	case min(first.precision, step.precision, last.precision) < 0:
		format.spec = printf.Spec{Verb: 'g', Precision: -1}
	case o.Has("w"):
		format.spec.Width = max(first.width, last.width) + format.spec.Precision + min(format.spec.Precision, 1)
	case format.spec.Precision == 0 && args[0] != "-0" && countIntegers(p, []string{whole(args[0], first), whole(args[1], step), whole(args[2], last)}, last.value, separator):
		return nil
	}
	countFloats(p, first.value, step.value, last.value, format, separator)
	return nil
}

// whole spells out an integer that has an exponent.
func whole(text string, n seqNumber) string {
	if n.value.IsInt() && strings.ContainsAny(text, "eE") && !strings.ContainsAny(text, "xX") {
		return n.value.Text('f', 0)
	}
	return text
}

// countIntegers prints a sequence of whole numbers exactly, and reports false if it is not one.
func countIntegers(p *proc.Proc, args []string, limit *big.Float, separator string) bool {
	first, isFirst := new(big.Int).SetString(args[0], 10)
	step, isStep := new(big.Int).SetString(args[1], 10)
	last, isLast := new(big.Int).SetString(args[2], 10)
	if !isFirst || !isStep || !isLast && !(limit.IsInf() && limit.Sign() == step.Sign()) {
		return false
	}
	count := int64(math.MaxInt64)
	if isLast {
		if last.Div(last.Mul(last.Sub(last, first), big.NewInt(int64(step.Sign()))), new(big.Int).Abs(step)); last.Sign() < 0 {
			return true
		} else if last.BitLen() < 62 {
			count = last.Int64() + 1
		}
	}
	digits, counting := first.Append(nil, 10), first.Sign() >= 0 && args[1] == "1"
	p.Stdout.Put(digits)
	var ten []byte // the text of the next ten numbers
	for count--; count > 0; count-- {
		p.Meter.Tick()
		for counting && count > 10 && digits[len(digits)-1] == '9' && len(separator) < 100 {
			digits = increment(digits)
			size := len(separator) + len(digits)
			if len(ten) != 10*size || digits[len(digits)-2] == '0' {
				ten = bytes.Repeat(append([]byte(separator), digits...), 10)
			}
			for i := range 10 {
				ten[(i+1)*size-2], ten[(i+1)*size-1] = digits[len(digits)-2], '0'+byte(i)
			}
			p.Stdout.Put(ten)
			digits[len(digits)-1], count = '9', count-10
		}
		if counting {
			digits = increment(digits)
		} else if first.Add(first, step); first.IsInt64() {
			digits = strconv.AppendInt(digits[:0], first.Int64(), 10)
		} else {
			digits = first.Append(digits[:0], 10)
		}
		p.Stdout.Print(separator)
		p.Stdout.Put(digits)
	}
	p.Stdout.Byte('\n')
	return true
}

func increment(digits []byte) []byte {
	for i := len(digits) - 1; i >= 0; i-- {
		if digits[i]++; digits[i] <= '9' {
			return digits
		}
		digits[i] = '0'
	}
	digits[0] = '1'
	return append(digits, '0')
}

func countFloats(p *proc.Proc, first, step, last *big.Float, format numberFormat, separator string) {
	var text, previous []byte
	x, printed := new(big.Float).Set(first), false
	for i := int64(1); ; i++ {
		p.Meter.Work(10)
		past := x.Cmp(last) == step.Sign()
		previous, text = text, formatLong(p, format.spec, previous[:0], x)
		if past { // rounding may have taken it just past a last number that it prints as
			shown, _, err := big.ParseFloat(string(bytes.TrimSpace(text)), 10, 64, big.ToNearestEven)
			if !printed || err != nil || shown.Cmp(last) != 0 || bytes.Equal(text, previous) {
				break
			}
		}
		if printed {
			p.Stdout.Print(separator)
		}
		p.Stdout.Print(format.before)
		p.Stdout.Put(text)
		p.Stdout.Print(format.after)
		if printed = true; past || first.IsInf() && step.IsInf() {
			break
		}
		x.Add(x.Mul(x.SetInt64(i), step), first)
	}
	if printed {
		p.Stdout.Byte('\n')
	}
}

func formatLong(p *proc.Proc, spec printf.Spec, dst []byte, x *big.Float) []byte {
	if short, accuracy := x.Float64(); accuracy == big.Exact && spec.Verb|0x20 != 'a' || x.IsInf() {
		return spec.Float(p.Meter, dst, short)
	}
	return spec.LongDouble(p.Meter, dst, x)
}

// A numberFormat is a printf format with one conversion.
type numberFormat struct {
	before, after string
	spec          printf.Spec
}

// findConversion returns the offset of the first % that is not doubled, or -1.
func findConversion(format string) int {
	return strings.IndexByte(strings.ReplaceAll(format, "%%", "--"), '%')
}

func parseNumberFormat(p *proc.Proc, format, verbs string) numberFormat {
	start := findConversion(format)
	if start < 0 {
		p.Fatalf("format %s has no %% directive", quote.Curly(format))
	}
	spec, n := printf.Parse(format[start+1:])
	after := format[start+1+n:]
	switch {
	case spec.Verb == 0:
		p.Fatalf("format %s ends in %%", quote.Curly(format))
	case spec.StarWidth || spec.StarPrecision:
		p.Fatalf("format %s has unknown %%* directive", quote.Curly(format))
	case strings.IndexByte(verbs, spec.Verb) < 0:
		p.Fatalf("format %s has unknown %%%c directive", quote.Curly(format), spec.Verb)
	case findConversion(after) >= 0:
		p.Fatalf("format %s has too many %% directives", quote.Curly(format))
	}
	return numberFormat{strings.ReplaceAll(format[:start], "%%", "%"), strings.ReplaceAll(after, "%%", "%"), spec}
}
