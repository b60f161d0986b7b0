//go:build refleak_handoff

package handoff

import (
	"syscall"
	"unsafe"

	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/live"
)

// This file writes a Crash as JSON by hand, under the rules of goruntime.AtCrash.

// maxRemains keeps the crash of a program with millions of objects brief.
const maxRemains = 1 << 18

var wreck struct {
	buffer [8 << 10]byte
	length int

	remains, frames int64
	// mentioned has a bit for each stack.
	mentioned [callstack.MaxID / 64]uint64
}

//go:norace
func sendCrash() {
	put(`{"Crash":{"Remains":[`)
	tracked := live.Salvage(putRemains)
	putNumber(`],"Tracked":`, tracked)
	putNumber(`,"Omitted":`, max(0, wreck.remains-maxRemains))
	put(`,"Stacks":{"0":[`)
	for id := callstack.ID(1); id < callstack.MaxID; id++ {
		if word := wreck.mentioned[id/64]; word == 0 {
			id |= 63
		} else if word>>(id%64)&1 != 0 {
			putNumber(`],"`, int64(id))
			put(`":[`)
			wreck.frames = 0
			id.EachNamed(putFrame)
		}
	}
	put("]}}}\n")
	if isOver {
		put(`{"Over":true}`)
		flush()
		syscall.Exit(0)
	}
	flush()
}

//go:norace
func putRemains(r live.Remains) {
	if wreck.remains++; wreck.remains > maxRemains {
		return
	}
	putComma(wreck.remains > 1)
	putNumber(`{"Kind":`, int64(r.Kind))
	putString(`,"Verdict":`, string(r.Verdict))
	putString(`,"Type":`, r.Type)
	putNumber(`,"Balance":`, r.Balance)
	put(`,"Last":`)
	putChange(r.Last)
	put(`,"Changes":[`)
	for i := range r.Changes {
		putComma(i > 0)
		putChange(r.Changes[i])
	}
	put("]}")
}

//go:norace
func putChange(c live.Change) {
	wreck.mentioned[c.Stack/64] |= 1 << (c.Stack % 64)
	putNumber(`{"Stack":`, int64(c.Stack))
	putNumber(`,"Delta":`, c.Delta)
	put("}")
}

//go:norace
func putFrame(function, file string, line int) {
	putComma(wreck.frames > 0)
	wreck.frames++
	putString(`{"function":`, function)
	putString(`,"file":`, file)
	putNumber(`,"line":`, int64(line))
	put("}")
}

//go:norace
func putComma(needed bool) {
	if needed {
		putByte(',')
	}
}

//go:norace
func putNumber(before string, n int64) {
	if put(before); n < 0 {
		putByte('-')
		n = -n
	}
	unit := int64(1)
	for n/unit >= 10 {
		unit *= 10
	}
	for ; unit > 0; unit /= 10 {
		putByte('0' + byte(n/unit%10))
	}
}

//go:norace
func putString(before, s string) {
	put(before)
	putByte('"')
	for i := range len(s) {
		if s[i] == '"' || s[i] == '\\' {
			putByte('\\')
		}
		putByte(max(s[i], ' '))
	}
	putByte('"')
}

//go:norace
func put(s string) {
	for i := range len(s) {
		putByte(s[i])
	}
}

//go:norace
func putByte(b byte) {
	if wreck.length == len(wreck.buffer) {
		flush()
	}
	wreck.buffer[wreck.length] = b
	wreck.length++
}

//go:norace
func flush() {
	goruntime.Write(descriptor, unsafe.String(&wreck.buffer[0], wreck.length))
	wreck.length = 0
}
