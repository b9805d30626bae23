package blocks

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/blockfile"
	"github.com/hog-grid/hog/internal/client"
	"github.com/hog-grid/hog/internal/mesh"
	"github.com/hog-grid/hog/internal/wire"
)

// parallelSources is how many nodes are asked at once for the blocks of a batch.
const parallelSources = 16

func checkBatch(blocks []api.Block) error {
	for _, b := range blocks {
		if !api.IsSmall(b.Size) {
			return api.Errorf(api.Invalid, "a block of %d bytes cannot be in a batch", b.Size)
		}
	}
	if len(blocks) > api.BatchBlocks || api.TotalSize(blocks) > api.BatchBytes {
		return api.Errorf(api.Invalid, "a batch may have %d blocks and %d bytes", api.BatchBlocks, api.BatchBytes)
	}
	return nil
}

// receive reads blocks that lie end to end, and verifies them.
func receive(from io.Reader, blocks []api.Block) ([]blockfile.Whole, error) {
	data := make([]byte, api.TotalSize(blocks))
	if _, err := io.ReadFull(from, data); err != nil {
		return nil, wire.NoEOF(err)
	}
	wholes := make([]blockfile.Whole, len(blocks))
	for i, b := range blocks {
		if wholes[i], data = (blockfile.Whole{Block: b, Data: data[:b.Size:b.Size]}), data[b.Size:]; blockfile.Sum(wholes[i].Data) != b.Checksum {
			return nil, api.Errorf(api.Unavailable, "block %v did not arrive as it was written", b.ID)
		}
	}
	return wholes, nil
}

func (s *Store) serveSmall(m *mesh.Mesh) {
	m.Handle(api.WriteSmall, func(_ context.Context, caller mesh.Caller, blocks []api.Block) (api.None, error) {
		if err := checkBatch(blocks); err != nil {
			return api.None{}, err
		}
		wholes, err := receive(caller.Upload, blocks)
		if err != nil {
			return api.None{}, err
		}
		return api.None{}, s.PutSmall(wholes)
	})
	m.HandleStream(api.ReadSmall, func(_ context.Context, _ mesh.Caller, blocks []api.Block) ([]bool, mesh.Download, error) {
		if err := checkBatch(blocks); err != nil {
			return nil, mesh.Download{}, err
		}
		found, data := s.readSmall(blocks)
		return found, mesh.Download{Size: int64(len(data)), Send: func(w io.Writer) error {
			_, err := w.Write(data)
			return err
		}}, nil
	})
}

// readSmall says of each block whether the store has a good copy, and returns the bytes of those.
func (s *Store) readSmall(blocks []api.Block) (found []bool, data []byte) {
	small := smallReader{store: s}
	defer small.close()
	found, data = make([]bool, len(blocks)), make([]byte, 0, api.TotalSize(blocks))
	for i, want := range blocks {
		if b, err := small.read(want.ID); err == nil && b.Size == want.Size && blockfile.Sum(b.Data) == want.Checksum {
			found[i], data = true, append(data, b.Data...)
		} else {
			s.Verify(want.ID) // the fault may be in the request
		}
	}
	return found, data
}

// uploadSmall sends a batch of new blocks to a node, which verifies them.
func uploadSmall(ctx context.Context, c *client.Client, to api.Node, blocks []api.Block, data []byte) error {
	_, err := c.Mesh.Call(ctx, to, api.WriteSmall, blocks, mesh.Extras{Upload: bytes.NewReader(data), UploadSize: int64(len(data)), Waiting: c.Waiting})
	if err != nil {
		return fmt.Errorf("writing to %s at %s: %w", to.ID, to.Site, err)
	}
	return nil
}

// A Fetched is the verified bytes of a small block, or why there are none.
type Fetched struct {
	Data []byte
	Err  error
}

// Fetch reads a batch of small blocks, with one call to each node. It tries each block's replicas in turn, and does
// not ask for more of them as [Read] does.
func Fetch(ctx context.Context, c *client.Client, blocks []api.Located) []Fetched {
	return fetch(ctx, c.Mesh, blocks, c.Waiting)
}

func fetch(ctx context.Context, m *mesh.Mesh, blocks []api.Located, waiting func(string)) []Fetched {
	fetched := make([]Fetched, len(blocks))
	for turn := 0; ; turn++ {
		wanted := map[api.Node][]int{}
		for i, b := range blocks {
			switch {
			case len(b.Replicas) == 0:
				fetched[i].Err = api.Errorf(api.Unavailable, "no replica of block %v is known", b.Block.ID)
			case fetched[i].Data == nil && turn < len(b.Replicas):
				wanted[b.Replicas[turn]] = append(wanted[b.Replicas[turn]], i)
			}
		}
		if len(wanted) == 0 {
			return fetched
		}
		var calls errgroup.Group
		calls.SetLimit(parallelSources)
		for node, indexes := range wanted {
			calls.Go(func() error {
				extras := mesh.Extras{Compress: true, Waiting: waiting}
				request := make([]api.Block, len(indexes))
				for j, i := range indexes {
					if request[j] = blocks[i].Block; turn+1 < len(blocks[i].Replicas) {
						extras.Stall = slowReplica
					}
				}
				data, err := fetchFrom(ctx, m, node, request, extras)
				for _, i := range indexes {
					id := blocks[i].Block.ID
					if fetched[i] = (Fetched{Data: data[id]}); data[id] == nil {
						fetched[i].Err = unreadable(id, fmt.Errorf("%s at %s: %w", node.ID, node.Site, cmp.Or(err, notHere(id))))
					}
				}
				return nil
			})
		}
		_ = calls.Wait() // each block has its own error
	}
}

// fetchFrom returns the bytes of the blocks that a node has.
func fetchFrom(ctx context.Context, m *mesh.Mesh, node api.Node, blocks []api.Block, extras mesh.Extras) (map[api.BlockID][]byte, error) {
	found, body, err := m.Stream(ctx, node, api.ReadSmall, blocks, extras)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	var sent []api.Block
	for i, b := range blocks {
		if i < len(found) && found[i] {
			sent = append(sent, b)
		}
	}
	wholes, err := receive(body, sent)
	data := make(map[api.BlockID][]byte, len(wholes))
	for _, b := range wholes {
		data[b.ID] = b.Data
	}
	return data, err
}
