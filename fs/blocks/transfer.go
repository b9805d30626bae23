package blocks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/blockfile"
	"github.com/hog-grid/hog/internal/mesh"
	"github.com/hog-grid/hog/internal/wire"
)

func checkSize(held api.Held) error {
	if held.Size <= 0 || held.Size > api.MaxBlockSize {
		return api.Errorf(api.Invalid, "a block cannot have %d bytes", held.Size)
	}
	return nil
}

// Serve lets other nodes read and write the store's blocks.
func (s *Store) Serve(m *mesh.Mesh) {
	s.serveSmall(m)
	s.serveLoans(m)
	m.Handle(api.WriteBlock, func(_ context.Context, caller mesh.Caller, held api.Held) (api.Block, error) {
		if err := checkSize(held); err != nil {
			return api.Block{}, err
		}
		return s.Put(held, caller.Upload)
	})
	m.HandleStream(api.ReadBlock, func(_ context.Context, _ mesh.Caller, r api.ReadRequest) ([]byte, mesh.Download, error) {
		if r.Block.Size > api.MaxBlockSize || r.Offset < 0 || r.Length <= 0 || r.Offset > r.Block.Size || r.Length > r.Block.Size-r.Offset {
			return nil, mesh.Download{}, api.Errorf(api.Invalid, "the range is not in block %v", r.Block.ID)
		}
		file, err := s.Open(r.Block.ID)
		if err != nil {
			return nil, mesh.Download{}, err
		}
		// The sender verifies too, which is how it finds out that its own copy has gone bad.
		start, size := blockfile.Cover(r.Block, r.Offset, r.Length)
		chunks, err := blockfile.Open(file, r.Block, start, size)
		if err != nil {
			file.Close()
			s.Verify(r.Block.ID) // the fault may be in the request
			return nil, mesh.Download{}, err
		}
		return chunks.Table(), mesh.Download{Size: size, Send: func(w io.Writer) error {
			defer file.Close()
			err := Copy(w, chunks, size)
			if errors.Is(err, blockfile.ErrDamaged) {
				s.Condemn(r.Block.ID)
			}
			return err
		}}, nil
	})
}

// Upload sends a new block to a node, and checks that it stored what was sent.
func Upload(ctx context.Context, m *mesh.Mesh, to api.Node, held api.Held, data io.Reader) (api.Block, error) {
	return upload(ctx, m, to, held, data, nil)
}

func upload(ctx context.Context, m *mesh.Mesh, to api.Node, held api.Held, data io.Reader, waiting func(string)) (api.Block, error) {
	source := &summedSource{data: data, left: held.Size, sums: blockfile.NewWriter(io.Discard)}
	stored, err := m.Call(ctx, to, api.WriteBlock, held, mesh.Extras{Upload: source, UploadSize: held.Size, Waiting: waiting})
	source.mu.Lock()
	defer source.mu.Unlock()
	if source.err != nil {
		return stored, source.err
	}
	if err != nil {
		return stored, fmt.Errorf("writing to %s at %s: %w", to.ID, to.Site, err)
	}
	sent, err := source.sums.Finish()
	if err == nil && sent.Checksum != stored.Checksum {
		err = api.Errorf(api.Unavailable, "%s stored other bytes than it was sent", to.ID)
	}
	return stored, err
}

// A summedSource checksums what is read of it, and keeps its own failure apart from the network's.
type summedSource struct {
	mu   sync.Mutex // net/http may still be reading when a call has failed
	data io.Reader
	left int64
	sums *blockfile.Writer
	err  error
}

func (s *summedSource) Read(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.left == 0 {
		return 0, io.EOF
	}
	n, err := io.ReadFull(s.data, p[:min(int64(len(p)), s.left)])
	s.left, s.err = s.left-int64(n), wire.NoEOF(err)
	_, _ = s.sums.Write(p[:n]) // to io.Discard
	return n, s.err
}
