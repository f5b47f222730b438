package instrument

import "bytes"

// Revision changes whenever the output of Rewrite or of package tighten does, so that what was kept of the old output is not used.
const Revision = 2

// Hollow returns a module that Rewrite has made, with a trap in place of each function's code.
func Hollow(rewritten []byte) []byte {
	r := &reader{data: rewritten}
	out := bytes.Clone(r.take(8))
	for r.left() > 0 {
		id, content := r.byte(), r.sized()
		if id == sectionCode {
			functions := (&reader{data: content}).uint()
			content = append(appendUint(nil, functions), bytes.Repeat([]byte{3, 0, opUnreachable, opEnd}, int(functions))...)
		}
		out = appendSized(append(out, id), content)
	}
	return out
}
