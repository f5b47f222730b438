package shell

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/codec"
	"github.com/vsh/vsh/proc"
)

// A Snapshot is a session's state between two scripts. Taking one costs the same whatever it holds.
type Snapshot struct {
	state state
	umask fs.FileMode
}

// Snapshot returns the state as it is now.
func (s *Session) Snapshot() Snapshot {
	s.sh.disown()
	return Snapshot{s.sh.state, s.sh.p.FS.Umask}
}

// Restore replaces the state with a snapshot of this session or another, and charges this one for
// it. The caller has ended all jobs. If not all of it fits, the state is replaced all the same, and
// the breach is returned.
func (s *Session) Restore(snapshot Snapshot) (breach *budget.Breach) {
	sh := s.sh
	sh.reset()
	sh.disown()
	sh.state = snapshot.state
	sh.p.FS.Umask = snapshot.umask
	sh.jobs, sh.loans, sh.env, sh.regexes = nil, nil, nil, nil
	sh.argsCost = 0
	sh.m.Release(sh.m.Held())
	sh.adoptVariables()
	sh.eachCost(func(cost int) {
		if !sh.m.TryReserve(cost) && breach == nil {
			breach = budget.Catch(func() { sh.m.Reserve(cost) })
		}
	})
	sh.applyState()
	return breach
}

// adoptVariables makes the shell the payer of those that another shell pays for, as that one may
// drop them or be closed. Their values stay shared until they are written.
func (sh *shell) adoptVariables() {
	var adopted map[string]*variable
	for name, v := range sh.vars.m {
		if v.payer == nil || v.payer == sh.m {
			continue
		}
		if adopted == nil {
			adopted = maps.Clone(sh.vars.m)
		}
		own := *v
		own.payer = sh.m
		adopted[name] = &own
	}
	if adopted != nil {
		sh.vars.m = adopted
	}
}

// eachCost tells charge the size of each part of the state.
func (sh *shell) eachCost(charge func(cost int)) {
	for _, v := range sh.vars.m {
		if v.payer == sh.m {
			charge(v.cost)
		}
	}
	paid := map[*skeleton]bool{} // functions that one command defined share its text
	for _, f := range sh.functions.m {
		charge(f.cost)
		if f.commandCost > 0 && !paid[f.skeleton] {
			paid[f.skeleton] = true
			charge(f.commandCost)
		}
	}
	for _, t := range []table[string]{sh.aliases, sh.traps, sh.completers, sh.history, sh.limits} {
		for key, text := range t.m {
			charge(entryCost + len(key) + len(text))
		}
	}
}

// applyState brings the process into line with the state.
func (sh *shell) applyState() {
	sh.p.FS.SetDir(sh.dir)
	sh.applyLimits()
	for sig := 1; sig <= proc.MaxSignal; sig++ {
		disposition := proc.Default
		if len(sh.traps.m) > 0 {
			if action, trapped := sh.traps.m[proc.SignalName(sig)]; trapped && action == "" {
				disposition = proc.Ignore
			} else if trapped {
				disposition = proc.Catch
			}
		}
		sh.p.Handle(sig, disposition)
	}
}

// Dir returns the working folder.
func (s *Session) Dir() string { return s.sh.dir }

