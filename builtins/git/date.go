package git

import (
	"strconv"
	"strings"
	"time"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/datetime"
)

func (g *git) formatDate(s repo.Signature, mode string) string {
	t := s.Time()
	mode, layout, _ := strings.Cut(mode, ":")
	mode, local := strings.CutSuffix(choose(mode == "local", "-local", mode), "-local")
	if local {
		t = t.In(g.LocalNow().Location())
	}
	switch mode {
	case "", "default":
		return t.Format("Mon Jan 2 15:04:05 2006" + choose(local, "", " -0700"))
	case "iso", "iso8601":
		return t.Format("2006-01-02 15:04:05 -0700")
	case "iso-strict", "iso8601-strict":
		return t.Format("2006-01-02T15:04:05-07:00")
	case "rfc", "rfc2822":
		return t.Format("Mon, 2 Jan 2006 15:04:05 -0700")
	case "short":
		return t.Format(time.DateOnly)
	case "raw", "unix":
		return strconv.FormatInt(s.When, 10) + choose(mode == "raw", t.Format(" -0700"), "")
	case "format":
		return datetime.Format(g.Meter, layout, t)
	case "human":
		return g.humanDate(t)
	case "relative":
		return ago(int(g.Now().Unix() - s.When))
	}
	fatalf("unknown date format %s", mode)
	return ""
}

// humanDate leaves out what goes without saying, and of an old date what no longer matters.
func (g *git) humanDate(t time.Time) string {
	now := g.LocalNow()
	switch days := now.Day() - t.Day(); {
	case t.Year() != now.Year():
		return t.Format("Jan 2 2006")
	case t.Month() != now.Month() || days < 0 || days >= 5:
		return t.Format("Mon Jan 2 15:04")
	case days > 0:
		return t.Format("Mon 15:04" + choose(t.Format("-0700") == now.Format("-0700"), "", " -0700"))
	}
	return ago(int(now.Unix() - t.Unix()))
}

func ago(n int) string {
	if n < 0 {
		return "in the future"
	}
	for _, unit := range []struct {
		name        string
		limit, next int
	}{{"second", 90, 60}, {"minute", 90, 60}, {"hour", 36, 24}} {
		if n < unit.limit {
			return plural(n, unit.name) + " ago"
		}
		n = (n + unit.next/2) / unit.next
	}
	switch months := (n*24 + 365) / 730; {
	case n < 14:
		return plural(n, "day") + " ago"
	case n < 70:
		return plural((n+3)/7, "week") + " ago"
	case n < 365:
		return plural((n+15)/30, "month") + " ago"
	case n < 1825:
		return plural(months/12, "year") + choose(months%12 > 0, ", "+plural(months%12, "month"), "") + " ago"
	}
	return plural((n+183)/365, "year") + " ago"
}
