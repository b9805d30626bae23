package client

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"time"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/mesh"
	"github.com/hog-grid/hog/internal/secretfile"
)

var ticketFormat = secretfile.Format{Kind: "hog ticket", Version: 1}

// A Ticket is all that a newcomer needs to find a cluster, to know it, and to be let in.
type Ticket struct {
	Role    string     `json:"role"`
	Masters []api.Node `json:"masters"`
	CA      []byte     `json:"ca"`
	Secret  []byte     `json:"secret"`
}

// NewTicket asks the leader for a ticket.
func (p Profile) NewTicket(ctx context.Context, c *Client, request api.TicketRequest) (Ticket, error) {
	secret, err := c.Call(ctx, api.NewTicket, request)
	return Ticket{Role: request.Role.String(), Masters: c.Masters(), CA: p.Credentials.CA, Secret: secret}, err
}

// Save writes the ticket to a file that only its owner can read.
func (t Ticket) Save(path string) error { return secretfile.Write(path, ticketFormat, t) }

// ReadTicket reads a ticket of any role.
func ReadTicket(path string) (Ticket, error) { return secretfile.Read[Ticket](path, ticketFormat) }

// LoadTicket reads a ticket for role.
func LoadTicket(path string, role api.Role) (Ticket, error) {
	ticket, err := ReadTicket(path)
	switch {
	case err != nil:
		return ticket, err
	case api.ParseRole(ticket.Role) != role:
		return ticket, fmt.Errorf("%s is a %s ticket; make one for a %v with `hog ticket --role %[3]v FILE`", path, ticket.Role, role)
	case len(ticket.Masters) == 0:
		return ticket, fmt.Errorf("%s names no master", path)
	}
	return ticket, nil
}

// Redeem trades the ticket for a fresh identity. The private key never leaves this process.
func (t Ticket) Redeem(ctx context.Context, patience time.Duration, waiting func(string)) (Profile, error) {
	profile := Profile{Masters: t.Masters, Credentials: mesh.Credentials{CA: t.CA}}
	stranger, err := profile.Connect()
	if err != nil {
		return profile, err
	}
	defer stranger.Mesh.Close()
	stranger.Patience, stranger.Waiting = patience, waiting
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return profile, err
	}
	enrolled, err := stranger.Call(ctx, api.Enroll, api.EnrollRequest{Secret: t.Secret, PublicKey: public})
	profile.Owner, profile.Credentials.Certificate, profile.Credentials.Key = enrolled.Owner, enrolled.Certificate, private
	profile.Masters = stranger.Masters()
	return profile, err
}
