package shell

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/glob"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

func builtinCompgen(sh *shell, args []string) int {
	o, ok := sh.completionOf(args, completionFlags)
	if !ok {
		return 2
	}
	typed := append(slices.Clip(o.args), "")[0]
	var found []string
	for _, action := range o.actions {
		found = append(found, sh.completions(action, typed)...)
	}
	if list, given := o.value('W'); given {
		found = append(found, sh.expandWords(nil, []*word{sh.compiler().deferredWord(list, operand)})...)
	}
	found = withPrefix(found, typed)
	if pattern, given := o.value('G'); given {
		found = append(found, sh.expandGlob(pattern)...)
	}
	if name, given := o.value('F'); given && sh.functions.m[name] != nil {
		sh.call(sh.functions.m[name], []string{name, "compgen", typed, ""})
		found = append(found, sh.lookup("COMPREPLY").values(sh)...)
	}
	if command, given := o.value('C'); given {
		call := "$(" + command + " compgen " + sh.quoted(quote.Single, typed) + " '')"
		output := sh.expandString(sh.compiler().deferredWord(call, operand))
		sh.hold(fieldCost * strings.Count(output, "\n"))
		found = slices.AppendSeq(found, strings.FieldsFuncSeq(output, func(r rune) bool { return r == '\n' }))
	}
	if filter, given := o.value('X'); given {
		filter, negated := strings.CutPrefix(filter, "!")
		sh.m.Fit(budget.Times(len(filter), 2*len(typed)))
		filter = strings.NewReplacer(`\&`, "&", "&", string(glob.AppendQuoted(nil, typed))).Replace(filter)
		matcher := glob.Compile(sh.m, filter, sh.patternFlags())
		found = slices.DeleteFunc(found, func(name string) bool { return matcher.Match(sh.m, name) != negated })
	}
	prefix, _ := o.value('P')
	suffix, _ := o.value('S')
	for _, name := range found {
		sh.print("compgen", prefix, name, suffix, "\n")
	}
	var files []string
	if slices.Contains(o.options, "plusdirs") || len(found) == 0 && slices.Contains(o.options, "dirnames") {
		files = withPrefix(sh.completions("directory", typed), typed)
	}
	if len(found)+len(files) == 0 && slices.Contains(o.options, "default") {
		files = withPrefix(sh.completions("file", typed), typed)
	}
	for _, name := range files {
		sh.print("compgen", name, "\n")
	}
	return statusOf(len(found)+len(files) > 0 || o.on == "")
}

func withPrefix(names []string, prefix string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) })
}

func (sh *shell) completions(action, typed string) (names []string) {
	switch action {
	case "alias":
		return sh.aliases.names()
	case "enabled", "disabled":
		return slices.DeleteFunc(builtinNames(), func(name string) bool { return sh.disabled.m[name] == (action == "enabled") })
	case "helptopic":
		return slices.Sorted(slices.Values(slices.AppendSeq(builtinNames(), maps.Keys(keywordSynopses()))))
	case "builtin":
		return builtinNames()
	case "keyword":
		return slices.Clone(keywords[:])
	case "function":
		return sh.functions.names()
	case "user", "group":
		return []string{"root", "user"}
	case "setopt":
		return sortedOptions(0, firstShopt)
	case "shopt":
		return sortedOptions(firstShopt, optionCount)
	case "variable", "export", "arrayvar":
		want := map[string]attributes{"export": attrExport, "arrayvar": attrsOfArray}[action]
		return slices.DeleteFunc(sh.variableNames(""), func(name string) bool { return want != 0 && sh.vars.m[name].attrs&want == 0 })
	case "signal":
		for sig := 1; sig <= proc.MaxSignal; sig++ {
			names = append(names, "SIG"+cmp.Or(proc.SignalName(sig), "JUNK("+strconv.Itoa(sig)+")"))
		}
		names = slices.Concat([]string{"EXIT"}, names, []string{"DEBUG", "ERR", "RETURN"})
	case "job", "running":
		for _, j := range slices.Backward(sh.listedJobs()) {
			if name, _, _ := strings.Cut(j.text, " "); action == "job" || !j.process.Done() {
				names = append(names, name)
			}
		}
	case "command":
		names = slices.Concat(sh.aliases.names(), keywords[:], sh.functions.names(), builtinNames())
		for dir := range strings.SplitSeq(sh.searchPath(), ":") {
			entries, _ := sh.p.FS.ReadDir(dir)
			sh.m.Work(10 + len(entries))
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
	}
	return names
}
