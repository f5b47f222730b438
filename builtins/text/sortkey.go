package text

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/text/linesort"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

// parseOrder reads the options of sort that say how lines compare.
func parseOrder(p *proc.Proc, o *proc.Options) *linesort.Order {
	order := &linesort.Order{Tab: -1, Stable: o.Has("s", "u"), Reverse: o.Has("r")}
	global := ""
	for _, option := range o.All {
		switch name, value := option.Name, option.Value; {
		case name == "sort":
			word := p.Choose("--sort", value, "general-numeric", "human-numeric", "month", "numeric", "random", "version")
			global += string("ghMnRV"[strings.IndexByte("ghmnrv", word[0])])
		case len(name) == 1 && strings.Contains(keyLetters, name):
			global += name
		case name == "k":
			parseKey(p, value, "") // for its faults, in their turn
		case name == "t":
			tab := parseTab(p, value)
			if order.Tab >= 0 && order.Tab != tab {
				p.Fatalf("incompatible tabs")
			}
			order.Tab = tab
		}
	}
	for _, spec := range o.Values("k") {
		order.Keys = append(order.Keys, parseKey(p, spec, global))
	}
	if order.Keys == nil && strings.Trim(global, "r") != "" {
		order.Keys = []linesort.Key{parseKey(p, "1", global)}
	}
	if slices.ContainsFunc(order.Keys, func(key linesort.Key) bool { return key.Kind == 'R' }) {
		_, _ = newRandom(p, o).Read(order.Salt[:])
	}
	return order
}

// modernSortArgs rewrites keys of the old form +FIELD[.CHAR] [-FIELD[.CHAR]], which counts from 0.
func modernSortArgs(args []string) (modern []string) {
	position := func(arg, sign string) (field, char int, letters string, ok bool) {
		rest, signed := strings.CutPrefix(arg, sign)
		if field, letters, ok = cutNumber(rest); strings.HasPrefix(letters, ".") {
			char, letters, _ = cutNumber(letters[1:])
		}
		return field, char, letters, signed && ok && strings.Trim(letters, keyLetters) == ""
	}
	for i := 0; i < len(args); i++ {
		field, char, letters, ok := position(args[i], "+")
		if args[i] == "--" {
			return append(modern, args[i:]...)
		} else if !ok || i == 0 || args[i-1] == "-k" || args[i-1] == "-o" {
			modern = append(modern, args[i])
			continue
		}
		key := fmt.Sprintf("-k%d.%d%s", field+1, char+1, letters)
		if field, char, letters, ok := position(cell(args, i+1), "-"); ok {
			key, i = fmt.Sprintf("%s,%d.%d%s", key, max(field+min(char, 1), 1), char, letters), i+1
		}
		modern = append(modern, key)
	}
	return modern
}

// parseTab reads the field separator of sort or join.
func parseTab(p *proc.Proc, text string) int {
	switch {
	case text == `\0`:
		return 0
	case text == "":
		p.Fatalf("empty tab")
	case len(text) > 1:
		p.Fatalf("multi-character tab %s", quote.Curly(text))
	}
	return int(text[0])
}

const keyLetters = "bdfghiMnRrV"

// cutNumber reads the digits that text starts with. Too many give the largest int.
func cutNumber(text string) (n int, rest string, ok bool) {
	if rest = strings.TrimLeft(text, "0123456789"); rest != text {
		n, _ = strconv.Atoi(text[:len(text)-len(rest)])
	}
	return n, rest, rest != text
}

func parseKey(p *proc.Proc, spec, global string) linesort.Key {
	rest := spec
	bad := func(why string) { p.Fatalf("%s: invalid field specification %s", why, quote.Curly(spec)) }
	number := func(where string) int {
		n, after, ok := cutNumber(strings.TrimPrefix(strings.TrimLeft(rest, " \t"), "+"))
		if !ok {
			p.Fatalf("invalid number %s: invalid count at start of %s", where, quote.Curly(rest))
		}
		rest = after
		return n
	}
	position := func(where string, char int) (int, int, string) {
		field, dotted := number(where), false
		if field == 0 {
			bad("field number is zero")
		}
		if rest, dotted = strings.CutPrefix(rest, "."); dotted {
			char = number("after '.'")
		}
		letters := rest[:len(rest)-len(strings.TrimLeft(rest, keyLetters))]
		rest = rest[len(letters):]
		return field - 1, char, letters
	}
	key, first, second := linesort.Key{EndField: -1}, "", ""
	if key.StartField, key.StartChar, first = position("at field start", 1); key.StartChar == 0 {
		bad("character offset is zero")
	}
	if key.StartChar--; strings.HasPrefix(rest, ",") {
		rest = rest[1:]
		key.EndField, key.EndChar, second = position("after ','", 0)
	}
	if rest != "" {
		bad("stray character in field spec")
	}
	if first+second == "" {
		first, second = global, global
	}
	key.StartBlanks, key.EndBlanks = strings.Contains(first, "b"), strings.Contains(second, "b")
	setKeyLetters(p, &key, first+second)
	return key
}

func setKeyLetters(p *proc.Proc, key *linesort.Key, letters string) {
	has := func(any string) bool { return strings.ContainsAny(letters, any) }
	key.Dictionary, key.Printable, key.Fold, key.Reverse = has("d"), has("i"), has("f"), has("r")
	kinds, given := 0, ""
	for _, group := range []string{"g", "h", "M", "n", "diRV"} {
		if has(group) {
			kinds++
		}
	}
	for _, letter := range "dfghiMnRV" {
		if has(string(letter)) && (letter != 'i' || !key.Dictionary) {
			given += string(letter)
		}
	}
	if kinds > 1 {
		p.Fatalf("options '-%s' are incompatible", given)
	}
	if i := strings.IndexAny(given, "ghMnRV"); i >= 0 {
		key.Kind = given[i]
	}
}

// newRandom returns a generator, which the file of --random-source seeds if there is one.
func newRandom(p *proc.Proc, o *proc.Options) *rand.ChaCha8 {
	var seed [32]byte
	if option, given := o.Get("random-source"); given {
		in := p.MustInput(option.Value)
		if seed = sha256.Sum256(in.Take(4096)); in.Close() != nil {
			p.Fatalf("%s: read error: %v", quote.Curly(in.Name), in.Err)
		}
	} else {
		p.Random(seed[:])
	}
	return rand.NewChaCha8(seed)
}
