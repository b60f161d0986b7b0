// Package goruntime holds everything that leans on the Go runtime's insides:
// the frame-pointer walk, linknames, and the layouts of spans, maps and
// channels. Each layout is checked inside the user's program before it is
// trusted, and its tests fail when a Go release changes one.
package goruntime
