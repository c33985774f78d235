package server

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"math"
	"net"
	"net/http"
	"strconv"
)

// Lockstep returns a connection in memory to a handler that never waits. It speaks plain HTTP, to a client that
// sends a request only once it has read the last response. A socket's system calls, and the goroutine and deadlines
// that an http.Server gives each request, take longer than such a handler does. A response is sent whole once the
// handler returns.
func Lockstep(handler http.Handler) net.Conn {
	client, server := net.Pipe()
	go converse(server, handler)
	return client
}

// converse answers the requests of one connection until either end closes it.
func converse(conn net.Conn, handler http.Handler) {
	defer conn.Close()
	defer func() { _ = recover() }() // as in an http.Server, a handler drops the connection by a panic
	limited := &io.LimitedReader{R: conn}
	in := bufio.NewReader(limited)
	out := bufio.NewWriter(conn)
	response := &heldResponse{header: http.Header{}}
	for {
		limited.N = maxHeaderBytes
		request, err := http.ReadRequest(in)
		if err != nil {
			return
		}
		limited.N = math.MaxInt64
		handler.ServeHTTP(response, request)
		// The client reads nothing until all of its request has been taken.
		if _, err := io.Copy(io.Discard, request.Body); err != nil {
			return
		}
		if err := response.send(out); err != nil {
			return
		}
	}
}

// A heldResponse keeps what a handler writes.
type heldResponse struct {
	header http.Header
	status int
	body   bytes.Buffer
}

func (h *heldResponse) Header() http.Header         { return h.header }
func (h *heldResponse) WriteHeader(status int)      { h.status = cmp.Or(h.status, status) }
func (h *heldResponse) Write(p []byte) (int, error) { return h.body.Write(p) }

// send writes the response and empties it. Flush reports any write that failed.
func (h *heldResponse) send(out *bufio.Writer) error {
	status := cmp.Or(h.status, http.StatusOK)
	if status == http.StatusNoContent {
		h.body.Reset()
	}
	_, _ = out.WriteString("HTTP/1.1 " + strconv.Itoa(status) + " " + http.StatusText(status) + "\r\n")
	_ = h.header.Write(out)
	_, _ = out.WriteString("Content-Length: " + strconv.Itoa(h.body.Len()) + "\r\n\r\n")
	_, _ = h.body.WriteTo(out)
	clear(h.header)
	h.status = 0
	return out.Flush()
}
