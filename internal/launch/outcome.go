package launch

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/refleak/refleak/internal/blame"
	"github.com/refleak/refleak/internal/handoff"
	"github.com/refleak/refleak/internal/merge"
	"github.com/refleak/refleak/internal/report"
)

// An Outcome is what the programs of a session reported.
type Outcome struct {
	Report report.Report
	// Instrumented has the types whose counts were tracked, by import path.
	Instrumented map[string][]string
	// Missing names the programs that started, but ended without a report.
	Missing []string
}

// Outcome gathers the reports. Unless fixtures is set, it leaves out the
// references to instrumented types that were taken during package
// initialization and are still in reach: nobody can call Keep on those.
func (s *Session) Outcome(fixtures bool) (Outcome, error) {
	messages, err := s.mailbox.Messages()
	if err != nil {
		return Outcome{}, err
	}
	slices.SortStableFunc(messages, func(a, b handoff.Message) int { return strings.Compare(a.Program, b.Program) })

	o := Outcome{Instrumented: map[string][]string{}}
	counted := map[string]bool{}
	var gaps []string
	for _, m := range messages {
		for _, p := range m.Instrumented {
			for _, name := range p.Types {
				if !counted[p.Path+"."+name] {
					counted[p.Path+"."+name] = true
					o.Instrumented[p.Path] = append(o.Instrumented[p.Path], name)
				}
			}
			if p.Path == m.Program {
				for _, name := range p.Types {
					counted["main."+name] = true // as stacks name the package
				}
			}
			for _, gap := range p.Gaps {
				gaps = append(gaps, p.Path+": "+gap)
			}
		}
	}

	var sum merge.Sum
	var hidden int64
	chooser, locate := blame.New(counted), s.locator()
	for _, m := range messages {
		program, isTest := strings.CutSuffix(m.Program, ".test")
		if m.Report == nil {
			o.Missing = append(o.Missing, program)
			continue
		}
		r := *m.Report
		r.Program = program
		eachFrame(&r, locate)
		if len(m.Instrumented) > 0 && !fixtures {
			hidden += dropFixtures(&r)
		}
		r.Sites = chooser.Apply(r.Sites)
		if isTest {
			attribute(&r)
		}
		sum.Add(r)
	}
	o.Missing = slices.Compact(o.Missing)
	o.Report = sum.Report()
	chooser.Rank(o.Report.Sites)
	slices.Sort(gaps)
	o.Report.Notes = append(o.Report.Notes, slices.Compact(gaps)...)
	if hidden > 0 {
		o.Report.Notes = append(o.Report.Notes, "fixtures made during package init still hold "+report.Plural(hidden, "reference")+"; -fixtures reports them")
	}
	for _, program := range o.Missing {
		o.Report.Notes = append(o.Report.Notes, program+" ended without a report, so it was not checked")
	}
	return o, nil
}

var moduleVersion = regexp.MustCompile(`@[^/]*`)

// locator returns a function that undoes -trimpath, so that the source can be read.
func (s *Session) locator() func(*report.Frame) {
	dirs := map[string]string{}
	if trimmed, _ := s.given.Last("trimpath"); trimmed != "" {
		for _, p := range s.packages {
			dirs[p.Path()] = filepath.ToSlash(p.Dir)
		}
	}
	return func(f *report.Frame) {
		if len(dirs) == 0 {
			return
		}
		if dir, ok := dirs[moduleVersion.ReplaceAllString(path.Dir(f.File), "")]; ok {
			f.File = path.Join(dir, path.Base(f.File))
		}
	}
}

func eachFrame(r *report.Report, f func(*report.Frame)) {
	each := func(frames []report.Frame) {
		for i := range frames {
			f(&frames[i])
		}
	}
	for i := range r.Sites {
		s := &r.Sites[i]
		f(&s.Frame)
		if s.Root != nil {
			f(s.Root)
		}
		each(s.Cycle)
		for _, t := range s.Traces {
			each(t.Stack)
			each(t.Inner)
			each(t.RootStack)
			for _, c := range t.History {
				each(c.Stack)
			}
		}
	}
}

// testFunction matches a test, a closure in one, and a test that is a method of a suite.
var testFunction = regexp.MustCompile(`^(?:.*/)?[^./]+\.(?:[^.]+\.)??((?:Test|Benchmark|Fuzz|Example)(?:[^\p{Ll}.][^.]*)?)(?:\.|-range|$)`)

// attribute fills in the package of each trace, and the test if its stack shows one.
func attribute(r *report.Report) {
	for _, s := range r.Sites {
		for i := range s.Traces {
			t := &s.Traces[i]
			t.Package = r.Program
			for _, f := range slices.Backward(t.Stack) {
				if t.Test != "" {
					break
				}
				if name := testFunction.FindStringSubmatch(f.Function); name != nil && name[1] != "TestMain" && strings.HasSuffix(f.File, "_test.go") {
					t.Test = name[1]
				}
			}
		}
	}
}

// dropFixtures removes the reachable references that package initialization
// took, along with what they hold, and returns their number.
func dropFixtures(r *report.Report) int64 {
	key := func(stack []report.Frame) string { return string(report.AppendStack(nil, stack)) }
	fixtures := map[string]bool{}
	for _, s := range r.Sites {
		for _, t := range s.Traces {
			if s.Verdict == report.Held && slices.ContainsFunc(t.Stack, report.IsInit) {
				fixtures[key(t.Stack)] = true
			}
		}
	}
	before := r.Count()
	r.Sites = report.Select(*r, "", func(s *report.Site, t *report.Trace) int64 {
		if s.Verdict == report.Held && fixtures[key(t.Stack)] || s.Verdict == report.Indirect && fixtures[key(t.RootStack)] {
			return 0
		}
		return t.Count
	}).Sites
	return before - r.Count()
}

// abridge joins the first few items.
func abridge(items []string) string {
	const shown = 3
	if len(items) <= shown+1 {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}

// Tracking says, a line to a package, which types were instrumented.
func (o Outcome) Tracking() []string {
	var lines []string
	for _, path := range slices.Sorted(maps.Keys(o.Instrumented)) {
		lines = append(lines, path+": "+abridge(o.Instrumented[path]))
	}
	return lines
}
