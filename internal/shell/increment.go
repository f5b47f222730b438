package shell

import (
	"maps"
	"slices"

	"github.com/vsh/vsh/internal/kernel/codec"
)

// An increment names the variables and functions that differ from a snapshot, and then has
// what Encode writes of a session that holds those alone.

// Size estimates the bytes of an increment from nothing to s.
func (s Snapshot) Size() (size int64) {
	for _, v := range s.state.vars.m {
		size += int64(v.cost)
	}
	for _, f := range s.state.functions.m {
		size += int64(f.cost)
	}
	return size
}

func changedNames[V comparable](old, now table[V]) (names []string) {
	for name, value := range now.m {
		if old.m[name] != value {
			names = append(names, name)
		}
	}
	for name := range old.m {
		if _, stays := now.m[name]; !stays {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// copyNames makes the names in to as they are in from.
func copyNames[V any](to, from map[string]V, names []string) {
	for _, name := range names {
		if value, present := from[name]; present {
			to[name] = value
		} else {
			delete(to, name)
		}
	}
}

// EncodeSince writes the increment from old to now.
func (s *Session) EncodeSince(w codec.Writer, old Snapshot) {
	sh := s.sh
	vars, functions := sh.vars, sh.functions
	defer func() { sh.vars, sh.functions = vars, functions }()
	if old.state.vars.m == nil {
		old.state.vars.m = baseVariables()
	}
	varNames, functionNames := changedNames(old.state.vars, vars), changedNames(old.state.functions, functions)
	w.List(varNames)
	w.List(functionNames)
	sh.vars.m, sh.functions.m = maps.Clone(baseVariables()), map[string]*function{}
	copyNames(sh.vars.m, vars.m, varNames)
	copyNames(sh.functions.m, functions.m, functionNames)
	s.Encode(w)
}

// DecodeIncrement applies what EncodeSince wrote. With whole set, that was since the zero
// Snapshot. After an error the caller restores a snapshot.
func (s *Session) DecodeIncrement(r *codec.Reader, whole bool) {
	sh := s.sh
	varNames := r.List()
	functionNames := r.List()
	if whole {
		varNames = slices.Concat(varNames, changedNames(table[*variable]{m: baseVariables()}, sh.vars))
		functionNames = slices.Concat(functionNames, sh.functions.names())
	}
	for _, name := range varNames {
		sh.unset(name)
	}
	for _, name := range functionNames {
		sh.undefine(name)
	}
	for _, t := range []*table[string]{&sh.aliases, &sh.traps, &sh.limits} {
		for _, key := range t.names() {
			sh.deleteText(t, key)
		}
	}
	vars, functions := sh.vars, sh.functions
	sh.vars, sh.functions, sh.disabled = table[*variable]{m: baseVariables()}, table[*function]{}, table[bool]{}
	s.Decode(r)
	copyNames(vars.edit(sh), sh.vars.m, varNames)
	copyNames(functions.edit(sh), sh.functions.m, functionNames)
	sh.vars, sh.functions = vars, functions
}
