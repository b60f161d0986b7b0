package main

import (
	"bufio"
	"fmt"
	"os"
	"regexp"
	"slices"

	"github.com/refleak/refleak/cmd/refleak/internal/vet"
	"github.com/refleak/refleak/internal/convention"
	"github.com/refleak/refleak/internal/rt/report"
	"github.com/refleak/refleak/internal/vetrecord"
)

const explainAbout = `Explain prints what vet believes about the packages: which types count references,
which declared rules apply, and what it inferred from each function's body.
Use it to understand a surprising finding, or a surprising silence.`

var explainSections = []struct{ category, title string }{
	{convention.CategoryType, "Counted types"},
	{convention.CategoryPassedOver, "Fields that look like counts, and were passed over"},
	{convention.CategoryRule, "Declared rules"},
	{"summary", "Inferred from function bodies"},
}

func runExplain(args []string) (int, error) {
	flags := newFlags("explain", "[-match REGEXP] [build flags] [PACKAGES]", explainAbout)
	match := regexp.MustCompile("")
	flags.Func("match", "print only the lines that match `regexp`", func(s string) (err error) {
		match, err = regexp.Compile(s)
		return err
	})
	job, err := parseVetJob(flags, args)
	if err != nil {
		return exitTrouble, err
	}
	job.AnalyzerFlags = []string{"explain"}
	result, err := job.Run()
	if err != nil {
		return exitTrouble, err
	}
	byPackage := make(map[string][]vetrecord.Finding)
	for _, f := range result.Findings {
		byPackage[f.Package] = append(byPackage[f.Package], f)
	}
	out := bufio.NewWriter(os.Stdout)
	for _, path := range result.Packages {
		facts := byPackage[path]
		fmt.Fprintln(out, "package", path)
		if !slices.ContainsFunc(facts, func(f vetrecord.Finding) bool { return f.Category == convention.CategoryType }) {
			fmt.Fprintln(out, "  No counted type is declared or used here.")
		}
		for _, section := range explainSections {
			title := "\n  " + section.title + ":\n"
			for _, f := range facts {
				if line := vet.Position(f.Place) + ": " + report.Printable(f.Message); f.Category == section.category && match.MatchString(line) {
					fmt.Fprintf(out, "%s    %s\n", title, line)
					title = ""
				}
			}
		}
		fmt.Fprintln(out)
	}
	return exitClean, out.Flush()
}
