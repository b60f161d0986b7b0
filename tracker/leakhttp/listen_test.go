//go:build refleak

package leakhttp_test

import (
	"net"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/tracker"
)

func TestTheListenerFollowsItsSetting(t *testing.T) {
	spare, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	address := spare.Addr().String()
	require.NoError(t, spare.Close())
	_, port, err := net.SplitHostPort(address)
	require.NoError(t, err)

	require.NoError(t, tracker.Configure("listen="+port))
	response, err := http.Get("http://" + address + "/debug/refleak/metrics")
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	assert.Equal(t, http.StatusOK, response.StatusCode)

	require.NoError(t, tracker.Configure("listen="))
	again, err := net.Listen("tcp", address)
	require.NoError(t, err, "it has let go of the port")
	require.NoError(t, again.Close())
}
