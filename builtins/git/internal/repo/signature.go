package repo

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/text/datetime"
)

// A Signature is who did something, and when.
type Signature struct {
	Name, Email string
	When        int64
	Zone        string // as +0100
}

// ParseSignature reads "Name <email> seconds zone".
func ParseSignature(text string) (s Signature) {
	name, rest, _ := strings.Cut(text, "<")
	email, rest, _ := strings.Cut(rest, ">")
	seconds, zone, _ := strings.Cut(strings.TrimSpace(rest), " ")
	when, _ := strconv.ParseInt(seconds, 10, 64)
	return Signature{strings.TrimSpace(name), email, when, cmp.Or(zone, "+0000")}
}

func (s Signature) String() string { return fmt.Sprintf("%s %d %s", s.Who(), s.When, s.Zone) }

// Who returns the name and the address.
func (s Signature) Who() string { return s.Name + " <" + s.Email + ">" }

// Time returns the time in its own zone.
func (s Signature) Time() time.Time {
	n := Number(s.Zone)
	return time.Unix(s.When, 0).In(time.FixedZone("", (n/100*60+n%100)*60))
}

// At returns s with another time.
func (s Signature) At(t time.Time) Signature {
	s.When, s.Zone = t.Unix(), t.Format("-0700")
	return s
}

// LocalNow returns the time in the zone of TZ.
func (r *Repo) LocalNow() time.Time { return r.Now().In(datetime.Zone(r.Getenv("TZ"))) }

// ParseDate reads a date in git's forms or GNU's, and keeps the zone that it names.
func (r *Repo) ParseDate(text string) (time.Time, bool) {
	now, fields := r.LocalNow(), strings.Fields(text)
	if len(fields) == 0 {
		return now, false
	}
	if n, err := strconv.ParseInt(strings.TrimPrefix(fields[0], "@"), 10, 64); err == nil && (n >= 1e8 || text[0] == '@') {
		if len(fields) == 1 {
			return time.Unix(n, 0).In(now.Location()), true
		}
		return Signature{When: n, Zone: fields[1]}.Time(), true
	}
	for _, layout := range []string{"2006-01-02T15:04:05Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05 -0700", "2006-01-02 15:04:05 -0700", "2006-01-02 15:04 -0700",
		"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05 -07:00", "2006-01-02 15:04:05-0700", "Mon, 2 Jan 2006 15:04:05 -0700", "Mon Jan 2 15:04:05 2006 -0700", "Mon Jan 2 15:04 2006 -0700"} {
		if t, err := time.Parse(layout, strings.Join(fields, " ")); err == nil {
			return t, true
		}
	}
	if text = strings.ReplaceAll(text, ".", " "); !strings.HasSuffix(text, "ago") && strings.HasSuffix(strings.TrimSuffix(text, "s"), cmp.Or(unitOf(text), "\n")) {
		text += " ago"
	}
	t, ok := datetime.Parse(text, now)
	if ok && t.Format(time.TimeOnly) == "00:00:00" && !strings.Contains(text, ":") && !strings.Contains(text, "midnight") { // git keeps the time of day
		t = time.Date(t.Year(), t.Month(), t.Day(), now.Hour(), now.Minute(), now.Second(), 0, t.Location())
	}
	return t, ok
}

func unitOf(text string) string {
	for _, unit := range []string{"second", "minute", "hour", "day", "week", "month", "year"} {
		if strings.Contains(text, " "+unit) {
			return unit
		}
	}
	return ""
}

// Identity returns the "author" or the "committer" as of now, and whether the user has said who that is.
func (r *Repo) Identity(role string) (s Signature, known bool) {
	variable := "GIT_" + strings.ToUpper(role)
	field := func(name, fallback string) string {
		value := cmp.Or(r.Getenv(variable+"_"+strings.ToUpper(name)), r.Config.Get(role+"."+name), r.Config.Get("user."+name), fallback)
		return strings.NewReplacer("<", "", ">", "", "\n", "").Replace(strings.Trim(value, " \t\r\n.,:;<>\"\\'"))
	}
	s = Signature{Name: field("name", "user"), Email: field("email", r.Getenv("EMAIL"))}.At(r.LocalNow())
	if text := r.Getenv(variable + "_DATE"); text != "" {
		t, ok := r.ParseDate(text)
		if !ok {
			Fatalf("invalid date format: %s", text)
		}
		s = s.At(t)
	}
	known, s.Email = s.Email != "", cmp.Or(s.Email, "user@vsh.(none)")
	return s, known
}
