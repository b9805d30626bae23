package blocks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/blockfile"
	"github.com/hog-grid/hog/internal/client"
	"github.com/hog-grid/hog/internal/mesh"
)

const (
	// slowReplica is how long a reader waits for a silent replica while it has another to try.
	slowReplica = 4 * time.Second
	// readPatience outlasts the 30 s in which the master gives a silent holder up.
	readPatience  = 45 * time.Second
	relocatePause = 250 * time.Millisecond
)

// Read returns a verified range of a block. It moves on to the next replica when one is bad, slow or gone, and
// asks the leader for more when it runs out. A block that has no replica left is [api.Lost].
func Read(ctx context.Context, c *client.Client, block api.Located, offset, length int64) io.ReadCloser {
	return ReadNear(ctx, c, "", block, offset, length)
}

// ReadNear is [Read] that starts with the block's file in the store at dir, if this machine has it.
func ReadNear(ctx context.Context, c *client.Client, dir string, block api.Located, offset, length int64) io.ReadCloser {
	r := &reader{ctx: ctx, mesh: c.Mesh, leader: c, block: block.Block, replicas: block.Replicas, pos: offset, end: offset + length}
	if dir != "" {
		r.openFile(filepath.Join(dir, block.Block.ID.String()))
	}
	return r
}

// openFile takes only a file of our own: behind a tunnel, the path is on another machine than it was meant for.
func (r *reader) openFile(path string) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	r.body, r.from = file, api.Node{ID: "this machine", Site: api.HomeSite}
	info, err := file.Stat()
	if err == nil {
		r.verified, err = blockfile.Open(file, r.block, r.pos, r.end-r.pos)
	}
	if err != nil || !isOurs(info) {
		r.Close()
	}
}

// ReadShared is [Read] of a whole block that every pilot of a job needs, so the leader first has it copied into
// this pilot's site. That is not worth the wait for a block of one chunk.
func ReadShared(ctx context.Context, c *client.Client, block api.Located) io.ReadCloser {
	if block.Block.Size > blockfile.ChunkSize && !slices.ContainsFunc(block.Replicas, func(n api.Node) bool { return n.Site == c.Mesh.Site() }) {
		block.Replicas, _ = c.Call(ctx, api.Bring, block.Block.ID) // with none, the reader asks again
	}
	return Read(ctx, c, block, 0, block.Block.Size)
}

type reader struct {
	ctx      context.Context
	mesh     *mesh.Mesh
	leader   *client.Client // nil to try the given replicas only
	block    api.Block
	replicas []api.Node
	pos, end int64

	from     api.Node
	body     io.Closer
	verified io.Reader
	stuck    time.Time // since when no replica has given a byte
	cause    error
}

func (r *reader) Read(p []byte) (n int, err error) {
	for r.pos < r.end {
		if err := r.ctx.Err(); err != nil {
			return 0, err
		}
		if r.body == nil {
			if err := r.pickReplica(); err != nil {
				return 0, err
			}
			err = r.open()
		}
		if r.body != nil {
			if n, err = r.verified.Read(p); err == nil {
				r.pos, r.stuck = r.pos+int64(n), time.Time{}
				return n, nil
			}
			r.Close()
		}
		if r.ctx.Err() != nil {
			return 0, r.ctx.Err()
		}
		if r.cause = fmt.Errorf("%s at %s: %w", r.from.ID, r.from.Site, err); r.stuck.IsZero() {
			r.stuck = time.Now()
		}
	}
	return 0, io.EOF
}

func (r *reader) pickReplica() (err error) {
	for len(r.replicas) == 0 {
		if r.leader == nil || r.cause != nil && time.Since(r.stuck) > readPatience {
			return unreadable(r.block.ID, r.cause)
		}
		if r.cause != nil {
			if time.Since(r.stuck) > slowReplica {
				r.leader.Waiting(fmt.Sprintf("waiting for a replica that can be read; the last was %v", r.cause))
			}
			err = client.Sleep(r.ctx, relocatePause)
		}
		if err == nil {
			r.replicas, err = r.leader.Call(r.ctx, api.Locate, r.block.ID)
		}
		if err != nil {
			return err
		}
	}
	r.from, r.replicas = r.replicas[0], r.replicas[1:]
	return nil
}

func unreadable(id api.BlockID, last error) error {
	return api.Errorf(api.Unavailable, "no replica of block %v can be read; the last was %v", id, last)
}

func (r *reader) open() error {
	extras := mesh.Extras{Compress: true}
	if r.leader != nil {
		extras.Waiting = r.leader.Waiting
	}
	if len(r.replicas) > 0 {
		extras.Stall = slowReplica
	}
	table, body, err := r.mesh.Stream(r.ctx, r.from, api.ReadBlock, api.ReadRequest{Block: r.block, Offset: r.pos, Length: r.end - r.pos}, extras)
	if err != nil {
		return err
	}
	if err := blockfile.CheckTable(table, r.block); err != nil {
		return errors.Join(err, body.Close())
	}
	r.body, r.verified = body, blockfile.NewReader(body, table, r.block, r.pos, r.end-r.pos)
	return nil
}

func (r *reader) Close() error {
	if r.body != nil {
		r.body.Close()
		r.body = nil
	}
	return nil
}
