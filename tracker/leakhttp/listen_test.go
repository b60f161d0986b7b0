//go:build refleak

package leakhttp_test

import (
	"bufio"
	"bytes"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/tracker"
)

func TestTheListenerFollowsItsSetting(t *testing.T) {
	var logged bytes.Buffer
	log.SetOutput(&logged)
	defer log.SetOutput(os.Stderr)
	require.NoError(t, tracker.Configure("listen=0"))
	log.SetOutput(os.Stderr)
	address := regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(logged.String())
	require.NotEmpty(t, address, "a bare port means loopback")

	conn, err := net.Dial("tcp", address)
	require.NoError(t, err)
	defer conn.Close()
	_, err = io.WriteString(conn, "HEAD /debug/refleak/metrics HTTP/1.1\r\nHost: service\r\n\r\n")
	require.NoError(t, err)
	answers := bufio.NewReader(conn)
	response, err := http.ReadResponse(answers, &http.Request{Method: http.MethodHead})
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	assert.Equal(t, http.StatusOK, response.StatusCode)

	require.NoError(t, tracker.Configure("listen="))
	_, _ = io.WriteString(conn, "HEAD /debug/refleak/metrics HTTP/1.1\r\nHost: service\r\n\r\n") // it may fail already
	_, err = answers.ReadByte()
	assert.Error(t, err, "the server has stopped")
}
