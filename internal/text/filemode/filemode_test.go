package filemode

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestApply(t *testing.T) {
	const umask = 0o022
	for _, c := range []struct {
		text        string
		isDir       bool
		from, after uint32
	}{
		{"+w", false, 0o444, 0o644},
		{"a+w", false, 0o444, 0o666},
		{"g=u,o=", false, 0o705, 0o770},
		{"a+X", false, 0o600, 0o600},
		{"a+X", true, 0o600, 0o711},
		{"755", true, 0o2700, 0o2755},
		{"755", false, 0o2700, 0o755},
	} {
		change, ok := Parse(c.text)
		assert.True(t, ok, c.text)
		assert.Equal(t, c.after, change.Apply(c.from, c.isDir, umask), c.text)
	}
	for _, text := range []string{"", "u", "u+z", "8", "u+x,"} {
		_, ok := Parse(text)
		assert.False(t, ok, text)
	}
}
