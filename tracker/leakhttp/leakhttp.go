// Package leakhttp serves a running program's live references over HTTP.
// Nothing is served until you mount [Handler]. Reports hold function names,
// paths, labels and lines of source, so keep it on a private port, as you
// would net/http/pprof.
//
// Mounted at /debug/refleak, it answers:
//
//	/debug/refleak          a snapshot, for refleak report and go tool pprof; a browser gets the page
//	/debug/refleak/text     the text report
//	/debug/refleak/html     the page
//	/debug/refleak/json     the report as JSON
//	/debug/refleak/metrics  Prometheus metrics
//
// Each is also chosen by a query, such as ?format=text, and ?debug=1 is text.
//
// A plain GET forces no garbage collection, and shows the verdicts of the last
// periodic check. A POST, or ?gc=1, runs a check first. That is allowed once in
// ten seconds, and less often if checks are slow; otherwise the answer is 429.
//
// Without the refleak build tag the answer is 501, except that the metrics say
// refleak_enabled 0.
package leakhttp

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"path"
	"strings"

	"github.com/refleak/refleak/internal/format/htmlreport"
	"github.com/refleak/refleak/internal/format/jsonreport"
	"github.com/refleak/refleak/internal/format/metrics"
	"github.com/refleak/refleak/internal/format/snapshot"
	"github.com/refleak/refleak/internal/rt/report"
	"github.com/refleak/refleak/tracker"
)

// Handler returns the handler. It may be mounted at any path.
func Handler() http.Handler { return shared }

// There is one heap, so all mounts share one limit on checks.
var shared = &handler{
	enabled:  tracker.Enabled,
	snapshot: tracker.Snapshot,
	check:    func() { _ = tracker.Check() }, // a service always has live references
}

type handler struct {
	enabled  bool
	snapshot func() report.Report
	check    func()
	limiter  limiter
	exporter metrics.Exporter
}

type format struct {
	contentType string
	write       func(io.Writer, report.Report) error
}

func (h *handler) format(name string) (f format, ok bool) {
	switch name {
	case "pprof", "profile":
		return format{"application/octet-stream", snapshot.Write}, true
	case "text":
		return format{"text/plain; charset=utf-8", report.Text{}.Write}, true
	case "html":
		return format{"text/html; charset=utf-8", func(w io.Writer, r report.Report) error { return htmlreport.Write(w, r, nil) }}, true
	case "json":
		return format{"application/json", jsonreport.Write}, true
	case "metrics":
		return format{metrics.ContentType, h.exporter.Write}, true
	}
	return format{}, false
}

func (h *handler) formatName(r *http.Request) string {
	query, last := r.URL.Query(), path.Base(r.URL.Path)
	_, named := h.format(last)
	switch {
	case query.Has("format"):
		return query.Get("format")
	case named:
		return last
	case isSet(query.Get("debug")):
		return "text"
	case strings.Contains(r.Header.Get("Accept"), "text/html"):
		return "html"
	}
	return "pprof"
}

func isSet(value string) bool { return value != "" && value != "0" && value != "false" }

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	name := h.formatName(r)
	f, ok := h.format(name)
	switch {
	case r.Method != http.MethodGet && r.Method != http.MethodHead && r.Method != http.MethodPost:
		header.Set("Allow", "GET, HEAD, POST")
		http.Error(w, "use GET, or POST to run a check first", http.StatusMethodNotAllowed)
		return
	case !ok:
		http.Error(w, "unknown format; want pprof, text, html, json or metrics", http.StatusBadRequest)
		return
	case !h.enabled && name == "metrics":
		header.Set("Content-Type", f.contentType)
		metrics.WriteDisabled(w)
		return
	case !h.enabled:
		http.Error(w, "tracking is off: the program was built without -tags refleak", http.StatusNotImplemented)
		return
	}
	if r.Method == http.MethodPost || isSet(r.URL.Query().Get("gc")) {
		if wait := h.limiter.do(h.check); wait > 0 {
			seconds := fmt.Sprint(math.Ceil(wait.Seconds()))
			header.Set("Retry-After", seconds)
			http.Error(w, "a check was forced a moment ago; try again in "+seconds+"s, or ask without one", http.StatusTooManyRequests)
			return
		}
	}
	header.Set("Content-Type", f.contentType)
	if f.contentType == "application/octet-stream" {
		header.Set("Content-Disposition", `attachment; filename="refleak.pb.gz"`)
	}
	_ = f.write(w, h.snapshot()) // only the connection can fail, and then nobody is left to tell
}
