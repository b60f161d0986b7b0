package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRemovals(t *testing.T) {
	p, err := load(".", []string{"./testdata"})
	require.NoError(t, err)
	sites := p.sites(nil)
	require.Len(t, sites, 2)
	assert.Empty(t, p.sites([]string{"Close"}))

	for range 2 { // each removal is undone
		answer, err := p.try(sites[0], p.findings())
		require.NoError(t, err)
		assert.Contains(t, answer.finding, "subject.go:19:")
		answer, err = p.try(sites[1], p.findings())
		require.NoError(t, err)
		assert.Zero(t, answer)
	}
	assert.Len(t, draw(sites, 1, 7), 1)
	assert.Equal(t, sites, draw(sites, 200, 7))
}
