package jsonc

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type settings struct {
	Block []string `json:"block"`
}

func TestSettingsAsPeopleSaveThem(t *testing.T) {
	var s settings
	require.NoError(t, DecodeStrict([]byte("\ufeff// a\r\n{ /* \"b\",\r\n */ \"block\": [\"x // y\", \"\\\",]\", // c\r\n],\r\n}"), &s))
	assert.Equal(t, []string{"x // y", `",]`}, s.Block)
	assert.NoError(t, Decode([]byte(`{"theme": 1}`), &s))
}

func TestFaultsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"block\": [\"blok\"],\n\"blok\": []}": `line 3: unknown key "blok"`,
		"{\"block\": [],\n\"block\": []}":          `line 2: the key "block" is given twice`,
		"{\n\"block\": \"rm\"}":                    "line 2: the setting block should be an array, not string",
		"{}\n{}":                                   "line 2, column 1: invalid character",
		"{\n/* open":                               "line 2, column 1: parsing comment",
		"\xff\xfe{\x00":                            "UTF-16",
		"// nothing":                               "no settings",
		"null":                                     "no settings",
	} {
		assert.ErrorContains(t, DecodeStrict([]byte(text), &settings{}), want)
	}
}

func TestAFaultIsPlacedAmongLikeKeys(t *testing.T) {
	type inner struct{ Rules settings }
	var entries []struct {
		inner
		Block time.Time
	}
	for text, want := range map[string]string{
		"[{\"rules\": {\"block\": []}},\n{\"rules\": {\n\"rules\": 1}}]": `line 3: unknown key "rules.rules"`,
		"[{},\n{\"rules\": {\"block\": [\"a\",\n1]}}]":                   "line 3: the setting rules.block should be a string, not number",
		"[{},\n{\"block\": \"soon\"}]":                                   "line 2: the setting block: ",
	} {
		assert.ErrorContains(t, DecodeStrict([]byte(text), &entries), want)
	}
	assert.Equal(t, 3, Line([]byte("[{\"a\": 1},\n{\n\"a\": 2}]"), "1", "a", "absent"))
}
