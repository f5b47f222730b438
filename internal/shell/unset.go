package shell

func builtinUnset(sh *shell, args []string) (status int) {
	o, ok := sh.flagsOf(args, "fnv")
	if !ok {
		return 2
	} else if o.has('f') && o.has('v') {
		return sh.errorf("unset: cannot simultaneously unset a function and a variable")
	}
	for _, name := range o.args {
		r, valid := sh.parseTarget(name)
		switch f := sh.functions.m[name]; {
		case !valid && o.has('v'):
			status = sh.errorf("unset: `%s': not a valid identifier", name)
		case valid && !o.has('f') && (sh.vars.m[r.name] != nil || o.has('v')):
			status = max(status, sh.unsetReference(r, !o.has('n')))
		case f != nil && f.attrs&attrReadonly != 0:
			status = sh.errorf("unset: %s: cannot unset: readonly function", name)
		default:
			sh.undefine(name)
		}
	}
	return status
}

func (sh *shell) unsetReference(r reference, follow bool) int {
	name, v := r.name, sh.vars.m[r.name]
	if follow {
		name, v = sh.resolve(name)
		if element, ok := sh.elementReference(name); ok {
			r, name, v = element, element.name, sh.vars.m[element.name]
		}
	} else if v != nil && v.attrs&attrNameref == 0 {
		return 0
	}
	switch {
	case v == nil:
	case v.attrs&attrReadonly != 0:
		return sh.errorf("unset: %s: cannot unset: readonly variable", name)
	case r.subscript == nil:
		sh.unset(name)
	case r.subscript.isAll() && v.list != nil:
		sh.clearElements(sh.writable(name))
	default:
		at, ok := sh.slot(name, r.subscript)
		if !ok {
			return sh.errorf("unset: [%s]: bad array subscript", r.subscript.text)
		} else if v = sh.writable(name); v.attrs&attrsOfArray != 0 {
			sh.deleteAt(v, at)
		} else if at.index != 0 {
			return sh.errorf("unset: %s: not an array variable", name)
		} else {
			sh.unset(name)
		}
	}
	return 0
}
