package cursors

import (
	"testing"

	"example.com/cursors/kv"
)

func TestHas(t *testing.T) {
	if db := (&kv.DB{Keys: []string{"a", "b"}}); !Has(db, "b") || Has(db, "c") {
		t.Error("wrong answer")
	}
}
