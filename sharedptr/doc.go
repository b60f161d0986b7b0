// Package sharedptr provides shared pointers for values whose lifetime is
// managed by hand: pooled buffers, mapped memory, C handles.
//
// Each [Ptr] is one reference. [New] and [Ptr.Get] make one, [Ptr.Put] gives
// one up, and the last Put destroys the value. Assigning a Ptr or passing it to
// a function makes no new reference: it lends the same one, or moves it.
//
// In a normal build a Ptr is one word, and Get and Put are one atomic add each.
// Under -tags refleak every reference is recorded with its call stack, so a
// forgotten Put is reported by function and line (see package tracker), and a
// second Put or a use after Put panics with the three places involved.
package sharedptr
