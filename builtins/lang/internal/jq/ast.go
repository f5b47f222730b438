package jq

type op uint8

// The comments name the fields of a node that each operation uses, and then its arguments.
const (
	opIdentity op = iota
	opConst       // value
	opVariable    // name
	opCall        // name; the arguments
	opIndex       // optional; target, key
	opSlice       // optional; target, from, to
	opIterate     // optional; target
	opPipe        // left, right
	opComma       // the parts
	opNegate      // operand
	opBinary      // name; left, right
	opAnd         // left, right
	opOr          // left, right
	opDefault     // left, right
	opAssign      // name; paths, value
	opIf          // condition, then, else
	opTry         // body, and perhaps a handler
	opArray       // the contents, if any
	opObject      // keys and values in turn
	opString      // name of the format; literal and interpolated parts in turn
	opBind        // patterns; source, body
	opReduce      // patterns; source, start, update
	opForeach     // patterns; source, start, update, extract
	opDefine      // def; the rest
	opLabel       // name; body
	opBreak       // name
)

type node struct {
	op       op
	optional bool
	pos      int
	name     string
	value    Value
	args     []*node
	patterns []*pattern // alternatives
	def      *definition
}

// A pattern binds a value to name, if there is one, and takes parts of it.
type pattern struct {
	name  string
	key   *node // finds the value in that of the enclosing pattern
	parts []*pattern
}

type definition struct {
	name   string
	params []string // a value parameter keeps its $
	body   *node
}

// A source is a parsed program or module.
type source struct {
	file    string
	text    string
	meta    Value
	imports []dependency
	defs    []*definition
	body    *node // nil if there are only definitions
}

type dependency struct {
	path   string
	alias  string // empty for an include
	isData bool
	meta   Value
}
