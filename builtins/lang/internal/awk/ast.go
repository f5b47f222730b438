package awk

type op uint8

// The comments name the fields of a node that each operation uses, and then its arguments.
const (
	opConst    op = iota // value
	opRegex              // text
	opVariable           // text, and local or global
	opElement            // array, subscript
	opField              // index
	opGroup              // what is in parentheses, or the parts of a subscript
	opAssign             // text of the arithmetic, if any; target, value
	opPrefix             // text; target
	opPostfix            // text; target
	opArith              // text; left, right
	opUnary              // text; operand
	opConcat             // the parts
	opCompare            // text; left, right
	opMatch              // subject, pattern
	opIn                 // array, subscript
	opNot                // operand
	opAnd                // left, right
	opOr                 // left, right
	opChoose             // condition, then, else
	opGetline            // text of the redirection; source or nil, target or nil
	opBuiltin            // text; the arguments
	opCall               // text; the arguments
	opIndirect           // the variable that names the function, the arguments

	opBlock  // the statements
	opPrint  // text of the redirection; destination or nil, the items
	opPrintf // as opPrint
	opIf     // condition, then, else or nil
	opLoop   // text is "do" if the body comes first; condition or nil, body, step or nil
	opForIn  // variable, array, body
	opSwitch // subject, then labels (nil for default) and blocks in turn
	opDelete // array or element
	opJump   // flow; value or nil
)

type node struct {
	op     op
	flow   flow
	at     position
	text   string
	value  value
	local  int    // index in the frame
	global *value // nil for a local variable
	args   []*node
}

func (n *node) isPlace() bool { return n.op == opVariable || n.op == opElement || n.op == opField }

// A rule's pattern is nil if it always applies, and its until is the end of a range.
type rule struct {
	pattern, until, action *node
}

type function struct {
	params []string
	body   *node
	run    statement
}

type program struct {
	rules     []rule
	special   map[string][]*node // the actions of BEGIN, END, BEGINFILE and ENDFILE
	functions map[string]*function
	defined   []*function // in order
	included  map[string]bool
}
