package ring

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/hashicorp/memberlist"
)

const (
	// memberlist buffers up to 20 MiB of a connection before it finds that the sender lacks the key, and takes any
	// number at once. These limits keep strangers from taking the slot's memory, and allow a ring of 10,000.
	maxStreams     = 4
	maxStreamBytes = 2 << 20
	// maxPacket is well above what a member sends.
	maxPacket = 4 << 10
	// failurePause lets descriptors come free.
	failurePause = 100 * time.Millisecond
)

// A transport is a ring's port, for TCP and UDP. memberlist's own has no limits, and allocates 64 KiB for each
// packet, which would be most of what an idle pilot allocates.
type transport struct {
	tcp     net.Listener
	udp     *net.UDPConn
	streams chan net.Conn
	packets chan *memberlist.Packet
	open    context.Context
	close   context.CancelFunc
}

func listen(host string) (t *transport, err error) {
	t = &transport{streams: make(chan net.Conn), packets: make(chan *memberlist.Packet)}
	for range 10 { // the kernel picks a port that is free for TCP, and it may be taken for UDP
		if t.tcp, err = net.Listen("tcp", net.JoinHostPort(host, "0")); err != nil {
			return nil, err
		}
		if t.udp, err = net.ListenUDP("udp", net.UDPAddrFromAddrPort(t.address())); err == nil {
			t.open, t.close = context.WithCancel(context.Background())
			go t.repeat(t.acceptor())
			go t.repeat(t.receiver())
			return t, nil
		}
		t.tcp.Close()
	}
	return nil, err
}

func (t *transport) address() netip.AddrPort { return t.tcp.Addr().(*net.TCPAddr).AddrPort() }

func (t *transport) repeat(step func() error) {
	for t.open.Err() == nil {
		if step() != nil {
			time.Sleep(failurePause)
		}
	}
}

func (t *transport) acceptor() func() error {
	taken := make(chan struct{}, maxStreams)
	return func() error {
		conn, err := t.tcp.Accept()
		if err != nil {
			return err
		}
		select {
		case taken <- struct{}{}:
		default:
			return conn.Close() // a member tries again
		}
		select {
		case t.streams <- &boundedConn{conn, io.LimitReader(conn, maxStreamBytes), sync.OnceFunc(func() { <-taken })}:
			return nil
		case <-t.open.Done():
			return conn.Close()
		}
	}
}

func (t *transport) receiver() func() error {
	buf := make([]byte, maxPacket)
	return func() error {
		n, from, err := t.udp.ReadFrom(buf)
		if err == nil && n > 0 {
			select {
			case t.packets <- &memberlist.Packet{Buf: bytes.Clone(buf[:n]), From: from, Timestamp: time.Now()}:
			case <-t.open.Done():
			}
		}
		return err
	}
}

func (t *transport) FinalAdvertiseAddr(ip string, port int) (net.IP, int, error) {
	addr, err := netip.ParseAddr(ip)
	return addr.AsSlice(), port, err
}

func (t *transport) WriteTo(packet []byte, addr string) (time.Time, error) {
	to, err := netip.ParseAddrPort(addr)
	if err == nil {
		_, err = t.udp.WriteToUDPAddrPort(packet, to)
	}
	return time.Now(), err
}

func (t *transport) DialTimeout(addr string, timeout time.Duration) (net.Conn, error) {
	return net.DialTimeout("tcp", addr, timeout)
}

func (t *transport) PacketCh() <-chan *memberlist.Packet { return t.packets }
func (t *transport) StreamCh() <-chan net.Conn           { return t.streams }

func (t *transport) Shutdown() error {
	t.close()
	return errors.Join(t.tcp.Close(), t.udp.Close())
}

type boundedConn struct {
	net.Conn
	limited io.Reader
	release func()
}

func (c *boundedConn) Read(p []byte) (int, error) { return c.limited.Read(p) }

func (c *boundedConn) Close() error {
	c.release()
	return c.Conn.Close()
}
