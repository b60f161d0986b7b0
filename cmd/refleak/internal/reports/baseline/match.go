package baseline

import (
	"regexp"
	"strings"
)

// Known reports which of found are in the baseline.
func (b *Baseline) Known(tool Tool, found []Leak) []bool {
	known := make([]bool, len(found))
	for i, entry := range b.match(tool, found) {
		known[i] = entry != nil
	}
	return known
}

// match returns the entry for each of found, or nil. An entry serves one line.
func (b *Baseline) match(tool Tool, found []Leak) []*Leak {
	type key struct{ function, kind string }
	entries := map[key][]*Leak{}
	for _, l := range b.Leaks[tool] {
		l = l.normal()
		k := key{l.Function, l.Kind}
		entries[k] = append(entries[k], &l)
	}
	matched := make([]*Leak, len(found))
	served := map[*Leak]int{}
	// Equal code goes first, so that an entry without code takes what is left.
	for _, exact := range []bool{true, false} {
		for i, l := range found {
			if matched[i] != nil {
				continue
			}
			l = l.normal()
			for _, e := range entries[key{l.Function, l.Kind}] {
				line, taken := served[e]
				free := !taken || line == l.Line && tool == Runtime
				sameCode := e.Code == l.Code || !exact && (e.Code == "" || l.Code == "")
				if free && sameCode && (e.Via == "" || strings.HasPrefix(l.Via+viaSeparator, e.Via+viaSeparator)) {
					matched[i], served[e] = e, l.Line
					break
				}
			}
		}
	}
	return matched
}

// The compiler numbers closures and init functions in source order.
var ordinals = regexp.MustCompile(`(\.func|\.gowrap|\.deferwrap|-range|\.init\.|\$)\d+(\.\d+)*`)

// normal removes what changes when code is moved or reformatted.
func (l Leak) normal() Leak {
	l.Function = ordinals.ReplaceAllString(l.Function, "$1")
	l.Via = ordinals.ReplaceAllString(l.Via, "$1")
	l.Code = withoutComment(l.Code)
	return l
}

func withoutComment(code string) string {
	if before, _, ok := strings.Cut(code, " //"); ok && strings.Count(before, `"`)%2 == 0 {
		code = before
	}
	return strings.Join(strings.Fields(code), " ")
}
