package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/glob"
	"github.com/vsh/vsh/proc"
)

func builtinCompgen(sh *shell, args []string) int {
	o, ok := sh.flagsOf(args, "abcdefgjksuvo:A:G:W:F:X:P:S:")
	if !ok {
		return 2
	}
	typed := append(slices.Clip(o.args), "")[0]
	var actions, found []string
	for i, action := range []string{"alias", "builtin", "command", "directory", "export", "file", "group", "keyword", "user", "variable"} {
		if o.has("abcdefgkuv"[i]) {
			actions = append(actions, action)
		}
	}
	for _, v := range o.values {
		if v.name == "A" {
			actions = append(actions, v.value)
		}
	}
	for _, action := range actions {
		names, ok := sh.completions(action, typed)
		if !ok {
			sh.errorf("compgen: %s: invalid action name", action)
			return 2
		}
		found = append(found, names...)
	}
	if list, given := o.value('W'); given {
		found = append(found, sh.expandWords(nil, []*word{sh.compiler().deferredWord(list, operand)})...)
	}
	found = slices.DeleteFunc(found, func(name string) bool { return !strings.HasPrefix(name, typed) })
	if pattern, given := o.value('G'); given {
		found = append(found, sh.expandGlob(pattern)...)
	}
	if name, given := o.value('F'); given && sh.functions.m[name] != nil {
		sh.call(sh.functions.m[name], []string{name, "compgen", typed, ""})
		found = append(found, sh.lookup("COMPREPLY").values(sh)...)
	}
	if filter, given := o.value('X'); given {
		filter, negated := strings.CutPrefix(filter, "!")
		matcher := glob.Compile(sh.m, filter, sh.patternFlags())
		found = slices.DeleteFunc(found, func(name string) bool { return matcher.Match(sh.m, name) != negated })
	}
	prefix, _ := o.value('P')
	suffix, _ := o.value('S')
	for _, name := range found {
		sh.print("compgen", prefix, name, suffix, "\n")
	}
	return statusOf(len(found) > 0 || o.on == "")
}

func (sh *shell) completions(action, typed string) (names []string, ok bool) {
	switch action {
	case "alias":
		return sh.aliases.names(), true
	case "builtin", "enabled", "helptopic":
		return builtinNames(), true
	case "keyword":
		return slices.Clone(keywords[:]), true
	case "function":
		return sh.functions.names(), true
	case "user", "group":
		return []string{"root", "user"}, true
	case "setopt":
		return sortedOptions(0, firstShopt), true
	case "shopt":
		return sortedOptions(firstShopt, optionCount), true
	case "variable", "export", "arrayvar":
		want := map[string]attributes{"export": attrExport, "arrayvar": attrsOfArray}[action]
		return slices.DeleteFunc(sh.variableNames(""), func(name string) bool { return want != 0 && sh.vars.m[name].attrs&want == 0 }), true
	case "signal":
		for sig := 1; sig < 32; sig++ {
			names = append(names, "SIG"+proc.SignalName(sig))
		}
	case "command":
		names = slices.Concat(sh.aliases.names(), keywords[:], sh.functions.names(), builtinNames())
		for dir := range strings.SplitSeq(sh.searchPath(), ":") {
			entries, _ := sh.p.FS.ReadDir(dir)
			sh.hold(fieldCost * len(entries))
			for _, entry := range entries {
				names = append(names, entry.Name)
			}
		}
	case "file", "directory":
		dir, _ := path.Split(typed)
		entries, _ := sh.p.FS.ReadDir(dir + ".")
		for _, entry := range entries {
			if sh.hold(fieldCost + len(dir)); action == "file" || sh.tester().Unary('d', dir+entry.Name) {
				names = append(names, dir+entry.Name)
			}
		}
	default:
		return nil, false
	}
	return names, true
}
