package file

import (
	"strings"
	"unicode/utf8"
)

func compareVersions(a, b string) int { return strings.Compare(a, b) }
func displayWidth(s string) int       { return utf8.RuneCountInString(s) }
