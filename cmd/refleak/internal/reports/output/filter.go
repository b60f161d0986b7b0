package output

import (
	"errors"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/refleak/refleak/internal/rt/report"
)

// A Filter narrows a report to the references that the user asked for.
type Filter struct {
	typ      func(string) bool
	verdicts []report.Verdict
	age      time.Duration
	labels   []string
}

// Register adds -type, -verdict, -age and -label to flags.
func (f *Filter) Register(flags *flag.FlagSet) {
	flags.Func("type", "show only types that contain `text`, or match it as a regular expression", func(s string) error {
		pattern, err := regexp.Compile(s) // *T and []byte are types, but no patterns
		f.typ = func(typ string) bool { return strings.Contains(typ, s) || err == nil && pattern.MatchString(typ) }
		return nil
	})
	flags.Func("verdict", "show only these `verdicts`, with commas between: "+oneOf(report.Verdicts()), func(s string) error {
		verdicts, err := parseVerdicts(s)
		f.verdicts = append(f.verdicts, verdicts...)
		return err
	})
	flags.DurationVar(&f.age, "age", 0, "show only references that have lived for this `time`, such as 5m")
	flags.Func("label", "show only references with this pprof label, `key=value` or key; may be repeated", func(s string) error {
		if s == "" {
			return errors.New("want key=value or key")
		}
		f.labels = append(f.labels, s)
		return nil
	})
}

func parseVerdicts(list string) ([]report.Verdict, error) {
	var verdicts []report.Verdict
	for name := range strings.SplitSeq(list, ",") {
		v := report.Verdict(strings.TrimSpace(name))
		if !slices.Contains(report.Verdicts(), v) {
			return nil, fmt.Errorf("unknown verdict %q; want %s", v, oneOf(report.Verdicts()))
		}
		verdicts = append(verdicts, v)
	}
	return verdicts, nil
}

// Apply returns the part of r that passes every filter, with a note on the rest.
func (f *Filter) Apply(r report.Report) report.Report {
	if f.typ == nil && f.verdicts == nil && f.age <= 0 && f.labels == nil {
		return r
	}
	shown := report.Select(r, "the filters hide", f.keep)
	for _, label := range f.labels {
		key, want, hasValue := strings.Cut(label, "=")
		unknown := Filter{labels: []string{key + "=" + report.NotKept}}
		if n := report.Select(r, "", unknown.keep).Count(); n > 0 && hasValue && want != report.NotKept {
			shown.Notes = append(shown.Notes, fmt.Sprintf("%s has too many values to keep, so %s may have had %s", key, report.Plural(n, "hidden reference"), label))
		}
	}
	return shown
}

func (f *Filter) keep(s *report.Site, t *report.Trace) int64 {
	if f.typ != nil && !f.typ(s.Type) || f.verdicts != nil && !slices.Contains(f.verdicts, s.Verdict) || t.Age < f.age {
		return 0
	}
	for _, label := range f.labels {
		key, want, hasValue := strings.Cut(label, "=")
		if got, ok := t.Labels[key]; !ok || hasValue && got != want {
			return 0
		}
	}
	return t.Count
}
