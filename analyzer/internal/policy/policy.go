// Package policy lists every guess that the analyzer makes: what it takes to be so where neither
// a rule nor a body says. The code that applies a guess asks [Guess.On] first, so each can be
// switched off to see what it earns.
//
// A guess may always silence a finding. One that can cause a finding is marked on it, and
// the finding then says what it assumed. Votes among callers and the names of functions
// cause none: they lead to suggestions instead.
package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/refleak/refleak/internal/contract"
)

// A Guess is one named rule of thumb.
type Guess struct {
	name    string
	assumes string // for one that accuses: the words that follow "assuming"
	off     bool
}

var guesses = map[string]*Guess{}

func silences(name string) *Guess { return accuses(name, "") }

func accuses(name, assumes string) *Guess {
	guesses[name] = &Guess{name: name, assumes: assumes}
	return guesses[name]
}

// On reports whether the guess is to be made.
func (g *Guess) On() bool { return !g.off }

// Assumed returns the mark for a finding, or a reference, that rests on the guess.
func (g *Guess) Assumed() contract.Set {
	return contract.Assumption{Claim: contract.Guess, When: contract.Always, Trusted: true, Subject: g.name}.Set()
}

// Assumes returns in words what the named guess takes to be so.
func Assumes(name string) string { return guesses[name].assumes }

// Off is a flag that lists the guesses to switch off. It must not be set while a package is analysed.
type Off struct{}

// Get returns the names of all guesses.
func (Off) Get() any { return slices.Sorted(maps.Keys(guesses)) }

func (Off) String() string { return "" }

// Set switches off the guesses in a list with commas, and all others on.
func (o Off) Set(list string) error {
	names := strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
	for _, name := range names {
		if guesses[name] == nil {
			return fmt.Errorf("there is no guess %q: want some of %v", name, o.Get())
		}
	}
	for name, g := range guesses {
		g.off = slices.Contains(names, name)
	}
	return nil
}
