// Package awk implements the language of GNU awk 5.2.
//
// A program is lexed, parsed to a tree and compiled to closures, each of which yields the type that
// its context wants: a number, a string, a truth or a subscript. Fields are split only as far as they are used.
package awk

import (
	"fmt"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/regex"
	"github.com/vsh/vsh/proc"
)

// A Source is a piece of a program. If Include is set, Name is a library to look for.
type Source struct {
	Name, Text string
	Include    bool
}

// A Config is a command line.
type Config struct {
	Sources     []Source
	Assignments []string // NAME=value, made before BEGIN
	Args        []string
	Bytes       bool     // a character is a byte, whatever the locale
	Sandbox     bool     // no redirections or commands
	Traditional bool     // gawk's own functions and keywords are plain names
	Loads       []string // extensions
}

// A failure is a panic that ends the run with a status, once its message has been printed.
type failure int

const defaultFormat = "%.6g"

type interp struct {
	p *proc.Proc
	m *budget.Meter
	program
	memory
	currentRecord
	streams

	globals map[string]*value
	stack   []value // frames, and arguments that are being gathered
	frame   int
	result  value // of the latest return
	status  int
	at      position
	section string
	nesting int // of the node that is being compiled

	nr, fnr, rt, filename, rstart, rlength *value
	argv, procinfo                         *table
	ofs, ors, rs, subsep, convfmt, ofmt    string
	splitSetting                           splitSetting
	ignoreCase, utf8, sandbox              bool
	traditional                            bool

	regexes   *regex.Cache
	groups    []int
	random    *generator
	warned    map[string]bool
	lastASCII string
	scratch   []byte // for work that evaluates nothing meanwhile
	digits    [32]byte
}

// Run runs a program as the process p, and returns its exit status.
func Run(p *proc.Proc, config Config) int {
	in := newInterp(p, config)
	in.guard(func() { in.run(in.load(config)) })
	in.guard(in.closeAll)
	in.flushStdout()
	return in.status & 0xff
}

// guard runs work, and takes the status of a failure in it.
func (in *interp) guard(work func()) {
	mark := in.m.Mark()
	defer func() {
		if r := recover(); r != nil {
			status, ok := r.(failure)
			if !ok {
				panic(r)
			}
			in.m.Unwind(mark)
			in.status = int(status)
		}
	}()
	work()
}

func newInterp(p *proc.Proc, config Config) *interp {
	in := &interp{p: p, m: p.Meter, globals: map[string]*value{}, warned: map[string]bool{}, regexes: regex.NewCache(p.Meter),
		utf8: p.UTF8() && !config.Bytes, sandbox: config.Sandbox, traditional: config.Traditional, scratch: []byte{}}
	in.program = program{special: map[string][]*node{}, functions: map[string]*function{}, included: map[string]bool{}}
	in.streams = streams{open: map[streamID]*stream{}, nextArg: 1}
	in.record = input("")
	in.predefine(config.Args)
	return in
}

// compiled is a program that is ready to run. A part that it lacks is nil.
type compiled struct{ begin, rules, end statement }

func (in *interp) load(config Config) (c compiled) {
	for _, assignment := range config.Assignments {
		if !in.assignArgument(assignment) {
			name, _, _ := strings.Cut(assignment, "=")
			in.fatalf("`%s' is not a legal variable name", name)
		}
	}
	for _, name := range config.Loads {
		in.loadExtension(name)
	}
	for _, source := range config.Sources {
		if source.Include {
			in.include(source.Name)
		} else {
			in.parse(source)
		}
	}
	for _, f := range in.defined {
		f.run = in.statement(f.body)
	}
	section := func(name string) statement {
		if in.special[name] == nil {
			return nil
		}
		return in.statement(&node{op: opBlock, args: in.special[name]})
	}
	in.beginFile, in.endFile = section("BEGINFILE"), section("ENDFILE")
	c = compiled{begin: section("BEGIN"), rules: in.compileRules(), end: section("END")}
	in.at = position{}
	return c
}

func (in *interp) loadExtension(name string) {
	if name != "ordchr" {
		in.p.Unsupported("the extension " + name)
	}
	if !in.included[name] {
		in.included[name] = true
		in.parse(Source{Name: name, Text: ordChr})
	}
}

