package htmlreport_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/refleak/refleak/internal/rt/format/endpoint"
	"github.com/refleak/refleak/internal/rt/format/htmlreport"
	"github.com/refleak/refleak/internal/rt/report"
	"github.com/refleak/refleak/internal/testenv/reporttest"
)

// files returns the pages that testdata/checks.js opens, by name.
func files(t *testing.T) map[string][]byte {
	var timeline htmlreport.Timeline
	earlier := reporttest.Of(reporttest.Site(report.Growing, 10, "remember", 80))
	earlier.Time = earlier.Time.Add(-time.Hour)
	timeline.Add(earlier)
	timeline.Add(reporttest.Everything())
	withSource := reporttest.Site(report.Lost, 1, "f", 1)
	withSource.File = "pages_test.go"
	partial := reporttest.Of()
	partial.Unchecked = []string{"package a: it crashed"}
	return map[string][]byte{
		"everything": page(t, reporttest.Everything(), &timeline),
		"source":     page(t, reporttest.Of(withSource), nil),
		"hostile":    page(t, reporttest.Hostile(markup), nil),
		"clean":      page(t, reporttest.Of(), nil),
		"partial":    page(t, partial, nil),
		"untracked":  page(t, report.Report{}, nil),
		"clients":    page(t, clients(), nil),
		"small":      page(t, manySmallLines(), nil),
		"restarted":  restarted(t),
		"large":      page(t, reporttest.Large(20_000, 1), nil),
	}
}

// clients is one site of 80 references, of which each search is to find some.
func clients() report.Report {
	s := reporttest.Site(report.Lost, 0, "lock", 7)
	s.File = "/home/builder/go/src/example.com/a/very/long/path/lock.go"
	via := func(caller string) []report.Frame { return []report.Frame{s.Frame, reporttest.Frame(caller, 70)} }
	labels := func(client, id string) map[string]string { return map[string]string{"client": client, "id": id} }
	s.Traces = []report.Trace{
		{Count: 10, Stack: via("renew"), Labels: labels("a", "1"), Age: 20 * time.Minute},
		{Count: 30, Stack: via("acquire"), Labels: labels("ab", report.NotKept), Test: "TestSlow/n=1", Age: time.Second},
		{Count: 25, Stack: via("acquire"), Labels: labels("A", "2"), Inner: []report.Frame{reporttest.Frame("retain", 3)}, Age: time.Second},
		{Count: 15, Stack: via("acquire"), Labels: labels("a b", "3"), History: []report.Change{{Delta: -1, Stack: via("expire")}}, Age: time.Second},
	}
	return reporttest.Of(s)
}

func manySmallLines() report.Report {
	sites := []report.Site{reporttest.Site(report.Held, 1000, "cache", 1)}
	for i := range 360 {
		sites = append(sites, reporttest.Site(report.Lost, 1, fmt.Sprint("handle", i), 10+i))
	}
	return reporttest.Of(sites...)
}

// restarted has seven large steady lines and two small growing ones in files of
// one name, and then a new process with nothing live.
func restarted(t *testing.T) []byte {
	var timeline htmlreport.Timeline
	for step := range int64(3) {
		var sites []report.Site
		for line := range 7 {
			sites = append(sites, reporttest.Site(report.Held, 500, "steady", line+1))
		}
		for i, pkg := range []string{"cache", "disk"} {
			s := reporttest.Site(report.Held, 1+step*int64(2-i), pkg, 9)
			s.File = "/src/app/" + pkg + "/store.go"
			sites = append(sites, s)
		}
		r := reporttest.Of(sites...)
		r.Time = r.Time.Add(time.Duration(step-3) * time.Minute)
		timeline.Add(r)
	}
	last := reporttest.Of()
	last.Process, last.Notes = "host/2/b", []string{"a restart ended an earlier process"}
	timeline.Add(last)
	return page(t, last, &timeline)
}

// A service holds five references, which its first check finds lost. Each report has one more of another line.
type service struct {
	reports        atomic.Int64
	checked, fixed atomic.Bool
}

func (s *service) report() report.Report {
	n, verdict := s.reports.Add(1), report.Held
	if s.checked.Load() {
		verdict = report.Lost
	}
	r := reporttest.Of(reporttest.Site(verdict, 5, "handle", 13), reporttest.Site(report.Held, 100+n, "remember", 80))
	r.Started, r.Time = r.Time, r.Time.Add(time.Duration(n)*time.Minute)
	if s.checked.Load() {
		r.Checked = r.Time.Add(-time.Minute)
	}
	if s.fixed.Load() {
		r.Process, r.Sites = "host/2/b", nil
	}
	return r
}

// mount serves s at path, under the policy that a careful service has. A visit
// to path/stop takes it down, and one to path/start brings up a fixed build.
func (s *service) mount(t *testing.T, mux *http.ServeMux, path string) {
	var down atomic.Bool
	mux.HandleFunc(path+"/stop", func(http.ResponseWriter, *http.Request) { down.Store(true) })
	mux.HandleFunc(path+"/start", func(http.ResponseWriter, *http.Request) { s.fixed.Store(true); down.Store(false) })
	handler := &endpoint.Handler{Snapshot: s.report, Check: func() { s.checked.Store(true) }}
	refusing := busyHandler(t)
	mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; img-src data:; require-trusted-types-for 'script'")
		switch {
		case down.Load():
			http.Error(w, "down", http.StatusBadGateway)
		case r.Method == http.MethodPost && s.checked.Load():
			refusing.ServeHTTP(w, r)
		default:
			handler.ServeHTTP(w, r)
		}
	})
}

// busyHandler is in a check until the test ends, so another comes too soon however slow the browser is.
func busyHandler(t *testing.T) http.Handler {
	began := make(chan struct{})
	h := &endpoint.Handler{Snapshot: reporttest.Everything, Check: func() {
		close(began)
		<-t.Context().Done()
	}}
	go h.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", nil))
	<-began
	return h
}

// site serves the files, some services, and the checks.
func site(t *testing.T, files map[string][]byte) *http.ServeMux {
	mux := http.NewServeMux()
	mux.Handle("/testdata/", http.FileServer(http.Dir(".")))
	for name, content := range files {
		mux.HandleFunc("/"+name, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) })
	}
	// This is how a CI server shows a build's files.
	mux.HandleFunc("/sandboxed", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", "sandbox allow-same-origin; default-src 'none'; img-src 'self'; style-src 'self'")
		_, _ = w.Write(files["everything"])
	})
	new(service).mount(t, mux, "/live")
	new(service).mount(t, mux, "/followed")
	mux.Handle("/untagged", &endpoint.Handler{Off: "tracking is off"})
	mux.HandleFunc("/injected", func(http.ResponseWriter, *http.Request) { t.Error("a report's text became markup") })
	return mux
}
