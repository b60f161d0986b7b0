package report

import (
	"cmp"
	"slices"
	"strings"
)

// Portable returns f without its folder, which differs between builds of the
// same code. Lines are compared in this form.
func Portable(f Frame) Frame {
	f.File = f.File[strings.LastIndexByte(f.File, '/')+1:]
	return f
}

// A Key is equal for the sites that a report shows as one.
type Key struct {
	site, root Frame
	typ        string
	verdict    Verdict
	overdue    bool
}

// KeyOf returns the key of s.
func KeyOf(s *Site) Key {
	k := Key{site: Portable(s.Frame), typ: s.Type, verdict: s.Verdict, overdue: s.Overdue}
	if s.Root != nil {
		k.root = Portable(*s.Root)
	}
	return k
}

// Group merges the sites that share a line, type, verdict and root, fills in
// their totals from their traces, and sorts them worst first.
func Group(sites []Site) []Site {
	index := make(map[Key]int, len(sites))
	store := make([]Site, 0, len(sites))
	var grouped []*Site // pointers sort faster
	for _, s := range sites {
		k := KeyOf(&s)
		if i, ok := index[k]; ok {
			grouped[i].Traces = append(grouped[i].Traces, s.Traces...)
			continue
		}
		index[k] = len(grouped)
		s.Traces = slices.Clone(s.Traces)
		store = append(store, s)
		grouped = append(grouped, &store[len(store)-1])
	}
	for _, s := range grouped {
		s.total()
	}
	slices.SortFunc(grouped, worstFirst)
	sorted := make([]Site, len(grouped))
	for i, s := range grouped {
		sorted[i] = *s
	}
	return sorted
}

func (s *Site) total() {
	s.Count, s.Bytes, s.Age, s.Init = 0, 0, 0, len(s.Traces) > 0
	for _, t := range s.Traces {
		s.Count += t.Count
		s.Bytes += t.Bytes
		s.Age = max(s.Age, t.Age)
		s.Init = s.Init && slices.ContainsFunc(t.Stack, IsInit)
	}
	slices.SortStableFunc(s.Traces, func(a, b Trace) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(b.Age, a.Age))
	})
}

// IsInit recognizes pkg.init and pkg.init.0, but neither a method named init
// nor pkg.init.func1, a closure that may be called at any time.
func IsInit(f Frame) bool {
	if !strings.Contains(f.Function, ".init") { // nearly every frame of a large report
		return false
	}
	_, name := splitFunction(f.Function)
	rest, ok := strings.CutPrefix(strings.TrimPrefix(name, "map."), "init")
	return ok && (rest == "" || rest[0] == '.' && strings.Trim(rest[1:], "0123456789") == "")
}

// Declaration returns f's function or, for a closure, the function that it is written in.
func Declaration(f Frame) string {
	if i := strings.Index(f.Function, ".func"); i > strings.LastIndexByte(f.Function, '/') {
		return f.Function[:i]
	}
	return f.Function
}

// splitFunction splits a name such as example.com/pool.(*Pool[...]).Get after
// the import path.
func splitFunction(function string) (pkg, name string) {
	plain, _, _ := strings.Cut(function, "[")
	last := strings.LastIndexByte(plain, '/') + 1
	dot := strings.IndexByte(plain[last:], '.')
	if dot < 0 {
		return "", function
	}
	return function[:last+dot], function[last+dot+1:]
}

// isFixture reports whether s was made during initialization and may well be
// meant to last. A handle that was lost there is a plain bug.
func (s *Site) isFixture() bool {
	return s.Init && s.Verdict != Indirect && s.Verdict != Overreleased && (s.Verdict == Held || s.Likely)
}

func (s *Site) rank() int {
	if s.isFixture() {
		return 2*Held.rank() + 1
	}
	return 2 * s.Verdict.rank()
}

func worstFirst(a, b *Site) int {
	if a.Verdict != b.Verdict || a.Init || b.Init {
		if c := cmp.Compare(a.rank(), b.rank()); c != 0 {
			return c
		}
	}
	if a.Overdue != b.Overdue {
		if a.Overdue {
			return -1
		}
		return 1
	}
	if c := cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(b.Bytes, a.Bytes)); c != 0 {
		return c
	}
	if c := cmp.Or(compareFrames(a.Frame, b.Frame), strings.Compare(a.Type, b.Type)); c != 0 || a.Root == nil || b.Root == nil {
		return c
	}
	return compareFrames(*a.Root, *b.Root)
}

func compareFrames(a, b Frame) int {
	if c := cmp.Or(strings.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)); c != 0 {
		return c
	}
	return strings.Compare(a.Function, b.Function)
}
