package endpoint

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/internal/snapshotfile"
	"github.com/refleak/refleak/internal/testenv/reporttest"
)

func request(h http.Handler, method, target, accept string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(method, target, nil), httptest.NewRecorder()
	r.Header.Set("Accept", accept)
	h.ServeHTTP(w, r)
	return w
}

func TestFormats(t *testing.T) {
	h := &Handler{Snapshot: reporttest.Everything, Check: func() { t.Error("a plain GET forced a check") }}
	for _, c := range []struct{ target, accept, contentType, body string }{
		{"/debug/refleak/text", "", "text/plain", "lost: 4 × *main.Buffer at main.go:12"},
		{"/debug/refleak?debug=1", "text/html", "text/plain", "main.go:12"},
		{"/anywhere?format=json&gc=0", "", "application/json", `"verdict": "lost"`},
		{"/debug/refleak/html", "", "text/html", "<!doctype html>"},
		{"/debug/refleak/", "text/html,*/*", "text/html", "<!doctype html>"},
		{"/debug/refleak/metrics", "", "version=0.0.4", `refleak_live_references{type="*main.Buffer",verdict="lost"} 4`},
	} {
		w := request(h, "GET", c.target, c.accept)
		assert.Contains(t, w.Header().Get("Content-Type"), c.contentType, c.target)
		assert.Contains(t, w.Body.String(), c.body, c.target)
	}
	got, err := snapshotfile.Read(request(h, "GET", "/debug/refleak", "*/*").Body)
	require.NoError(t, err)
	assert.Equal(t, reporttest.Everything(), got)

	assert.Equal(t, http.StatusBadRequest, request(h, "GET", "/?format=xml&gc=1", "").Code)
	assert.Equal(t, http.StatusMethodNotAllowed, request(h, "DELETE", "/", "").Code)
}

func TestForcedChecksAreLimited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		checks, cost := 0, time.Duration(0)
		h := &Handler{Snapshot: reporttest.Everything, Check: func() {
			checks++
			time.Sleep(cost)
		}}
		assert.Equal(t, http.StatusOK, request(h, "GET", "/?gc=1", "").Code)
		refused := request(h, "POST", "/", "")
		assert.Equal(t, http.StatusTooManyRequests, refused.Code)
		assert.Equal(t, "10", refused.Header().Get("Retry-After"))
		assert.Equal(t, http.StatusOK, request(h, "GET", "/", "").Code)
		page := request(h, "GET", "/?gc=1&token=a%22b", "text/html")
		assert.Equal(t, http.StatusTooManyRequests, page.Code)
		assert.Regexp(t, `(?s)data-url="\?format=page-data&amp;token=a%22b".*Try again in 10 s.*lost: 4 ×`, page.Body.String())

		time.Sleep(minPause)
		cost = 2 * time.Second
		go request(h, "POST", "/", "")
		synctest.Wait()
		assert.Equal(t, http.StatusTooManyRequests, request(h, "POST", "/", "").Code, "while one runs")
		time.Sleep(cost)
		synctest.Wait()
		assert.Equal(t, "38", request(h, "POST", "/", "").Header().Get("Retry-After"), "after a slow one")
		assert.Equal(t, 2, checks)
	})
}
