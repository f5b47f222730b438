package datetime

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// A dateToken is a number, a word in lower case, or one other character.
type dateToken struct {
	text             string // a number's digits
	value            int
	sign             int // of a number: -1, 1, or 0 if it has none
	nanos            int
	number, fraction bool
}

func tokenize(s string) (tokens []dateToken) {
	span := func(s, set string) int { return len(s) - len(strings.TrimLeft(s, set)) }
	const digits = "0123456789"
	for s = strings.ToLower(s); ; {
		if s = strings.TrimLeft(s, " \t\n\r"); s == "" {
			return tokens
		}
		var t dateToken
		if s[0] == '+' || s[0] == '-' {
			t.sign = ',' - int(s[0])
			if s = strings.TrimLeft(s[1:], " "); span(s, digits) == 0 {
				continue
			}
		}
		n := span(s, digits)
		if t.number = n > 0; !t.number {
			n = max(1, span(s, "abcdefghijklmnopqrstuvwxyz."))
		}
		t.text, s = strings.ReplaceAll(s[:n], ".", ""), s[n:]
		t.value, _ = strconv.Atoi(t.text)
		if n = span(s[min(1, len(s)):], digits); t.number && n > 0 && (s[0] == '.' || s[0] == ',' && len(tokens) > 0 && tokens[len(tokens)-1].text == ":") {
			t.nanos, _ = strconv.Atoi((s[1:1+n] + "00000000")[:9])
			s, t.fraction = s[1+n:], true
		}
		if t.text == "(" {
			_, s, _ = strings.Cut(s, ")")
		} else {
			tokens = append(tokens, t)
		}
	}
}

func (t dateToken) signed() int {
	if t.sign < 0 {
		return -t.value
	}
	return t.value
}

type dateParser struct {
	tokens []dateToken

	year, month, day, hour, minute, second, nanos int
	weekday, weekOrdinal                          int
	offset                                        int
	years, months, days, seconds                  int // relative
	dates, times, weekdays, zones                 int // how many were given
	hasYear, relative, invalid                    bool
	extraNanos                                    int // relative
	local                                         *time.Location
	localName                                     string // the local zone's abbreviation, if the text has it
}

// Parse reads a date in any of GNU's forms, relative to now and in now's zone.
func Parse(text string, now time.Time) (time.Time, bool) {
	output := now.Location()
	text = strings.TrimSpace(text)
	if rest, ok := strings.CutPrefix(text, `TZ="`); ok {
		name, rest, _ := strings.Cut(rest, `"`)
		text, now = rest, now.In(Zone(name))
	}
	if len(text) > 1000 {
		return now, false
	}
	p := dateParser{tokens: tokenize(text), year: now.Year(), month: int(now.Month()), day: now.Day(), local: now.Location()}
	if t := p.peek(1); p.peek(0).text == "@" {
		return time.Unix(int64(t.signed()), int64(t.nanos*(t.sign|1))).In(output), t.number && len(p.tokens) == 2
	}
	// Only seconds have a fraction, and no number is so large that sums of them overflow.
	for i, t := range p.tokens {
		isSecond := strings.HasPrefix(p.peek(i+1).text, "sec") || i > 3 && p.tokens[i-1].text == ":" && p.tokens[i-3].text == ":"
		p.invalid = p.invalid || t.fraction && !isSecond || len(strings.TrimLeft(t.text, "0")) > 11 && t.number
	}
	for len(p.tokens) > 0 && !p.invalid {
		p.item()
	}
	result, ok := p.resolve(now)
	return result.In(output), ok
}

func (p *dateParser) resolve(now time.Time) (time.Time, bool) {
	zone := now.Location()
	if p.zones > 0 && p.localName == "" {
		zone = time.FixedZone("", p.offset)
	}
	if p.relative && p.times+p.dates+p.weekdays == 0 {
		p.hour, p.minute, p.second, p.nanos = now.Hour(), now.Minute(), now.Second(), now.Nanosecond()
	}
	t := time.Date(p.year, time.Month(p.month), p.day, p.hour, p.minute, p.second, p.nanos, zone)
	valid := t.Day() == p.day && int(t.Month()) == p.month && t.Hour() == p.hour && t.Minute() == p.minute && t.Second() == p.second
	if name, _ := t.Zone(); p.localName != "" && !strings.EqualFold(name, p.localName) {
		t = t.Add(time.Hour) // the second of two hours that the clock shows alike
		name, _ = t.Zone()
		valid = valid && strings.EqualFold(name, p.localName) && t.Hour() == p.hour
	}
	if today := int(t.Weekday()); p.weekdays > 0 && p.dates == 0 {
		if p.weekOrdinal > 0 && today != p.weekday {
			p.weekOrdinal--
		}
		t = t.AddDate(0, 0, (p.weekday-today+7)%7+7*p.weekOrdinal)
	}
	if p.years != 0 || p.months != 0 || p.days != 0 {
		// As in mktime, a time that the clocks skip is moved forward.
		if t = t.AddDate(p.years, p.months, p.days); (t.Hour()+1)%24 == p.hour {
			t = t.Add(time.Hour)
		}
	}
	return time.Unix(t.Unix()+int64(p.seconds), int64(t.Nanosecond()+p.extraNanos)), valid && !p.invalid && max(p.dates, p.times, p.weekdays, p.zones) <= 1
}

