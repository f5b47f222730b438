package units

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSize(t *testing.T) {
	for text, want := range map[string]int64{"2b": 1024, "1K": 1024, "1KiB": 1024, "1KB": 1000, "99E": math.MaxInt64} {
		got, ok := Size(text)
		assert.True(t, ok, text)
		assert.Equal(t, want, got, text)
	}
	_, ok := Size("1.5K")
	assert.False(t, ok)
}

func TestHumanRoundsUp(t *testing.T) {
	for n, want := range map[int64]string{1023: "1023", 1025: "1.1K", 10239: "10K", 10241: "11K", 1<<20 - 1: "1.0M"} {
		assert.Equal(t, want, Human(n, 1024))
	}
}
