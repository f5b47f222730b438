// Package datetime formats and parses times as GNU date does.
package datetime

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// Format is strftime with GNU's extensions.
func Format(m *budget.Meter, format string, t time.Time) string {
	var out []byte
	for {
		before, rest, found := strings.Cut(format, "%")
		if out = append(out, before...); !found {
			return string(out)
		}
		d, n := parseDirective(rest)
		m.Fit(len(out) + len(before) + d.width + 64)
		if text, ok := d.format(m, t); ok {
			out = append(out, text...)
		} else {
			out = append(append(out, '%'), rest[:n]...)
		}
		format = rest[n:]
	}
}

type directive struct {
	pad         byte // 0 for the verb's own
	upper, swap bool
	width       int
	colons      int
	verb        byte
}

func parseDirective(s string) (d directive, n int) {
	for ; n < len(s) && strings.IndexByte("-_0+^#", s[n]) >= 0; n++ {
		if d.upper, d.swap = d.upper || s[n] == '^', d.swap || s[n] == '#'; s[n] != '^' && s[n] != '#' {
			d.pad = s[n]
		}
	}
	for ; n < len(s) && s[n] >= '0' && s[n] <= '9'; n++ {
		d.width = min(d.width*10+int(s[n]-'0'), 1<<30)
	}
	for ; n < len(s) && (s[n] == ':' || s[n] == 'E' || s[n] == 'O'); n++ {
		d.colons += strings.Count(s[n:n+1], ":")
	}
	if n < len(s) {
		d.verb = s[n]
		n++
	}
	return d, n
}

func (d directive) number(n int64, width int, pad byte) string {
	if d.pad != 0 {
		pad = d.pad
	}
	digits, negative := strings.CutPrefix(strconv.FormatInt(n, 10), "-")
	sign := ""
	if negative {
		sign = "-"
	} else if pad == '+' && strings.IndexByte("CGYgy", d.verb) >= 0 && max(d.width, len(digits)) > width {
		sign = "+"
	}
	return padNumber(sign, digits, cmp.Or(d.width, width), pad)
}

func padNumber(sign, digits string, width int, pad byte) string {
	switch padding := max(0, width-len(sign)-len(digits)); pad {
	case '-':
		return sign + digits
	case '_':
		return strings.Repeat(" ", padding) + sign + digits
	default:
		return sign + strings.Repeat("0", padding) + digits
	}
}

func (d directive) format(m *budget.Meter, t time.Time) (string, bool) {
	if n, width, ok := numericField(d.verb, t); ok && d.colons == 0 {
		if strings.IndexByte("ekl", d.verb) >= 0 {
			return d.number(n, width, '_'), true
		}
		return d.number(n, width, '0'), true
	}
	text := ""
	switch i := strings.IndexByte("cDFrRTxX", d.verb); {
	case d.verb == 'z':
		return d.offset(t), true
	case d.colons > 0:
		return "", false
	case d.verb == 'F' && d.width == 0 && d.pad == 0 && t.Year() > 9999:
		return "+" + t.Format("2006-01-02"), true
	case d.verb == 'F' && d.width > 0:
		d.verb, d.width = 'Y', max(1, d.width-6)
		return d.number(int64(t.Year()), 4, '0') + t.Format("-01-02"), true
	case i >= 0:
		text = Format(m, [...]string{"%a %b %e %H:%M:%S %Y", "%m/%d/%y", "%Y-%m-%d", "%I:%M:%S %p", "%H:%M", "%H:%M:%S", "%m/%d/%y", "%H:%M:%S"}[i], t)
	case d.verb == 'N':
		text = fmt.Sprintf("%09d", t.Nanosecond()) + strings.Repeat("0", max(0, d.width-9))
		if d.width > 0 {
			text = text[:d.width]
		}
		if digits := cmp.Or(strings.TrimRight(text, "0"), "0"); d.pad == '_' {
			return digits + strings.Repeat(" ", len(text)-len(digits)), true
		} else if d.pad == '-' && d.width > 0 {
			return digits, true
		}
	default:
		if i = strings.IndexByte("aAbhBpPZnt%", d.verb); i < 0 {
			return "", false
		}
		text = t.Format([...]string{"Mon", "Monday", "Jan", "Jan", "January", "PM", "pm", "MST", "\n", "\t", "%"}[i])
	}
	if d.swap && (d.verb == 'p' || d.verb == 'Z') {
		text = strings.ToLower(text)
	} else if (d.upper || d.swap && d.verb != 'c' && d.verb != 'r') && d.verb != 'P' {
		text = strings.ToUpper(text)
	}
	if pad := " "; d.pad != '-' {
		if d.pad == '0' {
			pad = "0"
		}
		text = strings.Repeat(pad, max(0, d.width-len(text))) + text
	}
	return text, true
}

func (d directive) offset(t time.Time) string {
	text := t.Format([...]string{"-0700", "-07:00", "-07:00:00", "-07:00"}[min(d.colons, 3)])
	if d.colons == 3 {
		text = strings.TrimSuffix(text, ":00")
	}
	digits := strings.TrimLeft(text[1:], "0")
	if digits == "" || digits[0] == ':' {
		digits = "0" + digits
	}
	return padNumber(text[:1], digits, cmp.Or(d.width, len(text)), d.pad)
}

func numericField(verb byte, t time.Time) (n int64, width int, ok bool) {
	var isoYear, isoWeek int
	if verb == 'g' || verb == 'G' || verb == 'V' {
		isoYear, isoWeek = t.ISOWeek()
	}
	weekday := int(t.Weekday())
	value, width := 0, 2
	switch verb {
	case 's':
		return t.Unix(), 1, true
	case 'C':
		value = t.Year() / 100
	case 'd', 'e':
		value = t.Day()
	case 'g':
		value = isoYear % 100
	case 'G':
		value, width = isoYear, 4
	case 'H', 'k':
		value = t.Hour()
	case 'I', 'l':
		value = (t.Hour()+11)%12 + 1
	case 'j':
		value, width = t.YearDay(), 3
	case 'm':
		value = int(t.Month())
	case 'M':
		value = t.Minute()
	case 'q':
		value, width = (int(t.Month())+2)/3, 1
	case 'S':
		value = t.Second()
	case 'u':
		value, width = (weekday+6)%7+1, 1
	case 'U':
		value = (t.YearDay() + 6 - weekday) / 7
	case 'V':
		value = isoWeek
	case 'w':
		value, width = weekday, 1
	case 'W':
		value = (t.YearDay() + 6 - (weekday+6)%7) / 7
	case 'y':
		value = t.Year() % 100
	case 'Y':
		value, width = t.Year(), 4
	default:
		return 0, 0, false
	}
	return int64(value), width, true
}
