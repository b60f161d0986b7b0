package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/refleak/refleak/analyzer"
	"github.com/refleak/refleak/cmd/refleak/internal/build/gocmd"
	"github.com/refleak/refleak/cmd/refleak/internal/reports/baseline"
	"github.com/refleak/refleak/cmd/refleak/internal/reports/output"
	"github.com/refleak/refleak/cmd/refleak/internal/vet"
	"github.com/refleak/refleak/internal/convention"
	"github.com/refleak/refleak/internal/rt/report"
)

const vetAbout = `Vet reads the packages (by default, the one in the current folder) and their tests,
and reports references that are leaked, released twice, or used after their release.
It checks pooled objects, C memory and declared pairs too. It takes the build flags
of the go command, such as -tags.`

var vetFormats = map[string]func(*vet.Result, io.Writer) error{
	"text":  (*vet.Result).WriteText,
	"json":  (*vet.Result).WriteJSON,
	"sarif": (*vet.Result).WriteSARIF,
}

// runVetTool answers go vet -vettool.
func runVetTool() int {
	analyzers := []*analysis.Analyzer{analyzer.Analyzer}
	if slices.Contains(os.Args, "-refleak.explain") {
		analyzers = append(analyzers, convention.Explainer)
	}
	if err := vet.Tool(analyzers...); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return exitTrouble
	}
	return exitClean
}

type vetOptions struct {
	fix, strict, suggest, tests     bool
	baseline, newBaseline, revision string
	to                              output.Destination
}

func runVet(args []string) (int, error) {
	var o vetOptions
	flags := newFlags("vet", "[flags] [build flags] [PACKAGES]", vetAbout)
	flags.BoolVar(&o.fix, "fix", false, "apply the fixes that are certainly right, and report what is left")
	flags.BoolVar(&o.strict, "strict", false, "also report where the analysis lost sight of a reference")
	flags.BoolVar(&o.suggest, "suggest", false, "in place of findings, print the contracts that vet could only guess, as lines for "+convention.FileName)
	flags.BoolVar(&o.tests, "tests", true, "check test files too")
	o.to.Register(flags, "findings", "json", "sarif")
	flags.StringVar(&o.baseline, "baseline", "", "leave out the known findings listed in `file`")
	flags.StringVar(&o.newBaseline, "write-baseline", "", "record the findings in `file` as known, and exit 0")
	flags.StringVar(&o.revision, "new-from-rev", "", "leave out the findings that this git `revision` has too")
	job, err := parseVetJob(flags, args)
	if err != nil {
		return exitTrouble, err
	}
	if o.revision != "" && o.baseline+o.newBaseline != "" {
		return exitTrouble, errors.New("-new-from-rev takes the place of a baseline: give one or the other")
	}
	write := vetFormats[o.to.Format()]
	if o.suggest {
		if !o.to.IsText() {
			return exitTrouble, errors.New("-suggest prints lines for " + convention.FileName + ", and takes no -format")
		}
		write = (*vet.Result).WriteSuggestions
	}
	if job.SkipTests = !o.tests; o.strict {
		job.AnalyzerFlags = []string{"strict"}
	}
	result, summary, err := o.check(job)
	if err != nil {
		// Neither an earlier report nor an empty one may pass for this run's.
		if o.to.IsFile() || !o.to.IsText() {
			err = errors.Join(err, o.write(write, &vet.Result{Unchecked: []string{"it could not run: " + err.Error()}}))
		}
		return exitTrouble, err
	}
	if err := o.write(write, result); err != nil {
		return exitTrouble, err
	}
	fmt.Fprintln(os.Stderr, "refleak vet:", summary)
	return int(result.Answer()), nil
}

func (o vetOptions) write(format func(*vet.Result, io.Writer) error, result *vet.Result) error {
	return o.to.Write(os.Stdout, func(w io.Writer) error { return format(result, w) })
}

