package testkafka

import (
	"net"
	"time"
)

// listen makes the fake slow to see that a client has gone. It starts a member's session timer only if it can
// answer its join, so one that is killed while it waits would keep its partitions for good. Kafka expires it.
func listen(network, address string) (net.Listener, error) {
	l, err := net.Listen(network, address)
	return lingeringListener{l}, err
}

type lingeringListener struct{ net.Listener }

func (l lingeringListener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	return lingeringConn{c}, err
}

type lingeringConn struct{ net.Conn }

func (c lingeringConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if err != nil {
		time.Sleep(15 * time.Second)
	}
	return n, err
}
