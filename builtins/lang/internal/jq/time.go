package jq

import (
	"math"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/text/datetime"
)

func (e *Machine) timeNative(name string) native {
	zone := func() *time.Location {
		if strings.Contains(name, "local") {
			return datetime.Zone(e.Zone)
		}
		return time.UTC
	}
	switch name {
	case "now/0":
		return plain(func(Value) Value { return float64(e.Now().UnixMicro()) / 1e6 })
	case "gmtime/0", "localtime/0":
		return unary(func(v Value) (Value, error) {
			seconds, ok := toFloat(v)
			if !ok {
				return nil, e.errorf("%s() requires numeric inputs", strings.TrimSuffix(name, "/0"))
			}
			t := time.Unix(toInt64(seconds), 0).In(zone())
			parts := e.brokenDown(t.Year(), int(t.Month())-1, t.Day(), t.Hour(), t.Minute(), t.Second(), int(t.Weekday()), t.YearDay()-1)
			parts.items[5] = float64(t.Second()) + (seconds - math.Floor(seconds))
			return parts, nil
		})
	case "mktime/0":
		return unary(func(v Value) (Value, error) {
			if kindOf(v) != kindArray {
				return nil, e.errorf("mktime requires array inputs")
			} else if t, ok := timeOf(v, time.UTC); ok {
				return float64(t.Unix()), nil
			}
			return nil, e.errorf("mktime requires parsed datetime inputs")
		})
	case "strftime/1", "strflocaltime/1":
		return withArgument(func(v, format Value) (Value, error) {
			t, ok := timeOf(v, zone())
			if !ok {
				return nil, e.errorf("%s requires parsed datetime inputs", name)
			} else if kindOf(format) != kindString {
				return nil, e.errorf("%s requires a string format", name)
			}
			return e.substring(datetime.Format(e.m, format.(string), t)), nil
		})
	case "strptime/1":
		return withArgument(e.parseTime)
	}
	return nil
}

func (e *Machine) brokenDown(parts ...int) *array {
	a := e.newArray(len(parts))
	for _, part := range parts {
		a.items = append(a.items, float64(part))
	}
	return a
}

// timeOf reads seconds since the epoch, or a broken-down time.
func timeOf(v Value, zone *time.Location) (time.Time, bool) {
	if seconds, ok := toFloat(v); ok {
		return time.Unix(toInt64(seconds), 0).In(zone), true
	}
	var parts [8]int
	a, ok := v.(*array)
	ok = ok && len(a.items) >= len(parts)
	for i := 0; ok && i < len(parts); i++ {
		var f float64
		f, ok = toFloat(a.items[i])
		parts[i] = toInt(f)
	}
	return time.Date(parts[0], time.Month(parts[1]+1), parts[2], parts[3], parts[4], parts[5], 0, zone), ok
}

func (e *Machine) parseTime(v, format Value) (Value, error) {
	text, layout, ok := both[string](v, format)
	if !ok {
		return nil, e.errorf("strptime/1 requires string inputs and arguments")
	}
	e.m.Work(len(text) + len(layout))
	p := timeParser{rest: text, year: 1900, month: 1, century: -1}
	if !p.parse(layout) || p.rest != "" && !strings.Contains(spaces, p.rest[:1]) {
		return nil, e.errorf(`date "%s" does not match format "%s"`, text, layout)
	}
	if p.century >= 0 {
		p.year = p.century*100 + p.year%100
	}
	if p.twelveHours && p.hour == 12 {
		p.hour = 0
	}
	if p.twelveHours {
		p.hour += 12 * p.afternoon
	}
	weekday, yearDay := 8, 367 // what jq leaves when there is no date
	if p.dated {
		t := time.Date(p.year, time.Month(p.month), p.day, 0, 0, 0, 0, time.UTC)
		if p.yearDay > 0 && p.day == 0 {
			t = time.Date(p.year, 1, p.yearDay, 0, 0, 0, 0, time.UTC)
			p.month, p.day = int(t.Month()), t.Day()
		}
		weekday, yearDay = int(t.Weekday()), int(t.Sub(time.Date(p.year, 1, 1, 0, 0, 0, 0, time.UTC))/(24*time.Hour))
	}
	parts := e.brokenDown(p.year, p.month-1, p.day, p.hour, p.minute, p.second, weekday, yearDay)
	if p.rest != "" {
		e.push(parts, e.substring(p.rest))
	}
	return parts, nil
}

const spaces = " \t\n\v\f\r"

// A timeParser is the C library's strptime.
type timeParser struct {
	rest                                     string
	century, year, month, day, yearDay       int
	hour, minute, second, afternoon, ignored int
	twelveHours, dated                       bool
}

