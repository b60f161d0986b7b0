package orders

import "testing"

func TestCorrectTotal(t *testing.T) {
	batch := Batch([]int64{100, 250, 75})
	defer batch.Release()
	if total, err := Total(batch, 2); total != 350 || err != nil {
		t.Errorf("got %d, %v", total, err)
	}
}

func TestRefund(t *testing.T) {
	batch := Batch([]int64{100, -100})
	defer batch.Release()
	if _, err := Total(batch, 2); err == nil {
		t.Error("a negative amount was accepted")
	}
}
