package datetime

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// now is a Wednesday at the end of a long month, in a leap year.
var now = time.Date(2024, 1, 31, 9, 5, 0, 0, time.UTC)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"1 month":                   "2024-03-02 09:05:00",
		"2 days ago 6pm":            "2024-01-29 18:00:00",
		"wednesday":                 "2024-01-31 00:00:00",
		"next wednesday":            "2024-02-07 00:00:00",
		"last friday":               "2024-01-26 00:00:00",
		"3/4/69":                    "1969-03-04 00:00:00",
		"2024-02-29T01:00:00+02:00": "2024-02-28 23:00:00",
		"@86400":                    "1970-01-02 00:00:00",
	} {
		got, ok := Parse(text, now)
		assert.True(t, ok, text)
		assert.Equal(t, want, got.UTC().Format(time.DateTime), text)
	}
	for _, text := range []string{"2023-02-29", "25:00", "someday"} {
		_, ok := Parse(text, now)
		assert.False(t, ok, text)
	}
}

func TestFormat(t *testing.T) {
	assert.Equal(t, "9| 9|WED|031|+00:00|000|0000002024", Format(budget.Unlimited(), "%-H|%_H|%^a|%j|%:z|%3N|%10Y", now))
	newYear := time.Date(2021, 1, 1, 0, 0, 0, 0, time.UTC)
	assert.Equal(t, "2020-W53-5 00 12AM", Format(budget.Unlimited(), "%G-W%V-%u %U %I%p", newYear))
}
