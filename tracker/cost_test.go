//go:build refleak && !race

package tracker_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/refleak/refleak/sharedptr"
)

// The portable walk's buffer stays on the stack only while its functions are inlined.
func TestAReferenceAllocatesOnlyItsToken(t *testing.T) {
	p := sharedptr.New(1, nil)
	defer p.Put()
	assert.EqualValues(t, 1, testing.AllocsPerRun(100, func() { p.Get().Put() }))
}
