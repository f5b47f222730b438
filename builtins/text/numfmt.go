package text

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/text/printf"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/internal/text/units"
	"github.com/vsh/vsh/proc"
)

const numfmtUsage = `numfmt [OPTION]... [NUMBER]...
Convert numbers to and from forms such as 1.5K. A UNIT is none, si (1000), iec (1024), iec-i (1024, as Ki) or, for --from, auto.

      --from=UNIT        read suffixes of UNIT
      --from-unit=N      multiply by N
      --to=UNIT          write suffixes of UNIT
      --to-unit=N        divide by N
      --round=METHOD     up, down, from-zero (the default), towards-zero or nearest
      --format=FORMAT    print by a format with one %f
      --padding=N        pad to N columns; on the right if N is negative
      --suffix=TEXT      write TEXT after numbers, and accept it there
      --field=LIST       convert these fields, and not the first
  -d, --delimiter=CHAR   fields end at CHAR, and not at blanks
      --header[=N]       copy the first N lines, or one
      --invalid=MODE     on a bad number: abort, fail, warn or ignore
      --grouping         ignored, as this locale has no groups of digits
  -z, --zero-terminated  lines end in NUL
      --debug            ignored
`

const scaleLetters = "KMGTPEZY"

type scaler struct {
	p                        *proc.Proc
	from, to, round, invalid string
	fromUnit, toUnit         *big.Float
	suffix, tab              string
	format                   numberFormat
	padding                  int
	fields                   []span
}

// long returns n with the precision of C's long double.
func long(n int64) *big.Float { return new(big.Float).SetPrec(64).SetInt64(n) }

func longPower(base int64, exponent int) *big.Float {
	x := long(1)
	for range exponent {
		x.Mul(x, long(base))
	}
	return x
}

func parseScaleFormat(p *proc.Proc, format string) numberFormat {
	if start := findConversion(format); start >= 0 {
		if spec, _ := printf.Parse(format[start+1:]); spec.Verb != 0 && spec.Verb != 'f' {
			p.Fatalf("invalid format %s, directive must be %%[0]['][-][N][.][N]f", quote.Curly(format))
		}
	}
	return parseNumberFormat(p, format, "f")
}

func numfmt(p *proc.Proc) error {
	o := p.Options(numfmtUsage)
	unit := func(name string) *big.Float {
		text := o.Value(name, "1")
		n, ok := units.Size(text)
		if suffix := strings.TrimLeft(text, "0123456789"); suffix != "" {
			n, ok = units.Size(text + "B")
		}
		if !ok || n == 0 {
			p.Fatalf("invalid unit size: %s", quote.Curly(text))
		}
		return long(n)
	}
	s := scaler{p: p, fromUnit: unit("from-unit"), toUnit: unit("to-unit"), suffix: o.Value("suffix", ""), tab: o.Value("d", ""),
		from:    o.Choice("from", "--from", "none", "none", "auto", "si", "iec", "iec-i"),
		to:      o.Choice("to", "--to", "none", "none", "si", "iec", "iec-i"),
		round:   o.Choice("round", "--round", "from-zero", "up", "down", "from-zero", "towards-zero", "nearest"),
		invalid: o.Choice("invalid", "--invalid", "abort", "abort", "fail", "warn", "ignore"),
		format:  parseScaleFormat(p, o.Value("format", "%f")), fields: parseSpans(p, o.Value("field", "1"), true)}
	padding, err := strconv.Atoi(o.Value("padding", "0"))
	if s.padding = padding; err != nil || padding == 0 && o.Has("padding") {
		p.Fatalf("invalid padding value %s", quote.Curly(o.Value("padding", "")))
	} else if len(s.tab) > 1 {
		p.Fatalf("the delimiter must be a single character")
	}
	if spec := &s.format.spec; spec.Left {
		s.padding, spec.Width = -spec.Width, 0
	} else if !spec.Zero && spec.Width > 0 {
		s.padding, spec.Width = spec.Width, 0
	}
	delim := o.Delimiter("z")
	for _, arg := range o.Args {
		s.line(arg)
		p.Stdout.Byte(delim)
	}
	if len(o.Args) == 0 {
		in := p.MustInput("-")
		if o.Has("header") {
			portion{count: int64(o.Int("header", 1, 1, "header value")), delim: delim}.skip(in, p.Stdout)
		}
		for raw := in.RawLine(delim); len(raw) > 0; raw = in.RawLine(delim) {
			p.Meter.Fit(len(raw))
			line := strings.TrimSuffix(string(raw), string(delim))
			s.line(line)
			p.Stdout.Put(raw[len(line):])
		}
		finish(p, in)
	}
	return nil
}

func (s *scaler) line(line string) {
	for field := 0; ; field++ {
		start, end := 0, strings.Index(line, s.tab)
		if s.tab == "" {
			start = len(line) - len(strings.TrimLeft(line, " \t\n"))
			end = strings.IndexAny(line[start:], " \t\n")
		}
		if end += start; end < start {
			end = len(line)
		}
		if s.p.Meter.Scan(len(s.fields)); slices.ContainsFunc(s.fields, func(f span) bool { return field >= f.start && field < f.end }) {
			s.field(line[:end], field == 0)
		} else {
			s.p.Stdout.Print(line[:end])
		}
		if end == len(line) {
			return
		}
		s.p.Stdout.Print(cmp.Or(s.tab, " "))
		line = line[end+1:]
	}
}

