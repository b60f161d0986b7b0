package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

func (p *printer) entry(e Entry) {
	p.heading("", e.Site, e.Finding)
	p.code(e.Frame)
	for _, f := range e.Candidates() {
		p.line("  ", p.Paint(Faint, "or at "), p.Paint(Bold, Printable(f.Place())), " in ", Printable(ShortFunction(f.Function)))
		p.code(f)
	}
	for _, clue := range e.Clues() {
		p.line("  ", p.Paint(Faint, "clue: "), Printable(clue.String()))
	}
	p.facts(e.Site)
	stacks := ByStack(e.Traces)
	n := p.shown(len(stacks), shownStacks)
	for _, t := range stacks[:n] {
		title := "stack:"
		if len(stacks) > 1 {
			title = "stack of " + Number(t.Count) + ":"
		}
		p.stack(title, t)
		p.life(t)
	}
	p.more("  ", len(stacks)-n, "stack")
	p.history(e.Traces)
	p.related(e)
	if advice := e.Advice(); advice != "" {
		p.line("  ", p.Paint(Green, "fix: "), advice)
	}
}

func (p *printer) code(f Frame) {
	source := p.sources.File(f)
	code := strings.ReplaceAll(source.Line(f.Line), "\t", " ")
	if code == "" {
		return
	}
	if utf8.RuneCountInString(code) > 200 {
		code = fmt.Sprintf("%.200s ...", code)
	}
	var warning string
	if source.Newer {
		warning = p.Paint(Faint, "  (the file is newer than the program)")
	}
	p.line("  ", p.Paint(Faint, strconv.Itoa(f.Line)+" | "), Printable(code), warning)
}

func (p *printer) facts(s *Site) {
	age := []string{p.Paint(Faint, "age: "), Age(s.Age)}
	if s.Count > 1 {
		age = append(age, " (oldest)")
	}
	if s.Bytes > 0 {
		age = append(age, p.Paint(Faint, "  size: "), Size(s.Bytes))
	}
	if !UsesMemory(s) {
		p.line("  ", strings.Join(age, ""))
	}
	holders := Holders(s)
	for _, holder := range holders[:p.shown(len(holders), shownItems)] {
		p.list("held by", []string{holder})
	}
	p.list("test", Tests(s))
	labels := Labels(s)
	n := p.shown(len(labels), shownItems)
	for _, values := range labels[:n] {
		p.list("label", values)
	}
	p.more("  ", len(labels)-n, "label")
}

func (p *printer) stack(title string, t Trace) {
	stack := OwnFrames(t.Stack)
	if len(stack) == 0 {
		return
	}
	n := p.shown(len(stack), shownFrames)
	inner := t.Inner[len(t.Inner)-p.shown(len(t.Inner), changeFrames):]
	frames := slices.Concat(inner, stack[:n])
	width := 0
	for _, f := range frames {
		width = max(width, utf8.RuneCountInString(Printable(ShortFunction(f.Function))))
	}
	p.line("  ", p.Paint(Faint, title))
	for i, f := range frames {
		indent := "    "
		if len(inner) > 0 && i == len(inner) {
			indent = "  > "
		}
		name := fmt.Sprintf("%-*s  ", min(width, 50), Printable(ShortFunction(f.Function)))
		p.line(indent, name, p.Paint(Faint, Printable(p.sources.Path(f))+":"+strconv.Itoa(f.Line)))
	}
	p.more("    ", len(stack)-n, "frame")
}

func (p *printer) history(traces []Trace) {
	i := slices.IndexFunc(traces, func(t Trace) bool { return len(t.History) > 0 || t.Dropped > 0 })
	if i < 0 {
		return
	}
	t := traces[i]
	p.line("  ", p.Paint(Faint, "history of one object:"))
	lines := pairedLines(t.History)
	n := p.shown(len(lines), shownChanges)
	for _, l := range lines[:n] {
		stack := OwnFrames(l.Stack)
		var calls []string
		for _, f := range stack[:p.shown(len(stack), changeFrames)] {
			calls = append(calls, Printable(ShortFunction(f.Function))+" "+p.Paint(Faint, Printable(f.Place())))
		}
		var remark string
		if l.Unreleased > 0 {
			remark = "  " + p.Paint(Red, "("+Number(l.Unreleased)+" not released)")
		} else if l.Held > 0 {
			remark = "  " + p.Paint(Faint, "("+Number(l.Held)+" held by a leaked object)")
		}
		p.line(l.indent, fmt.Sprintf("  %+4d  ", l.Delta), strings.Join(calls, " < "), remark)
	}
	p.more("    ", len(t.History)-n, "call stack")
	if t.Dropped > 0 {
		p.line("    ", p.Paint(Yellow, "history dropped: "), Plural(t.Dropped, "change"), " did not fit, so the line is less certain")
	}
}

type historyLine struct {
	Change
	indent string
}

// pairedLines puts each release under the acquire that it undoes. If there are
// more lines than are shown, the acquires that lack a release come first.
func pairedLines(history []Change) []historyLine {
	under := map[int][]historyLine{}
	var heads []int
	for i, c := range history {
		if c.Delta < 0 && c.Undoes > 0 && c.Undoes <= len(history) && history[c.Undoes-1].Delta > 0 {
			under[c.Undoes-1] = append(under[c.Undoes-1], historyLine{c, "  "})
		} else {
			heads = append(heads, i)
		}
	}
	if len(history) > shownChanges+1 {
		slices.SortStableFunc(heads, func(i, j int) int { return cmp.Compare(min(history[j].Unreleased, 1), min(history[i].Unreleased, 1)) })
	}
	var lines []historyLine
	for _, i := range heads {
		lines = append(append(lines, historyLine{Change: history[i]}), under[i]...)
	}
	return lines
}

// related shows the sites that e is tied to.
func (p *printer) related(e Entry) {
	if e.Root != nil {
		p.line("  ", p.Paint(Faint, "root: "), named(*e.Root))
	}
	if len(e.Cycle) > 0 {
		p.line("  ", p.Paint(Faint, "formed by:"))
		listed := map[Frame]bool{}
		for _, s := range append([]*Site{e.Site}, e.Partners...) {
			listed[Portable(s.Frame)] = true
			p.line("    ", Number(s.Count), " × ", Printable(s.Type), " at ", named(s.Frame))
		}
		for _, f := range e.Cycle {
			if !listed[Portable(f)] {
				p.line("    ", named(f))
			}
		}
	}
	if len(e.Children) > 0 {
		count, bytes := total(e.Children)
		held := Plural(count, "more reference")
		if bytes > 0 {
			held += " (" + Size(bytes) + ")"
		}
		p.line("  ", p.Paint(Faint, "holds "+held+", which the same fix frees:"))
		n := p.shown(len(e.Children), shownItems)
		for _, s := range e.Children[:n] {
			p.heading("    ", s, false)
		}
		p.more("    ", len(e.Children)-n, "site")
	}
}

func named(f Frame) string {
	return Printable(f.Place() + " in " + ShortFunction(f.Function))
}
