package hook

import (
	_ "unsafe" // for linkname

	"github.com/refleak/refleak/internal/rt/resource"
)

// These let a package list its variables with one import.
type (
	Variable  = resource.Variable
	Variables = resource.Variables
)

// AddVariables is called once, by the last init of the main package.
//
//go:linkname AddVariables github.com/refleak/refleak/internal/rt/probe.initialized
func AddVariables(*Variables)
