package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// It passes under go test. Only refleak test sees the leak.
func TestUpload(t *testing.T) {
	for body, want := range map[string]int{`{"size": 11}`: http.StatusOK, "oops": http.StatusBadRequest} {
		w := httptest.NewRecorder()
		upload(w, httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)))
		if w.Code != want {
			t.Errorf("%s: got status %d, want %d", body, w.Code, want)
		}
	}
}
