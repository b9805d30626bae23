package client

import (
	"context"
	"sync"

	"github.com/hog-grid/hog/internal/api"
)

// A renewal keeps a user's or a pilot's certificate fresh. A master signs its own.
type renewal struct {
	underWay sync.Mutex
	save     func(certificate []byte)
}

// renewIfDue gets a new certificate. If it fails there is half a lifetime in which to try again.
func (c *Client) renewIfDue(ctx context.Context) {
	if c.Mesh.Self().Role == api.Master || !c.Mesh.RenewalDue() || !c.renewal.underWay.TryLock() {
		return
	}
	defer c.renewal.underWay.Unlock()
	certificate, err := c.WithPatience(0).Call(ctx, api.Renew, api.None{})
	if err == nil && c.Mesh.UseCertificate(certificate) == nil && c.renewal.save != nil {
		c.renewal.save(certificate)
	}
}
