//go:build linux || darwin || freebsd

package goruntime

import "syscall"

// IsUnmapped reports whether the system says that nothing is mapped at address.
func IsUnmapped(address uintptr) bool {
	page := uintptr(syscall.Getpagesize())
	_, _, errno := syscall.Syscall(syscall.SYS_MSYNC, address&^(page-1), page, syscall.MS_ASYNC)
	return errno == syscall.ENOMEM
}
