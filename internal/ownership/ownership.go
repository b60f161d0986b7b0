// Package ownership is what the analyzer tells the refleak command about the
// functions that it has walked, so that a leak found at run time can be
// followed through the calls that are not on its stack.
package ownership

// Summaries has the summary of each function and interface method of a package, by its full name.
type Summaries map[string]*Summary

// A Summary is what a function does to references on any of its paths.
type Summary struct {
	// Moves are the values that it stores or returns.
	Moves []Move
	// Acquires and Releases are the places whose counts it raises and lowers for its caller.
	Acquires, Releases []Place
	// Escapes are the places that it may take over, in ways that the analyzer cannot follow.
	Escapes []Place
	// Owned are the places in which it leaves a reference that somebody must release.
	Owned []Place
}

// A Move says that the value at From is also at To when the function returns.
type Move struct {
	From, To Place
	// Retained is set if To gets a reference of its own, so that the caller's stays where it was.
	Retained bool
}

// A Place is a parameter or a result, or lies within one. The receiver is the first parameter.
type Place struct {
	Result bool
	Index  int
	// Fields lead from there to the place, each as package.Type.field. Pointers and elements are left out.
	Fields []string
}
