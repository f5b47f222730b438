package getopt

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const usage = `demo
  -n, --lines=NUM  a value
  -q, --quiet  none
      --quick  none
  -i[SUF], --in-place[=SUF]  perhaps one
To undo: --no-quiet
Unsupported: -z
`

func parse(line string, leading bool) string {
	options, operands, err := For(usage).Parse(strings.Fields(line), leading)
	if err != nil {
		return err.Error()
	}
	var words []string
	for _, o := range options {
		words = append(words, o.Name+"="+o.Value)
	}
	return strings.Join(append(append(words, "|"), operands...), " ")
}

func TestParse(t *testing.T) {
	for line, want := range map[string]string{
		"-qn5 a --li 6":    "q= n=5 n=6 | a",
		"-i a -i.bak":      "i= i=.bak | a",
		"-n -q -- -q -":    "n=-q | -q -",
		"-q --no-quiet -i": "i= |",
		"--qui":            "option '--qui' is ambiguous; possibilities: '--quiet' '--quick'",
		"-n":               "option requires an argument -- 'n'",
	} {
		assert.Equal(t, want, parse(line, false), line)
	}
	assert.Equal(t, "q= | a -q", parse("-q a -q", true))
	_, _, err := For(usage).Parse([]string{"-z"}, false)
	assert.ErrorAs(t, err, new(Unsupported))
}
