package summary

import (
	"iter"
	"strconv"
	"strings"
)

// A Path names a value by the way to it from a parameter or a result: a root, then steps
// separated by slashes. "p0/pkg.T.f/*" is what field f of the first parameter holds.
// The receiver is a parameter, and a closure's captured variables follow its parameters.
type Path string

// The steps that are not fields. All but Load lead to an address.
const (
	Load     = "*"   // the value at an address
	Every    = "[]"  // each element of a slice or map
	Some     = "[?]" // one element, which only run time knows
	Contents = "()"  // the object behind a handle
	added    = "[+"  // an element that the function adds
)

// Panicking stands for a parameter that no function has. It is not zero while a panic runs the deferred calls.
const Panicking Path = "p999"

// Param returns the path of the i'th parameter.
func Param(i int) Path { return Path("p" + strconv.Itoa(i)) }

// Result returns the path of the i'th result.
func Result(i int) Path { return Path("r" + strconv.Itoa(i)) }

// Added returns the step to the i'th element that a function adds to a collection.
func Added(i int) string { return added + strconv.Itoa(i) + "]" }

// IsAdded reports whether step was made by [Added].
func IsAdded(step string) bool { return strings.HasPrefix(step, added) }

// IsElement reports whether step leads to an element of a collection.
func IsElement(step string) bool { return strings.HasPrefix(step, "[") }

// IsField reports whether step leads to a field of a struct.
func IsField(step string) bool { return strings.Contains(step, ".") }

// Then returns p with one more step.
func (p Path) Then(step string) Path { return p + "/" + Path(step) }

// Root returns the index of the parameter or result at which p starts.
func (p Path) Root() (index int, isResult bool) {
	root, _, _ := strings.Cut(string(p), "/")
	index, _ = strconv.Atoi(root[1:]) // only Param and Result make roots
	return index, root[0] == 'r'
}

// InResult reports whether p starts at a result.
func (p Path) InResult() bool { return p[0] == 'r' }

// IsRoot reports whether p is a parameter or a result itself.
func (p Path) IsRoot() bool { return !strings.Contains(string(p), "/") }

// Steps yields the steps after the root.
func (p Path) Steps() iter.Seq[string] {
	_, rest, ok := strings.Cut(string(p), "/")
	if !ok {
		return func(func(string) bool) {}
	}
	return strings.SplitSeq(rest, "/")
}

// Split returns p without its last step, and that step. A root has none.
func (p Path) Split() (Path, string) {
	i := strings.LastIndexByte(string(p), '/')
	if i < 0 {
		return p, ""
	}
	return p[:i], string(p[i+1:])
}

// Within reports whether p is q or lies beyond it.
func (p Path) Within(q Path) bool {
	return strings.HasPrefix(string(p), string(q)) && (len(p) == len(q) || p[len(q)] == '/')
}

// Has reports whether one of p's steps is step.
func (p Path) Has(step string) bool {
	for s := range p.Steps() {
		if s == step {
			return true
		}
	}
	return false
}

// Fields returns the steps of p that lead to fields.
func (p Path) Fields() (fields []string) {
	for step := range p.Steps() {
		if IsField(step) {
			fields = append(fields, step)
		}
	}
	return fields
}

// FieldName returns the name of the field that step leads to, without its type's.
func FieldName(step string) string { return step[strings.LastIndexByte(step, '.')+1:] }
