package attack

import (
	"bufio"
	"net"
	"net/http"
)

// A lockstep carries requests to a simulator over plain HTTP, one at a time on one connection, as they come in
// virtual time. It writes and reads on the caller's goroutine. An http.Transport hands each request to two others,
// and with nothing else in flight, waking them takes longer than the simulator does.
//
// It has no timeout: the simulator never waits, and the engine times a request out by its virtual latency.
type lockstep struct {
	dial func() net.Conn
	conn net.Conn // nil until it is dialled, and once it cannot be used again
	in   *bufio.Reader
	out  *bufio.Writer
}

// carry sends a request once, and reads the body of its response into the exchange.
func (l *lockstep) carry(r *http.Request, x *exchange) (*http.Response, error) {
	if l.conn == nil {
		l.conn = l.dial()
		l.in = bufio.NewReader(l.conn)
		l.out = bufio.NewWriter(l.conn)
	}
	response, err := l.send(r)
	if err == nil {
		err = x.readBody(response)
	}
	if err != nil || response.Close {
		l.hangUp()
	}
	return response, err
}

func (l *lockstep) send(r *http.Request) (*http.Response, error) {
	if err := r.Write(l.out); err != nil {
		return nil, err
	}
	if err := l.out.Flush(); err != nil {
		return nil, err
	}
	if _, err := l.in.Peek(1); err != nil {
		return nil, errDropped
	}
	return http.ReadResponse(l.in, r)
}

func (l *lockstep) hangUp() {
	if l.conn != nil {
		_ = l.conn.Close() // nothing more is wanted of it
		l.conn = nil
	}
}
