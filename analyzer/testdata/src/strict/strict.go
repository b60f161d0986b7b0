package strict

import (
	"container/list"

	"github.com/refleak/refleak/sharedptr"
)

func followed(p sharedptr.Ptr[int]) { p.Get().Put() }

func lost(p sharedptr.Ptr[int], l *list.List) {
	l.PushBack(p.Get()) // want `^cannot tell whether the reference from p.Get is put$`
}

func lent(p sharedptr.Ptr[int], f func(any)) {
	q := p.Get()
	f(q)
	q.Put()
}
