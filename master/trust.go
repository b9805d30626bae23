package master

import (
	"cmp"
	"crypto/ed25519"
	"errors"
	"slices"
	"time"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/client"
	"github.com/hog-grid/hog/internal/mesh"
	"github.com/hog-grid/hog/master/internal/state"
)

// ticketRenewal keeps a thousand pilots that start together from writing a thousand log entries.
const ticketRenewal = time.Hour

func (s *server) routeTrust() {
	s.route(api.Enroll, (*leader).enroll)
	s.route(api.Renew, func(l *leader, c call, _ api.None) ([]byte, error) { return l.certify(c.Peer) })
	s.route(api.NewTicket, (*leader).newTicket)
	s.route(api.ListTickets, (*leader).listTickets)
	s.route(api.RevokeTicket, (*leader).revokeTicket)
}

func (s *server) certify(holder mesh.Peer) ([]byte, error) {
	_, ca := s.state.Founding()
	return ca.Sign(holder, time.Now(), loadSettings(s.state).certificateLifetime)
}

func (l *leader) newTicket(c call, request api.TicketRequest) ([]byte, error) {
	if api.ParseRole(request.Role.String()) == api.Stranger || c.RequestID == "" || request.Lifetime < 0 {
		return nil, api.Errorf(api.Invalid, "a ticket is for a pilot, a user or a master, and for some time")
	}
	_, ca := l.state.Founding()
	secret := ca.TicketSecret(string(c.ID) + " " + c.RequestID)
	_, err := l.propose(c.RequestID, state.Command{AddTicket: &state.AddTicket{
		ID: api.TicketID(secret), Role: request.Role.String(), By: c.Ticket, Lifetime: cmp.Or(request.Lifetime, state.TicketLifetime),
	}})
	return secret, err
}

func (l *leader) enroll(_ call, request api.EnrollRequest) (api.Enrolled, error) {
	if len(request.PublicKey) != ed25519.PublicKeySize {
		return api.Enrolled{}, api.Errorf(api.Invalid, "the key is not an Ed25519 public key")
	}
	id, now := api.TicketID(request.Secret), time.Now()
	// The request is known by its ticket and key, so only the one who used a ticket up can repeat that.
	requestID := api.TicketID(append([]byte(id), request.PublicKey...))
	ticket, err := l.state.Ticket(id, now)
	role := ticket.Role
	if l.state.Answered(requestID) || err == nil && (!ticket.Reusable() || now.Sub(ticket.LastUsed) > min(ticketRenewal, ticket.Lifetime/100)) {
		var reply state.Reply
		reply, err = l.propose(requestID, state.Command{UseTicket: &state.UseTicket{ID: id}})
		role = reply.Role
	}
	if err != nil {
		return api.Enrolled{}, err
	}
	owner, _ := l.state.Founding()
	certificate, err := l.certify(mesh.Peer{ID: api.NewNodeID(api.ParseRole(role)), Role: api.ParseRole(role), Ticket: id, Key: request.PublicKey})
	return api.Enrolled{Certificate: certificate, Owner: owner}, err
}

func (l *leader) listTickets(call, api.None) ([]api.TicketStatus, error) {
	pilots := map[string]int{}
	l.locked(func() {
		for _, m := range l.members {
			if !m.isHome() && m.connected() {
				pilots[m.ticket]++
			}
		}
	})
	list := []api.TicketStatus{}
	for id, t := range l.state.AllTickets() {
		list = append(list, api.TicketStatus{ID: id, Role: t.Role, State: t.State(time.Now()), Made: t.Made, Expires: t.Expires(), By: t.By, Pilots: pilots[id]})
	}
	slices.SortFunc(list, func(a, b api.TicketStatus) int { return a.Made.Compare(b.Made) })
	return list, nil
}

func (l *leader) revokeTicket(c call, id string) (api.None, error) {
	ticket, ok := l.state.AllTickets()[id]
	switch {
	case !ok:
		return api.None{}, api.Errorf(api.NotFound, "there is no ticket %q; `hog ticket list` shows those that there are", id)
	case api.ParseRole(ticket.Role) == api.Master && !ticket.LastUsed.IsZero():
		for _, master := range l.log.masters() {
			if m := l.view(func() *member { return l.members[master.ID] }); m == nil || m.ticket == id {
				return api.None{}, api.Errorf(api.Invalid, "%s may have come in by that ticket; `hog master remove` takes it out", master.ID)
			}
		}
	}
	_, err := l.propose(c.RequestID, state.Command{RevokeTicket: id})
	l.locked(l.refreshRevoked)
	return api.None{}, err
}

// refreshRevoked cuts off the members whose tickets are revoked, and tells the rest to refuse their holders.
func (l *leader) refreshRevoked() {
	l.revoked = nil
	for id, ticket := range l.state.AllTickets() {
		if ticket.Revoked {
			l.revoked = append(l.revoked, id)
		}
	}
	for _, m := range l.members {
		if m.state != api.Dead && slices.Contains(l.revoked, m.ticket) {
			l.bury(m, "its ticket was revoked")
		}
	}
	if len(l.revoked) > 0 {
		l.broadcast(api.Order{Revoked: l.revoked})
	}
}

// renewOwn renews this master's certificate once it is due, and with it that of the user in home. It needs no
// leader, so a cluster that has been down for years still starts.
func (s *server) renewOwn(home, dir string) {
	if _, ca := s.state.Founding(); !s.mesh.RenewalDue() || ca.Key == nil { // one that is joining has no state yet
		return
	}
	r, err := readRecord(dir)
	if err == nil {
		r.Credentials.Certificate, err = s.certify(s.mesh.Self())
	}
	if err == nil {
		err = errors.Join(s.mesh.UseCertificate(r.Credentials.Certificate), r.save(dir), client.UpdateProfile(home, s.renewUser))
	}
	if err != nil {
		s.logger.Warn("renewing the certificate", "error", err)
	}
}

// renewUser leaves a profile that is damaged as it is.
func (s *server) renewUser(profile *client.Profile) {
	if user, err := profile.Credentials.Peer(); err == nil && user.Role == api.User {
		if certificate, err := s.certify(user); err == nil {
			profile.Credentials.Certificate = certificate
		}
	}
}
