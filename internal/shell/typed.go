package shell

import (
	"slices"
	"strings"
)

// A TypedWord is the word that a person is in the middle of.
type TypedWord struct {
	Text      string // so far, without its quoting
	Quote     string // that is open at its end: ', " or none
	IsCommand bool   // it stands where a command's name does
}

// LastWord returns the word that an unfinished line ends in. The lexer cannot, as it takes only whole words.
func LastWord(line string) TypedWord {
	word := TypedWord{IsCommand: true}
	var text []byte
	start := 0 // of the word in line; the = of an option or an assignment begins a new text, but no new word
	for i := 0; i < len(line); i++ {
		char := line[i : i+1]
		escapes := char == `\` && i+1 < len(line) && (word.Quote == "" || word.Quote == `"` && strings.Contains("\"\\$`", line[i+1:i+2]))
		switch {
		case escapes:
			i++
			text = append(text, line[i])
		case char == word.Quote:
			word.Quote = ""
		case word.Quote != "":
			text = append(text, line[i])
		case char == "'" || char == `"`:
			word.Quote = char
		case char == "=":
			text = nil
		case strings.Contains(" \t\n;|&()<>`", char):
			word.IsCommand = commandFollows(word.IsCommand, line[start:i], char)
			text = nil
			start = i + 1
		default:
			text = append(text, line[i])
		}
	}
	word.Text = string(text)
	word.IsCommand = word.IsCommand && !strings.Contains(line[start:], "=")
	return word
}

// commandFollows tells from a word and the character that ended it whether a command's name comes next.
func commandFollows(wasCommand bool, word, end string) bool {
	if end != " " && end != "\t" {
		return !strings.Contains("<>)", end)
	}
	leadsIn := []string{"", "!", "{", "if", "then", "elif", "else", "while", "until", "do", "time"}
	return wasCommand && (slices.Contains(leadsIn, word) || strings.Contains(word, "="))
}
