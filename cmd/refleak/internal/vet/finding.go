package vet

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"
)

// A Place is a position in a file, with what there is to say about it.
type Place struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Message string `json:"message"`
}

// A Finding is one diagnostic of the analyzer.
type Finding struct {
	Category string `json:"category"`
	Package  string `json:"package"`
	// Function is the enclosing declaration, such as "example.com/p.(*T).Close".
	Function string `json:"function,omitempty"`
	Place
	Code    string  `json:"code,omitempty"` // the text of the line
	Related []Place `json:"related,omitempty"`
	Fix     *Fix    `json:"fix,omitempty"`
}

// A Fix is a set of edits that mends a finding.
type Fix struct {
	Message string `json:"message"`
	Edits   []Edit `json:"edits"`
}

// An Edit replaces the bytes from Start up to End.
type Edit struct {
	File  string `json:"filename"`
	Start int    `json:"start"`
	End   int    `json:"end"`
	New   string `json:"new"`
}

// InTest reports whether the finding lies in a test file.
func (f Finding) InTest() bool { return isTestFile(f.File) }

// A diagnostic is a finding as go vet -json prints it.
type diagnostic struct {
	Category string
	Posn     string
	Message  string
	Fixes    []Fix `json:"suggested_fixes"`
	Related  []diagnostic
}

// decode returns the findings of units, which maps a unit's ID to its import path.
// An analyzer's failure in any unit is an error: the targets' findings rest on its facts.
func decode(out []byte, units map[string]string) ([]Finding, error) {
	trees, err := decodeAll[map[string]map[string]json.RawMessage](out)
	if err != nil {
		return nil, err
	}
	var findings []Finding
	for _, tree := range trees {
		for id, outcomes := range tree {
			for _, outcome := range outcomes {
				var diagnostics []diagnostic
				if json.Unmarshal(outcome, &diagnostics) != nil {
					return nil, fmt.Errorf("the analysis of %s failed: %s", id, outcome)
				}
				for _, d := range diagnostics {
					if path, ok := units[id]; ok {
						findings = append(findings, d.finding(path))
					}
				}
			}
		}
	}
	// A package that a test causes to be compiled again is analysed twice.
	slices.SortFunc(findings, func(a, b Finding) int { return cmp.Or(a.compare(b.Place), cmp.Compare(a.Package, b.Package)) })
	findings = slices.CompactFunc(findings, func(a, b Finding) bool { return a.Place == b.Place })
	describe(findings)
	return findings, nil
}

func (d diagnostic) finding(importPath string) Finding {
	f := Finding{Category: d.Category, Package: importPath, Place: d.place()}
	for _, related := range d.Related {
		f.Related = append(f.Related, related.place())
	}
	if len(d.Fixes) > 0 {
		f.Fix = &d.Fixes[0]
	}
	return f
}

// A position after a //line comment may lack its column.
var positionPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)^(.*?)(?::(\d+))?(?::(\d+))?$`) })

func (d diagnostic) place() Place {
	parts := positionPattern().FindStringSubmatch(d.Posn)
	line, _ := strconv.Atoi(parts[2])
	column, _ := strconv.Atoi(parts[3])
	return Place{File: parts[1], Line: line, Column: column, Message: d.Message}
}

func (p Place) compare(q Place) int {
	return cmp.Or(cmp.Compare(p.File, q.File), cmp.Compare(p.Line, q.Line), cmp.Compare(p.Column, q.Column), cmp.Compare(p.Message, q.Message))
}
