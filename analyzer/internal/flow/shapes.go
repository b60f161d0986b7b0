package flow

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// longLoop is the constant number of turns from which deferred calls are a pile.
const longLoop = 1000

// IsRange reports whether the loop ranges over a slice, an array or a map.
func (l *Loop) IsRange() bool {
	return l.Head.Comment == "rangeindex.loop" || l.Head.Comment == "rangeiter.loop"
}

// Long reports whether the loop may go on for much longer than any data in memory is large:
// it waits on a channel or a condition, or counts to a large constant.
func (g *Graph) Long(l *Loop) bool {
	if l.IsRange() {
		return false
	}
	for _, b := range g.Order[l.Start:l.End] {
		branch, ok := b.Instrs[len(b.Instrs)-1].(*ssa.If)
		if !ok || g.Holds(l, b.Succs[0]) == g.Holds(l, b.Succs[1]) {
			continue
		}
		test, ok := branch.Cond.(*ssa.BinOp)
		if !ok || test.Op == token.EQL || test.Op == token.NEQ || g.Varies(test.X) != l {
			continue
		}
		bound, ok := test.Y.(*ssa.Const)
		return ok && bound.Value != nil && constant.Compare(bound.Value, token.GEQ, constant.MakeInt64(longLoop))
	}
	return true
}

// Varies returns the loop that steps v through its values, if v is a loop's index or
// key, or is computed from one.
func (g *Graph) Varies(v ssa.Value) *Loop {
	switch v := v.(type) {
	case *ssa.Phi:
		if l := g.Loop(v.Block()); l != nil && l.Head == v.Block() {
			return l
		}
	case *ssa.BinOp:
		if _, ok := v.X.(*ssa.BinOp); ok && !isConst(v.Y) {
			return g.Varies(v.Y) // only one side is followed, which keeps this linear
		}
		if l := g.Varies(v.X); l != nil {
			return l
		}
		return g.Varies(v.Y)
	case *ssa.Convert:
		return g.Varies(v.X)
	case *ssa.Extract:
		if next, ok := v.Tuple.(*ssa.Next); ok {
			return g.Loop(next.Block())
		}
	}
	return nil
}

func isConst(v ssa.Value) bool {
	_, ok := v.(*ssa.Const)
	return ok
}

// Entered returns the loop whose first turn the branch that ends b decides on, or nil.
// The branch is true when the loop runs.
func (g *Graph) Entered(b *ssa.BasicBlock) *Loop {
	l := g.Loop(b.Succs[0])
	switch {
	case l == nil || g.Holds(l, b.Succs[1]):
		return nil
	case l.Head == b && !strings.HasSuffix(b.Comment, ".body"):
		return l
	case l.Head == b.Succs[0] && l.Head.Comment == "rangeint.body" && !g.Holds(l, b):
		return l // a range over an integer is tested before its first turn and after each
	}
	return nil
}

// Visits reports whether the loop steps through a collection whose elements satisfy wanted.
func (g *Graph) Visits(l *Loop, wanted func(types.Type) bool) bool {
	for _, b := range g.Order[l.Start:l.End] {
		for _, instr := range b.Instrs {
			var collection, index ssa.Value
			switch instr := instr.(type) {
			case *ssa.IndexAddr:
				collection, index = instr.X, instr.Index
			case *ssa.Index:
				collection, index = instr.X, instr.Index
			case *ssa.Lookup:
				collection, index = instr.X, instr.Index
			case *ssa.Next:
				if b == l.Head && wanted(instr.Iter.(*ssa.Range).X.Type()) {
					return true
				}
			}
			if collection != nil && g.within(l, index) && wanted(collection.Type()) {
				return true
			}
		}
	}
	return false
}

// Drains reports whether the loop calls a method on a container from outside it, and the
// container and the result satisfy wanted, as in "for !q.Empty() { q.Pop() }".
func (g *Graph) Drains(l *Loop, wanted func(container, result types.Type) bool) bool {
	for _, b := range g.Order[l.Start+1 : l.End] {
		for _, instr := range b.Instrs {
			call, ok := instr.(*ssa.Call)
			if !ok || call.Call.IsInvoke() || call.Call.Signature().Recv() == nil {
				continue
			}
			if container := call.Call.Args[0]; !g.within(l, container) && wanted(container.Type(), call.Type()) && uses(l.Head, container) {
				return true
			}
		}
	}
	return false
}

func uses(b *ssa.BasicBlock, v ssa.Value) bool {
	return v.Referrers() != nil && slices.ContainsFunc(*v.Referrers(), func(user ssa.Instruction) bool { return user.Block() == b })
}

// within reports whether v is computed anew in each turn of the loop.
func (g *Graph) within(l *Loop, v ssa.Value) bool {
	def, ok := v.(ssa.Instruction)
	return ok && g.Holds(l, def.Block())
}

