package blocks

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/blockfile"
	"github.com/hog-grid/hog/internal/disk"
)

const packPrefix = "pack-"

// A pack is a file of small blocks. It is never changed: it is removed with its last block, and written anew once
// half of it has been dropped. Until then a restart brings its dropped blocks back, and the leader drops them again.
type pack struct {
	path       string
	ids        []api.BlockID // that it was written with
	size, live int64
}

// addPack counts a pack's file, and returns the replicas in it. The lock must be held.
func (s *Store) addPack(path string, index []blockfile.Packed) []replica {
	p := &pack{path: path, ids: make([]api.BlockID, len(index))}
	replicas := make([]replica, len(index))
	for i, b := range index {
		p.ids[i], p.size = b.ID, p.size+b.Size+blockfile.PackOverhead
		replicas[i] = replica{size: b.Size, pack: p, offset: uint32(b.Offset), checksum: b.Checksum}
	}
	p.live = p.size
	s.quota.Adjust(footprint(p.size))
	return replicas
}

// shrink records that a pack has lost a block. The lock must be held.
func (s *Store) shrink(p *pack, size int64) {
	if p.live -= size + blockfile.PackOverhead; p.live == 0 {
		s.retire(p)
		os.Remove(p.path)
	} else if p.live <= p.size/2 {
		s.stale[p] = true
		s.askForRepack()
	}
}

func (s *Store) retire(p *pack) {
	delete(s.stale, p)
	s.quota.Adjust(-footprint(p.size))
}

// openPack takes in a pack that was there when the store was opened.
func (s *Store) openPack(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	index, err := blockfile.ReadIndex(file, info.Size())
	switch {
	case err != nil && !errors.Is(err, blockfile.ErrDamaged):
		return fmt.Errorf("%s: %w", path, err)
	case len(index) == 0 && s.durable:
		return nil // both its ends are damaged, and it may be all that is left
	case len(index) == 0:
		return os.Remove(path)
	}
	for i, r := range s.addPack(path, index) {
		// Of two copies, one may be a damaged one that the other has replaced.
		if s.Verify(index[i].ID); s.Has(index[i].ID) {
			s.shrink(r.pack, r.size)
		} else {
			s.enter(index[i].ID, r)
		}
	}
	return nil
}

func (s *Store) draftPack(blocks []blockfile.Whole) (draft string, index []blockfile.Packed, err error) {
	data, index := blockfile.Pack(blocks)
	draft, err = s.writeDraft(func(file *os.File) error {
		_, err := file.Write(data)
		return err
	})
	return draft, index, err
}

func (s *Store) putPack(blocks []blockfile.Whole) error {
	room := footprint(0)
	for _, b := range blocks {
		room += b.Size + blockfile.PackOverhead
	}
	if err := s.quota.Take(room); err != nil {
		return err
	}
	defer s.quota.Adjust(-room)
	draft, index, err := s.draftPack(blocks)
	if err != nil {
		return err
	}
	path := filepath.Join(s.dir, packPrefix+rand.Text())
	if err = os.Rename(draft, path); err == nil && s.durable {
		err = disk.SyncDir(s.dir)
	}
	if err != nil {
		os.Remove(draft)
		os.Remove(path)
		return disk.Explain(s.dir, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, r := range s.addPack(path, index) {
		id := index[i].ID
		if _, exists := s.held[id]; exists {
			s.shrink(r.pack, r.size)
		} else {
			s.enter(id, r)
		}
		s.Report(api.Report{Stored: &api.Held{ID: id, Size: r.size}})
	}
	return nil
}

// A smallReader reads small blocks whole, and keeps a pack open while they come from it.
type smallReader struct {
	store *Store
	pack  *pack
	file  *os.File
}

// read returns a block with the checksum that it was stored with, if that is known. It has not been verified.
func (r *smallReader) read(id api.BlockID) (blockfile.Whole, error) {
	at, err := r.seek(id)
	b := blockfile.Whole{ID: id, Size: at.size, Checksum: at.checksum}
	if errors.Is(err, os.ErrNotExist) {
		r.store.Condemn(id)
	}
	if err == nil {
		b.Data = make([]byte, at.size)
		if _, err = r.file.ReadAt(b.Data, int64(at.offset)); err != nil {
			r.store.Condemn(id)
		}
	}
	return b, err
}

// seek opens the block's file under the lock, since another pack may take the name.
func (r *smallReader) seek(id api.BlockID) (at replica, err error) {
	r.store.mu.Lock()
	defer r.store.mu.Unlock()
	at, ok := r.store.held[id]
	if !ok || !api.IsSmall(at.size) {
		return at, notHere(id)
	}
	if at.pack != nil && at.pack == r.pack {
		return at, nil
	}
	r.close()
	if at.pack == nil {
		r.file, err = os.Open(r.store.path(id))
	} else if r.file, err = os.Open(at.pack.path); err == nil {
		r.pack = at.pack
	}
	return at, err
}

func (r *smallReader) close() {
	r.file.Close()
	r.pack, r.file = nil, nil
}

// unpack returns a block of a pack as a block file, which is what a job's process takes.
func (s *Store) unpack(id api.BlockID) (*os.File, error) {
	small := smallReader{store: s}
	defer small.close()
	b, err := small.read(id)
	if err != nil {
		return nil, err
	}
	var whole bytes.Buffer
	w := blockfile.NewWriter(&whole)
	_, _ = w.Write(b.Data) // to memory
	if found, _ := w.Finish(); found.Checksum != b.Checksum {
		s.Condemn(id)
		return nil, fmt.Errorf("block %v: %w", id, blockfile.ErrDamaged)
	}
	file, err := disk.Nameless()
	if err != nil {
		return nil, err
	}
	if _, err := file.WriteAt(whole.Bytes(), 0); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
