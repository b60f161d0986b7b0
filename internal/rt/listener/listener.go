// Package listener serves the program's reports at the address of the setting
// "listen". Importing it is all that it takes. It is a package of its own because net/http is large.
package listener

import (
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/refleak/refleak/internal/rt/format/endpoint"
	"github.com/refleak/refleak/internal/rt/monitor"
	"github.com/refleak/refleak/internal/rt/verdict"
)

// Handler serves this process. There is one heap, so all mounts share its limit on checks.
var Handler = &endpoint.Handler{Snapshot: verdict.Raw, Check: verdict.Refresh}

var server *http.Server

func init() { monitor.OnListen(listen) }

// listen moves the server to address, or for "" stops it.
func listen(address string) {
	if server != nil {
		_ = server.Close() // its listener is closed in any case
		server = nil
	}
	if address == "" {
		return
	}
	complain := func(err error) {
		slog.Error("refleak: cannot listen; the program and its checks go on", "address", address, "error", err)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		complain(err)
		return
	}
	slog.Info("refleak: serving reports", "url", "http://"+listener.Addr().String()+"/debug/refleak")
	server = &http.Server{Handler: Handler, ReadHeaderTimeout: 10 * time.Second, WriteTimeout: 5 * time.Minute, IdleTimeout: time.Minute}
	go func(server *http.Server) {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			complain(err)
		}
	}(server)
}
