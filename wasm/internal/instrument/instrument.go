// Package instrument rewrites a WebAssembly 2.0 module so that its host can count its work and stop it.
//
// Nothing preempts compiled code, so the module is given a countdown. Every path through its code
// decrements it before long, and calls the host when it runs out. The rewriting also refuses
// what would make the compiler allocate out of proportion to the module's size. It leaves
// type checking to the compiler.
package instrument

import (
	"bytes"
	"slices"
	"strings"
)

// The names that the rewriting adds. Both imports take an i32 and return one.
const (
	HostModule = "vsh"
	// Refuel is given the countdown once it is negative, and returns its new value.
	Refuel = "refuel"
	// Retain is given a number of references that are about to be allocated, and returns it.
	Retain = "retain"
	// Start is the export that replaces a start section, so that instantiating runs no code.
	Start = "vsh.start"
	// Memory is the export that a watched module gains, if there is a memory.
	Memory = "vsh.memory"
	// Depth is the global that any other gains: an estimate of the bytes of the engine's stack that are in use.
	Depth = "vsh.depth"
)

// A module that exports a function named Interrupt can be made to call it: Refuel returns WantsInterrupt until it has.
// The call comes before another call or at the head of a loop, and the countdown then starts from InterruptFuel.
const (
	Interrupt      = "vsh_interrupt"
	WantsInterrupt = 1<<32 - 1
	InterruptFuel  = 1 << 10
)

// Options say whom a module is rewritten for.
type Options struct {
	// Watched is for an engine that lets its host neither supply nor refuse memory, and bounds its stack itself.
	// The module exports its memory, and calls Refuel each time that has grown, before it can be used.
	Watched bool
	// Trusted says that no script chose the code, so that a frame can be taken to have its usual size, not the worst.
	Trusted bool
}

// Magic starts every module.
const Magic = "\x00asm"

const (
	addedImports = 2

	maxItems   = 1_000_000
	maxGlobals = 1_000 // the compiler reloads each after every call
	maxParams  = 128
	maxResults = 16
)

const (
	sectionCustom = iota
	sectionType
	sectionImport
	sectionFunction
	sectionTable
	sectionMemory
	sectionGlobal
	sectionExport
	sectionStart
	sectionElement
	sectionCode
	sectionData
	sectionDataCount
)

// A Module is a rewritten module and what was learnt of it.
type Module struct {
	Binary        []byte
	TableEntries  int64 // at the start
	BuiltByGo     bool
	UsesHost      bool // it imports from HostModule itself
	HasStart      bool // it exports Start
	Interruptible bool // it exports Interrupt
}

type rewriter struct {
	Module
	Options
	signatures                 []signature // by type
	functionTypes              []uint32    // of those that the module defines
	imports, functions, global uint32      // global is the index of the countdown; a scratch one and the depth follow
	bulkFunctions              uint32      // that are added; the one that interrupts follows them
	interrupt                  uint32      // the index of that export, before rewriting
	start                      []byte      // the start section
	labels                     []label
	tick, safeTick             []byte // the code that counts one; the second may interrupt
	locals                     int
	hasMemory                  bool
}

type signature struct {
	params uint32
	body   []byte // the type of a block that has its results
}

// The types that the rewriting adds, after the module's own.
const (
	typeOfImports = iota
	typeOfBulk
	typeOfPause
	addedTypes
)

// Rewrite returns the instrumented module, or says why there can be none.
func Rewrite(binary []byte, options Options) (*Module, error) {
	return (&rewriter{Options: options}).rewrite(binary)
}

func (w *rewriter) rewrite(binary []byte) (_ *Module, err error) {
	defer func() {
		if r := recover(); r != nil {
			refused, ok := r.(refusal)
			if !ok {
				panic(r)
			}
			err = refused.error
		}
	}()
	r := &reader{data: binary}
	if string(r.take(4)) != Magic {
		refuse("it is not WebAssembly")
	} else if string(r.take(4)) != "\x01\x00\x00\x00" {
		refuse("it is a component or of an unknown version, and only WASI preview 1 modules run")
	}
	order := []byte{sectionType, sectionImport, sectionFunction, sectionTable, sectionMemory, sectionGlobal,
		sectionExport, sectionStart, sectionElement, sectionDataCount, sectionCode, sectionData}
	sections := w.split(r, order)
	w.Binary = append(make([]byte, 0, len(binary)+len(binary)/4), binary[:8]...)
	for _, id := range order {
		if content := sections[id]; content != nil && id != sectionStart {
			section := &reader{data: content}
			w.Binary = appendSized(append(w.Binary, id), w.section(id, section))
			if section.left() > 0 {
				refuse("section %d is longer than its content", id)
			}
		}
	}
	module := w.Module
	return &module, nil
}

