// Package blocks keeps blocks on one disk, and moves them between nodes. It is not promised to Go users.
package blocks

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/blockfile"
	"github.com/hog-grid/hog/internal/disk"
)

const (
	draftPrefix = "draft-"
	// syncStride lets the disk work while a block is still arriving.
	syncStride = 8 << 20
	// backgroundClosings is bounded because each takes a thread.
	backgroundClosings = 16
)

// A Store is a directory of block files, each named by its block's ID, and of packs of small blocks.
type Store struct {
	// Report hears of every replica that is stored or found damaged. Set it before the store is used.
	Report func(api.Report)

	dir       string
	quota     *disk.Quota
	durable   bool
	closings  errgroup.Group
	repacking sync.Mutex
	repackDue chan struct{}
	loans     sync.Map // api.BlockID to *loan

	mu   sync.Mutex
	held map[api.BlockID]replica
	// condemned has the damaged replicas that a durable store keeps until they are replaced or dropped.
	condemned map[api.BlockID]replica
	stale     map[*pack]bool // due to be rewritten
}

// A replica is a block's place on the disk.
type replica struct {
	size int64
	// These are zero for a block that has a file of its own.
	pack             *pack
	offset, checksum uint32
}

// OpenStore opens the store in dir, and makes it if need be. A durable store syncs each block before it counts.
func OpenStore(dir string, quota *disk.Quota, durable bool) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	s := &Store{
		Report: func(api.Report) {}, dir: dir, quota: quota, durable: durable, repackDue: make(chan struct{}, 1),
		held: map[api.BlockID]replica{}, condemned: map[api.BlockID]replica{}, stale: map[*pack]bool{},
	}
	s.closings.SetLimit(backgroundClosings)
	// In name order, the packs come after the blocks' own files.
	for _, entry := range entries {
		var id api.BlockID
		if path := filepath.Join(dir, entry.Name()); strings.HasPrefix(entry.Name(), draftPrefix) {
			os.Remove(path) // a backup may be read-only
		} else if strings.HasPrefix(entry.Name(), packPrefix) {
			err = s.openPack(path)
		} else if _, notBlock := fmt.Sscanf(entry.Name(), "%x-%x", &id.Lease, &id.Serial); notBlock == nil && id.String() == entry.Name() {
			var info os.FileInfo
			if info, err = entry.Info(); err == nil {
				s.enter(id, replica{size: blockfile.DataSize(info.Size())})
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return s, nil
}

// footprint is about how much disk a file takes, with its checksums and its last, part-filled page.
func footprint(size int64) int64 { return size + size/(blockfile.ChunkSize/4) + 4096 }

func (s *Store) path(id api.BlockID) string { return filepath.Join(s.dir, id.String()) }

// List returns every block.
func (s *Store) List() []api.Held {
	s.mu.Lock()
	defer s.mu.Unlock()
	held := make([]api.Held, 0, len(s.held))
	for id, r := range s.held {
		held = append(held, api.Held{ID: id, Size: r.size})
	}
	return held
}

// Has reports whether the store has a block.
func (s *Store) Has(id api.BlockID) bool {
	_, ok := s.find(id)
	return ok
}

func (s *Store) find(id api.BlockID) (replica, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, ok := s.held[id]
	return r, ok
}

// Open opens a block's file, or makes one in memory for a block in a pack. It has not been verified.
func (s *Store) Open(id api.BlockID) (*os.File, error) {
	r, ok := s.find(id)
	if r.pack != nil {
		return s.unpack(id)
	}
	if ok {
		file, err := os.Open(s.path(id))
		if !errors.Is(err, os.ErrNotExist) {
			return file, err
		}
		s.Condemn(id)
	}
	return nil, notHere(id)
}

func notHere(id api.BlockID) error { return api.Errorf(api.NotFound, "block %v is not here", id) }

// Draft returns a new file, which [Store.Adopt] can make a block. Its size is the caller's to count.
func (s *Store) Draft() (*os.File, error) {
	file, err := os.CreateTemp(s.dir, draftPrefix)
	return file, disk.Explain(s.dir, err)
}

// writeDraft returns the name of a finished draft.
func (s *Store) writeDraft(write func(*os.File) error) (string, error) {
	file, err := s.Draft()
	if err != nil {
		return "", err
	}
	if err = write(file); err == nil && s.durable {
		err = file.Sync()
	}
	if err = cmp.Or(err, file.Close()); err != nil {
		os.Remove(file.Name())
	}
	return file.Name(), disk.Explain(s.dir, err)
}

// Adopt makes a finished draft a block. A block that is there already stays as it is.
func (s *Store) Adopt(draft string, held api.Held) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, exists := s.held[held.ID]; exists {
		s.Report(api.Report{Stored: &held})
		return os.Remove(draft)
	}
	err := os.Rename(draft, s.path(held.ID))
	if err == nil && s.durable {
		// Others may sync at the same time, and the file system makes one commit of them all.
		s.mu.Unlock()
		err = disk.SyncDir(s.dir)
		s.mu.Lock()
	}
	if err != nil {
		return disk.Explain(s.dir, err)
	}
	if other, exists := s.held[held.ID]; !exists {
		s.enter(held.ID, replica{size: held.Size})
	} else if other.pack != nil {
		os.Remove(s.path(held.ID))
	}
	s.Report(api.Report{Stored: &held})
	return nil
}

// Put stores the bytes of a block.
func (s *Store) Put(held api.Held, data io.Reader) (block api.Block, err error) {
	if err := s.quota.Take(footprint(held.Size)); err != nil {
		return block, err
	}
	defer s.quota.Adjust(-footprint(held.Size))
	draft, err := s.writeDraft(func(file *os.File) (err error) {
		block, err = fill(file, data, held.Size, s.durable)
		return err
	})
	if err != nil {
		return block, err
	}
	if err = s.Adopt(draft, held); err != nil {
		os.Remove(draft)
	}
	block.ID = held.ID
	return block, err
}

// fill writes a block file. If it is to be synced, the disk starts on it meanwhile.
func fill(file *os.File, data io.Reader, size int64, synced bool) (api.Block, error) {
	if err := disk.Reserve(file, size); err != nil {
		return api.Block{}, err
	}
	w := blockfile.NewWriter(disk.InPieces(file))
	for left := size; left > 0; left -= syncStride {
		if err := Copy(w, data, min(left, syncStride)); err != nil {
			return api.Block{}, err
		}
		if synced && left > syncStride {
			disk.StartSync(file)
		}
	}
	return w.Finish()
}

// PutSmall stores a batch of small blocks that have been verified, in one file and with one sync.
func (s *Store) PutSmall(blocks []blockfile.Whole) (err error) {
	switch len(blocks) {
	case 0:
	case 1:
		_, err = s.Put(api.Held{ID: blocks[0].ID, Size: blocks[0].Size}, bytes.NewReader(blocks[0].Data))
	default:
		err = s.putPack(blocks)
	}
	return err
}

// enter puts a replica on the books, in place of any that was condemned. The lock must be held.
func (s *Store) enter(id api.BlockID, r replica) {
	if s.held[id] = r; r.pack == nil {
		s.quota.Adjust(footprint(r.size))
	}
	if old, ok := s.condemned[id]; ok {
		if delete(s.condemned, id); old.pack != nil || r.pack != nil { // or the new file has taken the old one's name
			s.erase(id, old)
		}
	}
}

// forget takes a block off the books, and reports whether it was on them. The lock must be held.
func (s *Store) forget(id api.BlockID) (replica, bool) {
	r, ok := s.held[id]
	if delete(s.held, id); ok && r.pack == nil {
		s.quota.Adjust(-footprint(r.size))
	}
	return r, ok
}

// erase frees the disk of a replica that is off the books. The lock must be held.
func (s *Store) erase(id api.BlockID, r replica) {
	if r.pack != nil {
		s.shrink(r.pack, r.size)
	} else {
		os.Remove(s.path(id))
	}
}

// Drop removes a block.
func (s *Store) Drop(id api.BlockID) {
	// The pages go when the file is closed, which for a large one takes long enough to do it in the background.
	if r, _ := s.find(id); r.size > api.BatchBytes {
		if file, err := os.Open(s.path(id)); err == nil {
			defer func() {
				if !s.closings.TryGo(file.Close) {
					file.Close()
				}
			}()
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	r, ok := s.forget(id)
	if !ok {
		r, ok = s.condemned[id]
		delete(s.condemned, id)
	}
	if ok {
		s.erase(id, r)
	}
}

// Condemn gives up a damaged replica. A durable store keeps the bytes until a good copy takes their place, since
// they may be all that is left.
func (s *Store) Condemn(id api.BlockID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, ok := s.forget(id)
	if !ok {
		return
	}
	if s.durable {
		s.condemned[id] = r
	} else {
		s.erase(id, r)
	}
	s.Report(api.Report{Damaged: &id})
}

// ReportCondemned reports again the damaged replicas that are kept, for a leader that may not have heard of them.
func (s *Store) ReportCondemned() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id := range s.condemned {
		s.Report(api.Report{Damaged: &id})
	}
}

// Verify reads a whole block, and condemns it if it does not match its own checksums.
func (s *Store) Verify(id api.BlockID) {
	file, err := s.Open(id)
	if err != nil {
		return
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	var block api.Block
	if err == nil {
		block, err = blockfile.Describe(file, size)
	}
	var data io.Reader
	if err == nil {
		data, err = blockfile.Open(file, block, 0, block.Size)
	}
	if err == nil {
		err = Copy(io.Discard, data, block.Size)
	}
	if errors.Is(err, blockfile.ErrDamaged) {
		s.Condemn(id)
	}
}
