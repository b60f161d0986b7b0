// Package goruntime holds everything that leans on the Go runtime's insides:
// the frame-pointer walk, linknames, and the layouts of spans, maps and
// channels. Its tests fail when a Go release changes one of them.
package goruntime