func (s *scaler) field(text string, first bool) {
	s.p.Meter.Work(50)
	text = strings.TrimSuffix(text, s.suffix)
	number, padding := strings.TrimLeft(text, " \t"), s.padding
	if padding == 0 && s.tab == "" && (number != text || !first) {
		padding = len(text)
	}
	x, precision, err := s.parse(number)
	if err == nil {
		number, err = s.show(x.Quo(x.Mul(x, s.fromUnit), s.toUnit), precision)
	}
	if err == nil {
		number += s.suffix
		s.p.Stdout.Print(s.format.before)
		s.p.Stdout.Repeat(' ', padding-len(number))
		s.p.Stdout.Print(number)
		s.p.Stdout.Repeat(' ', -padding-len(number))
		s.p.Stdout.Print(s.format.after)
		return
	}
	switch s.p.FailStatus = 2; s.invalid {
	case "abort":
		s.p.Fatalf("%v", err)
	case "fail":
		s.p.Warn(err)
	case "warn":
		s.p.Notef("%v", err)
	}
	s.p.Stdout.Print(text)
}

func (s *scaler) parse(text string) (x *big.Float, precision int, err error) {
	fault := func(wording string) (*big.Float, int, error) { return nil, 0, fmt.Errorf(wording, quote.Curly(text)) }
	unsigned, negative := strings.CutPrefix(text, "-")
	whole, rest, ok := cutNumber(unsigned)
	if x = long(int64(whole)); whole == math.MaxInt {
		digits := unsigned[:len(unsigned)-len(rest)]
		if len(digits) > 27 {
			return fault("value too large to be converted: %s")
		}
		x.SetString(digits)
	}
	if fraction, dotted := strings.CutPrefix(rest, "."); dotted {
		_, rest, ok = cutNumber(fraction)
		if precision = len(fraction) - len(rest); precision > 27 {
			return fault("value too large to be converted: %s")
		} else if part, parsed := long(0).SetString(fraction[:precision]); parsed {
			x.Add(x, part.Quo(part, longPower(10, precision)))
		}
	}
	if negative {
		x.Neg(x)
	}
	if rest = strings.TrimLeft(rest, " \t"); !ok {
		return fault("invalid number: %s")
	}
	power, base := 1+strings.IndexByte(scaleLetters, (rest + " ")[0]), int64(1000)
	binary := strings.HasPrefix(rest[min(power, 1):], "i") && (s.from == "auto" || s.from == "iec-i")
	switch {
	case rest != "" && power == 0:
		return fault("invalid suffix in input: %s")
	case rest != "" && s.from == "none":
		return fault("rejecting suffix in input: %s (consider using --from)")
	case s.from == "iec-i" && !binary:
		return fault("missing 'i' suffix in input: %s (e.g Ki/Mi/Gi)")
	case rest == "":
		return x, precision, nil
	case binary:
		base, rest = 1024, rest[1:]
	case s.from == "iec":
		base = 1024
	}
	if len(rest) > 1 {
		return nil, 0, fmt.Errorf("invalid suffix in input %s: %s", quote.Curly(text), quote.Curly(rest[1:]))
	}
	return x.Mul(x, longPower(base, power)), 0, nil
}

// roundTo rounds x to so many decimal places.
func (s *scaler) roundTo(x *big.Float, places int) {
	scale := longPower(10, places)
	if x.Mul(x, scale); s.round == "nearest" {
		x.Add(x, big.NewFloat(0.5*float64(x.Sign())))
	}
	whole, cut := x.Int(nil)
	if s.round == "from-zero" || s.round == "up" && x.Sign() > 0 || s.round == "down" && x.Sign() < 0 {
		whole.Sub(whole, big.NewInt(int64(cut)))
	}
	x.Quo(x.SetInt(whole), scale)
}

func (s *scaler) show(x *big.Float, precision int) (string, error) {
	spec, suffix := s.format.spec, ""
	reaches := func(bound *big.Float) bool { return new(big.Float).Abs(x).Cmp(bound) >= 0 }
	if s.to == "none" {
		if spec.Precision < 0 {
			spec.Precision = precision
		}
		if spec.Precision > 18 || reaches(longPower(10, 19-spec.Precision)) {
			if spec.Precision > 0 {
				return "", fmt.Errorf("value/precision too large to be printed: '%.6g/%d' (consider using --to)", x, spec.Precision)
			}
			return "", fmt.Errorf("value too large to be printed: '%.6g' (consider using --to)", x)
		}
		s.roundTo(x, spec.Precision)
		return string(formatLong(s.p, spec, nil, x)), nil
	}
	if reaches(longPower(10, 27)) {
		return "", fmt.Errorf("value too large to be printed: '%.6g' (cannot handle values > 999Y)", x)
	}
	base, power, places := long(1024), 0, 0
	if s.to == "si" {
		base = long(1000)
	}
	for ; reaches(base); power++ {
		x.Quo(x, base)
	}
	if spec.Precision >= 0 {
		places = min(3*power, spec.Precision)
	} else if !reaches(long(10)) {
		places = 1
	}
	if s.roundTo(x, places); reaches(base) && power < len(scaleLetters) {
		x.Quo(x, base)
		power++
	}
	if spec.Precision < 0 {
		if spec.Precision = 0; power > 0 && !reaches(long(10)) {
			spec.Precision = 1
		}
	}
	if power > 0 {
		if suffix = scaleLetters[power-1 : power]; s.to == "iec-i" {
			suffix += "i"
		}
	}
	return string(formatLong(s.p, spec, nil, x)) + suffix, nil
}
