package instrument

import (
	"go/ast"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/refleak/refleak/internal/convention"
	"github.com/refleak/refleak/internal/convention/typekind"
)

// A place is where a struct has a counter.
type place struct {
	counter *convention.Counter
	fields  []*types.Var
	indices []string
	// indirect is set if the last field only points to the count.
	indirect bool
}

// placesIn returns those of a value of type t.
func (p *packageRewriter) placesIn(t types.Type) (places []place) {
	if c := p.counters.OfType(t); c != nil {
		return []place{{counter: c}}
	}
	s, ok := t.Underlying().(*types.Struct)
	for i := 0; ok && i < s.NumFields(); i++ {
		field := s.Field(i)
		inner := []place{{counter: p.counters.OfField(field), indirect: typekind.IsPointer(field.Type())}}
		if inner[0].counter == nil {
			inner = p.placesIn(field.Type())
		}
		for _, place := range inner {
			place.fields = slices.Concat([]*types.Var{field.Origin()}, place.fields)
			place.indices = slices.Concat([]string{strconv.Itoa(i)}, place.indices)
			places = append(places, place)
		}
	}
	return places
}

// countsIn returns the places of a struct that are within its own memory, and can be read.
func (p *packageRewriter) countsIn(t types.Type) []place {
	return slices.DeleteFunc(p.placesIn(t), func(p place) bool { return p.indirect || len(p.fields) == 0 || p.counter.Size == 0 })
}

// locate returns the arguments of a hook that say where in an object the count is.
func (p *packageRewriter) locate(place place) string {
	return p.field(place.counter) + ", " + strconv.Quote(strings.Join(place.indices, "."))
}

// calls returns the text around an operand that passes it through a hook, once for each place.
func (p *packageRewriter) calls(hook string, places []place, more ...string) (opening, closing string) {
	for _, place := range places {
		opening += alias + "." + hook + "("
		closing += ", " + strings.Join(append([]string{p.locate(place)}, more...), ", ") + ")"
	}
	return opening, closing
}

// pass wraps the operand in those calls.
func (r *rewriter) pass(operand ast.Expr, hook string, places []place, more ...string) {
	if len(places) > 0 {
		opening, closing := r.calls(hook, places, more...)
		r.wrap(operand, opening, closing)
	}
}

// startingAtOne returns those of the places where a zero value has a reference.
func startingAtOne(places []place) []place {
	return slices.DeleteFunc(places, func(p place) bool { return !p.counter.ZeroIsOne })
}
