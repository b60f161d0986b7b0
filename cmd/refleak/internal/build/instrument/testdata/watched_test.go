package p

import (
	"runtime"
	"sync"
	"testing"
)

type embedding struct{ sync.Pool }

func TestMain(*testing.M) {}

func Testify() {}

func TestCalls(t *testing.T) {
	defer func() { t.Log(recover()) }()
	defer recover()
	var pool embedding
	defer pool.Put(pool.Get())
	runtime.GC()
	testing.AllocsPerRun(1, func() {})
}
