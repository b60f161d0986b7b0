//go:build !(linux || darwin || freebsd)

package goruntime

// IsUnmapped reports whether the system says that nothing is mapped at address. This one does not say.
func IsUnmapped(uintptr) bool { return false }
