package spec

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/text/gitignore"
	"github.com/vsh/vsh/proc"
)

// Validate returns the first fault of the Spec that the library's own checks would not find, or
// would not name as well. Messages quote settings as JSON spells them, such as "host.programs".
func (s Spec) Validate() error {
	switch {
	case s.Seed != 0 && !s.Deterministic:
		return errors.New(`"seed" needs "deterministic"`)
	case len(s.Network.Headers) > 0 && len(s.Network.Allow) == 0:
		return errors.New(`"network.headers" needs "network.allow"`)
	case len(s.Network.Push) > 0 && len(s.Network.Allow) == 0:
		return errors.New(`"network.push" needs "network.allow"`)
	case len(s.Host.Programs) == 0 && !isUnset(s.Host):
		return errors.New(`the jail's other settings need "host.programs"`)
	}
	if s.Workspace != "" {
		if err := checkFolder("workspace", s.Workspace); err != nil {
			return err
		}
	}
	for _, mount := range s.Mounts {
		if err := checkFolder("mounts", mount.Source); err != nil {
			return err
		}
	}
	for _, pattern := range s.Ignore {
		if _, err := gitignore.Spell(pattern); err != nil {
			return fmt.Errorf(`"ignore": %w`, err)
		}
	}
	_, err := Environment(s.Env)
	return err
}

// isUnset reports whether a group of settings has nothing but zeros and empty lists.
func isUnset(group any) bool {
	for _, field := range reflect.ValueOf(group).Fields() {
		isEmptyList := field.Kind() == reflect.Slice && field.Len() == 0
		if !field.IsZero() && !isEmptyList {
			return false
		}
	}
	return true
}

func checkFolder(setting, dir string) error {
	info, err := os.Stat(dir)
	if err != nil {
		return fmt.Errorf("%q: %s: %s", setting, dir, proc.Reason(err))
	}
	if !info.IsDir() {
		return fmt.Errorf("%q: %s: not a folder", setting, dir)
	}
	return nil
}

// Environment returns variables as NAME=value entries, in the order of their names.
func Environment(variables map[string]string) ([]string, error) {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		value := variables[name]
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.ContainsRune(value, 0) {
			return nil, fmt.Errorf(`"env": %.40q is not a variable's name, or its value has a NUL`, name)
		}
		entries = append(entries, name+"="+value)
	}
	return entries, nil
}
