//go:build refleak

package leaktest

import (
	"context"
	"fmt"
	"regexp"
	"runtime/pprof"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/refleak/refleak/internal/testenv/isolate"
	"github.com/refleak/refleak/refcnt"
	"github.com/refleak/refleak/sharedptr"
)

var held []sharedptr.Ptr[string]

// failures runs body in a process of its own, and returns the subtests that failed there.
func failures(t *testing.T, body func(), env ...string) (names []string, out string) {
	if isolate.Child(t) {
		body()
		t.SkipNow()
	}
	out, _ = isolate.Output(t, env...)
	for _, m := range regexp.MustCompile(`--- FAIL: \w+/(\S+)`).FindAllStringSubmatch(out, -1) {
		names = append(names, m[1])
	}
	return names, out
}

func TestOnlyTheLeakingParallelTestFails(t *testing.T) {
	names, out := failures(t, func() {
		shared := sharedptr.New("fixture", nil)
		t.Cleanup(shared.Put)
		counted := new(refcnt.Count)
		counted.Init("counted")
		for i := range 50 {
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				Check(t, Wait(time.Minute))
				t.Parallel()
				done := make(chan bool)
				go func() {
					p := shared.Get()
					counted.Inc()
					close(done)
					time.Sleep(time.Duration(i) * time.Millisecond) // a late Put
					counted.Dec()
					if i != 17 {
						p.Put()
					}
				}()
				<-done
			})
		}
	}, "REFLEAK=sample=1000")
	assert.Equal(t, []string{"17"}, names, out)
	assert.Contains(t, out, "p := shared.Get()")
}

func TestSubtests(t *testing.T) {
	names, out := failures(t, func() {
		t.Run("checked", func(t *testing.T) {
			Check(t, Wait(0))
			t.Run("innocent", func(t *testing.T) { Check(t) })
			t.Run("unchecked", func(*testing.T) { held = append(held, sharedptr.New("held", nil)) })
		})
		for _, leaks := range []bool{true, false} {
			t.Run(fmt.Sprint("labels_erased_", leaks), func(t *testing.T) {
				Check(t, Wait(0))
				pprof.Do(t.Context(), pprof.Labels("client", "c1"), func(context.Context) {
					if leaks {
						held = append(held, sharedptr.New("held", nil))
					}
				})
			})
		}
		t.Run("cleanup", func(t *testing.T) {
			Check(t, Wait(0))
			t.Cleanup(sharedptr.New("put last", nil).Put)
		})
		t.Run("bubble", func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				Check(t)
				time.AfterFunc(time.Second, sharedptr.New("late", nil).Put)
			})
		})
	})
	assert.Equal(t, []string{"checked", "labels_erased_true"}, names, out)
}

func TestACountThatAnotherGoroutineReleasesIsNotBlamed(t *testing.T) {
	names, out := failures(t, func() {
		fixture := new(refcnt.Count)
		fixture.Init("fixture")
		t.Run("leaks", func(t *testing.T) {
			Check(t, Wait(0))
			fixture.Inc()
		})
		t.Run("hands_over", func(t *testing.T) {
			Check(t, Wait(0))
			fixture.Inc()
			done := make(chan bool)
			time.AfterFunc(0, func() { done <- fixture.Dec() })
			<-done
		})
	})
	assert.Equal(t, []string{"leaks"}, names, out)
}

type suite func() int

func (s suite) Run() int { return s() }

func TestMainReportsWhatNoTestWasBlamedFor(t *testing.T) {
	_, out := failures(t, func() {
		quick := options{}
		fmt.Println("clean:", run(suite(func() int { return 0 }), quick))
		fmt.Println("leaky:", run(suite(func() int {
			t.Run("blamed", func(t *testing.T) {
				Check(t, Wait(0))
				held = append(held, sharedptr.New("the test's", nil))
			})
			t.Run("timer", func(t *testing.T) {
				Check(t, Wait(0))
				done := make(chan bool)
				time.AfterFunc(0, func() {
					held = append(held, sharedptr.New("nobody's", nil))
					close(done)
				})
				<-done
			})
			return 0
		}), quick))
	})
	assert.Contains(t, out, "clean: 0")
	assert.Contains(t, out, "leaky: 1")
	assert.Contains(t, out, "--- PASS: "+t.Name()+"/timer")
	assert.Equal(t, 1, strings.Count(out, `"the test's"`), out)
	assert.Equal(t, 1, strings.Count(out, `"nobody's"`), out)
}