func (p *timeParser) parse(layout string) (ok bool) {
	for ok = true; ok && layout != ""; layout = layout[1:] {
		switch {
		case strings.Contains(spaces, layout[:1]):
			p.rest = strings.TrimLeft(p.rest, spaces)
		case layout[0] != '%':
			p.rest, ok = strings.CutPrefix(p.rest, layout[:1])
		default:
			if layout = strings.TrimLeft(layout[1:], "_-^#0123456789EO"); layout == "" {
				return false
			}
			ok = p.convert(layout[0])
		}
	}
	return ok
}

func (p *timeParser) convert(verb byte) (ok bool) {
	p.dated = p.dated || strings.IndexByte("YyCmdejbBhs", verb) >= 0
	if i := strings.IndexByte("FTXDxRrcnt", verb); i >= 0 {
		return p.parse([...]string{"%Y-%m-%d", "%H:%M:%S", "%H:%M:%S", "%m/%d/%y", "%m/%d/%y", "%H:%M", "%I:%M:%S %p", "%a %b %e %T %Y", " ", " "}[i])
	}
	for _, f := range [...]struct {
		verbs       string
		field       *int
		least, most int
	}{{"Y", &p.year, 0, 9999}, {"C", &p.century, 0, 99}, {"m", &p.month, 1, 12}, {"de", &p.day, 1, 31}, {"j", &p.yearDay, 1, 366},
		{"Hk", &p.hour, 0, 23}, {"M", &p.minute, 0, 59}, {"S", &p.second, 0, 61}, {"uw", &p.ignored, 0, 7}, {"UWVg", &p.ignored, 0, 99}, {"G", &p.ignored, 0, 9999}} {
		if strings.IndexByte(f.verbs, verb) >= 0 {
			return p.number(f.field, f.least, f.most)
		}
	}
	switch verb {
	case 'y':
		ok = p.number(&p.year, 0, 99)
		p.year = 1969 + (p.year+31)%100
	case 'I', 'l':
		p.twelveHours, ok = true, p.number(&p.hour, 1, 12)
	case 'p':
		ok = p.name(&p.afternoon, 0, 1, func(i int) string { return [...]string{"AM", "PM"}[i] })
	case 'b', 'B', 'h':
		ok = p.name(&p.month, 1, 12, func(i int) string { return time.Month(i).String() })
	case 'a', 'A':
		ok = p.name(&p.ignored, 0, 6, func(i int) string { return time.Weekday(i).String() })
	case 's':
		var seconds int
		ok = p.number(&seconds, 0, math.MaxInt/16)
		t := time.Unix(int64(seconds), 0).UTC()
		p.year, p.month, p.day, p.hour, p.minute, p.second = t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second()
	case 'Z':
		p.rest, ok = strings.TrimLeftFunc(strings.TrimLeft(p.rest, spaces), func(r rune) bool { return r > ' ' }), true
	case 'z':
		ok = p.offset()
	case '%':
		p.rest, ok = strings.CutPrefix(p.rest, "%")
	}
	return ok
}

func (p *timeParser) number(field *int, least, most int) bool {
	p.rest = strings.TrimLeft(p.rest, " ")
	n, length := 0, 0
	for room := most; room > 0 && length < len(p.rest) && isDigit(p.rest[length]) && n*10 <= most; room /= 10 {
		n, length = n*10+int(p.rest[length]-'0'), length+1
	}
	*field, p.rest = n, p.rest[length:]
	return length > 0 && n >= least && n <= most
}

func (p *timeParser) name(field *int, least, most int, name func(int) string) bool {
	for i := least; i <= most; i++ {
		for _, word := range [...]string{name(i), name(i)[:min(3, len(name(i)))]} {
			if len(p.rest) >= len(word) && strings.EqualFold(p.rest[:len(word)], word) {
				*field, p.rest = i, p.rest[len(word):]
				return true
			}
		}
	}
	return false
}

// offset passes over a zone's offset, which jq does not apply.
func (p *timeParser) offset() (ok bool) {
	if p.rest, ok = strings.CutPrefix(strings.TrimLeft(p.rest, spaces), "Z"); ok {
		return true
	} else if p.rest == "" || p.rest[0] != '+' && p.rest[0] != '-' {
		return false
	}
	if p.rest = p.rest[1:]; !p.number(&p.ignored, 0, 99) {
		return false
	}
	if minutes := strings.TrimPrefix(p.rest, ":"); digitsLength(minutes) >= 2 {
		p.rest = minutes[2:]
	}
	return true
}
