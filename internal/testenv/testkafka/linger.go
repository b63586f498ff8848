package testkafka

import (
	"net"
	"time"
)

// listen makes the fake broker slow to see that a client has gone. The fake starts a member's session timer only
// if it can answer the member's join. Without the delay, a member that is killed while it waits would keep its
// partitions forever, where real Kafka expires it.
func listen(network, address string) (net.Listener, error) {
	l, err := net.Listen(network, address)
	if err != nil {
		return nil, err
	}
	return lingeringListener{Listener: l}, nil
}

type lingeringListener struct{ net.Listener }

func (l lingeringListener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return lingeringConn{Conn: c}, nil
}

type lingeringConn struct{ net.Conn }

func (c lingeringConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if err != nil {
		time.Sleep(15 * time.Second)
	}
	return n, err
}
