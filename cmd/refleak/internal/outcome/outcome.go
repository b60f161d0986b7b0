// Package outcome makes one report of the messages that programs hand over at their exit.
package outcome

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/refleak/refleak/cmd/refleak/internal/blame"
	"github.com/refleak/refleak/cmd/refleak/internal/reports/merge"
	"github.com/refleak/refleak/internal/rt/handoff"
	"github.com/refleak/refleak/internal/rt/report"
)

// An Outcome is what the programs of a run reported.
type Outcome struct {
	Report report.Report
	// Instrumented has the types whose counts were tracked, by import path.
	Instrumented map[string][]string
	// Missing names the programs that started, but ended without a report.
	Missing []string
}

// Options adjust Gather.
type Options struct {
	// Fixtures keeps the references to instrumented types that package
	// initialization took. Nobody can call Keep on those.
	Fixtures bool
	// Dirs has the folder of each package, for a build with -trimpath.
	Dirs map[string]string
}

// Gather adds up the reports in messages, with each finding on the line to blame.
func Gather(messages []handoff.Message, options Options) Outcome {
	slices.SortStableFunc(messages, func(a, b handoff.Message) int { return strings.Compare(a.Program, b.Program) })
	var o Outcome
	counted, gaps := o.noteInstrumented(messages)
	chooser := blame.New(counted)
	var fixtures int64
	for _, m := range messages {
		if m.Report == nil {
			o.Missing = append(o.Missing, strings.TrimSuffix(m.Program, testSuffix))
			continue
		}
		if len(m.Instrumented) > 0 && !options.Fixtures {
			fixtures += dropFixtures(m.Report)
		}
		untrim(m.Report, options.Dirs)
		eachFrame(m.Report, func(f *report.Frame) { chooser.Expect(*f) })
	}
	o.Missing = slices.Compact(o.Missing)

	var sum merge.Sum
	for _, m := range messages {
		if m.Report == nil {
			continue
		}
		r := *m.Report
		r.Program, r.Sites = strings.TrimSuffix(m.Program, testSuffix), chooser.Apply(r.Sites)
		if r.Program != m.Program {
			attribute(&r)
		}
		sum.Add(r)
	}
	o.Report = sum.Report()
	chooser.Rank(o.Report.Sites)

	o.Report.Notes = append(o.Report.Notes, gaps...)
	if fixtures > 0 {
		o.Report.Notes = append(o.Report.Notes, "fixtures made during package init still hold "+report.Plural(fixtures, "reference")+"; -fixtures reports them")
	}
	for _, program := range o.Missing {
		o.Report.Notes = append(o.Report.Notes, program+" ended without a report, so it was not checked")
	}
	return o
}

const testSuffix = ".test"

// noteInstrumented fills in o.Instrumented. It returns the same types as stacks
// name them, and what could not be instrumented.
func (o *Outcome) noteInstrumented(messages []handoff.Message) (counted map[string]bool, gaps []string) {
	o.Instrumented, counted = map[string][]string{}, map[string]bool{}
	for _, m := range messages {
		for _, p := range m.Instrumented {
			for _, name := range p.Types {
				if !counted[p.Path+"."+name] {
					counted[p.Path+"."+name] = true
					o.Instrumented[p.Path] = append(o.Instrumented[p.Path], name)
				}
				if p.Path == m.Program {
					counted["main."+name] = true
				}
			}
			for _, gap := range p.Gaps {
				gaps = append(gaps, p.Path+": "+gap)
			}
		}
	}
	slices.Sort(gaps)
	return counted, slices.Compact(gaps)
}

// Tracking says, a line to a package, which types were instrumented.
func (o Outcome) Tracking() []string {
	var lines []string
	for _, path := range slices.Sorted(maps.Keys(o.Instrumented)) {
		lines = append(lines, path+": "+abridge(o.Instrumented[path]))
	}
	return lines
}

// abridge joins the first few items.
func abridge(items []string) string {
	const shown = 3
	if len(items) <= shown+1 {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}
