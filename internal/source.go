// Package internal holds the source of the packages that the refleak command
// compiles into other people's programs.
package internal

import "embed"

// Source has package probe and all that it imports from this module, tests included.
//
//go:embed callstack counter goruntime handoff heapgraph live probe report/*.go settings verdict
var Source embed.FS
