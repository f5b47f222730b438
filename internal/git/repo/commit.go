package repo

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/budget"
	"github.com/vsh/vsh/internal/datetime"
	"github.com/vsh/vsh/internal/diff"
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
	if day, err := time.ParseInLocation("2006-01-02", text, now.Location()); err == nil { // git keeps the time of day
		return time.Date(day.Year(), day.Month(), day.Day(), now.Hour(), now.Minute(), now.Second(), 0, now.Location()), true
	}
	if text = strings.ReplaceAll(text, ".", " "); !strings.HasSuffix(text, "ago") && strings.HasSuffix(strings.TrimSuffix(text, "s"), cmp.Or(unitOf(text), "\n")) {
		text += " ago"
	}
	return datetime.Parse(text, now)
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

// A Commit is a parsed commit.
type Commit struct {
	ID, Tree          ID
	Parents           []ID
	Author, Committer Signature
	Message           string
	Grafted           bool // a shallow clone lacks its parents
}

// Header returns the value of a header of a commit or a tag.
func Header(object, name string) string {
	headers, _, _ := strings.Cut(object, "\n\n")
	_, rest, _ := strings.Cut("\n"+headers, "\n"+name+" ")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

func (r *Repo) parseCommit(id ID, data string) *Commit {
	headers, message, _ := strings.Cut(data, "\n\n")
	c := &Commit{ID: id, Message: message, Grafted: r.shallow != "" && strings.Contains(r.shallow, id.String())}
	for line := range strings.SplitSeq(headers, "\n") {
		switch name, value, _ := strings.Cut(line, " "); name {
		case "tree":
			c.Tree, _ = ParseID(value)
		case "parent":
			if parent, _ := ParseID(value); !c.Grafted {
				c.Parents = append(c.Parents, parent)
			}
		case "author":
			c.Author = ParseSignature(value)
		case "committer":
			c.Committer = ParseSignature(value)
		}
	}
	if c.Tree.IsZero() {
		Fatalf("bogus commit object %s", id)
	}
	return c
}

// Commit returns a commit, which the caller must not change.
func (r *Repo) Commit(id ID) *Commit {
	c := r.commits[id]
	if c == nil {
		data := r.Object(id, "commit")
		r.Meter.Fit(budget.Times(strings.Count(data, "\n"), 48)) // for those who split the message into lines
		r.keep(len(data) + 400)
		c = r.parseCommit(id, data)
		if r.commits[id] = c; r.Sealed {
			r.roots = append(r.roots, c.Tree)
		}
	}
	return c
}

// StoreCommit writes a commit and sets its ID.
func (r *Repo) StoreCommit(c *Commit) ID {
	text := "tree " + c.Tree.String() + "\n"
	for _, parent := range c.Parents {
		text += "parent " + parent.String() + "\n"
	}
	c.ID = r.Store("commit", text+"author "+c.Author.String()+"\ncommitter "+c.Committer.String()+"\n\n"+c.Message)
	return c.ID
}

// TreeOf returns the tree of a commit, and for no commit no tree.
func (r *Repo) TreeOf(commit ID) ID {
	if commit.IsZero() {
		return commit
	}
	return r.Commit(commit).Tree
}

// Parent returns the first parent, or the zero ID.
func (c *Commit) Parent() (id ID) {
	if len(c.Parents) > 0 {
		id = c.Parents[0]
	}
	return id
}

// Subject returns the first paragraph of the message on one line.
func (c *Commit) Subject() string {
	subject, _ := SplitMessage(c.Message)
	return subject
}

// SplitMessage returns the first paragraph on one line, and the rest.
func SplitMessage(message string) (subject, body string) {
	var lines []string
	ended := false
	for line := range strings.Lines(message) {
		if diff.IsBlank(line) {
			ended = lines != nil
		} else if ended {
			break
		} else {
			lines = append(lines, strings.TrimRight(line, " \t\r\n"))
		}
		message = message[len(line):]
	}
	return strings.Join(lines, " "), message
}

// Peel follows tags, and a commit to its tree, until it comes to an object of the given kind,
// or with "" to one that is not a tag.
func (r *Repo) Peel(id ID, kind string) (ID, bool) {
	for {
		if r.Meter.Tick(); kind == "commit" && r.commits[id] != nil {
			return id, true
		}
		switch o, found := r.read(id); {
		case !found:
			return id, false
		case o.kind == kind || kind == "" && o.kind != "tag":
			return id, true
		case o.kind == "tag":
			id, _ = ParseID(Header(o.data, "object"))
		case o.kind == "commit" && kind == "tree":
			return r.Commit(id).Tree, true
		default:
			return id, false
		}
	}
}
