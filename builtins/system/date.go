package system

import (
	"slices"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/text/datetime"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

const dateUsage = `date [OPTION]... [+FORMAT]
Print the time, in the zone that TZ names. FORMAT is strftime's, with GNU's extensions.

  -d, --date=STRING            print this time, such as "2024-03-01 12:00" or "3 days ago"
  -f, --file=FILE              print the time on each line of FILE
  -r, --reference=FILE         print when FILE last changed
  -I[UNIT], --iso-8601[=UNIT]  in ISO 8601's form, to the date, hours, minutes, seconds or ns
  -R, --rfc-email, --rfc-2822, --rfc-822  in the form of mail
      --rfc-3339=UNIT          in RFC 3339's form, to the date, seconds or ns
  -u, --utc, --universal, --uct  in UTC
      --resolution             print the clock's resolution
  -s, --set=STRING             set the clock, which is not permitted
      --debug                  tell how STRING was read, on standard error
`

func date(p *proc.Proc) error {
	o := p.Options(dateUsage)
	format, zone := dateFormat(p, o), datetime.Zone(p.Getenv("TZ"))
	if o.Has("u") {
		zone = time.UTC
	}
	now := p.Now().In(zone)
	show := func(t time.Time) { p.Stdout.Println(datetime.Format(p.Meter, format, t.In(zone))) }
	parse := func(text string) {
		if t, ok := datetime.Parse(text, now); !ok {
			p.Warnf("invalid date %s", quote.Curly(text))
		} else if o.Has("s") {
			p.Warnf("cannot set date: Operation not permitted")
			show(t)
		} else if show(t); o.Has("debug") {
			p.Notef("final: (Y-M-D) %s (UTC)", t.UTC().Format(time.DateTime))
		}
	}
	switch option, _ := o.Get("d", "f", "r", "s", "resolution"); {
	case o.Has("d") && o.Has("f", "r") || o.Has("f") && o.Has("r"):
		p.Usagef("the options to specify dates for printing are mutually exclusive")
	case option.Name == "f":
		p.EachInput([]string{option.Value}, func(in *proc.Input) {
			for line := range in.Lines('\n') {
				parse(string(line))
			}
		})
	case option.Name == "r":
		info, err := p.FS.Stat(option.Value)
		if err != nil {
			return err
		}
		show(info.ModTime())
	case option.Name == "resolution":
		p.Stdout.Println("0.000000001")
	case option.Name != "":
		parse(option.Value)
	default:
		show(now)
	}
	return nil
}

func dateFormat(p *proc.Proc, o *proc.Options) string {
	var formats []string
	if o.Has("I") {
		precisions := []string{"hours", "minutes", "date", "seconds", "ns"}
		i := slices.Index(precisions, o.Choice("I", "--iso-8601", "date", precisions...))
		formats = append(formats, "%Y-%m-%d"+[...]string{"T%H%:z", "T%H:%M%:z", "", "T%T%:z", "T%T,%N%:z"}[i])
	}
	if o.Has("rfc-3339") {
		precisions := []string{"date", "seconds", "ns"}
		i := slices.Index(precisions, o.Choice("rfc-3339", "--rfc-3339", "", precisions...))
		formats = append(formats, "%Y-%m-%d"+[...]string{"", " %T%:z", " %T.%N%:z"}[i])
	}
	if o.Has("R") {
		formats = append(formats, "%a, %d %b %Y %T %z")
	}
	for _, arg := range o.Need(0, 1) {
		if format, ok := strings.CutPrefix(arg, "+"); ok {
			formats = append(formats, format)
		} else if o.Has("d", "f", "r", "s") {
			p.Usagef("the argument %s lacks a leading '+';\nwhen using an option to specify date(s), any non-option\nargument must be a format string beginning with '+'", quote.Curly(arg))
		} else if len(arg) >= 8 && strings.Trim(arg, "0123456789.") == "" {
			p.Fatalf("cannot set date: Operation not permitted")
		} else {
			p.Fatalf("invalid date %s", quote.Curly(arg))
		}
	}
	if len(formats) > 1 {
		p.Fatalf("multiple output formats specified")
	}
	return append(formats, "%a %b %e %H:%M:%S %Z %Y")[0]
}
