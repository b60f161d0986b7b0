// Package evidence gathers what a package's functions show about its fields, channels and
// callees, so that one function can be judged by what the others do.
package evidence

import (
	"go/token"
	"slices"
)

// A claim is one thing that a function was seen to do.
type claim struct {
	Kind    Kind
	Subject string
}

// Kind says what was seen, and so what the subject is.
type Kind uint8

const (
	Filled         Kind = iota // a field was given a reference of its own
	Forwarded                  // the acquire method of its struct acquires what it holds
	Released                   // what a field holds was released
	Destroyed                  // by the release method of its struct
	Emptied                    // and the function did not put another reference there
	Replaced                   // and it did
	PassedOn                   // what a field holds went where it might be released
	Returned                   // what a field holds was returned
	Sent                       // a reference was given away on a channel of some type
	Called                     // a callee's result, of unknown ownership, was obtained
	ResultReleased             // such a result was released, without an acquire
	ResultAcquired             // such a result was acquired, as one does with a loan
	Lent                       // an argument that a callee may take over was released by its caller all the same
	Offered                    // such an argument was the caller's to give
	Cloned                     // a handle of some type was shared
)

// A Ledger records claims, each with the places that support it. The zero Ledger is empty.
type Ledger struct{ places map[claim][]token.Pos }

// Note records that claim holds at pos.
func (l *Ledger) Note(kind Kind, subject string, pos token.Pos) {
	if l.places == nil {
		l.places = map[claim][]token.Pos{}
	}
	key := claim{kind, subject}
	if i, found := slices.BinarySearch(l.places[key], pos); !found {
		l.places[key] = slices.Insert(l.places[key], i, pos)
	}
}

// Places returns where the claim was seen to hold, in source order.
func (l *Ledger) Places(kind Kind, subject string) []token.Pos { return l.places[claim{kind, subject}] }

// Has reports whether the claim was seen to hold anywhere.
func (l *Ledger) Has(kind Kind, subject string) bool { return len(l.Places(kind, subject)) > 0 }

// A Question is something that a function's analysis depends on.
type Question struct {
	Topic   Topic
	Subject string
}

// Topic says what is asked.
type Topic uint8

const (
	FieldOwns     Topic = iota // does the field own the references that it holds?
	FieldIsFilled              // is it, moreover, seen to be given any?
	FieldIsGiven               // is it seen to be given any, released or not?
	FieldDies                  // does its struct release it as it dies?
	ChannelOwns                // does a receiver own what arrives?
	ResultOwned                // does the caller own the callee's result?
	OnlyBorrows                // does the callee leave the argument to its caller?
	MostlyLent                 // do at least half of its callers think so?
	HandleShared               // can a handle of the type have siblings?
)

// Answer answers from the claims so far.
func (l *Ledger) Answer(q Question) bool {
	switch q.Topic {
	case FieldOwns:
		return l.Has(Released, q.Subject)
	case FieldIsFilled:
		return l.Has(Released, q.Subject) && l.Has(Filled, q.Subject)
	case FieldIsGiven:
		return l.Has(Filled, q.Subject)
	case FieldDies:
		return l.Has(Destroyed, q.Subject)
	case ChannelOwns:
		return l.Has(Sent, q.Subject)
	case ResultOwned:
		released := len(l.Places(ResultReleased, q.Subject))
		return released >= max(1, 2*len(l.Places(ResultAcquired, q.Subject))) && 3*released >= len(l.Places(Called, q.Subject))
	case OnlyBorrows:
		return len(l.Places(Lent, q.Subject)) >= max(1, min(2, len(l.Places(Offered, q.Subject))))
	case MostlyLent:
		return len(l.Places(Lent, q.Subject)) >= max(1, len(l.Places(Offered, q.Subject)))
	case HandleShared:
		return l.Has(Cloned, q.Subject)
	}
	return false
}
