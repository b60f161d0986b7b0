package main

import "regexp"

type tool struct {
	name    string
	command []string
	test    string         // the test that calls Run, with the set-up that the tool needs
	report  *regexp.Regexp // what it prints when it has found something
	idle    *regexp.Regexp // what it prints when it fails for want of anything to check
}

const plainTest = `
import "testing"

func TestRun(t *testing.T) { Run() }
`

// LeakSanitizer takes Go's garbage for live pointers, and without a collection misses the C string that is not freed.
const asanTest = `
import (
	"runtime"
	"testing"
)

func TestRun(t *testing.T) {
	Run()
	runtime.GC()
}
`

const goleakTest = `
import (
	"testing"

	"go.uber.org/goleak"
)

func TestRun(t *testing.T) {
	defer goleak.VerifyNone(t)
	Run()
}
`

const checkedAllocatorTest = `
import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"
)

func TestRun(t *testing.T) {
	checked := memory.NewCheckedAllocator(memory.DefaultAllocator)
	memory.DefaultAllocator = checked
	defer checked.AssertSize(t, 0)
	Run()
}
`

func tools(refleak string) []tool {
	re := regexp.MustCompile
	findings := re(`(?m)^refleak.*: [1-9]\d* findings?\b`)
	untracked := re(`(?ms)^ok .*nothing was tracked`)
	return []tool{
		{"`refleak test`", []string{refleak, "test"}, plainTest, findings, untracked},
		{"with `-sanitize`", []string{refleak, "test", "-sanitize"}, plainTest, findings, untracked},
		{"`refleak vet`", []string{refleak, "vet", "."}, plainTest, findings, re(`neither declare nor use a counted type`)},
		{"`-race`", []string{"go", "test", "-count=1", "-race"}, plainTest, re(`WARNING: DATA RACE`), nil},
		{"`-asan`", []string{"go", "test", "-count=1", "-asan"}, asanTest, re(`ERROR: (Address|Leak)Sanitizer`), nil},
		{"goleak", []string{"go", "test", "-count=1"}, goleakTest, re(`found unexpected goroutines`), nil},
		{"Arrow's checker", []string{"go", "test", "-count=1"}, checkedAllocatorTest, re(`invalid memory size`), nil},
	}
}
