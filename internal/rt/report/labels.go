package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// NotKept stands for the value of a label that had too many to keep them all.
const NotKept = "(not kept)"

// Tests names the tests and packages that took s's references, most first.
func Tests(s *Site) []string {
	var tests tally
	for _, t := range s.Traces {
		if name := TestOf(&t); name != "" {
			tests.add(name, &t)
		}
	}
	return tests.ranked()
}

// Holders names what keeps s's references within reach, most first.
func Holders(s *Site) []string {
	var holders tally
	for _, t := range s.Traces {
		if t.HeldBy != "" {
			holders.add(t.HeldBy, &t)
		}
	}
	return holders.ranked()
}

// TestOf names the test or the package that took t's references, if that is known.
func TestOf(t *Trace) string {
	switch {
	case t.Package == "":
		return t.Test
	case t.Test == "":
		return "package " + t.Package
	}
	return t.Test + " in " + t.Package
}

// Labels lists s's labels as key=value, a list for each key, so that a key with
// many values hides no other. The commonest value comes first, then the oldest.
// One that several references have, but not all, is followed by their number.
// A key whose rarer values were not kept is followed by a list that says so.
func Labels(s *Site) [][]string {
	byKey := map[string]tally{}
	for _, t := range s.Traces {
		for key, value := range t.Labels {
			values := byKey[key]
			values.add(key+"="+value, &t)
			byKey[key] = values
		}
	}
	var lists [][]string
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		labels := byKey[key].ranked()
		rest := key + "=" + NotKept
		labels = slices.DeleteFunc(labels, func(label string) bool { return label == rest })
		for i, label := range labels {
			if n := byKey[key][label].count; n > 1 && n < s.Count {
				labels[i] += " (" + Number(n) + ")"
			}
		}
		if len(labels) > 0 {
			lists = append(lists, labels)
		}
		if n := byKey[key][rest].count; n > 0 {
			lists = append(lists, []string{key + " has too many values to keep; those of " + Plural(n, "reference") + " are not listed"})
		}
	}
	return lists
}

// A tally weighs names by the references that have them.
type tally map[string]weight

type weight struct {
	count int64
	age   time.Duration
}

func (t *tally) add(name string, trace *Trace) {
	if *t == nil {
		*t = tally{}
	}
	w := (*t)[name]
	(*t)[name] = weight{w.count + trace.Count, max(w.age, trace.Age)}
}

func (t tally) ranked() []string {
	return slices.SortedFunc(maps.Keys(t), func(a, b string) int {
		return cmp.Or(cmp.Compare(t[b].count, t[a].count), cmp.Compare(t[b].age, t[a].age), strings.Compare(a, b))
	})
}
