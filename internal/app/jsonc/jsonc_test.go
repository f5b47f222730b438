package jsonc

import (
	"testing"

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
