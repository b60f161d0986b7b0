package contract

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSet(t *testing.T) {
	borrows := Assumption{Claim: Borrow, Index: 1, When: Always, Subject: "func(a, b)"}
	guess := Assumption{Claim: Guess, When: Always, Trusted: true, Subject: "option"}
	both := borrows.Set().Union(guess.Set())
	assert.Equal(t, both, guess.Set().Union(both))
	assert.Equal(t, borrows.Set(), both.Open())
	assert.Equal(t, guess.Set(), both.Trusted())
	assert.True(t, both.IsOpen())
	assert.False(t, both.Trusted().IsOpen())

	narrowed := both.Narrow(borrows.Subject, OnFailure)
	borrows.When = OnFailure
	assert.Equal(t, borrows.Set().Union(guess.Set()), narrowed)
}

func TestModule(t *testing.T) {
	owned := Assumption{Claim: Owned, When: Always, Subject: "Link.Read"}
	body := func(name string, kept ...Kept) Implementation {
		return Implementation{Name: name, Shape: "Read()", Keeps: kept}
	}
	var (
		giver   = body("giver", Kept{Claim: Owned, When: Always})
		stub    = body("stub", Kept{Claim: Owned, When: Always, Idle: true})
		wrapper = body("wrapper", Kept{Claim: Owned, When: Always, Assumes: owned.Set()})
		opaque  = body("opaque")
		lender  = body("lender", Kept{Claim: Borrowed, When: Always})
	)
	lender.Lends = []int{0}
	mock := lender
	mock.Tests = "p"

	for name, c := range map[string]struct {
		bodies                     []Implementation
		tests                      string
		confirms, favours, refutes bool
	}{
		"none":              {},
		"all agree":         {bodies: []Implementation{giver, stub, wrapper}, confirms: true, favours: true},
		"nobody does work":  {bodies: []Implementation{stub, wrapper}},
		"one is opaque":     {bodies: []Implementation{giver, opaque}, favours: true},
		"one lends":         {bodies: []Implementation{giver, lender}, refutes: true},
		"a mock lends":      {bodies: []Implementation{giver, mock}, confirms: true, favours: true},
		"in the mock's use": {bodies: []Implementation{giver, mock}, tests: "p"},
	} {
		var m Module
		m.Add([]Callee{{ID: owned.Subject, Shape: "Read()"}}, c.bodies)
		trusted := owned
		trusted.Trusted = true
		assert.Equal(t, c.confirms, m.Stands(owned.Set(), c.tests), name)
		assert.Equal(t, c.favours, m.Favours(owned, c.tests), name)
		assert.Equal(t, !c.refutes, m.Stands(trusted.Set(), c.tests), name)
	}
}
