package outcome

import (
	"slices"
	"strings"

	"github.com/refleak/refleak/cmd/refleak/internal/build/toolexec"
	"github.com/refleak/refleak/internal/rt/handoff"
)

// noteEndings adds the processes that did not get to be checked at their exit, and a run of tests that had none.
func (o *Outcome) noteEndings(programs []toolexec.Program, messages []handoff.Message) {
	var killed, crashed, halfway, children []string
	for _, m := range messages {
		switch name := strings.TrimSuffix(m.Program, testSuffix); {
		case m.Halfway && !m.Child:
			halfway = append(halfway, name)
		case m.Report != nil && m.Crash == nil && !m.Killed:
		case m.Child:
			children = append(children, name)
		case m.Crash != nil:
			crashed = append(crashed, name)
		default:
			killed = append(killed, name)
		}
	}
	var isTest bool
	for _, p := range programs {
		isTest = isTest || strings.HasSuffix(p.Path, testSuffix)
		if !slices.ContainsFunc(messages, func(m handoff.Message) bool { return m.Program == p.Path }) {
			killed = append(killed, strings.TrimSuffix(p.Path, testSuffix))
		}
	}
	o.Killed = len(killed) > 0

	add := func(before string, names []string, after string) {
		if slices.Sort(names); len(names) > 0 {
			o.Report.Unchecked = append(o.Report.Unchecked, before+strings.Join(slices.Compact(names), ", ")+after)
		}
	}
	add("no report from ", killed, ": it was killed, or ended before the tracker had started")
	add("", crashed, " crashed or timed out; what it held at that moment is listed, and may yet have been released")
	add("", halfway, " exited before its tests had ended")
	add("a child process of ", children, " crashed, was killed or is still running; -children=false accepts that")
	if isTest && len(killed)+len(crashed)+len(halfway) == 0 && !slices.ContainsFunc(messages, func(m handoff.Message) bool { return m.Tested }) {
		o.Report.Unchecked = append(o.Report.Unchecked, "no test ran, or each was skipped; check -run, -skip and the packages")
	}
}
