package sim

import (
	"bytes"
	"io"
	"net/http"
)

// HTTP is a client that uses no proxy.
func (s *Sim) HTTP() *http.Client {
	return &http.Client{Transport: ownBody{s.server.Client().Transport}}
}

// ownBody sends a copy of the request's body. The SDK closes its own as soon as the answer begins, which on loopback can
// be before the transport has read its end. The transport then drops the connection, and the retry shifts the timeline.
type ownBody struct{ http.RoundTripper }

func (t ownBody) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body != nil && r.Body != http.NoBody {
		defer r.Body.Close()
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return nil, err
		}
		r = r.Clone(r.Context())
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	return t.RoundTripper.RoundTrip(r)
}
