package instrument

import (
	"go/ast"
	"go/types"
	"strconv"
)

// A place is where a struct holds a counter within its own memory.
type place struct {
	*counter
	path []int // field indices
}

func (cs *counters) within(t types.Type) []place {
	s, ok := t.Underlying().(*types.Struct)
	if !ok {
		return nil
	}
	var places []place
	for i := range s.NumFields() {
		field := s.Field(i)
		if c := cs.fields[field.Origin()]; c != nil {
			if pointee(field.Type()) == nil {
				places = append(places, place{c, []int{i}})
			}
			continue
		}
		for _, p := range cs.within(field.Type()) {
			places = append(places, place{p.counter, append([]int{i}, p.path...)})
		}
	}
	return places
}

// calls returns the text around an operand that passes it through the probe's
// function, once for each place.
func calls(function string, places []place) (opening, closing string) {
	for _, p := range places {
		opening += alias + "." + function + "("
		closing += ", &" + p.variable
		for _, index := range p.path {
			closing += ", " + strconv.Itoa(index)
		}
		closing += ")"
	}
	return opening, closing
}

func (r *rewriter) pass(operand ast.Expr, function string, places []place) {
	if len(places) > 0 {
		opening, closing := calls(function, places)
		r.wrap(operand, opening, closing)
	}
}