func (p *dateParser) peek(i int) dateToken {
	if i < len(p.tokens) {
		return p.tokens[i]
	}
	return dateToken{}
}

func (p *dateParser) take(n int) dateToken {
	first := p.peek(0)
	p.tokens = p.tokens[min(n, len(p.tokens)):]
	return first
}

func (p *dateParser) accept(text string) bool {
	found := !p.peek(0).number && p.peek(0).text == text
	if found {
		p.take(1)
	}
	return found
}

func monthOf(word string) int {
	for month := time.January; month <= time.December; month++ {
		if name := strings.ToLower(month.String()); word == name || word == name[:3] || word == "sept" && month == time.September {
			return int(month)
		}
	}
	return 0
}

func weekdayOf(word string) int {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if len(word) >= 3 && strings.HasPrefix(strings.ToLower(day.String()), word) {
			return int(day)
		}
	}
	return -1
}

func ordinalOf(word string) (int, bool) {
	for i, name := range strings.Fields("last this first - third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth") {
		if word == name {
			return i - 1, true
		}
	}
	return 1, word == "next"
}

// unit returns the relative field that a word counts in, and by how much.
func (p *dateParser) unit(word string) (field *int, scale int) {
	switch strings.TrimSuffix(word, "s") {
	case "year":
		return &p.years, 1
	case "month":
		return &p.months, 1
	case "fortnight":
		return &p.days, 14
	case "week":
		return &p.days, 7
	case "day":
		return &p.days, 1
	case "hour":
		return &p.seconds, 3600
	case "minute", "min":
		return &p.seconds, 60
	case "second", "sec":
		return &p.seconds, 1
	}
	return nil, 0
}

func (p *dateParser) isUnit(i int) bool {
	field, _ := p.unit(p.peek(i).text)
	return field != nil
}

// counted reads the unit or weekday that follows a count.
func (p *dateParser) counted(count int) {
	word := p.take(1).text
	if field, scale := p.unit(word); field != nil {
		if p.accept("ago") {
			count = -count
		}
		p.accept("hence")
		*field, p.relative = *field+count*scale, true
		return
	}
	p.weekday, p.weekOrdinal, p.weekdays = weekdayOf(word), count, p.weekdays+1
	p.invalid = p.weekday < 0
	p.accept(",")
}

func (p *dateParser) item() {
	t := p.peek(0)
	ordinal, isOrdinal := ordinalOf(t.text)
	switch {
	case t.number:
		p.numberItem()
	case isOrdinal:
		p.take(1)
		p.counted(ordinal)
	case p.isUnit(0):
		p.counted(1)
	case weekdayOf(t.text) >= 0:
		p.counted(0)
	case monthOf(t.text) > 0:
		p.take(1)
		p.setDate(monthOf(t.text), p.take(1).value)
		if p.accept(",") || p.peek(0).sign < 0 && !p.isUnit(1) {
			p.setYear(p.take(1))
		}
	case p.accept("now"), p.accept("today"):
		p.relative = true
	case p.accept("tomorrow"):
		p.days, p.relative = p.days+1, true
	case p.accept("yesterday"):
		p.days, p.relative = p.days-1, true
	default:
		p.namedZone(p.take(1).text)
	}
}

const zoneTable = " utc=0 ut=0 gmt=0 wet=0 west=60 bst=60 cet=60 cest=120 met=60 eet=120 eest=180 msk=180 ist=330 sgt=480 jst=540 kst=540" +
	" nzst=720 nzdt=780 ast=-240 adt=-180 est=-300 edt=-240 cst=-360 cdt=-300 mst=-420 mdt=-360 pst=-480 pdt=-420 akst=-540 akdt=-480 hst=-600 "

