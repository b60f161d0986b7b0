package monitor

import (
	"log/slog"
	"strconv"
	"time"

	"github.com/refleak/refleak/internal/rt/report"
)

// A leakLog logs each finding once, however often its line leaks again.
type leakLog struct{ seen map[report.Key]bool }

func (l *leakLog) write(news report.Report) {
	if l.seen == nil {
		l.seen = map[report.Key]bool{}
	}
	for _, e := range report.Fold(news) {
		key := report.KeyOf(e.Site)
		if !e.Finding || l.seen[key] {
			continue
		}
		l.seen[key] = true
		attrs := []any{
			"verdict", string(e.Verdict), "at", e.File + ":" + strconv.Itoa(e.Line), "function", e.Function,
			"type", e.Type, "count", e.Count, "age", e.Age.Round(time.Millisecond),
		}
		if labels := oldestLabels(e.Traces); labels != nil {
			attrs = append(attrs, "labels", labels)
		}
		if holders := report.Holders(e.Site); len(holders) > 0 {
			attrs = append(attrs, "held_by", holders[0])
		}
		var children int64
		for _, c := range e.Children {
			children += c.Count
		}
		if children > 0 {
			attrs = append(attrs, "holds", children)
		}
		if len(e.Cycle) > 1 {
			attrs = append(attrs, "cycle", places(e.Cycle))
		}
		stack := e.Traces[0].Stack
		const frames = 6
		attrs = append(attrs, "stack", places(stack[:min(len(stack), frames)]), "advice", e.Advice())
		slog.Warn("refleak: reference leak", attrs...)
	}
}

// oldestLabels passes over younger references, which may well be in proper use.
func oldestLabels(traces []report.Trace) map[string]string {
	var oldest report.Trace
	for _, t := range traces {
		if t.Labels != nil && t.Age >= oldest.Age {
			oldest = t
		}
	}
	return oldest.Labels
}

func places(frames []report.Frame) []string {
	list := make([]string, len(frames))
	for i, f := range frames {
		list[i] = f.Place()
	}
	return list
}
