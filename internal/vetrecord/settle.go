package vetrecord

import (
	"fmt"
	"slices"
	"strings"

	"github.com/refleak/refleak/internal/contract"
)

// Settle returns the candidates whose assumptions stand in the module, one for each place and category, and the others.
func Settle(candidates []Candidate, module *contract.Module) (findings []Finding, rest []Candidate) {
	type key struct {
		Place
		category string
	}
	keyOf := func(c Candidate) key {
		if c.Basis != "" {
			c.Message = "" // the wording of a fault depends on its assumptions
		}
		return key{c.Place, c.Category}
	}
	reported := map[key]bool{}
	for _, c := range candidates {
		leak := key{Place{File: c.File, Line: c.Line, Column: c.Column}, "leak"}
		if reported[keyOf(c)] || c.Category == "gave-up" && reported[leak] || !module.Stands(c.Pending, c.tests()) {
			continue
		}
		reported[keyOf(c)] = true
		for a := range c.Pending.Open().All() {
			if text := describe(a, module.Callee(a)); !slices.Contains(c.Contracts, text) {
				c.Contracts = append(c.Contracts, text)
			}
		}
		findings = append(findings, c.Finding)
	}
	return findings, slices.DeleteFunc(slices.Clone(candidates), func(c Candidate) bool { return reported[keyOf(c)] })
}

// tests returns the package in whose tests c lies, or "".
func (c Candidate) tests() string {
	if c.InTest() {
		return strings.TrimSuffix(c.Package, "_test")
	}
	return ""
}

func describe(a contract.Assumption, callee contract.Callee) string {
	subject := "every implementation of " + callee.Symbol
	if callee.Symbol == "" {
		subject = "every func of that type"
	}
	when := map[contract.When]string{contract.OnSuccess: " when it succeeds", contract.OnFailure: " when it fails"}[a.When]
	switch a.Claim {
	case contract.Owned:
		return subject + " gives its caller a reference"
	case contract.Borrowed:
		return subject + " only lends its result"
	case contract.Borrow:
		return fmt.Sprintf("%s only borrows parameter %s%s", subject, callee.Params[a.Index], when)
	}
	return fmt.Sprintf("%s takes over parameter %s%s", subject, callee.Params[a.Index], when)
}