func (p *dateParser) namedZone(word string) {
	_, entry, known := strings.Cut(zoneTable, " "+word+"=")
	entry, _, _ = strings.Cut(entry, " ")
	minutes, _ := strconv.Atoi(entry)
	if i := strings.Index("yxwvutsrqponzabcdefghiklm", word); len(word) == 1 && i >= 0 {
		minutes, known = (i-12)*60, true
	}
	if p.accept("dst") {
		minutes += 60
	} else if (minutes != 0 || !known) && p.isLocal(word) {
		p.localName, known = word, true
	}
	if p.offset, p.invalid = 60*minutes, !known; p.isUnit(1) || !p.numericZone() {
		p.zones++
	}
}

// isLocal reports whether a word is what the local zone is called in winter or summer.
func (p *dateParser) isLocal(word string) bool {
	return slices.ContainsFunc([]time.Month{time.January, time.July}, func(month time.Month) bool {
		name, _ := time.Date(p.year, month, 1, 0, 0, 0, 0, p.local).Zone()
		return strings.EqualFold(name, word)
	})
}

func (p *dateParser) numericZone() bool {
	if p.peek(0).sign == 0 {
		return false
	}
	t := p.take(1)
	minutes := t.value * 60
	if p.accept(":") {
		minutes += p.take(1).value
	} else if len(t.text) > 2 {
		minutes = t.value/100*60 + t.value%100
	}
	p.offset, p.zones, p.invalid = p.offset+t.sign*minutes*60, p.zones+1, p.invalid || minutes > 24*60
	return true
}

func (p *dateParser) setDate(month, day int) { p.month, p.day, p.dates = month, day, p.dates+1 }

func (p *dateParser) setYear(t dateToken) {
	if p.year, p.hasYear, p.invalid = t.value, true, p.invalid || !t.number; len(t.text) == 2 {
		p.year = 1969 + (t.value+31)%100
	}
}

func (p *dateParser) numberItem() {
	first, second, third := p.take(1), p.peek(0), p.peek(1)
	switch {
	case p.isUnit(0) || first.sign == 0 && weekdayOf(second.text) >= 0 && !second.number:
		if p.extraNanos += first.nanos * (first.sign | 1); third.text == "ago" {
			p.extraNanos -= 2 * first.nanos * (first.sign | 1)
		}
		p.counted(first.signed())
	case first.sign != 0:
		p.invalid = true
	case second.text == ":" || second.text == "am" || second.text == "pm":
		p.clock(first)
	case second.sign < 0 && third.sign < 0:
		p.take(2)
		p.setYear(first)
		if p.setDate(second.value, third.value); p.accept("t") && p.peek(0).number {
			p.invalid = p.peek(1).text != ":" && p.peek(1).sign == 0
			p.clock(p.take(1))
		}
	case p.accept("/"):
		p.take(1)
		if p.setDate(first.value, third.value); p.accept("/") && len(first.text) >= 4 {
			p.setYear(first)
			p.month, p.day = third.value, p.take(1).value
		} else if p.peek(0).number && p.peek(1).text != ":" && !p.isUnit(1) {
			p.setYear(p.take(1))
		}
	case !second.number && monthOf(second.text) > 0:
		p.take(1)
		if p.setDate(monthOf(second.text), first.value); third.number && p.peek(1).text != ":" && !p.isUnit(1) {
			p.setYear(p.take(1))
		}
	default:
		p.bareNumber(first)
	}
}

func (p *dateParser) bareNumber(t dateToken) {
	switch n := len(t.text); {
	case p.dates > 0 && !p.hasYear && !p.relative && (p.times > 0 || n > 2):
		p.setYear(t)
	case n > 4:
		p.setYear(dateToken{text: t.text[:n-4], value: t.value / 10000, number: true})
		p.setDate(t.value/100%100, t.value%100)
	case n > 2:
		p.hour, p.minute, p.times = t.value/100, t.value%100, p.times+1
	default:
		p.hour, p.times = t.value, p.times+1
	}
}

func (p *dateParser) clock(hour dateToken) {
	if p.hour, p.times = hour.value, p.times+1; p.accept(":") {
		p.invalid = p.invalid || !p.peek(0).number
		if p.minute = p.take(1).value; p.accept(":") {
			second := p.take(1)
			p.invalid = p.invalid || !second.number
			p.second, p.nanos = second.value, second.nanos
		}
	}
	if pm := p.accept("pm"); pm || p.accept("am") {
		p.invalid = p.invalid || p.hour < 1 || p.hour > 12
		if p.hour %= 12; pm {
			p.hour += 12
		}
	} else {
		p.numericZone() // as in GNU's, "10:00 +1 hour" has a zone and then one hour
	}
}
