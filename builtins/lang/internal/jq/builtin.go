package jq

import (
	"errors"
	"io"
	"strings"
)

// A native is a builtin that takes values. Its arguments come last first, as the last varies slowest.
type native func(v Value, args []Value) (Value, error)

// plain makes a native of a function that takes no arguments and cannot fail.
func plain(f func(Value) Value) native {
	return func(v Value, _ []Value) (Value, error) { return f(v), nil }
}

func unary(f func(Value) (Value, error)) native {
	return func(v Value, _ []Value) (Value, error) { return f(v) }
}

func withArgument(f func(v, arg Value) (Value, error)) native {
	return func(v Value, args []Value) (Value, error) { return f(v, args[0]) }
}

// builtin compiles a call whose arguments were compiled at the given depth, or returns nil.
func (c *compiler) builtin(name string, args []*code, depth int) *code {
	switch name {
	case "empty/0":
		return comma(nil)
	case "first/1":
		return first(args[0])
	case "path/1":
		return finish(&code{each: func(env *frame, v Value, k emitter) error {
			return c.paths(args[0], env, v, func(path *array) error { return k(path) })
		}})
	case "getpath/1":
		return c.getPath(args[0])
	case "setpath/2":
		return c.changing(reversed(args), c.setPath)
	case "delpaths/1":
		return c.changing(args, c.delPaths)
	case "range/2":
		return c.counting(append(args, c.constant(1.0)))
	case "range/3":
		return c.counting(args)
	case "inputs/0":
		return finish(&code{each: c.inputs})
	case "modulemeta/0":
		return c.apply(nil, unary(c.moduleMeta))
	}
	for _, family := range [...]func(string) native{c.collectionNative, c.stringNative, c.regexNative, c.mathNative, c.timeNative, c.hostNative} {
		if f := family(name); f != nil {
			return c.apply(reversed(args), f)
		}
	}
	return c.expand(name, args, depth)
}

// preludeSignature names the function that a line of the prelude defines.
func preludeSignature(line string) string {
	head, _, _ := strings.Cut(strings.TrimPrefix(line, "def "), ":")
	name, params, hasParams := strings.Cut(head, "(")
	if !hasParams {
		return signature(name, 0)
	}
	return signature(name, 1+strings.Count(params, ";"))
}

func (c *compiler) expand(name string, args []*code, depth int) *code {
	prefix := "def " + name[:strings.IndexByte(name, '/')]
	for line := range strings.Lines(prelude) {
		if !strings.HasPrefix(line, prefix) || preludeSignature(line) != name {
			continue
		}
		params, body := expandParams(c.parse("<builtin>", line).defs[0])
		s := &scope{depth: depth}
		for i, param := range params {
			s = &scope{parent: s, name: param, depth: depth, inline: args[i], outer: depth}
		}
		return c.compile(body, s)
	}
	return nil
}

func (e *Machine) counting(args []*code) *code {
	return finish(&code{each: func(env *frame, v Value, k emitter) error {
		return e.product(args, env, v, make([]Value, 0, 3), func(args []Value) error {
			n, end, ok := numbers(args[0], args[1])
			step, isNumber := toFloat(args[2])
			if !ok || !isNumber {
				return e.errorf("Range bounds must be numeric")
			}
			for ; step > 0 && n < end || step < 0 && n > end; n += step {
				e.m.Tick()
				if err := k(n); err != nil {
					return err
				}
			}
			return nil
		})
	}})
}

func (e *Machine) input() (Value, error) {
	v, err := e.Input()
	if errors.Is(err, io.EOF) {
		return nil, errEmpty
	} else if err != nil {
		return nil, e.errorf("%v", err)
	}
	return v, nil
}

func (e *Machine) inputs(_ *frame, _ Value, k emitter) error {
	for {
		v, err := e.input()
		if err != nil {
			return unlessEmpty(err)
		}
		if err := k(v); err != nil {
			return err
		}
	}
}

func (e *Machine) hostNative(name string) native {
	switch name {
	case "error/0":
		return unary(func(v Value) (Value, error) { return nil, &Error{v} })
	case "input/0":
		return unary(func(Value) (Value, error) {
			v, err := e.input()
			if isEmpty(err) {
				return nil, e.errorf("break") // what jq 1.7.1 says at the end of its input
			}
			return v, err
		})
	case "debug/0", "stderr/0":
		return plain(func(v Value) Value {
			b := buffer{e: e}
			if name == "debug/0" {
				b.addJSON(e.arrayOf("DEBUG:", v))
				b.addByte('\n')
			} else {
				b.addText(v)
			}
			e.Stderr(b.b)
			return v
		})
	case "halt/0":
		return unary(func(Value) (Value, error) { return nil, &Halt{} })
	case "halt_error/1":
		return withArgument(func(v, status Value) (Value, error) {
			if f, ok := toFloat(status); ok {
				return nil, &Halt{toInt(f), v, true}
			}
			return nil, e.typeError(v, "halt_error/1: number required")
		})
	case "input_filename/0":
		return plain(func(Value) Value { return e.Filename() })
	case "input_line_number/0":
		return plain(func(Value) Value { return float64(e.Line()) })
	case "get_search_list/0":
		return plain(func(Value) Value { return e.strings(e.SearchPath) })
	case "get_prog_origin/0":
		return plain(func(Value) Value { return e.Origin })
	case "get_jq_origin/0":
		return plain(func(Value) Value { return binaryFolder })
	case "builtins/0":
		return plain(func(Value) Value { return e.strings(builtinNames()) })
	}
	return nil
}

func (e *Machine) strings(texts []string) Value {
	a := e.newArray(len(texts))
	for _, text := range texts {
		a.items = append(a.items, e.substring(text))
	}
	return a
}

func builtinNames() []string {
	names := strings.Fields(nativeNames)
	for line := range strings.Lines(prelude) {
		if strings.HasPrefix(line, "def ") && !strings.HasPrefix(line, "def _") {
			names = append(names, preludeSignature(line))
		}
	}
	return names
}
