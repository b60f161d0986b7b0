// Package output is the last step of refleak report, run and test: their
// shared flags, and the way from a report to its text or file and an exit status.
package output

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/term"

	"github.com/refleak/refleak/internal/atomicfile"
	"github.com/refleak/refleak/internal/baseline"
	"github.com/refleak/refleak/internal/htmlreport"
	"github.com/refleak/refleak/internal/merge"
	"github.com/refleak/refleak/internal/report"
	"github.com/refleak/refleak/internal/sarif"
	"github.com/refleak/refleak/internal/snapshot"
)

// ErrNothingTracked is Emit's error for a report that proves nothing.
var ErrNothingTracked = errors.New("nothing was tracked, so nothing was checked")

// Options are the user's choices. The zero value writes all of a report as text.
type Options struct {
	Filter
	format        string
	file          string
	full          bool
	failOn        []report.Verdict // nil for every finding
	baseline      *baseline.Baseline
	writeBaseline string
	timeline      merge.Timeline
}

// Register adds the options to flags. A bad value, or a baseline that does not
// load, fails the parse, before any long work is done.
func (o *Options) Register(flags *flag.FlagSet) {
	o.Filter.Register(flags)
	flags.Func("format", "write the report in this `format`: text, json, html, sarif or pprof (default: as -o's extension, or text)", func(s string) error {
		if !slices.Contains([]string{"text", "json", "html", "sarif", "pprof"}, s) {
			return errors.New("want text, json, html, sarif or pprof")
		}
		o.format = s
		return nil
	})
	flags.StringVar(&o.file, "o", "", "write the report to `file`")
	flags.BoolVar(&o.full, "full", false, "show every site in detail, with whole stacks")
	flags.Func("fail-on", "exit 1 only for these `verdicts`, or for none, or for any live reference (default: every finding)", o.setFailOn)
	flags.Func("baseline", "leave out the known leaks listed in `file`", func(name string) (err error) {
		o.baseline, err = baseline.Load(name)
		return err
	})
	flags.StringVar(&o.writeBaseline, "write-baseline", "", "record the findings in `file` as known leaks")
}

func (o *Options) setFailOn(list string) (err error) {
	switch list {
	case "none":
		o.failOn = []report.Verdict{}
	case "any":
		o.failOn = report.Verdicts()
	default:
		o.failOn, err = parseVerdicts(list)
	}
	return err
}

// IsText reports whether the report is for people, and not for a pipe.
func (o *Options) IsText() bool { return o.formatName() == "text" }

var formatByExtension = map[string]string{".json": "json", ".html": "html", ".sarif": "sarif", ".gz": "pprof", ".pprof": "pprof"}

func (o *Options) formatName() string {
	return cmp.Or(o.format, formatByExtension[filepath.Ext(o.file)], "text")
}

// Overwrites reports whether Emit would write over the file name.
func (o *Options) Overwrites(name string) bool {
	in, inErr := os.Stat(name)
	out, outErr := os.Stat(o.file)
	return inErr == nil && outErr == nil && in.Mode().IsRegular() && os.SameFile(in, out)
}

// Observe takes note of one of the snapshots behind the report, for the HTML
// page's growth over time.
func (o *Options) Observe(r report.Report) {
	if o.formatName() == "html" {
		o.timeline.Add(o.Apply(r))
	}
}

// Emit writes r, to the -o file or else to w, and reports whether it should
// fail the command.
func (o *Options) Emit(w io.Writer, r report.Report) (failed bool, err error) {
	if err := CheckTracked(r); err != nil {
		return false, err
	}
	known := o.baseline
	if o.writeBaseline != "" {
		if known, err = record(o.writeBaseline, r); err != nil {
			return false, err
		}
	}
	if known != nil {
		r = known.Apply(r)
	}
	r = o.Apply(r)
	if err := To(o.file, w, func(w io.Writer) error { return o.render(w, r) }); err != nil {
		return false, err
	}
	failed = o.fails(r)
	if failed && o.file != "" && o.file != "-" { // or the command would fail without a word
		fmt.Fprintf(os.Stderr, "refleak: %s; see %s\n", report.Headline(r, report.Fold(r)), o.file)
	}
	return failed, nil
}

// To has write write the named file, whole or not at all, or w if there is no name.
func To(file string, w io.Writer, write func(io.Writer) error) error {
	if file == "" || file == "-" {
		return write(w)
	}
	return atomicfile.Write(file, write)
}

// CheckTracked returns ErrNothingTracked, with r's notes, if r proves nothing.
func CheckTracked(r report.Report) error {
	if r.Tracked > 0 || len(r.Sites) > 0 {
		return nil
	}
	err := ErrNothingTracked
	for _, note := range r.Notes {
		err = fmt.Errorf("%w; %s", err, report.Printable(note))
	}
	return err
}

func record(name string, r report.Report) (*baseline.Baseline, error) {
	if err := baseline.Update(name, baseline.Runtime, baseline.Leaks(r)); err != nil {
		return nil, err
	}
	return baseline.Load(name)
}

func (o *Options) fails(r report.Report) bool {
	if o.failOn == nil {
		return len(r.Findings()) > 0
	}
	return slices.ContainsFunc(r.Sites, func(s report.Site) bool { return slices.Contains(o.failOn, s.Verdict) })
}

func (o *Options) render(w io.Writer, r report.Report) error {
	switch o.formatName() {
	case "json":
		if r.Sites == nil {
			r.Sites = []report.Site{}
		}
		return WriteJSON(w, r)
	case "html":
		return htmlreport.Write(w, r, &o.timeline)
	case "sarif":
		return sarif.FromReport(r).Write(w)
	case "pprof":
		if IsTerminal(w) {
			return errors.New("a pprof profile is binary; name a file with -o")
		}
		return snapshot.Write(w, r)
	}
	return report.Text{Color: Color(w), Full: o.full}.Write(w, r)
}

// WriteJSON writes value as indented JSON.
func WriteJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// IsTerminal reports whether w is a terminal that understands escape sequences.
func IsTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"
}

// Color reports whether to use colour on w.
func Color(w io.Writer) bool { return IsTerminal(w) && os.Getenv("NO_COLOR") == "" }
