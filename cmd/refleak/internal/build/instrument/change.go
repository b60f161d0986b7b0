package instrument

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/refleak/refleak/internal/convention/typekind"
)

// This file rewrites the statements and calls that change a count:
//
//	x.refs.Add(n)                 _refleak.Atomic[int32](&_refleak0, x, &x.refs).Add(n)
//	atomic.AddInt64(&x.refs, n)   _refleak.Atomic[int64](&_refleak0, x, &x.refs).Add(n)
//	x.refs++                      _refleak.Plain(&_refleak0, x, &x.refs).Add(1)

// atomicMethods has the signature of each method of probe.AtomicCounter that
// can stand in for the method of that name on an atomic integer.
var atomicMethods = map[string]string{
	"Add": "N>N", "Sub": "N>N", "Inc": ">N", "Dec": ">N", "Store": "N>", "Swap": "N>N",
	"CompareAndSwap": "N,N>bool", "CAS": "N,N>bool", "RacyAdd": "N>N", "RacyStore": "N>",
}

var atomicFunctions = regexp.MustCompile(`^(Add|Store|Swap|CompareAndSwap|Load)(Int32|Int64|Uint32|Uint64|Uintptr)$`)

func isAtomic(pkg *types.Package) bool { return strings.Contains(path.Base(pkg.Path()), "atomic") }

// arguments starts the arguments of probe.Atomic or probe.Plain, up to the address.
func (m mention) arguments() string { return "(&" + m.variable + ", " + m.object + ", " }

// qualify ends those arguments, and says what is unusual about the change, whose operands are given.
func (r *rewriter) qualify(change ast.Node, c *counter, operands ...ast.Expr) string {
	if slices.ContainsFunc(operands, r.isMark) {
		return ").Marking()"
	}
	return ")" + r.withinRelease(change, c)
}

// isMark reports whether e is a constant too large to be a number of references:
// a flag, or a value for objects that are dead or immortal.
func (r *rewriter) isMark(e ast.Expr) bool {
	const least = 256
	value := r.pkg.Info.Types[e].Value
	if value == nil {
		return false
	}
	// As at run time, only the lower half counts, and has a sign.
	low, _ := constant.Uint64Val(constant.BinaryOp(constant.ToInt(value), token.AND, constant.MakeUint64(math.MaxUint32)))
	return int32(low) >= least || int32(low) <= -least
}

func (r *rewriter) atomicMethod(method *ast.SelectorExpr, parent ast.Node) {
	selection := r.pkg.Info.Selections[method]
	if selection == nil || selection.Kind() != types.MethodVal {
		return
	}
	fn := selection.Obj().(*types.Func)
	m, field, ok := r.receiver(method, selection)
	if !ok || fn.Pkg() == r.pkg.Types || !isAtomic(fn.Pkg()) {
		return // the methods of a count with a type of its own are rewritten inside
	}
	if atomicMethods[fn.Name()] != shape(fn.Signature(), m.integer) {
		if !strings.HasSuffix(fn.Name(), "Load") && fn.Name() != "String" {
			r.gap(method, m.counter, "calls "+fn.Name()+" on")
		}
		return
	}
	address := "&"
	if field.isPointer {
		address = ""
	}
	var operands []ast.Expr
	if call, ok := parent.(*ast.CallExpr); ok && call.Fun == method {
		operands = call.Args
	}
	closing := field.suffix + r.qualify(method, m.counter, operands...)
	r.wrap(method.X, fmt.Sprintf("%s.Atomic[%s]%s%s", alias, m.integer, m.arguments(), address), closing)
}

// A receiverField completes a method's operand to the counter that the method is called on.
type receiverField struct {
	suffix    string // the embedded fields that the source leaves out
	isPointer bool
}

