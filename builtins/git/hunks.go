package git

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/diff"
	"github.com/vsh/vsh/proc"
)

// A hunkMode is what --patch does with the hunks that the user picks.
type hunkMode struct{ verb, where string }

var (
	staging    = hunkMode{"Stage", ""}
	unstaging  = hunkMode{"Unstage", ""}
	discarding = hunkMode{"Discard", " from worktree"}
)

// A question is about one hunk, or about a file's mode or its being there.
type question struct {
	subject, shown string
	hunk           diff.Hunk
	picked         bool
}

const aboutMode, aboutHunk = "mode change", "this hunk"

// askHunks asks about each change, and reads the answers from standard input.
func (g *git) askHunks(mode hunkMode, spec repo.Pathspec) {
	changes := g.Unstaged(spec)
	if mode == unstaging {
		changes = g.Staged(g.TreeOf(g.Head()), spec)
	}
	d, answers, asked, quit := g.newDiffer(showPatch), g.MustInput("-"), false, false
	d.useColor(false)
	for _, c := range changes {
		p := d.patch(c)
		if quit || c.Status == 'U' || c.Status == 'T' || c.Old.Mode == repo.Gitlink || p.Binary || diff.IsBinary(p.Old.Text) || diff.IsBinary(p.New.Text) {
			continue
		}
		a, b, hunks := d.Hunks(g.Meter, p.Old.Text, p.New.Text)
		var questions []question
		questions, quit = g.ask(mode, d.questions(c, p, hunks), a, b, answers)
		asked = true
		g.Stdout.Println()
		g.takeHunks(mode, c, questions, a, b)
	}
	if !asked {
		g.notef("%s", choose(changes == nil, "No changes.", "Only binary files changed."))
	}
}

// questions prints the header of a patch, and returns its parts.
func (d *differ) questions(c repo.Change, p diff.Patch, hunks []diff.Hunk) (questions []question) {
	var text strings.Builder
	d.Meter.Reserve(2 * (len(p.Old.Text) + len(p.New.Text)))
	_ = d.Format.Write(d.Meter, &text, p)
	parts := strings.Split(strings.TrimSuffix(text.String(), "\n"), "\n@@")
	header, modes := parts[0]+"\n", fmt.Sprintf("old mode %06o\nnew mode %06o\n", c.Old.Mode, c.New.Mode)
	if strings.Contains(header, modes) {
		questions = []question{{subject: aboutMode, shown: modes}}
	}
	d.Stdout.Print(strings.Replace(header, modes, "", 1))
	subject := cmp.Or(map[byte]string{'A': "addition", 'D': "deletion"}[c.Status], aboutHunk)
	for i, h := range hunks {
		questions = append(questions, question{subject: subject, shown: "@@" + parts[i+1] + "\n", hunk: h})
	}
	return choose(questions == nil, []question{{subject: subject}}, questions)
}

func (g *git) ask(mode hunkMode, questions []question, a, b []string, answers *proc.Input) (_ []question, quit bool) {
	for i := 0; i < len(questions); {
		q := &questions[i]
		keys := choose(i > 0, ",K", "") + choose(i < len(questions)-1, ",j,J", "") + choose(len(questions) > 1, ",g,/", "") +
			choose(len(q.hunk.Edits) > 1, ",s", "") + choose(q.subject != aboutMode && q.subject != "deletion", ",e", "")
		g.Stdout.Printf("%s(%d/%d) %s %s%s [y,n,q,a,d%s,?]? ", q.shown, i+1, len(questions), mode.verb, q.subject, mode.where, keys)
		line, ok := answers.Line('\n')
		switch answer := strings.TrimSpace(string(line)); {
		case !ok || answer == "d" || answer == "q":
			return questions, answer == "q"
		case answer == "a":
			for ; i < len(questions); i++ {
				questions[i].picked = true
			}
		case answer == "s" && len(q.hunk.Edits) > 1:
			g.Stdout.Printf("Split into %d hunks.\n", len(q.hunk.Edits))
			questions = slices.Replace(questions, i, i+1, q.split(a, b)...)
		case answer == "s":
			g.notef("Sorry, cannot split this hunk")
		case answer == "":
		case answer[0]|0x20 == 'y' || answer[0]|0x20 == 'n':
			q.picked, i = answer[0]|0x20 == 'y', i+1
		default:
			g.Unsupported("an answer other than y, n, q, a, d or s")
		}
	}
	return questions, false
}

// split returns a question for each edit of a hunk. Neighbours share the lines between them.
func (q question) split(a, b []string) (parts []question) {
	edits := q.hunk.Edits
	firstLine, _, _ := strings.Cut(q.shown, "\n")
	for i, e := range edits {
		h := diff.Hunk{Edit: q.hunk.Edit, Edits: []diff.Edit{e}}
		if i > 0 {
			h.A, h.B = edits[i-1].EndA, edits[i-1].EndB
		}
		if i < len(edits)-1 {
			h.EndA, h.EndB = edits[i+1].A, edits[i+1].B
		}
		var shown strings.Builder
		shown.WriteString(h.Range() + choose(i == 0, strings.TrimPrefix(firstLine, q.hunk.Range()), "") + "\n")
		for sign, line := range h.Unified(a, b, true) {
			shown.WriteString(string(rune(sign)) + line + choose(strings.HasSuffix(line, "\n"), "", diff.NoNewline))
		}
		parts = append(parts, question{subject: aboutHunk, shown: shown.String(), hunk: h})
	}
	return parts
}

// takeHunks makes the picked parts of a change in the index, or undoes them there or in the work tree.
func (g *git) takeHunks(mode hunkMode, c repo.Change, questions []question, a, b []string) {
	if !slices.ContainsFunc(questions, func(q question) bool { return q.picked }) {
		return
	}
	var lines []string
	e, at := repo.Entry{Path: c.New.Path, Mode: c.Old.Mode}, 0
	for _, q := range questions {
		if q.picked != (mode == staging) {
			continue
		} else if q.subject != aboutHunk {
			e.Mode = c.New.Mode
		}
		for _, edit := range q.hunk.Edits {
			lines, at = append(append(lines, a[at:edit.A]...), b[edit.B:edit.EndB]...), edit.EndA
		}
	}
	if e.Mode != 0 {
		e.ID = g.Store("blob", strings.Join(append(lines, a[at:]...), ""))
	}
	choose(mode == discarding, func(files repo.Files) { g.Update(files) }, g.Stage)(repo.Files{e})
}
