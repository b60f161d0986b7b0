package live

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
)

type unbidden struct{ asked *bool }

func (u unbidden) Size() int {
	*u.asked = true
	return 1
}

type offered struct{ data []byte }

func (o *offered) RefleakSize() int { return len(o.data) }

func TestOnlyAMethodMeantForUsIsAskedForTheSize(t *testing.T) {
	u := unbidden{new(bool)}
	assert.Zero(t, SizeOf(&u))
	assert.False(t, *u.asked)

	o := &offered{make([]byte, 7)}
	assert.EqualValues(t, 7, SizeOf(o))
	assert.EqualValues(t, 7, SizeOf(&o))
	assert.Zero(t, SizeOf(new(*offered)))
	assert.EqualValues(t, 3, SizeOf(new(bytes.NewReader([]byte("abc")))))
}
