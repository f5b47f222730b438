// Package scripttest reads the data files in which scripts are tested, and asks real bash for their answers.
//
// A file is a run of cases:
//
//	#### what the case shows
//	the script
//	---- status 1
//	its standard output
//
// The status is left out if it is 0. Output that does not end in a newline is marked "no-newline",
// and output that is not plain text is written as a Go string and marked "quoted". A name that ends
// in "(vsh only)" marks an answer that real bash cannot confirm.
package scripttest

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Case is a script with its answer.
type Case struct {
	Name, Script string
	Answer
	Answered bool
}

// An Answer is what a script gives.
type Answer struct {
	Stdout string
	Status int
}

// VshOnly reports whether real bash would answer otherwise.
func (c Case) VshOnly() bool { return strings.HasSuffix(c.Name, "(vsh only)") }

// Parse reads a file of cases.
func Parse(text string) (cases []Case, err error) {
	for _, section := range strings.Split("\n"+strings.TrimSuffix(text, "\n"), "\n#### ")[1:] {
		var c Case
		c.Name, section, _ = strings.Cut(section+"\n", "\n")
		marks := ""
		if script, rest, found := strings.Cut(section, "\n----"); found {
			section, c.Answered = script, true
			marks, c.Stdout, _ = strings.Cut(rest, "\n")
		}
		c.Script = strings.TrimRight(section, "\n")
		for mark := range strings.FieldsSeq(marks) {
			switch mark {
			case "status":
			case "no-newline":
				c.Stdout = strings.TrimSuffix(c.Stdout, "\n")
			case "quoted":
				c.Stdout, err = strconv.Unquote(strings.TrimSpace(c.Stdout))
			default:
				c.Status, err = strconv.Atoi(mark)
			}
			if err != nil {
				return nil, fmt.Errorf("case %q: %w", c.Name, err)
			}
		}
		cases = append(cases, c)
	}
	return cases, nil
}

// Format undoes Parse.
func Format(cases []Case) string {
	var out strings.Builder
	for _, c := range cases {
		marks, stdout := "", c.Stdout
		if c.Status != 0 {
			marks = " status " + strconv.Itoa(c.Status)
		}
		control := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
		if !utf8.ValidString(stdout) || strings.ContainsFunc(stdout, control) || strings.Contains("\n"+stdout, "\n#### ") {
			marks, stdout = marks+" quoted", strconv.Quote(stdout)+"\n"
		} else if stdout != "" && !strings.HasSuffix(stdout, "\n") {
			marks, stdout = marks+" no-newline", stdout+"\n"
		}
		fmt.Fprintf(&out, "#### %s\n%s\n----%s\n%s", c.Name, c.Script, marks, stdout)
	}
	return out.String()
}
