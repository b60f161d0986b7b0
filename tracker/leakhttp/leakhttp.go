// Package leakhttp serves a running program's live references over HTTP.
// Nothing is served until you mount [Handler], or set REFLEAK=listen=PORT.
// Reports hold function names,
// paths, labels and lines of source, so keep it on a private port, as you
// would net/http/pprof.
//
// Mounted at /debug/refleak, it answers:
//
//	/debug/refleak          a snapshot, for refleak report and go tool pprof; a browser gets the page
//	/debug/refleak/text     the text report
//	/debug/refleak/html     the page, which follows the service and can ask for a check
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

import "net/http"

// Handler returns the handler. It may be mounted at any path.
func Handler() http.Handler { return handler }
