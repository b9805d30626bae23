package blocks

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/blockfile"
	"github.com/hog-grid/hog/internal/client"
)

// repackDelay lets the rest of a large removal arrive, which often leaves nothing to repack.
const repackDelay = time.Second

func (s *Store) askForRepack() {
	select {
	case s.repackDue <- struct{}{}:
	default:
	}
}

// keepRepacking rewrites packs as they fall due, until ctx ends.
func (s *Store) keepRepacking(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-s.repackDue:
			_ = client.Sleep(ctx, repackDelay) // the rewriting sees the context end
			s.Repack(ctx)
		}
	}
}

// Repack rewrites the packs that are half dropped or have a damaged index. One that cannot be rewritten stays as it is.
func (s *Store) Repack(ctx context.Context) {
	s.repacking.Lock()
	defer s.repacking.Unlock()
	s.mu.Lock()
	stale := slices.Collect(maps.Keys(s.stale))
	s.mu.Unlock()
	for i := 0; i < len(stale) && ctx.Err() == nil; i++ {
		if errors.Is(s.repack(stale[i]), api.NoSpace) {
			s.askForRepack() // room may come from outside, with nothing more dropped here
			return
		}
	}
}

// checkIndex has the pack that holds a block rewritten if either copy of its index is damaged.
func (s *Store) checkIndex(id api.BlockID, checked map[*pack]bool) {
	r, _ := s.find(id)
	if r.pack == nil || checked[r.pack] {
		return
	}
	checked[r.pack] = true
	data, err := os.ReadFile(r.pack.path)
	if err != nil || blockfile.EndsAreSound(bytes.NewReader(data), int64(len(data))) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held[id].pack == r.pack { // or it may have been rewritten meanwhile
		s.stale[r.pack] = true
		s.askForRepack()
	}
}

// books returns the map that has a block as being in a pack: held, condemned or nil. The lock must be held.
func (s *Store) books(id api.BlockID, p *pack) map[api.BlockID]replica {
	switch p {
	case s.held[id].pack:
		return s.held
	case s.condemned[id].pack:
		return s.condemned
	}
	return nil
}

// survivors returns the blocks of a pack that have not been dropped, each once.
func (s *Store) survivors(p *pack) (kept []blockfile.Whole, _ error) {
	data, err := os.ReadFile(p.path)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	seen := map[api.BlockID]bool{}
	for _, id := range p.ids {
		r, alive := s.books(id, p)[id]
		if !alive || seen[id] {
			continue
		}
		if seen[id] = true; int64(r.offset)+r.size > int64(len(data)) {
			return nil, io.ErrUnexpectedEOF
		}
		kept = append(kept, blockfile.Whole{ID: id, Size: r.size, Checksum: r.checksum, Data: data[r.offset:][:r.size]})
	}
	return kept, nil
}

// repack replaces a pack by one without the dropped blocks. A crash leaves either, and both have all the rest.
func (s *Store) repack(old *pack) error {
	kept, err := s.survivors(old)
	if err != nil {
		return err
	}
	draft, index, err := s.draftPack(kept)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if old.live == 0 {
		return os.Remove(draft)
	}
	if err := os.Rename(draft, old.path); err != nil {
		return errors.Join(err, os.Remove(draft))
	}
	s.retire(old)
	for i, r := range s.addPack(old.path, index) {
		if books := s.books(index[i].ID, old); books != nil {
			books[index[i].ID] = r
		} else {
			s.shrink(r.pack, r.size)
		}
	}
	return nil
}