func parseVetJob(flags *flag.FlagSet, args []string) (vet.Job, error) {
	flags.Func("C", "change to `dir` first", os.Chdir)
	call, err := gocmd.ParseTest(args, flags)
	if errors.Is(err, flag.ErrHelp) {
		flags.SetOutput(os.Stdout)
		flags.Usage()
	}
	if err != nil {
		return vet.Job{}, err
	}
	if len(call.Rest) > 0 {
		return vet.Job{}, errors.New("flag provided but not defined: " + report.Printable(call.Rest[0]))
	}
	if _, ok := call.Flags.Last("json"); ok {
		return vet.Job{}, errors.New("flag provided but not defined: -json; try -format json")
	}
	if _, ok := call.Flags.Last("n"); ok {
		return vet.Job{}, errors.New("-n would check nothing")
	}
	if len(call.Packages) == 0 {
		call.Packages = []string{"."}
	}
	return vet.Job{Packages: call.Packages, BuildFlags: call.Flags, Log: os.Stderr}, nil
}

// check returns the findings that are left to report, and a line that accounts for the rest.
func (o vetOptions) check(job vet.Job) (result *vet.Result, summary string, err error) {
	var known *baseline.Baseline
	if o.baseline != "" {
		if known, err = baseline.Load(o.baseline); err != nil {
			return nil, "", err
		}
	}
	fixed := 0
	result, err = job.Run()
	if err == nil && o.revision != "" && len(result.Findings) > 0 {
		known, err = job.At(o.revision, result.Packages)
	}
	if err == nil && o.fix {
		fresh, _ := result.Without(known)
		if fixed, err = fresh.ApplyFixes(); fixed > 0 {
			result, err = job.Run()
		}
	}
	if err != nil {
		return nil, "", err
	}
	if o.newBaseline != "" && len(result.Unchecked) > 0 {
		result.Findings = nil
		return result, "the baseline " + o.newBaseline + " was not written, since not everything was checked", nil
	}
	if o.newBaseline != "" {
		summary = fmt.Sprintf("recorded %s in %s", report.Plural(len(result.Findings), "finding"), o.newBaseline)
		err, result.Findings = baseline.Update(o.newBaseline, baseline.Vet, result.Leaks(), result.Packages), nil
		return result, summary, err
	}
	gone := ""
	if o.baseline != "" {
		gone = result.Gone(known)
	}
	result, hidden := result.Without(known)
	return result, o.summarize(result, hidden, fixed) + gone, nil
}

func (o vetOptions) summarize(result *vet.Result, hidden, fixed int) string {
	summary := "no findings"
	switch result.Answer() {
	case report.Findings:
		summary = report.Plural(len(result.Findings), "finding")
	case report.NotChecked:
		summary = "not everything was checked"
		if len(result.Counted) == 0 {
			summary = "nothing was checked"
		}
	}
	summary += " in " + report.Plural(len(result.Packages), "package")
	if fixed > 0 {
		summary += fmt.Sprintf(", after fixing %d", fixed)
	}
	if n := len(result.Counted); n > 0 {
		summary += "; checked " + report.Printable(strings.Join(result.Counted[:min(n, maxNamedTypes)], ", "))
		if n > maxNamedTypes {
			summary += fmt.Sprintf(" and %d more, which -format json lists", n-maxNamedTypes)
		}
	}
	if hidden > 0 && o.revision != "" {
		summary += fmt.Sprintf("; left out %d that %s has too", hidden, report.Printable(o.revision))
	} else if hidden > 0 {
		summary += fmt.Sprintf("; the baseline hid %d", hidden)
	}
	if n := len(result.Suggestions); o.suggest {
		summary += "; " + report.Plural(n, "suggestion")
	} else if n > 0 {
		summary += "; -suggest asks about " + report.Plural(n, "contract")
	}
	return summary
}

// maxNamedTypes is how many counted types the summary names.
const maxNamedTypes = 6