// Encode writes the state. Functions are kept as their text, and options by name.
func (s *Session) Encode(w codec.Writer) {
	sh := s.sh
	defer sh.releaseTo(0)
	w.Text(sh.name, sh.dir, sh.lastArg, sh.enabledOptions(0, optionCount))
	w.Int(int64(sh.status), int64(sh.p.FS.Umask), sh.started.UnixNano(), int64(sh.optOffset), int64(sh.random)*truth(sh.seeded), int64(sh.lastRandom))
	w.List(sh.args)
	w.List(sh.dirStack)
	for _, t := range []*table[string]{&sh.aliases, &sh.traps, &sh.limits} {
		w.Len(len(t.m))
		for _, key := range t.names() {
			w.Text(key, t.m[key])
		}
	}
	w.List(slices.DeleteFunc(sh.disabled.names(), func(name string) bool { return !sh.disabled.m[name] }))
	base := table[*variable]{m: baseVariables()}
	w.List(base.namesWhere(func(name string, _ *variable) bool { return sh.vars.m[name] == nil }))
	own := sh.vars.namesWhere(func(name string, v *variable) bool { return v != base.m[name] && v.attrs&attrDynamic == 0 })
	w.Len(len(own))
	for _, name := range own {
		v := sh.vars.m[name]
		w.Text(name, v.attrs.letters())
		if v.attrs&attrUnset != 0 {
			w.Len(0)
			continue
		}
		keys, values := v.keys(sh), v.values(sh)
		w.Len(len(keys) + 1)
		for i := range keys {
			if v.dict != nil { // so that adding them again gives the same order
				i = len(keys) - 1 - i
			}
			w.Text(keys[i], values[i])
		}
		sh.releaseTo(0)
	}
	w.Len(len(sh.functions.m))
	for _, name := range sh.functions.names() {
		f := sh.functions.m[name]
		w.Text(name, f.attrs.letters(), f.definition(scanner{sh.m}))
	}
}

// Decode fills a new session from what Encode wrote.
func (s *Session) Decode(r *codec.Reader) {
	sh := s.sh
	sh.name = r.Text()
	sh.dir = r.Text()
	sh.lastArg = r.Text()
	sh.options = [optionCount]bool{}
	for name := range strings.SplitSeq(r.Text(), ":") {
		if option, ok := findOption(name, 0, optionCount); ok {
			sh.options[option] = true
		}
	}
	allexport := sh.options[optAllexport]
	sh.options[optAllexport] = false
	var numbers [6]int64
	for i := range numbers {
		numbers[i] = r.Int()
	}
	sh.setArgs(r.List())
	sh.dirStack = r.List()
	for _, t := range []*table[string]{&sh.aliases, &sh.traps, &sh.limits} {
		r.Each(func() {
			key := r.Text()
			sh.setText(t, key, r.Text())
		})
	}
	for _, name := range r.List() {
		sh.disabled.edit(sh)[name] = true
	}
	for _, name := range sh.vars.names() { // what the new environment gave
		if sh.vars.m[name] != baseVariables()[name] {
			sh.unset(name)
			sh.bind(name, baseVariables()[name])
		}
	}
	for _, name := range r.List() {
		sh.unset(name)
	}
	r.Each(func() { sh.decodeVariable(r) })
	r.Each(func() {
		name := r.Text()
		if attrs := attributesOf(r.Text()); !sh.importFunction(name, r.Text(), attrs) {
			r.Fail(fmt.Errorf("its function %q does not parse", name))
		}
	})
	sh.status, sh.p.FS.Umask, sh.started, sh.optOffset = int(numbers[0])&0xff, fs.FileMode(numbers[1]).Perm(), time.Unix(0, numbers[2]), max(0, int(numbers[3]))
	sh.random, sh.seeded, sh.lastRandom, sh.options[optAllexport], sh.env = uint32(numbers[4]), numbers[4] != 0, int(numbers[5]), allexport, nil
	if !strings.HasPrefix(sh.dir, "/") {
		r.Fail(codec.ErrMalformed)
		return
	}
	sh.applyState()
}

func (sh *shell) decodeVariable(r *codec.Reader) {
	name := r.Text()
	attrs, count := attributesOf(r.Text()), r.Len()
	if name == "" || len(name) > maxNameLength || attrs&attrsOfArray == attrsOfArray {
		r.Fail(codec.ErrMalformed)
		return
	}
	sh.unset(name)
	v := sh.writable(name)
	if attrs&attrsOfArray != 0 {
		sh.makeArray(v, attrs&attrsOfArray)
	}
	if v.attrs |= attrs; count > 0 {
		v.attrs &^= attrUnset
	}
	for i := 1; i < count && r.Err == nil; i++ {
		at := slot{key: r.Text()}
		at.index, _ = strconv.ParseInt(at.key, 10, 64)
		if at.index = max(at.index, 0); attrs&attrsOfArray == 0 {
			sh.store(name, v, r.Text())
		} else {
			sh.storeAt(v, at, r.Text())
		}
	}
}
