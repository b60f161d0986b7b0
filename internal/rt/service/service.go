//go:build refleak_handoff

// Package service is what refleak build adds to package probe, for a program that
// runs with no command waiting for it: the periodic check and the listener.
package service

import (
	"net/http"

	"github.com/refleak/refleak/internal/rt/goruntime"
	_ "github.com/refleak/refleak/internal/rt/listener" // for the setting "listen"
	"github.com/refleak/refleak/internal/rt/monitor"
	_ "github.com/refleak/refleak/internal/rt/probe" // the tracker itself
	"github.com/refleak/refleak/internal/rt/resource"
	"github.com/refleak/refleak/internal/rt/verdict"
)

func init() {
	// Many a server's state has no other variable that leads to it.
	verdict.AddVariables(&resource.Variables{Own: []resource.Variable{{Name: "http.DefaultServeMux", Address: &http.DefaultServeMux}}})
	monitor.Start()
	goruntime.AtExit(monitor.LastSnapshot)
}
