package load

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// handlerURL completes what the user typed: host:6060 stands for
// http://host:6060/debug/refleak.
func handlerURL(name string) (*url.URL, error) {
	if !strings.Contains(name, "://") {
		name = "http://" + name
	}
	u, err := url.Parse(name)
	if err != nil {
		return nil, named(name, errors.Unwrap(err))
	}
	if u.Path == "" {
		u.Path = "/debug/refleak"
	}
	return u, nil
}

// service is the source that asks the handler at u.
func (l *Loader) service(ctx context.Context, u *url.URL) (s *source) {
	s = stream(redacted(u), func() ([]byte, error) {
		data, refused, err := l.fetch(ctx, *u)
		if refused {
			s.notes = []string{s.name + " ran no check, since one was asked for a moment ago; what has been lost since still shows as held"}
		}
		return data, err
	})
	return s
}

// fetch makes do with the last verdicts if the service refuses a check.
func (l *Loader) fetch(ctx context.Context, u url.URL) (data []byte, refused bool, err error) {
	if l.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, l.timeout)
		defer cancel()
	}
	data, err = get(ctx, u, l.check)
	if refused = errors.Is(err, errTooSoon); refused {
		data, err = get(ctx, u, false)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, refused, fmt.Errorf("timed out after %v; -timeout allows longer", l.timeout)
	}
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err
	}
	return data, refused, err
}

var errTooSoon = errors.New("a check was forced too recently")

func get(ctx context.Context, u url.URL, check bool) ([]byte, error) {
	if check {
		u.RawQuery = strings.TrimPrefix(u.RawQuery+"&gc=1", "&")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, err
	}
	// Left to itself, the transport would unpack a snapshot that a file server labels as gzip.
	request.Header.Set("Accept-Encoding", "identity")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode == http.StatusOK:
		return readAll(response.Body)
	case response.StatusCode == http.StatusTooManyRequests && check:
		return nil, errTooSoon
	case response.StatusCode == http.StatusNotFound:
		return nil, fmt.Errorf("HTTP %s; is leakhttp.Handler mounted at this path?", response.Status)
	}
	message := "HTTP " + response.Status
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/plain") {
		body, _ := io.ReadAll(io.LimitReader(response.Body, 200)) // the status is the error; this only adds to it
		if line, _, _ := strings.Cut(strings.TrimSpace(string(body)), "\n"); line != "" {
			message += ": " + line
		}
	}
	return nil, errors.New(message)
}

func redacted(u *url.URL) string {
	shown := *u
	shown.User, shown.RawQuery = nil, ""
	return shown.String()
}
