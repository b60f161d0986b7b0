package outcome

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/refleak/refleak/cmd/refleak/internal/build/toolexec"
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

// OfBuild returns what is known of programs before they run.
func OfBuild(programs []toolexec.Program, scope toolexec.Scope) (o Outcome) {
	o.noteInstrumented(programs)
	o.noteGaps(programs, scope)
	return o
}

func (o *Outcome) noteGaps(programs []toolexec.Program, scope toolexec.Scope) {
	unchecked, notes := scope.Gaps(programs...)
	o.Report.Unchecked, o.Report.Notes = append(o.Report.Unchecked, unchecked...), append(o.Report.Notes, notes...)
}