const ordChr = `function chr(n) { return sprintf("%c", n + 0) }
function ord(s, n) { for (n = 1; n < 128; n++) if (chr(n) == substr(s, 1, 1)) return n
for (; s != "" && n < 1114112; n++) if (chr(n) == substr(s, 1, 1)) return n; return 0 }`

func (in *interp) include(name string) {
	in.m.Enter()
	defer in.m.Leave()
	if name == "inplace" {
		in.inPlace = true
		return
	}
	text, err := ReadSource(in.p, name)
	if err != nil {
		in.reject(in.at, "cannot open source file `%s' for reading: %s", name, proc.Reason(err))
	}
	if !in.included[text] {
		in.included[text] = true
		in.parse(Source{Name: name, Text: text})
	}
}

// ReadSource reads a program file, which may be in a folder of AWKPATH and may lack its ".awk".
func ReadSource(p *proc.Proc, name string) (string, error) {
	text, err := p.ReadFile(name)
	for dir := range strings.SplitSeq(p.Getenv("AWKPATH")+":.", ":") {
		for _, suffix := range []string{"", ".awk"} {
			if err != nil && dir != "" && !strings.HasPrefix(name, "/") {
				if found, missing := p.ReadFile(proc.JoinPath(dir, name+suffix)); missing == nil {
					return found, nil
				}
			}
		}
	}
	return text, err
}

func (in *interp) run(c compiled) {
	exited := in.runSection("BEGIN", c.begin) == flowExit
	if len(in.rules) > 0 || c.end != nil || in.beginFile != nil || in.endFile != nil {
		// A jump out of a function unwinds to here, so the loop may have to be entered again.
		for f := flowNext; !exited && f != flowOn; exited = f == flowExit {
			if f == flowNextFile {
				in.skipFile = true
			}
			f = in.runSection("", func() flow { return in.eachRecord(c.rules) })
		}
	}
	in.runSection("END", c.end)
	in.finishInPlace()
}

func (in *interp) eachRecord(rules statement) flow {
	for {
		in.fresh = 0
		text, ok := in.nextRecord()
		if !ok {
			return flowOn
		}
		in.setRecord(input(text))
		if f := rules(); f >= flowNextFile {
			return f
		}
	}
}

// runSection runs s, and catches a jump out of a function.
func (in *interp) runSection(name string, s statement) (f flow) {
	if s == nil {
		return flowOn
	}
	mark, depth, frame, pinned, outer := in.m.Mark(), len(in.stack), in.frame, in.pinned, in.section
	defer func() {
		if r := recover(); r != nil {
			var ok bool
			if f, ok = r.(flow); !ok {
				panic(r)
			}
			in.m.Unwind(mark)
			if name != "" && f != flowExit && (f != flowNextFile || name != "BEGINFILE") {
				in.fatalf("`next' cannot be called from a `%s' rule", name)
			}
		}
		in.stack, in.frame, in.pinned, in.section = in.stack[:depth], frame, pinned, outer
	}()
	in.section = name
	return s()
}

func (in *interp) report(severity, message string) {
	in.flushStdout()
	place := ""
	if in.at.line > 0 {
		place = fmt.Sprintf("%s:%d: ", in.at.file, in.at.line)
	}
	if count := toInt(in.fnr.number()); count > 0 {
		place += fmt.Sprintf("(FILENAME=%s FNR=%d) ", in.filename.s, count)
	}
	in.p.Notef("%s%s: %s", place, severity, message)
}

func (in *interp) fatalf(format string, args ...any) {
	in.report("fatal", fmt.Sprintf(format, args...))
	panic(failure(2))
}

// reject ends the run because of a fault in the program's text.
func (in *interp) reject(at position, format string, args ...any) {
	in.at = at
	in.report("error", fmt.Sprintf(format, args...))
	panic(failure(1))
}

func (in *interp) warnf(format string, args ...any) {
	in.report("warning", fmt.Sprintf(format, args...))
}

func (in *interp) warnOnce(message string) {
	if !in.warned[message] {
		in.warned[message] = true
		in.report("warning", message)
	}
}
