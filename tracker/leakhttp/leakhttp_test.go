package leakhttp_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/refleak/refleak/tracker"
	"github.com/refleak/refleak/tracker/leakhttp"
)

func TestSaysWhetherTrackingIsOn(t *testing.T) {
	h := leakhttp.Handler().ServeHTTP
	if tracker.Enabled {
		assert.HTTPBodyContains(t, h, "GET", "/json", nil, `"started"`)
		assert.HTTPBody(h, "POST", "/", nil) // refused if the test is run again at once
		assert.HTTPBodyContains(t, h, "GET", "/json", nil, `"checked":`)
		assert.HTTPBodyContains(t, h, "GET", "/metrics", nil, "refleak_enabled 1")
		return
	}
	for _, path := range []string{"/text", "/html"} {
		assert.HTTPStatusCode(t, h, "GET", path, nil, http.StatusNotImplemented)
		assert.HTTPBodyContains(t, h, "GET", path, nil, "tracking is off")
	}
	assert.HTTPBodyContains(t, h, "GET", "/metrics", nil, "refleak_enabled 0")
	assert.HTTPBodyNotContains(t, h, "GET", "/metrics", nil, "refleak_live")
}
