package live

// The record of a count that moves stays in the list when its address is freed, for a copy to
// claim. A program that leaks such objects for ever must not grow on their account. So
// after the first few thousand, one record stands for all that only their labels tell apart.

const maxStale = 4096

// twins are the stale records that one stands for, until it is gone from its field's list.
type twins struct {
	others int64
	gone   bool
}

//go:norace
func (r *record) twins() int64 {
	if t := r.extra().twins; t != nil {
		return t.others
	}
	return 0
}

type staleKind struct {
	class           *class
	life            uint64
	balance, exempt int64
	state           state
	fate            any
}

func (r *record) staleKind() staleKind {
	return staleKind{r.class, r.lifeHash(), r.balance, r.extra().exempt, r.state &^ retired, r.extra().fate}
}

// SetFate notes what a check has found of a count that Remove left in the list. It
// returns false for any other member. Fates must be comparable, and equal if they are alike.
func (m *Member) SetFate(fate func() any) (stays bool) {
	if f := m.movingField(); f != nil {
		note := fate()
		f.read(func() {
			m.withRecord(func(s *countShard, r *record) {
				if r.more().fate = note; r.is(stale) && f.stale > maxStale && f.addTwin(r) {
					s.retire(r)
				}
			})
		})
	}
	return m.moves
}

// addTwin has an earlier record stand for r too, if there is one of its kind.
func (f *field) addTwin(r *record) (added bool) {
	kind := r.staleKind()
	if t := f.twins[kind]; t != nil && !t.gone {
		t.others++
		return true
	}
	if f.twins == nil {
		f.twins = map[staleKind]*twins{}
	}
	r.rare.twins = new(twins)
	f.twins[kind] = r.rare.twins
	return false
}
