// Package libraries tests the built-in conventions against the libraries that they describe.
// It is a module of its own, so that refleak does not depend on them.
//
// Each folder of fixtures uses one library, rightly and wrongly. A line where the analyzer
// must report something ends in a "BUG" comment; it must report nothing else.
package libraries
