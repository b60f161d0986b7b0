package verdict

import (
	"encoding/binary"
	"slices"

	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/report"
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
	if t.run == report.NotKept { // several have taken references there
		return Test{}
	}
	return t
}

func userLabels(labels *goruntime.Labels) []goruntime.Label {
	return slices.DeleteFunc(slices.Clone(labels.All()), func(l goruntime.Label) bool {
		return l.Key == testLabel || l.Key == runLabel
	})
}

// A labelSet is a program's own labels in a form that can be compared: each
// key and each value, after its length in four bytes.
type labelSet string

func labelSetOf(labels *goruntime.Labels) labelSet {
	set := make([]byte, 0, 128)
	for _, l := range userLabels(labels) {
		set = appendLabel(set, l.Key, l.Value)
	}
	return labelSet(set)
}

func appendLabel(set []byte, key, value string) []byte {
	set = append(binary.BigEndian.AppendUint32(set, uint32(len(key))), key...)
	return append(binary.BigEndian.AppendUint32(set, uint32(len(value))), value...)
}

func (s labelSet) all(yield func(goruntime.Label) bool) {
	next := func() (text string) {
		end := 4 + binary.BigEndian.Uint32([]byte(s[:4]))
		text, s = string(s[4:end]), s[end:]
		return text
	}
	for s != "" {
		if !yield(goruntime.Label{Key: next(), Value: next()}) {
			return
		}
	}
}

// replacing returns s with report.NotKept for each value that is rare.
func (s labelSet) replacing(rare func(goruntime.Label) bool) labelSet {
	set := make([]byte, 0, 128)
	for l := range s.all {
		if rare(l) {
			l.Value = report.NotKept
		}
		set = appendLabel(set, l.Key, l.Value)
	}
	return labelSet(set)
}

func (s labelSet) toMap() map[string]string {
	if s == "" {
		return nil
	}
	m := map[string]string{}
	for l := range s.all {
		m[l.Key] = l.Value
	}
	return m
}