func (r *rewriter) receiver(method *ast.SelectorExpr, selection *types.Selection) (mention, receiverField, bool) {
	t, embedded := selection.Recv(), selection.Index()[:len(selection.Index())-1]
	if len(embedded) == 0 {
		m, ok := r.mentioned(method.X)
		return m, receiverField{isPointer: pointee(t) != nil}, ok
	}
	var suffix string
	var c *counter
	for _, index := range embedded {
		field := typekind.Deref(t).Underlying().(*types.Struct).Field(index)
		suffix, t, c = suffix+"."+field.Name(), field.Type(), r.counters.fields[field.Origin()]
	}
	m := mention{c, "nil"}
	if c == nil {
		outer, ok := r.mentioned(method.X)
		if !ok {
			return m, receiverField{}, false
		}
		m = outer
	} else if pointee(selection.Recv()) != nil && r.repeatable(method.X) {
		m.object = r.text(method.X)
	}
	return m, receiverField{suffix, pointee(t) != nil}, true
}

// shape spells a signature as atomicMethods does.
func shape(signature *types.Signature, integer string) string {
	spell := func(vars *types.Tuple) string {
		var names []string
		for v := range vars.Variables() {
			names = append(names, strings.Replace(v.Type().String(), integer, "N", 1))
		}
		return strings.Join(names, ",")
	}
	return spell(signature.Params()) + ">" + spell(signature.Results())
}

func (r *rewriter) atomicFunction(call *ast.CallExpr) {
	fn := typeutil.StaticCallee(r.pkg.Info, call)
	if fn == nil || fn.Pkg() == nil || fn.Pkg().Path() != "sync/atomic" {
		return
	}
	name := atomicFunctions.FindStringSubmatch(fn.Name())
	if name == nil {
		return
	}
	m, ok := r.mentioned(call.Args[0])
	if !ok || name[1] == "Load" || len(call.Args) < 2 {
		return
	}
	r.tail = append(r.tail, "var _ = "+r.text(call.Fun)) // the import may have no other use
	closing := r.qualify(call, m.counter, call.Args[1:]...)
	r.replace(call.Pos(), call.Args[0].Pos(), fmt.Sprintf("%s.Atomic[%s]%s", alias, strings.ToLower(name[2]), m.arguments()))
	r.replace(call.Args[0].End(), call.Args[1].Pos(), closing+"."+name[1]+"(")
}

func (r *rewriter) incDec(s *ast.IncDecStmt) {
	if m, ok := r.plain(s.X); ok {
		closing := r.qualify(s, m.counter)
		r.before(s.X, alias+".Plain"+m.arguments()+"&")
		r.replace(s.X.End(), s.End(), closing+map[token.Token]string{token.INC: ".Add(1)", token.DEC: ".Sub(1)"}[s.Tok])
	}
}

func (r *rewriter) assignToCounter(s *ast.AssignStmt) {
	for _, target := range s.Lhs {
		m, ok := r.plain(target)
		if !ok {
			continue
		}
		method := map[token.Token]string{token.ASSIGN: "Store", token.ADD_ASSIGN: "Add", token.SUB_ASSIGN: "Sub"}[s.Tok]
		if _, receives := ast.Unparen(s.Rhs[0]).(*ast.UnaryExpr); method == "" || len(s.Lhs) > 1 || receives && !r.repeatable(s.Rhs[0]) {
			r.gap(s, m.counter, "has an unusual assignment to")
			continue
		}
		closing := r.qualify(s, m.counter, s.Rhs[0])
		r.before(target, alias+".Plain"+m.arguments()+"&")
		r.replace(target.End(), s.Rhs[0].Pos(), closing+"."+method+"(")
		r.after(s.Rhs[0], ")")
	}
}

// plain finds the counter that e is, if e is an ordinary integer.
func (r *rewriter) plain(e ast.Expr) (mention, bool) {
	if basic, ok := r.typeOf(e).Underlying().(*types.Basic); !ok || basic.Info()&types.IsInteger == 0 {
		return mention{}, false
	}
	return r.mentioned(e)
}

// addressOfCounter notes an address that may be used to change the count out of sight.
func (r *rewriter) addressOfCounter(e *ast.UnaryExpr) {
	if e.Op != token.AND || r.handled[e] {
		return
	}
	if m, ok := r.mentioned(e); ok {
		r.gap(e, m.counter, "takes the address of")
	}
}
