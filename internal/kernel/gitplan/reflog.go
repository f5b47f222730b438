package gitplan

import (
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/text/gitformat"
)

const stashLog = "logs/" + stashRef

// A logEntry is a line of a reflog. The rest, which has the new id, tells one entry from another.
type logEntry struct{ old, rest string }

func (e logEntry) id() gitformat.ID {
	digits, _, _ := strings.Cut(e.rest, " ")
	id, _ := gitformat.ParseID(digits)
	return id
}

func (e logEntry) message() string {
	_, message, _ := strings.Cut(e.rest, "\t")
	return message
}

func parseLog(text string) (entries []logEntry) {
	for line := range strings.Lines(text) {
		old, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		entries = append(entries, logEntry{old, rest})
	}
	return entries
}

func formatLog(entries []logEntry) string {
	var text strings.Builder
	for _, e := range entries {
		text.WriteString(e.old + " " + e.rest + "\n")
	}
	return text.String()
}

// without returns the entries that others lacks. One that others has once is taken out once.
func without(entries, others []logEntry) (left []logEntry) {
	counts := map[string]int{}
	for _, e := range others {
		counts[e.rest]++
	}
	for _, e := range entries {
		counts[e.rest]--
		if counts[e.rest] < 0 {
			left = append(left, e)
		}
	}
	return left
}

// A logMerge is their reflog with our entries added and dropped.
type logMerge struct{ entries, added, dropped []logEntry }

func mergeLog(baseText, ourText, theirText string) logMerge {
	base, ours, theirs := parseLog(baseText), parseLog(ourText), parseLog(theirText)
	kept := without(theirs, without(base, ours))
	added := without(without(ours, base), without(theirs, base))
	return logMerge{slices.Concat(kept, added), added, without(theirs, kept)}
}

func (p *Plan) mergeLog(name string) logMerge {
	base, _ := p.in.Base.Read(name)
	ours, _ := p.in.Ours.Read(name)
	host, _ := p.in.Host.Read(name)
	merge := mergeLog(base, ours, host)
	for _, e := range merge.added {
		old, isID := gitformat.ParseID(e.old)
		if _, hasNew := gitformat.ParseID(strings.SplitN(e.rest, " ", 2)[0]); !isID || !hasNew {
			broken("%s is malformed", name)
		}
		p.objects.require(name, slices.DeleteFunc([]gitformat.ID{old, e.id()}, gitformat.ID.IsZero)...)
	}
	return merge
}

// decideReflogs never finds a conflict, as both sides' entries can stand.
func (p *Plan) decideReflogs() {
	for _, name := range p.changed(Reflog) {
		if name == stashLog && !p.isNew {
			continue
		}
		merge := p.mergeLog(name)
		p.writeLog(name, merge)
		if len(merge.dropped) > 0 && (p.in.Ours.Has(name) || readRefs(p.in.Ours).value(strings.TrimPrefix(name, "logs/")) != "") {
			change := Change{Kind: "reflog", Name: strings.TrimPrefix(name, "logs/"), Action: "changed"}
			change.Detail = count(len(merge.dropped), "line") + " dropped"
			p.Changes = append(p.Changes, change)
		}
	}
}

func (p *Plan) writeLog(name string, merge logMerge) {
	switch {
	case len(merge.entries) == 0 && !p.in.Ours.Has(name):
		p.Outcomes[name] = Outcome{Action: Remove}
	case len(merge.added)+len(merge.dropped) == 0 && p.in.Host.Has(name):
		p.Outcomes[name] = Outcome{Action: Drop}
	default:
		p.Outcomes[name] = Outcome{Action: Write, Text: formatLog(merge.entries)}
	}
}

// decideStash merges the list of stashes, which is a reflog, and points the ref at the last.
func (p *Plan) decideStash(host refs) {
	ours := readRefs(p.in.Ours).value(stashRef)
	if !slices.Contains(p.in.Changed, stashLog) && ours == readRefs(p.in.Base).value(stashRef) {
		return
	}
	merge := p.mergeLog(stashLog)
	top := gitformat.ID{}
	for i, e := range merge.entries {
		merge.entries[i].old = top.String() // git finds stash@{n} by these
		top = e.id()
	}
	p.writeLog(stashLog, merge)
	wanted := ""
	if !top.IsZero() {
		wanted = top.String()
	}
	if now := host.value(stashRef); wanted != now {
		p.moves = append(p.moves, refMove{name: stashRef, from: now, to: wanted})
	}
	for _, e := range merge.added {
		p.Changes = append(p.Changes, Change{Kind: "stash", Action: "created", New: short(e.id()), Detail: e.message()})
		p.commits = append(p.commits, p.objects.newCommits(e.id(), map[gitformat.ID]bool{})...)
	}
	for _, e := range merge.dropped {
		p.Changes = append(p.Changes, Change{Kind: "stash", Action: "deleted", Old: short(e.id()), Detail: e.message()})
	}
}
