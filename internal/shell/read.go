package shell

import (
	"errors"
	"io"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

// A lineReading is how read and mapfile take a line, without touching what follows it.
type lineReading struct {
	sh       *shell
	file     *proc.File
	delim    byte
	raw      bool
	exact    bool // the delimiter is an ordinary character
	limit    int  // characters, or -1
	deadline time.Time
}

// inputOptions reads the -d and -u that read and mapfile share.
func (sh *shell) inputOptions(name string, o *flags) (r lineReading, ok bool) {
	r = lineReading{sh: sh, file: sh.p.Descriptor(0), delim: '\n', limit: -1}
	if delim, given := o.value('d'); given {
		r.delim = byteAt(delim, 0)
	}
	if text, given := o.value('u'); given {
		fd, ok := parseInt(text)
		if !ok || fd < 0 {
			return r, sh.errorf("%s: %s: invalid file descriptor specification", name, text) == 0
		} else if r.file = sh.p.Descriptor(fd); !sh.p.IsOpen(fd) {
			return r, sh.errorf("%s: %d: invalid file descriptor: Bad file descriptor", name, fd) == 0
		}
	}
	return r, true
}

func (sh *shell) countOption(name string, o *flags, letter byte, what string, n *int) bool {
	if text, given := o.value(letter); given {
		var ok bool
		if *n, ok = parseInt(text); !ok || *n < 0 {
			return sh.errorf("%s: %s: invalid %s", name, text, what) == 0
		}
	}
	return true
}

// line returns the text before the delimiter. Unless it is raw, escapes are left in it.
func (r *lineReading) line() (_ string, err error) {
	sh, timeout := r.sh, proc.Forever
	line, escaped, count := sh.output[:0], false, 0
	for r.limit < 0 || count < r.limit {
		want := 1
		if r.limit < 0 {
			want = max(128, len(line))
			sh.hold(want)
		}
		if !r.deadline.IsZero() {
			timeout = max(0, r.deadline.Sub(sh.p.Now()))
		}
		start, n := len(line), 0
		line = append(line, make([]byte, want)...)
		n, err = r.file.ReadUntil(line[start:], r.delim, timeout)
		if line = line[:start+n]; err != nil {
			break
		}
		last := line[len(line)-1]
		if !r.raw {
			backslashes := len(line) - 1 - len(trimBackslashes(line[:len(line)-1]))
			sh.m.Scan(backslashes)
			escaped = backslashes%2 == 1
		}
		switch {
		case escaped && last == '\n':
			line = line[:len(line)-2]
		case last == r.delim && !escaped && !r.exact:
			line, r.limit = line[:len(line)-1], 0
		case r.limit >= 0 && last != 0 && (last != '\\' || escaped || r.raw) && (last < utf8.RuneSelf || !sh.utf8() || endsCharacter(line)):
			count++
			sh.hold(4)
		}
	}
	if cap(line) <= 1<<10 {
		sh.output = line
	}
	return strings.ReplaceAll(string(line), "\x00", ""), err
}

func trimBackslashes(b []byte) []byte {
	for len(b) > 0 && b[len(b)-1] == '\\' {
		b = b[:len(b)-1]
	}
	return b
}

func endsCharacter(b []byte) bool {
	start := len(b) - 1
	for start > 0 && len(b)-start < utf8.UTFMax && !utf8.RuneStart(b[start]) {
		start--
	}
	return utf8.FullRune(b[start:])
}

func builtinRead(sh *shell, args []string) int {
	o, ok := sh.flagsOf(args, "a:d:ei:n:N:p:rst:u:")
	if !ok {
		return 2
	}
	r, ok := sh.inputOptions("read", &o)
	if !ok || !sh.countOption("read", &o, 'n', "number", &r.limit) || !sh.countOption("read", &o, 'N', "number", &r.limit) {
		return 1
	}
	r.raw, r.exact = o.has('r'), o.has('N')
	text, given := o.value('t')
	if seconds, _ := parseInt(sh.get("TMOUT")); !given && seconds > 0 {
		text, given = sh.get("TMOUT"), true
	}
	if given {
		seconds, err := strconv.ParseFloat(text, 64)
		if err != nil || seconds < 0 {
			return sh.errorf("read: %s: invalid timeout specification", text)
		} else if seconds == 0 {
			_, err := r.file.ReadUntil(nil, 0, time.Millisecond)
			return statusOf(!errors.Is(err, os.ErrDeadlineExceeded))
		}
		r.deadline = sh.p.Now().Add(time.Duration(min(seconds, 1e9) * float64(time.Second)))
	}
	line, err := r.line()
	status := statusOf(err == nil)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		status = 142
	} else if err != nil && err != io.EOF {
		return sh.errorf("read: read error: 0: %v", err)
	}
	s := lineSplitter{m: sh.m, line: line, rest: line, ifs: sh.ifs(), escapes: !r.raw && strings.Contains(line, `\`)}
	if r.exact {
		s.ifs = ""
	}
	return max(status, statusOf(sh.assignFields(&o, &s)))
}

func (sh *shell) assignFields(o *flags, s *lineSplitter) bool {
	if name, given := o.value('a'); given {
		var fields []string
		for s.skipBlanks(); s.rest != ""; sh.hold(fieldCost) {
			fields = append(fields, s.field())
		}
		return (isName(name) || sh.errorf("read: `%s': not a valid identifier", name) == 0) && sh.setList(name, fields)
	}
	if len(o.args) == 0 {
		return sh.set("REPLY", s.unescape(s.rest))
	}
	s.skipBlanks()
	for i, name := range o.args {
		r, valid := sh.parseTarget(name)
		if !valid {
			return sh.errorf("read: `%s': not a valid identifier", name) == 0
		}
		whole := s.rest
		value := s.field()
		if i == len(o.args)-1 && s.rest != "" {
			value = s.unescape(s.trimEnd(whole))
		}
		if !sh.assignTo(r, value, false) {
			return false
		}
	}
	return true
}

// A lineSplitter takes fields from a line as read does.
type lineSplitter struct {
	m               *budget.Meter
	line, rest, ifs string
	escapes         bool
}

func (s *lineSplitter) isBlank(c byte) bool {
	s.m.Scan(len(s.ifs))
	return isSpace(c) && strings.IndexByte(s.ifs, c) >= 0
}

func (s *lineSplitter) skipBlanks() {
	for s.rest != "" && s.isBlank(s.rest[0]) {
		s.rest = s.rest[1:]
	}
}

func (s *lineSplitter) escapedAt(text string, i int) bool {
	if !s.escapes {
		return false
	}
	backslashes := i - len(strings.TrimRight(text[:i], `\`))
	s.m.Scan(backslashes)
	return backslashes%2 == 1
}

func (s *lineSplitter) trimEnd(text string) string {
	for last := len(text) - 1; last >= 0 && s.isBlank(text[last]) && !s.escapedAt(text, last); last-- {
		text = text[:last]
	}
	return text
}

func (s *lineSplitter) field() string {
	at, size := nextSeparator(s.m, s.rest, s.ifs)
	for size > 0 && (s.escapedAt(s.rest, at) || s.escapes && s.rest[at] == '\\') {
		from := at + size
		at, size = nextSeparator(s.m, s.rest[from:], s.ifs)
		at += from
	}
	field, blank := s.rest[:at], size > 0 && isSpace(s.rest[at])
	s.rest = s.rest[at+size:]
	if s.skipBlanks(); blank && s.rest != "" {
		if at, size = nextSeparator(s.m, s.rest[:min(len(s.rest), utf8.UTFMax)], s.ifs); at == 0 && (!s.escapes || s.rest[0] != '\\') {
			s.rest = s.rest[size:]
			s.skipBlanks()
		}
	}
	return s.unescape(field)
}

func (s *lineSplitter) unescape(text string) string {
	if !s.escapes {
		return slice(s.line, text)
	}
	var out []byte
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' {
			if i++; byteAt(text, i) == '\n' {
				continue
			}
		}
		out = append(out, text[min(i, len(text)):min(i+1, len(text))]...)
	}
	return string(out)
}

func builtinMapfile(sh *shell, args []string) int {
	command := args[0]
	o, ok := sh.flagsOf(args, "d:n:O:s:tu:C:c:")
	if !ok {
		return 2
	}
	r, ok := sh.inputOptions(command, &o)
	limit, origin, skip, quantum := 0, 0, 0, 5000
	if !ok || !sh.countOption(command, &o, 'n', "line count", &limit) || !sh.countOption(command, &o, 'O', "array origin", &origin) ||
		!sh.countOption(command, &o, 's', "line count", &skip) || !sh.countOption(command, &o, 'c', "callback quantum", &quantum) {
		return 1
	}
	name, v := sh.resolve(append(o.args[:len(o.args):len(o.args)], "MAPFILE")[0])
	switch {
	case !isName(name):
		return sh.errorf("%s: `%s': not a valid identifier", command, name)
	case v != nil && v.attrs&attrAssoc != 0:
		return sh.errorf("%s: %s: not an indexed array", command, name)
	case !sh.assignElements(name, nil, o.has('O')):
		return 1
	}
	r.raw = true
	for count, transient := -skip, sh.transient; limit == 0 || count < limit; count++ {
		r.limit = -1
		line, err := r.line()
		if err != nil && line == "" {
			break
		} else if err == nil && !o.has('t') && r.delim != 0 {
			line += string([]byte{r.delim})
		}
		if callback, given := o.value('C'); given && count >= 0 && quantum > 0 && (count+1)%quantum == 0 {
			sh.runScript(script{text: callback + " " + strconv.Itoa(origin+count) + " " + sh.quoted(quote.Single, line), line: sh.line})
		}
		if count >= 0 {
			sh.assignAt(name, slot{index: int64(origin + count)}, line, false)
		}
		sh.releaseTo(transient)
	}
	return 0
}
