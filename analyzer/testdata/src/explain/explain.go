package explain

import "github.com/refleak/refleak/sharedptr"

type ref = sharedptr.Ptr[int]

func borrows(p ref) int { return p.Value() } // want `^borrows: borrows p$`

func consumes(p ref) { p.Put() } // want `^consumes: consumes p$`

func owned() ref { return sharedptr.New(1, nil) } // want `^owned: result 1 is owned$`

func onSuccess(p ref, full bool) bool { // want `^onSuccess: if full is zero and result 1 = 1: consumes p$`
	if full {
		return false
	}
	p.Put()
	return true
}

func dies() { panic("dead") } // want `^dies: never returns$`
