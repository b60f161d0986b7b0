package main

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/refleak/refleak/internal/rt/report"
)

func init() { scriptCommands["uses"] = scriptUses }

// scriptUses, "uses REPORT DIR", wants a JSON report to have a use after release for each line in DIR that ends in "// use", and no other finding.
func scriptUses(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 2 {
		ts.Fatalf("usage: uses REPORT DIR")
	}
	var want, got []string
	lines, err := markedLines(ts.MkAbs(args[1]), "// use")
	ts.Check(err)
	for place := range lines {
		want = append(want, fmt.Sprintf("%s %s", report.UseAfterRelease, place))
	}
	var r report.Report
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &r))
	for _, s := range r.Sites {
		got = append(got, fmt.Sprintf("%s %s", s.Verdict, s.Place()))
	}
	without := func(all, some []string) []string {
		return slices.DeleteFunc(slices.Clone(all), func(s string) bool { return slices.Contains(some, s) })
	}
	if missed, wrong := without(want, got), without(got, want); len(missed)+len(wrong)+len(r.Unchecked) > 0 || len(got) != len(want) {
		ts.Fatalf("%d findings, want %d\nmissed: %q\nfalse: %q\nnot checked: %q", len(got), len(want), missed, wrong, r.Unchecked)
	}
}
