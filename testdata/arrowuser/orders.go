// Package orders uses Apache Arrow, and knows nothing of refleak. A comment
// marks each line that refleak test must name.
package orders

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

var schema = arrow.NewSchema([]arrow.Field{{Name: "cents", Type: arrow.PrimitiveTypes.Int64}}, nil)

// Batch returns the amounts as a record, which the caller must release.
func Batch(cents []int64) arrow.RecordBatch {
	builder := array.NewInt64Builder(memory.DefaultAllocator)
	defer builder.Release()
	builder.AppendValues(cents, nil)
	column := builder.NewArray()
	defer column.Release()
	return array.NewRecordBatch(schema, []arrow.Array{column}, int64(len(cents)))
}

// Total adds up the first n amounts.
func Total(batch arrow.RecordBatch, n int64) (total int64, err error) {
	head := batch.NewSlice(0, n) // want lost
	for _, cents := range head.Column(0).(*array.Int64).Int64Values() {
		if cents < 0 {
			return 0, errors.New("negative amount")
		}
		total += cents
	}
	head.Release()
	return total, nil
}
