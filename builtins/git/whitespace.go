package git

import (
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/diff"
)

// spaceErrors says what is wrong with the white space of an added line.
func spaceErrors(line string) string {
	var faults []string
	text := strings.TrimSuffix(line, "\n")
	if strings.TrimRight(text, " \t\r") != text {
		faults = append(faults, "trailing whitespace")
	}
	if text = strings.TrimRight(text, " \t\r"); strings.Contains(text[:len(text)-len(strings.TrimLeft(text, " \t"))], " \t") {
		faults = append(faults, "space before tab in indent")
	}
	return strings.Join(faults, ", ")
}

func isConflictMarker(line string) bool {
	return len(line) > 7 && strings.Contains("<=>|", line[:1]) && line[:7] == strings.Repeat(line[:1], 7) && diff.IsBlank(line[7:8])
}

func blankTail(lines []string) (n int) {
	for n < len(lines) && diff.IsBlank(lines[len(lines)-1-n]) {
		n++
	}
	return n
}

func (d *differ) check(c repo.Change) {
	p := d.patch(c)
	if c.Status == 'U' || p.Binary || diff.IsBinary(p.New.Text) {
		return
	}
	report := func(line int, fault string) {
		d.out.Printf("%s:%d: %s\n", p.New.Path, line, fault)
		d.faulty = true
	}
	a, b := diff.Lines(d.Meter, p.Old.Text), diff.Lines(d.Meter, p.New.Text)
	for _, e := range diff.Compare(d.Meter, a, b, diff.Options{}) {
		for i := e.B; i < e.EndB; i++ {
			if isConflictMarker(b[i]) {
				report(i+1, "leftover conflict marker")
			}
			if fault := spaceErrors(b[i]); fault != "" {
				report(i+1, fault+".\n+"+strings.TrimSuffix(b[i], "\n"))
			}
		}
	}
	if blanks := blankTail(b); blanks > blankTail(a) {
		report(len(b)-blanks+1, "new blank line at EOF.")
	}
}
