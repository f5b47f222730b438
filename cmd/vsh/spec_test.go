package main

import (
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh/internal/app/spec"
	"github.com/vsh/vsh/proc"
)

// settingsOf lists the settings in a Spec or in one of its groups, as JSON spells them.
func settingsOf(group reflect.Type, prefix string) (names []string) {
	for field := range group.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name == "-":
		case field.Type.Kind() == reflect.Struct:
			names = append(names, settingsOf(field.Type, prefix+name+".")...)
		default:
			names = append(names, prefix+name)
		}
	}
	return names
}

func readSource(t *testing.T, path string) string {
	text, err := os.ReadFile("../../" + path)
	require.NoError(t, err)
	return string(text)
}

// declares reports whether the type for a setting's group has a member for it.
func declares(source, typeStart, typeEnd, member string) bool {
	_, body, _ := strings.Cut(source, typeStart)
	body, _, _ = strings.Cut(body, typeEnd)
	return regexp.MustCompile(`(?m)^ +` + member + `\??:`).MatchString(body)
}

// The tenants file and package full take a Spec as it is. The other front ends spell it, and so could miss a setting.
func TestEveryFrontEndHasEverySetting(t *testing.T) {
	s, err := parseFlags(nil)
	require.NoError(t, err)
	var flagged []string
	s.flags.VisitAll(func(flag *pflag.Flag) { flagged = append(flagged, flag.Annotations[settingKey]...) })
	typeScript := readSource(t, "js/src/types.ts")
	python := readSource(t, "python/src/vsh_sandbox/_options.py")
	manual := readSource(t, "docs/settings.md")

	for _, setting := range settingsOf(reflect.TypeFor[spec.Spec](), "") {
		group, name, isGrouped := strings.Cut(setting, ".")
		typeScriptType, pythonType := strings.ToUpper(group[:1])+group[1:], strings.ToUpper(group[:1])+group[1:]
		if !isGrouped {
			name, typeScriptType, pythonType = setting, "ShellOptions", "Options"
		}
		snakeCase := strings.ToLower(regexp.MustCompile(`[A-Z]`).ReplaceAllString(name, "_$0"))

		if group != "policy" { // --config reads all of that, and docs/policy.md describes it
			assert.Contains(t, flagged, setting, "cmd/vsh/spec.go has no flag for it")
			assert.True(t, strings.Contains(manual, "`"+setting+"`"), "docs/settings.md lacks %s", setting)
		}
		if !slices.Contains(notInJavaScript, group) {
			assert.True(t, declares(typeScript, "interface "+typeScriptType+" {", "\n}", name), "js/src/types.ts lacks %s", setting)
		}
		assert.True(t, declares(python, "class "+pythonType+"(", "\n\n\n", snakeCase), "_options.py lacks %s", setting)
	}
}

// notInJavaScript are the settings that need a jail.
var notInJavaScript = []string{"host"}

func TestThePackagesHaveTheProgramsVersion(t *testing.T) {
	assert.Contains(t, readSource(t, "python/pyproject.toml"), `version = "`+proc.Version+`"`)
	assert.Contains(t, readSource(t, "js/package.json"), `"version": "`+proc.Version+`"`)
}
