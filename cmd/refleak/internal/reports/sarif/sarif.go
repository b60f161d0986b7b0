// Package sarif writes findings as SARIF 2.1.0, for code scanning services.
package sarif

import (
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/refleak/refleak/internal/format/jsonreport"
)

// A Level is how serious a result is.
type Level string

const (
	// Error is a certain bug.
	Error Level = "error"
	// Warning is a suspect.
	Warning Level = "warning"
)

// A Rule is a kind of result.
type Rule struct {
	ID      string
	Summary string
	Level   Level
}

// A Place is a line of a file, with what there is to say about it. Column,
// Function and Message may be left out.
type Place struct {
	File         string
	Line, Column int
	Function     string
	Message      string
}

// A Result is one finding. Its Place holds its message.
type Result struct {
	Rule string
	Place
	Related []Place
	// Stack is the call stack, innermost first.
	Stack []Place
}

// A Log is the outcome of one run.
type Log struct {
	Rules   []Rule
	Results []Result
	// Notes say what the run left out.
	Notes []string
	// Unchecked says what should have been checked and was not. A run with any did not succeed.
	Unchecked []string
}

// Write writes the log to w. Files in the current repository, or else below
// the current folder, get paths relative to it, as code scanning expects.
func (l Log) Write(w io.Writer) error {
	root, err := sourceRoot()
	if err != nil {
		return err
	}
	out := run{
		Tool:        tool{driver{Name: "refleak"}},
		Bases:       map[string]artifact{rootID: {URI: strings.TrimSuffix(fileURI(root), "/") + "/"}},
		Invocations: []invocation{{Successful: len(l.Unchecked) == 0}},
		Results:     make([]result, 0, len(l.Results)),
	}
	for _, r := range l.Rules {
		out.Tool.Driver.Rules = append(out.Tool.Driver.Rules, rule{r.ID, text(r.Summary), configuration{r.Level}})
	}
	for _, what := range l.Unchecked {
		out.Invocations[0].Notifications = append(out.Invocations[0].Notifications, notification{Error, text("not checked: " + what)})
	}
	for _, note := range l.Notes {
		out.Invocations[0].Notifications = append(out.Invocations[0].Notifications, notification{"note", text(note)})
	}
	for _, r := range l.Results {
		converted := r.convert(root)
		if i := slices.IndexFunc(l.Rules, func(rule Rule) bool { return rule.ID == r.Rule }); i >= 0 {
			converted.Level = l.Rules[i].Level
		}
		out.Results = append(out.Results, converted)
	}
	return jsonreport.Encode(w, document{Schema: schemaURI, Version: "2.1.0", Runs: []run{out}})
}

func (r Result) convert(root string) result {
	primary := r.location(root)
	primary.Message = message{}
	out := result{RuleID: r.Rule, Message: text(r.Message), Locations: []location{primary}}
	for i, p := range r.Related {
		related := p.location(root)
		related.ID = i + 1 // the schema wants them all different
		out.Related = append(out.Related, related)
	}
	if len(r.Stack) > 0 {
		var s stack
		for _, p := range r.Stack {
			s.Frames = append(s.Frames, frame{p.location(root)})
		}
		out.Stacks = []stack{s}
	}
	return out
}

func (p Place) location(root string) location {
	l := location{Message: text(p.Message)}
	if p.Function != "" {
		l.Logical = []logical{{Name: p.Function, Kind: "function"}}
	}
	if p.File == "" {
		return l
	}
	if p.Line > 0 {
		l.Physical.Region = region{Line: p.Line, Column: max(p.Column, 0)}
	}
	name, err := filepath.Abs(p.File)
	if rel, relErr := filepath.Rel(root, name); err == nil && relErr == nil && filepath.IsLocal(rel) {
		l.Physical.Artifact = artifact{URI: (&url.URL{Path: filepath.ToSlash(rel)}).String(), Base: rootID}
	} else {
		l.Physical.Artifact = artifact{URI: fileURI(name)}
	}
	return l
}

func fileURI(name string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(name), "/")}).String()
}

func sourceRoot() (string, error) {
	wd, err := os.Getwd()
	for dir := wd; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dir, nil
		}
	}
	return wd, err
}

// Viewers read [text](target) in a message as a link. Other brackets, as in
// []byte, are plain text.
var unlink = strings.NewReplacer("](", `\](`)

func text(s string) message { return message{unlink.Replace(s)} }
