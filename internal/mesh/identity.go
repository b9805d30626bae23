package mesh

import (
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hog-grid/hog/internal/api"
)

// Backdating is how long before it is made a certificate starts, for worker nodes whose clocks are behind.
const Backdating = 7 * 24 * time.Hour

// ErrRevoked is the answer to a peer whose ticket has been revoked.
var ErrRevoked = api.Errorf(api.Denied, "the ticket that it came in by has been revoked")

// A Peer is who is at one end of a connection.
type Peer struct {
	ID   api.NodeID
	Role api.Role
	// Ticket is the ID of the one that it came in by. The cluster's founder has none.
	Ticket string
	Key    ed25519.PublicKey
}

// Credentials are the cluster's CA and, unless the holder is a stranger, a certificate signed by it.
type Credentials struct {
	CA          []byte             `json:"ca"`
	Certificate []byte             `json:"certificate,omitempty"`
	Key         ed25519.PrivateKey `json:"key,omitempty"`
}

// peerOf reads a certificate's subject: the common name is the node, the organizational unit its role, and the
// serial number its ticket.
func peerOf(certificate *x509.Certificate) Peer {
	peer := Peer{ID: api.NodeID(certificate.Subject.CommonName), Role: api.Stranger, Ticket: certificate.Subject.SerialNumber}
	peer.Key, _ = certificate.PublicKey.(ed25519.PublicKey)
	if units := certificate.Subject.OrganizationalUnit; len(units) == 1 {
		peer.Role = api.ParseRole(units[0])
	}
	return peer
}

// keyPair returns what the holder shows in a handshake. For a stranger it is empty.
func (c Credentials) keyPair() (*tls.Certificate, error) {
	if c.Certificate == nil {
		return &tls.Certificate{}, nil
	}
	leaf, err := x509.ParseCertificate(c.Certificate)
	if err != nil {
		return nil, fmt.Errorf("the certificate is damaged: %w", err)
	}
	if len(c.Key) != ed25519.PrivateKeySize || !peerOf(leaf).Key.Equal(c.Key.Public()) {
		return nil, errors.New("the private key is damaged")
	}
	return &tls.Certificate{Certificate: [][]byte{c.Certificate}, PrivateKey: c.Key, Leaf: leaf}, nil
}

// Peer returns who the credentials belong to.
func (c Credentials) Peer() (Peer, error) {
	pair, err := c.keyPair()
	if err != nil || pair.Leaf == nil {
		return Peer{Role: api.Stranger}, err
	}
	return peerOf(pair.Leaf), nil
}

// tlsConfig returns the settings that both ends of a connection share.
func (m *Mesh) tlsConfig(caCertificate []byte) (*tls.Config, error) {
	ca, err := x509.ParseCertificate(caCertificate)
	if err != nil {
		return nil, fmt.Errorf("the cluster's CA certificate is damaged: %w", err)
	}
	roots := x509.NewCertPool()
	roots.AddCert(ca)
	return &tls.Config{
		MinVersion: tls.VersionTLS13,
		// Left to itself, a client also makes a P-384 key that no node would choose, at some cost.
		CurvePreferences: []tls.CurveID{tls.X25519MLKEM768, tls.X25519},
		RootCAs:          roots,
		ClientCAs:        roots,
		// A stranger gets as far as an endpoint's role check, which lets it do nothing but enroll.
		ClientAuth:                  tls.VerifyClientCertIfGiven,
		GetCertificate:              func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return m.keyPair.Load(), nil },
		GetClientCertificate:        func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return m.keyPair.Load(), nil },
		SessionTicketsDisabled:      true,
		DynamicRecordSizingDisabled: true,
	}, nil
}

// RenewalDue reports whether this node's certificate has had half of its life.
func (m *Mesh) RenewalDue() bool {
	pair := m.keyPair.Load()
	if pair == nil || pair.Leaf == nil {
		return false
	}
	return time.Since(pair.Leaf.NotBefore.Add(Backdating)) > time.Until(pair.Leaf.NotAfter)
}

// UseCertificate has new connections show a later certificate for the same key.
func (m *Mesh) UseCertificate(certificate []byte) error {
	pair, err := Credentials{Certificate: certificate, Key: m.keyPair.Load().PrivateKey.(ed25519.PrivateKey)}.keyPair()
	if err == nil {
		m.keyPair.Store(pair)
	}
	return err
}

// SetRevoked says which tickets' holders are to be refused.
func (m *Mesh) SetRevoked(tickets []string) { m.revoked.Store(&tickets) }

func (m *Mesh) listedAsRevoked(ticket string) bool {
	tickets := m.revoked.Load()
	return tickets != nil && slices.Contains(*tickets, ticket)
}