// split finds the sections. Custom ones are dropped, as their indexes and offsets would be wrong.
func (w *rewriter) split(r *reader, order []byte) (sections [sectionDataCount + 1][]byte) {
	for _, id := range []int{sectionType, sectionImport, sectionGlobal, sectionExport} {
		sections[id] = []byte{0} // these are added to
	}
	for r.left() > 0 {
		id, content := r.byte(), r.sized()
		if id == sectionCustom {
			name := string((&reader{data: content}).sized())
			w.BuiltByGo = w.BuiltByGo || strings.HasPrefix(name, "go:") || name == "producers" && bytes.Contains(content, []byte("\x02Go"))
			continue
		}
		i := slices.Index(order, id)
		if i < 0 {
			refuse("section %d is unknown or out of order", id)
		}
		sections[id], order = content, order[i+1:]
	}
	if len(sections[sectionMemory]) > 1 && sections[sectionFunction] != nil && sections[sectionCode] != nil {
		w.bulkFunctions = 2
		w.findInterrupt(&reader{data: sections[sectionExport]})
	}
	w.start = sections[sectionStart]
	w.HasStart = w.start != nil
	return sections
}

func (w *rewriter) findInterrupt(exports *reader) {
	for range exports.count(maxItems, "exports") {
		name, kind, index := exports.sized(), exports.byte(), exports.uint()
		if string(name) == Interrupt && kind == 0 {
			w.Interruptible = true
			w.interrupt = index
		}
	}
}

func (w *rewriter) addedFunctions() uint32 {
	if w.Interruptible {
		return w.bulkFunctions + 1
	}
	return w.bulkFunctions
}

func (w *rewriter) section(id byte, r *reader) []byte {
	switch id {
	case sectionType:
		return w.typeSection(r)
	case sectionImport:
		return w.importSection(r)
	case sectionGlobal:
		return w.globalSection(r)
	case sectionExport:
		return w.exportSection(r)
	case sectionElement:
		return w.elementSection(r)
	case sectionCode:
		return w.codeSection(r)
	case sectionFunction:
		return w.functionSection(r)
	case sectionTable:
		for range r.count(100, "tables") {
			r.valueType()
			w.TableEntries += int64(r.limits())
		}
	case sectionMemory:
		for range r.count(1, "memory") {
			r.limits()
			w.hasMemory = true
		}
	case sectionDataCount:
		r.uint()
	case sectionData:
		w.checkData(r)
	}
	return r.data
}

func (w *rewriter) types() uint32 { return uint32(len(w.signatures)) }

func (w *rewriter) typeSection(r *reader) []byte {
	n := r.count(maxItems, "types")
	from := r.at
	total := n + addedTypes
	added := []byte{0x60, 1, typeI32, 1, typeI32, 0x60, 3, typeI32, typeI32, typeI32, 0, 0x60, 0, 0}
	for range n {
		if r.byte() != 0x60 {
			refuse("a type is not in WebAssembly 2.0")
		}
		params := r.count(maxParams, "parameters to a function")
		for range params {
			r.valueType()
		}
		resultsAt := r.at
		results := r.count(maxResults, "results of a function")
		for range results {
			r.valueType()
		}
		body := []byte{typeEmpty}
		if results == 1 {
			body = r.data[r.at-1 : r.at]
		} else if results > 1 {
			added = append(append(added, 0x60, 0), r.data[resultsAt:r.at]...)
			body = appendInt(nil, int32(total))
			total++
		}
		w.signatures = append(w.signatures, signature{params, body})
	}
	return slices.Concat(appendUint(nil, total), r.data[from:r.at], added)
}

func (w *rewriter) functionSection(r *reader) []byte {
	n := r.count(maxItems, "functions")
	out := appendUint(nil, n+w.addedFunctions())
	for range n {
		index := r.below(w.types(), "type")
		w.functionTypes = append(w.functionTypes, index)
		out = appendUint(out, index)
	}
	for range w.bulkFunctions {
		out = appendUint(out, w.types()+typeOfBulk)
	}
	if w.Interruptible {
		out = appendUint(out, w.types()+typeOfPause)
	}
	w.functions += n
	return out
}

