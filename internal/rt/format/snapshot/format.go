// Package snapshot stores a report as a gzipped pprof profile, and reads it
// back without loss. docs/reference/snapshots.md describes the format.
package snapshot

import (
	"time"

	"github.com/refleak/refleak/internal/rt/report"
)

// version is the format that Write writes, and the newest that Read reads.
const version = 2

// pprof hides the comments that start with '#'; the others are the notes.
const (
	headerPrefix = "#refleak "
	partsPrefix  = "#refleak-parts "
)

// uncheckedPrefix starts a comment that repeats a line of the header's
// Unchecked, so that pprof shows it.
const uncheckedPrefix = "not checked: "

type header struct {
	Version int      `json:"version"`
	Program string   `json:"program,omitempty"`
	Process string   `json:"process,omitempty"`
	Merged  []string `json:"merged,omitempty"`
	Final   bool     `json:"final"`
	Tracked int64    `json:"tracked"`

	Packages  []string  `json:"packages,omitempty"`
	Repeats   int       `json:"repeats,omitempty"`
	Unchecked []string  `json:"unchecked,omitempty"`
	Started   time.Time `json:"started,omitzero"`
	Checked   time.Time `json:"checked,omitzero"`

	Kinds map[string]int64 `json:"kinds,omitempty"`
	Build *report.Build    `json:"build,omitempty"`
}

const (
	countType = "references"
	bytesType = "referenced_bytes"
	// leakedType counts only findings. Where there are any it is the default,
	// so that pprof ranks a root above the many references that it holds.
	leakedType = "leaked_references"
)

// Profile servers index string labels and drop numeric ones, so whatever
// is of no use as an index is numeric.
const (
	ownPrefix = "refleak_"

	typeLabel    = ownPrefix + "type"
	kindLabel    = ownPrefix + "kind"
	verdictLabel = ownPrefix + "verdict"
	packageLabel = ownPrefix + "package"
	testLabel    = ownPrefix + "test"
	heldByLabel  = ownPrefix + "held_by"
	// escapedLabel goes before a user's key that starts with ownPrefix.
	escapedLabel = ownPrefix + "label_"
	// emptyLabel lists the user's keys whose value is empty, which pprof cannot store.
	emptyLabel = ownPrefix + "empty"

	ageLabel      = ownPrefix + "age"
	likelyLabel   = ownPrefix + "likely"
	overdueLabel  = ownPrefix + "overdue"
	keepableLabel = ownPrefix + "keepable"
	droppedLabel  = ownPrefix + "dropped"
	// partsLabel is the number of a list in the partTable.
	partsLabel = ownPrefix + "parts"

	// In version 1, each part followed its sample, as a sample without value.
	partLabel  = ownPrefix + "part"
	deltaLabel = ownPrefix + "delta"
)
