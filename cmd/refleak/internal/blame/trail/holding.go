package trail

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"hash/fnv"
	"maps"
	"path/filepath"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/refleak/refleak/internal/ownership"
	"github.com/refleak/refleak/internal/rt/report"
)

// Holdings returns what the functions that have been read do with references of the types, as a report names them.
// Only sources that a function releases at all are worth remembering: the others cannot get worse.
func (c *Code) Holdings(types []string) ownership.Holdings {
	c.readAll()
	all, carried := ownership.Holdings{}, c.carriersOf(types...)
	for _, b := range c.order {
		bySource := groupBySource(b.intakes(carried))
		for _, source := range slices.Sorted(maps.Keys(bySource)) {
			if holdings := holdingsOf(bySource[source]); total(holdings).Releases > 0 && b.file() != "" {
				all[b.file()] = append(all[b.file()], holdings...)
			}
		}
		for _, f := range b.fieldsReleased() {
			if carried.mayBe(f.typ) && b.file() != "" {
				all[b.file()] = append(all[b.file()], b.holdingOf(f))
			}
		}
	}
	return all
}

// file returns the function's file after its package's path, or "" for the initializer, which has none.
func (b *body) file() string {
	if !b.fn.Pos().IsValid() {
		return ""
	}
	return b.pkg.Types.Path() + "/" + filepath.Base(b.lineOf(b.fn.Pos()).file)
}

func (b *body) shortName() string { return b.fn.RelString(b.pkg.Types) }

// A Regression is a place that has lost a release since its holdings were recorded.
type Regression struct {
	// Lines get the reference. There are several if Field is set: then they are those that fill it.
	Lines []report.Frame
	Field string
	Clue  report.Clue
	// IsIncidental is set if all that is new is a return with an error, which a run may never take.
	IsIncidental bool
	// Receives is set if the reference may have been taken elsewhere.
	Receives bool
	fault    Fault
}

// Has reports whether f is one of r's lines.
func (r Regression) Has(f report.Frame) bool {
	return slices.ContainsFunc(r.Lines, func(line report.Frame) bool { return line.File == f.File && line.Line == f.Line })
}

// Regressions compares the functions that have been edited with what they once did with references of a type.
func (c *Code) Regressions(typ string, known ownership.Holdings) (found []Regression) {
	c.readAll()
	carried := c.carriersOf(typ)
	for _, b := range c.order {
		before, name := map[string][]ownership.Holding{}, b.shortName()
		for _, h := range known[b.file()] {
			if h.Function == name && h.Digest != b.digest() {
				before[h.Source] = append(before[h.Source], h)
			}
		}
		if len(before) > 0 {
			found = append(found, b.regressions(before, carried)...)
		}
	}
	return found
}

func (b *body) regressions(before map[string][]ownership.Holding, carried carriers) []Regression {
	var ofIntakes, ofFields []Regression
	now := groupBySource(b.intakes(carried))
	for _, source := range slices.Sorted(maps.Keys(before)) {
		if f := b.fields[source]; f == nil {
			ofIntakes = append(ofIntakes, compare(before[source], now[source])...)
		} else if carried.mayBe(f.typ) && b.holdingOf(f).HasLostRelease(before[source][0]) {
			ofFields = append(ofFields, b.fieldRegression(f, carried))
		}
	}
	// What has gone from "x.buf.Retain(); x.buf.Release()" is not the field's own release.
	if len(ofIntakes) == 0 {
		return ofFields
	}
	// Where a wrapper is no longer closed, what was passed to it only follows from that.
	if slices.ContainsFunc(ofIntakes, func(r Regression) bool { return r.fault == Abandoned }) {
		return slices.DeleteFunc(ofIntakes, func(r Regression) bool { return r.fault == PassedOn })
	}
	return ofIntakes
}

// compare compares a function's intakes from one source with what they were, one by one.
// If some have been added or removed, or have only changed places, it cannot tell.
func compare(was []ownership.Holding, intakes []*intake) (found []Regression) {
	is := holdingsOf(intakes)
	if len(is) != len(was) || !total(is).HasLostRelease(total(was)) && total(is).Omissions <= total(was).Omissions {
		return nil
	}
	for i, in := range intakes {
		exits := in.exitsPast(in.settling(returns))
		lost := is[i].HasLostRelease(was[i]) && (len(exits) > 0 || in.by == asRetain && is[i].Releases == 0)
		if !lost && is[i].Omissions <= was[i].Omissions {
			continue
		}
		c := in.trail().judgeKeeper(&in.stop)
		if !c.Fault.IsExplained() && (c.Fault != PassedOn || is[i].Releases > 0) && len(exits) > 0 {
			c = in.trail().dropped(&in.stop, Dropped, exits)
		}
		c.Clue.Text = cmp.Or(c.Clue.Text, in.name(in.trail())+" no longer releases it")
		found = append(found, Regression{
			Lines: []report.Frame{in.line()}, Clue: c.Clue, fault: c.Fault,
			IsIncidental: !lost && in.judge().Fault == DroppedOnError, Receives: in.by != asRetain,
		})
	}
	return found
}