func (w *rewriter) importSection(r *reader) []byte {
	w.imports = r.count(10_000, "imports")
	w.functions = w.imports
	out := appendUint(nil, w.imports+addedImports)
	from := r.at
	for range w.imports {
		module, name := r.sized(), r.sized()
		if r.byte() != 0 {
			refuse("it imports %q from %q, which is not a function", name, module)
		}
		r.below(w.types(), "type")
		w.UsesHost = w.UsesHost || string(module) == HostModule
	}
	out = append(out, r.data[from:r.at]...)
	for _, name := range []string{Refuel, Retain} {
		out = appendUint(append(appendSized(appendSized(out, HostModule), name), 0), w.types()+typeOfImports)
	}
	return out
}

// function copies a function's index, which the added imports move.
func (w *rewriter) function(out []byte, r *reader) []byte {
	index := r.below(w.functions, "function")
	if index >= w.imports {
		index += addedImports
	}
	return appendUint(out, index)
}

// constant copies a constant expression. None can read a global, as none is imported.
func (w *rewriter) constant(out []byte, r *reader) []byte {
	from := r.at
	switch op := r.byte(); op {
	case opRefFunc:
		out = w.function(append(out, op), r)
	case opI32Const, opI64Const, opF32Const, opF64Const, opRefNull, opVector:
		w.operands(op, r)
		out = append(out, r.data[from:r.at]...)
	default:
		refuse("the instruction 0x%x is not constant", op)
	}
	if r.byte() != opEnd {
		refuse("a constant is not in WebAssembly 2.0")
	}
	return append(out, opEnd)
}

func (w *rewriter) globalSection(r *reader) []byte {
	w.global = r.count(maxGlobals, "globals")
	out := appendUint(nil, w.global+3)
	for range w.global {
		r.valueType()
		r.byte() // whether it is mutable
		out = w.constant(append(out, r.data[r.at-2:r.at]...), r)
	}
	return append(out, bytes.Repeat([]byte{typeI32, 1, opI32Const, 0, opEnd}, 3)...)
}

func (w *rewriter) exportSection(r *reader) []byte {
	n, out := r.count(maxItems, "exports"), []byte(nil)
	total := n
	if w.start != nil {
		out, total = w.function(append(appendSized(out, Start), 0), &reader{data: w.start}), total+1
	}
	if w.Watched && w.hasMemory {
		out, total = append(appendSized(out, Memory), 2, 0), total+1
	}
	if !w.Watched {
		out, total = appendUint(append(appendSized(out, Depth), 3), w.global+2), total+1
	}
	out = append(appendUint(nil, total), out...)
	for range n {
		out = appendSized(out, r.sized())
		kind := r.byte()
		switch out = append(out, kind); kind {
		case 0:
			out = w.function(out, r)
		case 3:
			out = appendUint(out, r.below(w.global, "global"))
		default:
			out = appendUint(out, r.uint())
		}
	}
	return out
}

func (w *rewriter) elementSection(r *reader) []byte {
	const passive, explicit, expressions = 1, 2, 4
	n := r.count(maxItems, "element segments")
	out := appendUint(nil, n)
	for range n {
		flags := r.below(8, "kind of element segment")
		if out = appendUint(out, flags); flags&(passive|explicit) == explicit {
			out = appendUint(out, r.uint())
		}
		if flags&passive == 0 {
			out = w.constant(out, r)
		}
		if flags&(passive|explicit) != 0 {
			kind := r.byte()
			if out = append(out, kind); kind != 0 && !isValueType(kind) {
				refuse("the type 0x%x is not in WebAssembly 2.0", kind)
			}
		}
		elements := r.count(maxItems, "elements")
		out = appendUint(out, elements)
		for range elements {
			if flags&expressions != 0 {
				out = w.constant(out, r)
			} else {
				out = w.function(out, r)
			}
		}
	}
	return out
}

func (w *rewriter) checkData(r *reader) {
	const passive, explicit = 1, 2
	var room [24]byte
	for range r.count(maxItems, "data segments") {
		flags := r.below(3, "kind of data segment")
		if flags == explicit {
			r.uint()
		}
		if flags != passive {
			w.constant(room[:0], r)
		}
		r.sized()
	}
}
