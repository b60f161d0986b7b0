// Package walk follows the paths of one function, keeping a count for each value. It
// yields the function's summary and its findings.
//
// Calls are replayed from summaries, so each function is walked on its own. A loop runs
// for two turns, and its first element stands for all. Paths that meet are merged when
// they hold the same references. Wherever the walk cannot follow a reference, it stops
// answering for it.
//
// # What a path knows
//
//	symbol, state, list   the values, and their accounts and ranges
//	memory, collection    loads and stores; slices and maps
//	account, byhand       acquiring and releasing, by a method or on the count itself
//	assume                narrowing a value's range
//
// # Following paths
//
//	walk, loop, merge     the order of blocks, and joining paths
//	step, condition       instructions and branches
//	channel, defers       sends, receives and selects; deferred calls and panics
//
// # Calls
//
//	call, operate         what is called; the methods that a convention names
//	replay, produce       a callee's effects, and the values that it makes
//	results, guards       results that no summary explains; errors and bools that void them
//	funcs, callbacks      func values, called here or by a callee
//	detach, handover      references that go where the walk does not follow
//	message, unlink       references that come out of queues and lists
//	assertions            what tests assert
//
// # Returning and judging
//
//	export, bind, effects   a path's end as an outcome
//	returns, conclude       all outcomes as a summary
//	judge                   faults that show in how paths differ
//	overwrite, shift, cleared   stores that drop what a field owns
//	dangling, loans         references that are kept without a count
//	findings                collecting faults
package walk
