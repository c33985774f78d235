package server

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"time"
)

// A tlsMux is a listener that tells TLS from plain HTTP by a connection's first byte. It waits for
// that byte in a goroutine of the connection's own, so a silent client delays no other.
type tlsMux struct {
	net.Listener
	config *tls.Config
	ready  chan net.Conn // connections whose protocol is known
	closed chan struct{}
}

func newTLSMux(listener net.Listener, config *tls.Config) *tlsMux {
	m := &tlsMux{
		Listener: listener,
		config:   config,
		ready:    make(chan net.Conn),
		closed:   make(chan struct{}),
	}
	go m.acceptAll()
	return m
}

func (m *tlsMux) acceptAll() {
	defer close(m.closed)
	for {
		conn, err := m.Listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(50 * time.Millisecond) // out of file descriptors, until a connection ends
		default:
			go m.add(conn)
		}
	}
}

// add hands a new connection or tunnel to Accept, behind TLS if it opens with a handshake.
func (m *tlsMux) add(conn net.Conn) {
	const handshakeRecord = 0x16
	first := make([]byte, 1)
	_ = conn.SetReadDeadline(time.Now().Add(headerTimeout)) // if this fails, so does the read
	if _, err := io.ReadFull(conn, first); err != nil {
		_ = conn.Close()
		return
	}
	conn = &peekedConn{Conn: conn, reader: io.MultiReader(bytes.NewReader(first), conn)}
	if first[0] == handshakeRecord {
		conn = tls.Server(conn, m.config)
	}
	select {
	case m.ready <- conn:
	case <-m.closed:
		_ = conn.Close()
	}
}

// Accept returns the next connection whose protocol is known.
func (m *tlsMux) Accept() (net.Conn, error) {
	select {
	case conn := <-m.ready:
		return conn, nil
	case <-m.closed:
		return nil, net.ErrClosed
	}
}

// A peekedConn is a connection whose reads start with the byte that was already taken from it.
type peekedConn struct {
	net.Conn
	reader io.Reader
}

func (c *peekedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }
