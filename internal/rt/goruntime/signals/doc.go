// Package signals sees a signal before the program does. It is apart from
// package goruntime so that it imports nothing that os/signal does not: it is then
// initialized before any package of the program that could call signal.Notify.
package signals

// Variable is "true" in the environment of a program whose signals are to be intercepted.
const Variable = "REFLEAK_HANDOFF_SIGNALS"
