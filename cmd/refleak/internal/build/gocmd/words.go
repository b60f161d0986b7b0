package gocmd

import (
	"fmt"
	"strings"
)

const spaces = " \t\r\n"

// Split cuts s into words as the go command cuts GOFLAGS, -toolexec and -exec:
// at spaces, unless a word starts with a quote. There are no escapes.
func Split(s string) ([]string, error) {
	var words []string
	for rest := strings.TrimLeft(s, spaces); rest != ""; rest = strings.TrimLeft(rest, spaces) {
		var word string
		if quote := rest[:1]; quote == `"` || quote == "'" {
			var closed bool
			if word, rest, closed = strings.Cut(rest[1:], quote); !closed {
				return nil, fmt.Errorf("unterminated %s in %s", quote, s)
			}
		} else if end := strings.IndexAny(rest, spaces); end >= 0 {
			word, rest = rest[:end], rest[end:]
		} else {
			word, rest = rest, ""
		}
		words = append(words, word)
	}
	return words, nil
}

// Quote spells word so that Split leaves it whole.
func Quote(word string) string {
	if strings.Contains(word, "'") {
		return `"` + word + `"`
	}
	return "'" + word + "'"
}
