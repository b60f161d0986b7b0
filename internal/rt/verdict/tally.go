package verdict

import (
	"math/bits"
	"time"

	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/live"
	"github.com/refleak/refleak/internal/rt/report"
	"github.com/refleak/refleak/internal/rt/resource"
)

// A tally adds up references that a report cannot tell apart.
type tally struct {
	total     int64
	groups    map[groupKey]*group
	order     []*group
	compacted int // the groups that forgetRareLabels last left

	lives map[lifeKey]bool

	// Neighbours in the list are mostly alike, so the last answer is kept.
	last       *group
	lastLabels *goruntime.Labels
}

// A fate is a verdict with its particulars.
type fate struct {
	verdict report.Verdict
	holder  *root          // of an indirect reference
	cycle   []callstack.ID // the stacks that form a cycle
}

type groupKey struct {
	stack   callstack.ID
	kind    resource.Kind
	typ     string
	verdict report.Verdict
	root    root
	test    Test
	labels  labelSet
	ageBits int
	// A report shows one history for a group, and the command chooses its line
	// by that. So counts are kept apart by the kind of their lives, and by the test at work.
	life   uint64
	during callstack.ID
	atWork string
}

type group struct {
	groupKey
	count, bytes int64
	born         int64 // of the oldest
	cycle        []callstack.ID
	history      *live.History
	holders      []*root
}

func newTally() *tally {
	return &tally{groups: map[groupKey]*group{}, lives: map[lifeKey]bool{}}
}

// add counts ref. References are kept apart by their age at now, in powers of
// two; with now zero they are not, so that the tally stays bounded over time.
func (t *tally) add(ref *reference, f fate, now int64) {
	ageBits := bits.Len64(uint64(max(0, now-ref.born) / int64(100*time.Millisecond)))
	var holder root
	test := ref.test()
	if f.holder != nil {
		// The test that leaked a root answers for what it holds.
		holder, test = *f.holder, f.holder.test
		holder.parent, holder.sharing = 0, false
	}
	life, during := t.lifeOf(ref, f)
	var atWork string
	if f.holder == nil {
		atWork = ref.testAtWork()
	}
	g := t.last
	if g == nil || g.atWork != atWork || g.life != life || g.during != during || g.stack != ref.stack || t.lastLabels != ref.labels || g.ageBits != ageBits ||
		g.typ != ref.typ || g.verdict != f.verdict || g.root != holder || g.test != test {
		g = t.find(groupKey{stack: ref.stack, kind: ref.kind, typ: ref.typ, verdict: f.verdict, root: holder, test: test, ageBits: ageBits, life: life, during: during, atWork: atWork}, ref, f.cycle)
		t.last, t.lastLabels = g, ref.labels
	}
	t.total += ref.count
	g.absorb(ref.count, ref.bytes, ref.born)
}

type lifeKey struct {
	life   uint64
	during callstack.ID
}

// lifeOf returns a hash of the stacks in the history of a count, and the test that was at work.
// Once the tally has seen very many, it returns zeros for new ones, and so stays bounded.
func (t *tally) lifeOf(ref *reference, f fate) (life uint64, during callstack.ID) {
	const maxLives = 1024
	if ref.history == nil {
		return 0, 0
	}
	if changes := ref.history.Changes; len(changes) > 1 && f.holder == nil {
		life = uint64(len(ref.holders))
		for _, c := range changes {
			life = (life ^ uint64(c.Stack)) * 0x9e3779b97f4a7c15
		}
	}
	key := lifeKey{life, ref.history.Changes[ref.change].During}
	if t.last != nil && key == (lifeKey{t.last.life, t.last.during}) || t.lives[key] {
		return key.life, key.during
	}
	if len(t.lives) == maxLives {
		return 0, 0
	}
	t.lives[key] = true
	return key.life, key.during
}

func (g *group) absorb(count, bytes, born int64) {
	g.count += count
	g.bytes += bytes
	g.born = min(g.born, born)
}

// all returns the groups, for a report.
func (t *tally) all() []*group { return withoutRareLabels(t.order) }

func (t *tally) find(key groupKey, ref *reference, cycle []callstack.ID) *group {
	if ref.labels != nil {
		key.labels = labelSetOf(ref.labels)
		t.forgetRareLabels()
	}
	g := t.groups[key]
	if g == nil {
		g = &group{groupKey: key, born: ref.born, cycle: cycle, history: ref.history.Clone(), holders: ref.holders}
		t.groups[key], t.order = g, append(t.order, g)
	}
	return g
}
