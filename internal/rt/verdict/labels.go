package verdict

import (
	"slices"
	"strings"

	"github.com/refleak/refleak/internal/rt/goruntime"
)

// The pprof labels that mark a test's goroutines.
const (
	testLabel = "refleak.test"
	runLabel  = "refleak.run"
)

func testOf(labels *goruntime.Labels) (t Test) {
	for _, l := range labels.All() {
		switch l.Key {
		case testLabel:
			t.name = l.Value
		case runLabel:
			t.run = l.Value
		}
	}
	return t
}

func userLabels(labels *goruntime.Labels) []goruntime.Label {
	return slices.DeleteFunc(slices.Clone(labels.All()), func(l goruntime.Label) bool {
		return l.Key == testLabel || l.Key == runLabel
	})
}

// fingerprint is equal for label sets with the same user labels.
func fingerprint(labels *goruntime.Labels) string {
	var b strings.Builder
	for _, l := range userLabels(labels) {
		b.WriteString(l.Key + "\x00" + l.Value + "\x00")
	}
	return b.String()
}

func labelMap(labels *goruntime.Labels) map[string]string {
	user := userLabels(labels)
	if len(user) == 0 {
		return nil
	}
	m := make(map[string]string, len(user))
	for _, l := range user {
		m[l.Key] = l.Value
	}
	return m
}
