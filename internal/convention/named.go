package convention

import "go/types"

// NamedOf returns the declared type behind t, or nil.
func NamedOf(t types.Type) *types.Named { return namedOf(t) }
