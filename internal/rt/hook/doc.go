// Package hook is what rewritten code calls. Each function does to a count exactly
// what the original code did, and tells package probe. Package instrument writes the calls.
//
// Importing a package that has something to initialize would change the order
// in which the program's own packages are. So this one has nothing, imports
// nothing that has, and reaches probe by linkname.
package hook
