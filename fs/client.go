// Package fs is the client of a hog cluster's file system.
//
// The methods that take a context take absolute paths, such as "/user/ann/reads.txt". A [Client] is also an
// io/fs.FS, whose names have no leading slash. Errors match io/fs.ErrNotExist and io/fs.ErrExist where they should.
package fs

import (
	"cmp"
	"context"
	"time"

	"github.com/hog-grid/hog/fs/blocks"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/client"
)

// UnknownSize is the size of a [Content] that is a stream.
const UnknownSize = blocks.UnknownSize

type (
	// Info describes a file or a directory: its Name, ID, Dir, Size, Mode, Modified and Storage.
	Info = api.FileInfo
	// Storage is a file's Replication, BlockSize and GridOnly. A zero field stands for the cluster's setting.
	Storage = api.Storage
	// Content is the bytes of a file: their Size, and a Read function that returns a range of them.
	Content = blocks.Content
	// Attributes are a Mode, a Modified time and a file's Replication. A zero field is left as it is.
	// Modes are kept and shown, but not enforced.
	Attributes = api.Attributes
	// Summary counts Dirs, Files, Bytes, and the bytes once they are Replicated.
	Summary = api.Summary
	// Space is the Size of the disks of all masters and pilots, and how much is Used and Free.
	Space = api.Space
)

// A Client is a connection to a cluster. It is safe for concurrent use.
type Client struct{ leader *client.Client }

// Connect returns a client of the cluster in home. An empty home stands for $HOG_HOME, or else ~/.hog.
func Connect(home string) (_ *Client, err error) {
	if home == "" {
		if home, err = client.DefaultHome(); err != nil {
			return nil, err
		}
	}
	_, leader, err := client.Open(home)
	if err != nil {
		return nil, err
	}
	return Over(leader), nil
}

// Over is [Connect] for hog's own commands, which have a connection already.
func Over(leader *client.Client) *Client { return &Client{leader} }

// Close closes the connections.
func (c *Client) Close() error {
	c.leader.Mesh.Close()
	return nil
}

// Info describes a file or a directory.
func (c *Client) Info(ctx context.Context, path string) (Info, error) {
	return c.leader.Call(ctx, api.Stat, api.PathRequest{Path: path})
}

// List describes the entries of a directory, in name order.
func (c *Client) List(ctx context.Context, path string) (entries []Info, _ error) {
	for request := (api.ListRequest{Path: path}); ; request.After = entries[len(entries)-1].Name {
		page, err := c.leader.Call(ctx, api.List, request)
		if err != nil {
			return nil, err
		}
		if entries, err = page.AppendTo(entries); err != nil || !page.More {
			return entries, err
		}
	}
}

// Mkdir makes a directory. With parents it makes those that lead to it too, and accepts one that exists.
func (c *Client) Mkdir(ctx context.Context, path string, parents bool) error {
	_, err := c.Edit(ctx, api.Edit{Mkdir: &api.MkdirRequest{Path: path, Parents: parents}})
	return err
}

// Rename moves a file or a directory to a name that is free.
func (c *Client) Rename(ctx context.Context, from, to string) error {
	_, err := c.Edit(ctx, api.Edit{Rename: &api.RenameRequest{From: from, To: to}})
	return err
}

// Remove removes a file, or a directory, which must be empty unless recursive is set.
func (c *Client) Remove(ctx context.Context, path string, recursive bool) error {
	_, err := c.Edit(ctx, api.Edit{Remove: &api.RemoveRequest{Path: path, Recursive: recursive}})
	return err
}

// Set changes the attributes of a file or a directory. Replicas are added or dropped in the background.
func (c *Client) Set(ctx context.Context, path string, to Attributes) error {
	_, err := c.Edit(ctx, api.Edit{Set: &api.SetRequest{Path: path, Attributes: to}})
	return err
}

// Concat adds files to the end of the one at path and removes them, in one step that copies nothing.
// Either all of them are grid-only, or none is.
func (c *Client) Concat(ctx context.Context, path string, sources ...string) error {
	_, err := c.Edit(ctx, api.Edit{Concat: &api.ConcatRequest{Path: path, Sources: sources}})
	return err
}

// Edit is for hog's own commands. It makes edits in order, in one call, and returns how many before one failed.
func (c *Client) Edit(ctx context.Context, edits ...api.Edit) (done int, _ error) {
	edited, err := c.leader.Call(ctx, api.EditFiles, edits)
	return edited.Done, cmp.Or(err, edited.Error.Err())
}

// Summarize counts what is under path, itself included.
func (c *Client) Summarize(ctx context.Context, path string) (Summary, error) {
	return c.leader.Call(ctx, api.Summarize, api.PathRequest{Path: path})
}

// Space measures the disks of the masters and pilots that are live. They are the same for every path.
func (c *Client) Space(ctx context.Context, _ string) (space Space, _ error) {
	status, err := c.leader.Call(ctx, api.GetStatus, api.None{})
	add := func(state api.NodeState, size, used int64) {
		if state == api.Live {
			space = Space{Size: space.Size + size, Used: space.Used + used, Free: space.Free + max(0, size-used)}
		}
	}
	for _, m := range status.Masters {
		add(m.State, m.Disk, m.Stored)
	}
	for _, p := range status.Pilots {
		add(p.State, p.Disk, p.Stored)
	}
	return space, err
}

// AwaitReplicas waits until the files under path have their replication, or all that the pool can hold.
func (c *Client) AwaitReplicas(ctx context.Context, path string) error {
	for began := time.Now(); ; {
		asked := time.Now()
		health, err := c.leader.Call(ctx, api.CheckBriefly, api.PathRequest{Path: path})
		switch {
		case health.Missing > 0:
			return api.Errorf(api.Lost, "%d blocks of %s cannot be read; `hog fsck` lists them", health.Missing, path)
		case health.UnderReplicated == 0:
			return err
		}
		// The pause adds little to the wait, and keeps the checks to a small share of the master's time.
		if err := client.Sleep(ctx, max(3*time.Since(asked), min(5*time.Millisecond+time.Since(began)/50, time.Second))); err != nil {
			return err
		}
	}
}

func isDir(path string) error { return api.Errorf(api.IsDir, "%s is a directory", path) }
