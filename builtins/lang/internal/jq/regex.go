package jq

import (
	"strings"

	"github.com/vsh/vsh/internal/text/regex"
)

// A search is a pattern and the text to look in.
type search struct {
	re               *regex.Regexp
	text             string
	global, nonEmpty bool
}

func (e *Machine) regexNative(name string) native {
	var f func(search) Value
	switch name {
	case "test/2":
		f = func(s search) Value {
			if !s.nonEmpty {
				return s.re.MatchString(s.text)
			}
			return len(e.gaps(s).(*array).items) > 1
		}
	case "_matches/2":
		f = e.matches
	case "_captures/2":
		f = e.captures
	case "_gaps/2":
		f = e.gaps
	case "_interleave/2":
		return func(_ Value, args []Value) (Value, error) { return e.interleave(args[1], args[0]) }
	default:
		return nil
	}
	return func(v Value, args []Value) (Value, error) {
		s, err := e.newSearch(v, args[1], args[0])
		if err != nil {
			return nil, err
		}
		return f(s), nil
	}
}

func (e *Machine) newSearch(v, pattern, flags Value) (s search, err error) {
	letters, _ := flags.(string)
	switch {
	case kindOf(v) != kindString:
		return s, e.typeError(v, "cannot be matched, as it is not a string")
	case kindOf(pattern) != kindString:
		return s, e.typeError(pattern, "is not a string")
	case flags != nil && kindOf(flags) != kindString:
		return s, e.typeError(flags, "is not a string")
	case strings.Trim(letters, "gixnspm") != "":
		return s, e.errorf("%s is not a valid modifier string", letters)
	}
	s = search{text: v.(string), global: strings.Contains(letters, "g"), nonEmpty: strings.Contains(letters, "n")}
	s.re, err = e.regexes.Get(pattern.(string), regex.Options{Syntax: regex.Perl, Unicode: true,
		IgnoreCase: strings.Contains(letters, "i"), FreeSpacing: strings.Contains(letters, "x"), DotAll: strings.ContainsAny(letters, "pm")})
	if err != nil {
		return s, e.errorf("Regex failure: %s", strings.NewReplacer(
			"missing closing parenthesis", "end pattern with unmatched parenthesis",
			"missing terminating ] for character class", "premature end of char-class",
			"quantifier does not follow a repeatable item", "target of repeat operator is not specified").Replace(err.Error()))
	}
	return s, nil
}

// all yields the bounds of each match and of its groups.
func (s search) all(yield func(bounds []int) bool) {
	text := regex.Bytes(s.text)
	var bounds []int
	for from := 0; from <= len(text); {
		if bounds = s.re.Groups(text, from, bounds); bounds == nil {
			return
		}
		if from = bounds[1]; from == bounds[0] {
			if from = s.re.Step(text, from); s.nonEmpty {
				continue
			}
		}
		if !yield(bounds) || !s.global {
			return
		}
	}
}

func (e *Machine) matches(s search) Value {
	found, passed, characters := e.newArray(0), 0, 0
	for bounds := range s.all {
		characters, passed = characters+e.length(s.text[passed:bounds[0]]), bounds[0]
		groups := e.newArray(len(bounds)/2 - 1)
		for i, name := range s.re.Names()[1:] {
			start, end, label := bounds[2*i+2], bounds[2*i+3], Value(nil)
			if name != "" {
				label = name
			}
			offset, text := float64(characters+e.length(s.text[passed:max(passed, start)])), Value("")
			if start < 0 && bounds[1] > bounds[0] {
				offset, text = -1, nil
			} else if start >= 0 {
				offset -= float64(e.length(s.text[min(start, passed):passed]))
			}
			if part := s.text[max(0, start):max(0, end)]; part != "" {
				e.push(groups, e.Object("offset", offset, "length", float64(e.length(part)), "string", e.substring(part), "name", label))
			} else {
				e.push(groups, e.Object("offset", offset, "string", text, "length", 0.0, "name", label))
			}
		}
		whole := s.text[bounds[0]:bounds[1]]
		e.push(found, e.Object("offset", float64(characters), "length", float64(e.length(whole)), "string", e.substring(whole), "captures", groups))
	}
	return found
}

// captures returns an object of the named groups for each match.
func (e *Machine) captures(s search) Value {
	found := e.newArray(0)
	for bounds := range s.all {
		o := e.newObject(0)
		for i, name := range s.re.Names() {
			switch {
			case name == "":
			case bounds[2*i] >= 0:
				e.put(o, name, e.substring(s.text[bounds[2*i]:bounds[2*i+1]]))
			case bounds[0] == bounds[1]:
				e.put(o, name, "")
			default:
				e.put(o, name, nil)
			}
		}
		e.push(found, o)
	}
	return found
}

// gaps returns the text before, between and after the matches.
func (e *Machine) gaps(s search) Value {
	parts, passed := e.newArray(0), 0
	for bounds := range s.all {
		e.push(parts, e.substring(s.text[passed:max(passed, bounds[0])]))
		passed = bounds[1]
	}
	e.push(parts, e.substring(s.text[passed:]))
	return parts
}

// interleave puts replacements between gaps. The nth result has the nth replacement of each match.
func (e *Machine) interleave(between, replacements Value) (Value, error) {
	gaps, matches, ok := both[*array](between, replacements)
	if !ok || len(gaps.items) != len(matches.items)+1 {
		return nil, e.pairError(between, replacements, "cannot be interleaved")
	}
	results := e.newArray(0)
	for n := 0; ; n++ {
		b, used := buffer{e: e}, false
		for i, match := range matches.items {
			e.m.Tick()
			if choices, ok := match.(*array); ok && n < len(choices.items) {
				piece, err := e.add(gaps.items[i], choices.items[n])
				if err != nil {
					return nil, err
				}
				b.addText(piece)
				used = true
			}
		}
		if !used {
			return results, nil
		}
		b.addText(gaps.items[len(gaps.items)-1])
		e.push(results, b.value())
	}
}
