package shell

import (
	"strconv"
	"strings"
)

func builtinGetopts(sh *shell, args []string) int {
	if len(args) < 3 {
		return sh.usage("getopts")
	}
	spec, silent := strings.CutPrefix(args[1], ":")
	name, words := args[2], args[3:]
	if len(words) == 0 {
		words = sh.args
	}
	index, _ := parseInt(sh.get("OPTIND"))
	index, offset := max(index, 1), sh.optOffset
	finish := func(letter string, status int) int {
		sh.set("OPTIND", strconv.Itoa(index))
		if sh.optOffset = offset; !isName(name) {
			return sh.errorf("getopts: `%s': not a valid identifier", name)
		}
		if !sh.set(name, strings.Clone(letter)) {
			return 2
		}
		return status
	}
	sh.unset("OPTARG")
	if index > len(words) {
		index, offset = len(words)+1, 0
		return finish("?", 1)
	}
	word := words[index-1]
	if offset == 0 || offset >= len(word) {
		if offset = 0; word == "--" {
			index++
		}
		if word == "--" || len(word) < 2 || word[0] != '-' {
			return finish("?", 1)
		}
		offset = 1
	}
	letter, rest := word[offset:offset+1], word[offset+1:]
	at := strings.Index(spec, letter)
	takesValue := at >= 0 && byteAt(spec, at+1) == ':'
	if offset++; rest == "" || takesValue {
		index, offset = index+1, 0
	}
	complain := func(message, answer string) int {
		if silent {
			sh.set("OPTARG", strings.Clone(letter))
			return finish(answer, 0)
		} else if sh.get("OPTERR") != "0" {
			sh.printError(sh.name + ": " + message + " -- " + letter + "\n")
		}
		return finish("?", 0)
	}
	switch {
	case at < 0 || letter == ":":
		return complain("illegal option", "?")
	case takesValue && rest != "":
		sh.set("OPTARG", rest)
	case takesValue && index > len(words):
		return complain("option requires an argument", ":")
	case takesValue:
		sh.set("OPTARG", words[index-1])
		index++
	}
	return finish(letter, 0)
}
