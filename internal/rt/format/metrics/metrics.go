// Package metrics writes a report in Prometheus's text format.
package metrics

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/refleak/refleak/internal/rt/report"
)

// ContentType is the media type of what an Exporter writes.
const ContentType = "text/plain; version=0.0.4; charset=utf-8"

const (
	maxTypes      = 100
	maxTypeLength = 200
	otherType     = "(other)"
)

// An Exporter names the first maxTypes types that it sees and keeps those
// names, so the series are bounded over its life, and not only in each scrape.
// The zero value is ready.
type Exporter struct {
	mu    sync.Mutex
	types map[string]bool
}

type series struct {
	typ     string
	verdict report.Verdict
}

// Write writes the metrics of r.
func (e *Exporter) Write(w io.Writer, r report.Report) error {
	counts, bytes, ages := map[series]int64{}, map[series]int64{}, map[series]int64{}
	e.mu.Lock()
	for _, s := range r.Sites {
		k := series{e.label(s.Type), s.Verdict}
		counts[k] += s.Count
		bytes[k] += s.Bytes
		ages[k] = max(ages[k], int64(s.Age.Seconds()))
	}
	types := slices.Sorted(maps.Keys(e.types))
	e.mu.Unlock()

	out := bufio.NewWriter(w)
	writeEnabled(out, 1)
	describe(out, "refleak_tracked_total", "counter", "References recorded since the start, released or not.")
	fmt.Fprintln(out, "refleak_tracked_total", r.Tracked)
	describe(out, "refleak_unchecked", "gauge", "Things that should have been checked and were not. The text report lists them.")
	fmt.Fprintln(out, "refleak_unchecked", len(report.Unchecked(r)))
	// Zeros are written too: an alert on an increase needs the series to exist before it.
	gauge := func(name, help string, values map[series]int64) {
		describe(out, name, "gauge", help)
		for _, typ := range types {
			for _, verdict := range report.Verdicts() {
				if verdict.IsLive() {
					fmt.Fprintf(out, "%s{type=\"%s\",verdict=\"%s\"} %d\n", name, escape.Replace(typ), verdict, values[series{typ, verdict}])
				}
			}
		}
	}
	gauge("refleak_live_references", "References taken and not released.", counts)
	gauge("refleak_live_bytes", "Size of the values that live references refer to, where known.", bytes)
	gauge("refleak_oldest_reference_age_seconds", "Age of the oldest live reference.", ages)
	describe(out, "refleak_misuses_total", "counter", "Releases too many, and uses after the last release.")
	for _, verdict := range report.Verdicts() {
		if !verdict.IsLive() {
			var n int64
			for _, typ := range types {
				n += counts[series{typ, verdict}]
			}
			fmt.Fprintf(out, "refleak_misuses_total{verdict=\"%s\"} %d\n", verdict, n)
		}
	}
	return out.Flush()
}

// WriteDisabled writes the one metric of a build that tracks nothing.
func WriteDisabled(w io.Writer) { writeEnabled(w, 0) }

func writeEnabled(w io.Writer, value int) {
	describe(w, "refleak_enabled", "gauge", "Whether the program was built with -tags refleak.")
	fmt.Fprintln(w, "refleak_enabled", value)
}

func describe(w io.Writer, name, kind, help string) {
	fmt.Fprintf(w, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, kind)
}

var escape = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func (e *Exporter) label(typ string) string {
	typ = fmt.Sprintf("%.*s", maxTypeLength, report.Printable(typ))
	if e.types == nil {
		e.types = map[string]bool{}
	}
	if !e.types[typ] && len(e.types) >= maxTypes {
		typ = otherType
	}
	e.types[typ] = true
	return typ
}
