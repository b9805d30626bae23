package blocks

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/blockfile"
	"github.com/hog-grid/hog/internal/disk"
	"github.com/hog-grid/hog/internal/mesh"
)

// Most writes start on the head node. There the store lends its owner an empty draft, which the client fills
// itself and gives back, so the bytes are neither encrypted nor copied through a socket.

// loanPatience ends the loan of a draft that has stopped growing, as when its writer was killed.
const loanPatience = 10 * time.Second

type loan struct {
	file *os.File
	size int64
}

func (s *Store) serveLoans(m *mesh.Mesh) {
	m.Handle(api.BorrowDraft, func(_ context.Context, caller mesh.Caller, held api.Held) (string, error) {
		if !caller.Local {
			return "", nil
		}
		return s.lend(held)
	})
	m.Handle(api.ReturnDraft, func(_ context.Context, _ mesh.Caller, block api.Block) (api.None, error) {
		return api.None{}, s.endLoan(block)
	})
}

// lend returns the path of a new draft for a block.
func (s *Store) lend(held api.Held) (string, error) {
	if err := checkSize(held); err != nil {
		return "", err
	}
	if err := s.quota.Take(footprint(held.Size)); err != nil {
		return "", err
	}
	file, err := s.Draft()
	if err != nil {
		s.quota.Adjust(-footprint(held.Size))
		return "", err
	}
	l := &loan{file, held.Size}
	if earlier, ok := s.loans.Swap(held.ID, l); ok { // the call has been repeated
		s.discard(earlier.(*loan))
	}
	s.watchLoan(held.ID, l, 0)
	return filepath.Abs(file.Name())
}

func (s *Store) watchLoan(id api.BlockID, l *loan, written int64) {
	time.AfterFunc(loanPatience, func() {
		if info, err := l.file.Stat(); err == nil && info.Size() > written {
			s.watchLoan(id, l, info.Size())
		} else if s.loans.CompareAndDelete(id, l) {
			s.discard(l)
		}
	})
}

// endLoan keeps a draft if it is the whole block, and otherwise removes it.
func (s *Store) endLoan(block api.Block) error {
	found, ok := s.loans.LoadAndDelete(block.ID)
	if !ok {
		return api.Errorf(api.Unavailable, "the writer of block %v was taken for gone", block.ID)
	}
	l := found.(*loan)
	defer s.discard(l)
	if _, err := blockfile.ReadTable(l.file, api.Block{Size: l.size, Checksum: block.Checksum}); err != nil || block.Size != l.size {
		return api.Errorf(api.Unavailable, "block %v did not arrive as it was written", block.ID)
	}
	if s.durable {
		if err := l.file.Sync(); err != nil {
			return disk.Explain(s.dir, err)
		}
	}
	return s.Adopt(l.file.Name(), api.Held{ID: block.ID, Size: block.Size})
}

func (s *Store) discard(l *loan) {
	l.file.Close()
	os.Remove(l.file.Name()) // it has another name if it was adopted
	s.quota.Adjust(-footprint(l.size))
}

// sendBlock stores a new block on a node: through a borrowed draft if the node lends one, and otherwise by uploading it.
func (w *Writer) sendBlock(ctx context.Context, to api.Node, held api.Held, data io.Reader) (block api.Block, err error) {
	file := w.borrow(ctx, to, held)
	if file == nil {
		return upload(ctx, w.leader.Mesh, to, held, data, w.leader.Waiting)
	}
	block, err = fill(file, data, held.Size, true)
	if err = cmp.Or(ctx.Err(), err, file.Close()); err != nil {
		w.giveUp(to, held)
		return block, disk.Explain(filepath.Dir(file.Name()), err)
	}
	block.ID = held.ID
	if _, err = w.leader.Mesh.Call(ctx, to, api.ReturnDraft, block, mesh.Extras{}); err != nil {
		w.far.Store(to.ID, true) // an upload can wait for a source that pauses for longer than a loan does
	}
	return block, err
}

// borrow returns nil if the block is to be uploaded. Whatever is wrong, the upload then says so.
func (w *Writer) borrow(ctx context.Context, from api.Node, held api.Held) *os.File {
	if _, refused := w.far.Load(from.ID); refused || held.Size < api.BatchBytes || !from.ID.IsMaster() {
		return nil
	}
	path, _ := w.leader.Mesh.Call(ctx, from, api.BorrowDraft, held, mesh.Extras{})
	if path != "" {
		if file := openDraft(path); file != nil {
			return file
		}
		w.giveUp(from, held)
	}
	w.far.Store(from.ID, true)
	return nil
}

// openDraft opens nothing but an empty draft. Behind a tunnel, the path is on another machine than it was meant for.
func openDraft(path string) *os.File {
	if !strings.HasPrefix(filepath.Base(path), draftPrefix) {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	if info, err := file.Stat(); err != nil || !isOurs(info) || !info.Mode().IsRegular() || info.Size() > 0 {
		file.Close()
		return nil
	}
	return file
}

func isOurs(info os.FileInfo) bool { return int(info.Sys().(*syscall.Stat_t).Uid) == os.Getuid() }

// giveUp returns a draft unfilled, even if the write was interrupted.
func (w *Writer) giveUp(to api.Node, held api.Held) {
	ctx, cancel := context.WithTimeout(context.Background(), abortTimeout)
	defer cancel()
	_, _ = w.leader.Mesh.Call(ctx, to, api.ReturnDraft, api.Block{ID: held.ID}, mesh.Extras{}) // or the loan lapses
}
