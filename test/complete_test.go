package vsh_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
)

func TestComplete(t *testing.T) {
	sh := jobShell(t)
	_, err := sh.Run(t.Context(), `mkdir 'my notes' ~/kept; touch 'my notes/it'\''s $5' pair{1,2} $'odd\nname'; greet() { :; }; false`)
	require.NoError(t, err)
	for line, want := range map[string]string{
		"cat my":                 `\ notes/`,
		`cat my\ notes/i`:        `t\'s\ \$5 `,
		`cat "my notes/i`:        `t's \$5" `,
		`cat 'my notes/i`:        `t'\''s $5' `,
		"wc <pa":                 "ir",
		"ls --file=od":           `$'d\nname' `,
		"cd ~/ke":                "pt/",
		"if true; then A=1 gree": "t ",
		"echo gree":              "",
	} {
		completion, err := sh.Complete(t.Context(), line)
		require.NoError(t, err)
		assert.Equal(t, want, completion.Insert, line)
	}
	result, err := sh.Run(t.Context(), "echo $?")
	require.NoError(t, err)
	assert.Equal(t, "1\n", result.Stdout)
}

func TestIsComplete(t *testing.T) {
	for text, want := range map[string]bool{"if a; then\n": false, "cat <<E\nx\n": false, "echo 'a\n": false, "a |\n": false, "a \\\n": false,
		"cat <<E\nx\nE\n": true, "fi\n": true, "# it's\n": true, "echo a\\\\\n": true} {
		assert.Equal(t, want, vsh.IsComplete(text), text)
	}
}
