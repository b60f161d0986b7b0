package report

import (
	"cmp"
	"slices"
)

// ByStack adds up the counts of the traces that share a stack, largest first.
// The other fields are those of each stack's first trace.
func ByStack(traces []Trace) []Trace {
	if len(traces) < 2 {
		return traces
	}
	var stacks []Trace
	var key []byte
	index := map[string]int{}
	for _, t := range traces {
		key = AppendStack(key[:0], t.Stack)
		if i, ok := index[string(key)]; ok {
			stacks[i].Count += t.Count
			continue
		}
		index[string(key)] = len(stacks)
		stacks = append(stacks, t)
	}
	slices.SortStableFunc(stacks, func(a, b Trace) int { return cmp.Compare(b.Count, a.Count) })
	return stacks
}

// StackKey returns the bytes of AppendStack as a map key.
func StackKey(stack []Frame) string { return string(AppendStack(nil, stack)) }

// AppendStack appends to key bytes that are equal for the same calls in any build.
func AppendStack(key []byte, stack []Frame) []byte {
	for _, f := range stack {
		key = append(key, f.Function...)
		key = append(key, 0, byte(f.Line), byte(f.Line>>8), byte(f.Line>>16), byte(f.Line>>24))
	}
	return key
}

// OwnFrames drops from the outer end of stack the frames that only start a
// goroutine or a test.
func OwnFrames(stack []Frame) []Frame {
	for len(stack) > 1 {
		if pkg, _ := splitFunction(stack[len(stack)-1].Function); pkg != "runtime" && pkg != "testing" {
			break
		}
		stack = stack[:len(stack)-1]
	}
	return stack
}
