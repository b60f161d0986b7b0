package main

import (
	"net"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync/atomic"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	scriptCommands["serve"] = scriptServe
}

// scriptServe serves $WORK at $URL, and sets $DEAD to a URL that nobody serves.
// $URL/hang never answers, $URL/stall never finishes, $URL/fail is an HTTP
// error, and $URL/a,b,c is a, then b, then c. With ?busy, it refuses checks.
func scriptServe(ts *testscript.TestScript, _ bool, _ []string) {
	work := ts.MkAbs(".")
	var polls atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		names := strings.Split(r.URL.Path[1:], ",")
		name := names[0]
		if len(names) > 1 {
			name = names[int(polls.Add(1)-1)%len(names)]
		}
		if query := r.URL.Query(); query.Has("busy") && query.Has("gc") {
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		switch name {
		case "stall":
			_ = http.NewResponseController(w).Flush()
			fallthrough
		case "hang":
			<-r.Context().Done()
		case "fail":
			http.Error(w, "out of \x1b[2Jorder\nsecond line", http.StatusInternalServerError)
		default:
			http.ServeFile(w, r, path.Join(work, name))
		}
	}))
	ts.Defer(server.Close)
	ts.Setenv("URL", server.URL)
	// A client's own port refuses connections, and nobody else can take it meanwhile.
	client, err := (&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}}).Dial("tcp", server.Listener.Addr().String())
	ts.Check(err)
	ts.Defer(func() { _ = client.Close() })
	ts.Setenv("DEAD", "http://"+client.LocalAddr().String())
}