func (b *body) fieldRegression(f *field, carried carriers) Regression {
	releaser := b.frameAt(b.fn.Pos(), frameOf(b.fn))
	text := "it was stored in " + f.String() + ", which has lost a release in " + report.ShortFunction(releaser.Function)
	r := Regression{Field: f.name, Clue: report.Clue{Text: text, At: releaser}, Receives: true}
	for _, filler := range b.order {
		if !slices.ContainsFunc(filler.moves, func(m move) bool { return m.to.path.nearest() == f.name && m.isOwnWork() }) {
			continue
		}
		for _, in := range filler.intakes(carried) {
			if in.holders.find(func(h holder) bool { return h.by != nil && h.path.nearest() == f.name }) != nil {
				r.Lines = append(r.Lines, in.line())
			}
		}
	}
	return r
}

func groupBySource(intakes []*intake) map[string][]*intake {
	groups := map[string][]*intake{}
	for _, in := range intakes {
		groups[in.source] = append(groups[in.source], in)
	}
	return groups
}

func holdingsOf(intakes []*intake) (holdings []ownership.Holding) {
	for _, in := range intakes {
		h := ownership.Holding{Function: in.shortName(), Digest: in.digest(), Source: in.source, Omissions: len(in.drops())}
		for _, how := range in.endings() {
			if how == released {
				h.Releases++
			} else {
				h.Transfers++
			}
		}
		holdings = append(holdings, h)
	}
	return holdings
}

func total(holdings []ownership.Holding) (sum ownership.Holding) {
	for _, h := range holdings {
		sum.Releases, sum.Transfers, sum.Omissions = sum.Releases+h.Releases, sum.Transfers+h.Transfers, sum.Omissions+h.Omissions
	}
	return sum
}

// fieldOf returns the field whose reference u gives up, or nil.
func (b *body) fieldOf(u use) *field {
	if h := b.backward(u.place).find(func(h holder) bool { return h.path != "" }); h != nil {
		return b.fields[h.path.nearest()]
	}
	return nil
}

// fieldsReleased returns the fields that the function releases by itself. A channel's values are its intakes.
func (b *body) fieldsReleased() (fields []*field) {
	for _, u := range b.uses {
		if f := b.fieldOf(u); u.releases && f != nil && !slices.Contains(fields, f) {
			if _, isChannel := f.typ.Underlying().(*types.Chan); !isChannel {
				fields = append(fields, f)
			}
		}
	}
	return fields
}

// holdingOf returns what the function does with a field. A call that leads to its release is a transfer.
func (b *body) holdingOf(f *field) ownership.Holding {
	h := ownership.Holding{Function: b.shortName(), Digest: b.digest(), Source: f.name}
	direct := map[ssa.Instruction]bool{}
	for _, u := range b.uses {
		if b.fieldOf(u) != f {
			continue
		}
		if direct[u.at] = true; u.releases {
			h.Releases++
		} else {
			h.Transfers++
		}
	}
	eachInstruction(b.fn, func(instr ssa.Instruction) {
		if call, ok := instr.(ssa.CallInstruction); ok && !direct[instr] && calleeOf(call.Common()) != nil && b.closes([]*types.Func{calleeOf(call.Common())}, f) {
			h.Transfers++
		}
	})
	return h
}

// digest returns a hash of the function's syntax, which neither comments nor spacing change.
func (b *body) digest() string {
	if b.hash == "" && b.fn.Syntax() != nil {
		hash := fnv.New32a()
		ast.Inspect(b.fn.Syntax(), func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.CommentGroup:
				return false
			case *ast.Ident:
				fmt.Fprint(hash, n.Name)
			default:
				fmt.Fprintf(hash, "%T", n)
			}
			return true
		})
		b.hash = fmt.Sprintf("%08x", hash.Sum32())
	}
	return b.hash
}
