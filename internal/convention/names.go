package convention

import (
	"go/ast"
	"regexp"
	"sync"
)

// A vocabulary recognises a family of names. Names only ever add to evidence from behaviour.
type vocabulary func() *regexp.Regexp

func words(pattern string) vocabulary {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func (v vocabulary) MatchString(name string) bool { return v().MatchString(name) }

var (
	referenceName  = words(`(^ref|Ref|[uU]nref|[dD]eref|(inc|dec|add|n|num)r?ref)(s|[cC]n?t|[cC]ount(er)?|erences?)?($|[A-Z_0-9])|^[rR]etain|^rc$`)
	acquireName    = words(`^(?i:(try|must)?((inc|incr|increment|add|take|get)?_?ref(s|erence|count|cnt)?|retain|acquire|inc|incr|hold|pin|share|grab|use))(Locked|Ref)?$|[a-z]Ref$`)
	releaseName    = words(`^(?i:(dec|decr|decrement|un|de|drop|put|release)_?ref(s|erence|count|cnt)?|release|free|put|dec|decr|drop|unpin|unuse)(Locked|Ref)?$|[a-z](Unref|DecRef)(Locked)?$`)
	otherCountName = words(`(?i)depth|level|nest|indent|pending|inflight|outstanding|remaining|running|tasks|jobs|workers`)
	freeingName    = words(`(?i)close|free|^put|unmap|release|destroy|dispose|delete|remove|recycle|clean|final|dealloc|unref|decr?ref|teardown|shutdown|evict`)
	wakingName     = words(`^(Broadcast|Signal|Done|close|(?i:notify|wake).*)$`)
	printingName   = words(`^(?i:print|log|debug|trace)`)
	incidentalName = words(`^(R?(Lock|Unlock)|panic|len|cap|Load.*|Err(orf)?|Sprint.*|(?i:assert|trace|log|debug|print|fatal|warn).*)$`)
)

// isIncidental reports whether a call locks, logs or asserts.
func isIncidental(call *ast.CallExpr) bool { return incidentalName.MatchString(calleeName(call)) }
