package system

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/text/datetime"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

const calUsage = `cal [OPTION]... [[MONTH] YEAR]
Print a calendar, which is Julian until September 1752.

  -y          the whole year
  -m MONTH    this month
  -1          one month
  -3          with the months before and after
  -A NUM      with so many months after
  -B NUM      with so many months before
  -d YYYY-MM  take this as the present month
  -j          with days numbered from the start of the year
  -h          ignored
Unsupported: -N -J -e -o -p -w -M -S -b -s -W -C -H
`

func cal(p *proc.Proc) error {
	p.FailStatus = 64
	o := p.Options(calUsage)
	now := p.Now().In(datetime.Zone(p.Getenv("TZ")))
	if o.Has("d") {
		var err error
		if now, err = time.Parse("2006-1", o.Value("d", "")); err != nil {
			p.Fatalf("invalid date %s", quote.Curly(o.Value("d", "")))
		}
	}
	args, month, year := o.Need(0, 2), o.Value("m", strconv.Itoa(int(now.Month()))), now.Year()
	if len(args) > 0 {
		if year, _ = strconv.Atoi(args[len(args)-1]); year < 1 || year > 9999 {
			p.Fatalf("year `%s' not in range 1..9999", args[len(args)-1])
		}
	}
	if len(args) == 2 {
		month = args[0]
	}
	first, count := year*12+parseMonth(p, month)-1, 1
	wholeYear := o.Has("y") || len(args) == 1 && !o.Has("m")
	before, after := min(o.Int("B", 0, 0, "number"), 120000), min(o.Int("A", 0, 0, "number"), 120000)
	if wholeYear {
		first, count = year*12, 12
	} else if o.Has("3") {
		before, after = 1, 1
	}
	first, count = first-before, count+before+after
	if first < 12 {
		p.Fatalf("year `0' not in range 1..9999")
	}
	printMonths(p, first, count, wholeYear && count == 12, o.Has("j"))
	return nil
}

func parseMonth(p *proc.Proc, text string) int {
	number, _ := strconv.Atoi(text)
	for month := time.January; month <= time.December; month++ {
		if number == int(month) || len(text) >= 3 && strings.EqualFold(text[:3], month.String()[:3]) {
			return int(month)
		}
	}
	p.Fatalf("%s is neither a month number (1..12) nor a name", text)
	return 0
}

func center(text string, columns int) string {
	return strings.Repeat(" ", (columns-len(text))/2) + text
}

// printMonths takes a month as 12 times its year, plus its number from 0.
func printMonths(p *proc.Proc, first, count int, yearHeading, ordinal bool) {
	across, columns, page, days := 3, 20, 60, "Su Mo Tu We Th Fr Sa"
	if ordinal {
		across, columns, page, days = 2, 27, 54, " Su  Mo  Tu  We  Th  Fr  Sa"
	}
	if yearHeading {
		p.Stdout.Println(center(strconv.Itoa(first/12), page))
	}
	for done := 0; done < count; done += across {
		p.Meter.Work(200)
		var lines [8]string
		for month := first + done; month < first+min(done+across, count); month++ {
			title := time.Month(month%12 + 1).String()
			if !yearHeading {
				title += " " + strconv.Itoa(month/12)
			}
			for i, line := range append([]string{center(title, columns), days}, weeks(month/12, time.Month(month%12+1), ordinal)...) {
				lines[i] += fmt.Sprintf("%-*s", columns+2, line)
			}
		}
		if done > 0 {
			p.Stdout.Byte('\n')
		}
		p.Stdout.Println(strings.Join(lines[:], "\n"))
	}
}

func weeks(year int, month time.Month, ordinal bool) []string {
	const reform = 1752
	start := time.Date(year, month, 1, 0, 0, 0, 0, time.UTC)
	days, digits, before := start.AddDate(0, 1, -1).Day(), 2, 0
	if ordinal {
		digits, before = 3, start.YearDay()-1
	}
	if year < reform || year == reform && month <= time.September {
		century := (year*12 + int(month) - 3) / 1200
		if start = start.AddDate(0, 0, century-century/4-2); month == time.February && year%4 == 0 {
			days = 29
		}
	}
	rows, cell := make([]string, 6), int(start.Weekday())
	rows[0] = strings.Repeat(" ", (digits+1)*cell)
	for day := 1; day <= days; day++ {
		if year != reform || month != time.September || day < 3 || day > 13 {
			rows[cell/7] += fmt.Sprintf("%*d ", digits, before+day)
			cell++
		}
	}
	return rows
}
