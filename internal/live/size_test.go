package live

import (
	"bytes"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
)

type table struct {
	mu   sync.RWMutex
	rows []*row
}

type row struct{ table *table }

func (r *row) Size() int {
	r.table.mu.RLock()
	defer r.table.mu.RUnlock()
	return len(r.table.rows)
}

type pooled struct {
	pool *sync.Pool
	next *pooled
}

func (pooled) Size() int64 { return 7 }

func TestSizeIsNotAskedOfWhatLeadsToALock(t *testing.T) {
	r := &row{new(table)}
	r.table.mu.Lock()
	defer r.table.mu.Unlock()
	assert.Zero(t, SizeOf(&r))
	assert.Zero(t, SizeOf(r))

	assert.EqualValues(t, 7, SizeOf(&pooled{pool: nil, next: nil}))
	assert.EqualValues(t, 3, SizeOf(new(bytes.NewReader([]byte("abc")))))
}