// NilGuard recognises "if x != nil { x.M(); x = nil }" at the end of b, where the guarded
// block is the successor with the given index, and returns whether that block does
// nothing when x is nil. Such a test need not fork a path.
func NilGuard(b *ssa.BasicBlock, guarded int, x ssa.Value) bool {
	body, after := b.Succs[guarded], b.Succs[1-guarded]
	if len(body.Preds) != 1 || len(body.Succs) != 1 || body.Succs[0] != after {
		return false
	}
	for _, instr := range after.Instrs {
		phi, ok := instr.(*ssa.Phi)
		if !ok {
			break
		}
		if phi.Edges[slices.Index(after.Preds, b)] != phi.Edges[slices.Index(after.Preds, body)] {
			return false
		}
	}
	for _, instr := range body.Instrs {
		switch instr := instr.(type) {
		case *ssa.FieldAddr, *ssa.Field, *ssa.IndexAddr, *ssa.Jump:
		case *ssa.UnOp:
			if instr.Op != token.MUL {
				return false
			}
		case *ssa.Store:
			load, ok := x.(*ssa.UnOp)
			if zero, isConst := instr.Val.(*ssa.Const); !ok || !isConst || zero.Value != nil || !sameExpr(load.X, instr.Addr) {
				return false
			}
		case ssa.CallInstruction:
			if v := instr.Value(); v != nil && len(*v.Referrers()) > 0 || !sameExpr(x, receiver(instr.Common())) {
				return false
			}
		default:
			return false
		}
	}
	return true
}

// receiver returns the value whose method is called, before any embedded fields are selected.
func receiver(call *ssa.CallCommon) ssa.Value {
	if call.IsInvoke() || call.Signature().Recv() == nil {
		return call.Value
	}
	v := call.Args[0]
	for {
		field, ok := v.(*ssa.FieldAddr)
		if !ok {
			return v
		}
		v = field.X
	}
}

// SameReceiver reports whether two calls are of methods of the same expression.
func SameReceiver(a, b *ssa.Call) bool { return sameExpr(receiver(a.Common()), receiver(b.Common())) }

// sameExpr reports whether two values are the same expression, evaluated twice.
func sameExpr(a, b ssa.Value) bool {
	switch a := a.(type) {
	case *ssa.UnOp:
		b, ok := b.(*ssa.UnOp)
		return ok && a.Op == token.MUL && b.Op == token.MUL && sameExpr(a.X, b.X)
	case *ssa.FieldAddr:
		b, ok := b.(*ssa.FieldAddr)
		return ok && a.Field == b.Field && sameExpr(a.X, b.X)
	case *ssa.Field:
		b, ok := b.(*ssa.Field)
		return ok && a.Field == b.Field && sameExpr(a.X, b.X)
	case *ssa.IndexAddr:
		b, ok := b.(*ssa.IndexAddr)
		return ok && sameExpr(a.Index, b.Index) && sameExpr(a.X, b.X)
	case *ssa.Const:
		b, ok := b.(*ssa.Const)
		return ok && a.Value == b.Value
	}
	return a == b
}

// Access reports how the memory at an address, or in its fields, is used.
// An address that is passed on counts as read.
func Access(addr ssa.Value) (read, written bool) {
	for _, user := range *addr.Referrers() {
		switch user := user.(type) {
		case *ssa.Store:
			written = written || user.Addr == addr
			read = read || user.Addr != addr
		case *ssa.FieldAddr:
			r, w := Access(user)
			read, written = read || r, written || w
		default:
			read = true
		}
	}
	return read, written
}

// FollowsLock reports whether a lock is taken before instr in its block.
func FollowsLock(instr ssa.Instruction) bool {
	instrs := instr.Block().Instrs
	return slices.ContainsFunc(instrs[:slices.Index(instrs, instr)], func(earlier ssa.Instruction) bool {
		call, ok := earlier.(*ssa.Call)
		return ok && call.Call.StaticCallee() != nil && call.Call.StaticCallee().Name() == "Lock"
	})
}

// PicksTurn reports whether the branch, inside a loop, compares the loop's counter for equality.
func (g *Graph) PicksTurn(branch *ssa.If) bool {
	test, ok := branch.Cond.(*ssa.BinOp)
	if !ok || test.Op != token.EQL && test.Op != token.NEQ {
		return false
	}
	basic, ok := test.X.Type().Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsInteger != 0 && (g.Varies(test.X) != nil || g.Varies(test.Y) != nil)
}

// SkipsAssertion recognises "if debug && cond { panic(...) }", with a constant for debug.
func SkipsAssertion(branch *ssa.If) bool {
	test, after := branch.Block().Succs[0], branch.Block().Succs[1]
	if !isConst(branch.Cond) || len(test.Succs) != 2 || test.Succs[1] != after {
		return false
	}
	_, panics := test.Succs[0].Instrs[len(test.Succs[0].Instrs)-1].(*ssa.Panic)
	return panics
}
