//go:build refleak && unix

package tracker_test

import (
	"syscall"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/internal/testenv/isolate"
)

func TestACountInMappedMemoryIsNeverLost(t *testing.T) {
	isolate.Run(t, func() {
		memory, err := syscall.Mmap(-1, 0, 4096, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
		require.NoError(t, err)
		c := (*counted)(unsafe.Pointer(&memory[0]))
		c.refs.Init(c) // @mapped
		assert.Equal(t, counts{"held mapped": 1}, checked())
		require.NoError(t, syscall.Munmap(memory))
		assert.Equal(t, counts{"held mapped": 1}, checked())
	})
}
