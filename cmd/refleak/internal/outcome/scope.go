package outcome

import (
	"fmt"
	"go/token"
	"maps"
	"slices"
	"strings"

	"github.com/refleak/refleak/cmd/refleak/internal/build/launch"
	"github.com/refleak/refleak/cmd/refleak/internal/build/toolexec"
	"github.com/refleak/refleak/internal/rt/report"
)

// noteInstrumented fills in o.Instrumented.
func (o *Outcome) noteInstrumented(programs []toolexec.Program) {
	o.Instrumented = map[string][]string{}
	counted := map[string]bool{}
	for _, program := range programs {
		for _, p := range program.Packages {
			for _, name := range p.Tracked {
				if !counted[p.Path+"."+name] {
					counted[p.Path+"."+name] = true
					o.Instrumented[p.Path] = append(o.Instrumented[p.Path], name)
				}
			}
		}
	}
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

// noteGaps adds what could not be instrumented. A count that the main module's code cannot touch is only worth a note.
func (o *Outcome) noteGaps(programs []toolexec.Program, nearness func(string) launch.Nearness) {
	var unchecked, notes []string
	for _, program := range programs {
		for _, p := range program.Packages {
			for _, gap := range p.Gaps {
				text := strings.TrimSuffix(p.Path+"."+gap.Type, ".") + " " +
					strings.Replace(gap.Why, "refleak.conventions", `refleak.conventions under "package `+p.Path+`"`, 1)
				switch n := nearness(p.Path); {
				case gap.Type == "", n == launch.Own, n == launch.Imported && token.IsExported(gap.Type):
					unchecked = append(unchecked, text)
				case n >= launch.Near:
					notes = append(notes, text)
				}
			}
		}
	}
	slices.Sort(unchecked)
	slices.Sort(notes)
	o.Report.Unchecked = append(o.Report.Unchecked, slices.Compact(unchecked)...)
	o.Report.Notes = append(o.Report.Notes, slices.Compact(notes)...)
}

// withoutFarAffairs leaves out the references that a far package takes on a count of such a package, and keeps to itself.
func withoutFarAffairs(r report.Report, nearness func(string) launch.Nearness) report.Report {
	isFar := func(f report.Frame) bool { return nearness(report.PackageOf(f)) == launch.Far }
	affairs := map[report.Frame]bool{}
	for _, s := range r.Sites {
		if inner := s.Traces[0].Inner; s.Verdict != report.Indirect && !report.UsesMemory(&s) && isFar(s.Frame) && (len(inner) == 0 || isFar(inner[0])) {
			affairs[s.Frame] = true
		}
	}
	if len(affairs) == 0 {
		return r
	}
	return report.Select(r, "without -track=all, what indirect dependencies keep to themselves is left out:", func(s *report.Site, t *report.Trace) int64 {
		if s.Root == nil && affairs[s.Frame] || s.Root != nil && affairs[*s.Root] {
			return 0
		}
		return t.Count
	})
}
