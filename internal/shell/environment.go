package shell

import (
	"cmp"
	"slices"
	"strings"
)

const functionPrefix = "BASH_FUNC_"

// environment returns the exported variables and functions, in the order of bash's hash tables:
// the innermost scope first, and functions last.
func (sh *shell) environment() []string {
	if sh.env != nil {
		return sh.env
	}
	type entry struct {
		scope  int
		bucket uint32
		text   string
	}
	entries, size := make([]entry, 0, 16), 0
	add := func(scope int, bucket uint32, name, value string) {
		size += len(name) + len(value)
		sh.m.Fit(size)
		entries = append(entries, entry{scope, bucket, name + "=" + value})
	}
	sh.m.Work(len(sh.vars.m))
	for name, v := range sh.vars.m {
		for v != nil && (v.attrs&attrUnset != 0 || v.attrs&attrExport == 0) {
			v = v.shadowed
		}
		if v == nil || v.attrs&attrsOfArray != 0 || name == "_" {
			continue
		}
		buckets := uint32(firstBuckets)
		if v.scope > 0 {
			buckets = 4
		}
		add(v.scope, bucketOf(name, buckets), name, sh.current(name, v).scalar())
	}
	for name, f := range sh.functions.m {
		if f.attrs&attrExport != 0 {
			add(-1, bucketOf(name, firstBuckets/2), functionPrefix+name+"%%", strings.Replace(f.definition(scanner{sh.m}), "() \n{ \n   ", "() { ", 1))
		}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(b.scope-a.scope, int(a.bucket)-int(b.bucket), strings.Compare(b.text, a.text))
	})
	sh.env = make([]string, len(entries))
	for i, e := range entries {
		sh.env[i] = e.text
	}
	return sh.env
}
