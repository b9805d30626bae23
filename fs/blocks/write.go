package blocks

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/client"
)

const abortTimeout = 2 * time.Second

// A Writer writes blocks under a lease. Those that no file or job refers to when it is closed are freed.
type Writer struct {
	Lease api.Lease

	leader *client.Client
	stop   context.CancelFunc
	closed bool
	// serials gives each batch a range of its own. It starts anywhere, since placement goes by it.
	serials atomic.Uint64
	far     sync.Map // the IDs of the masters that lend it no draft
}

// NewWriter opens a lease for about size bytes, and keeps it.
func NewWriter(ctx context.Context, leader *client.Client, storage api.Storage, size int64) (*Writer, error) {
	lease, err := leader.Call(ctx, api.OpenLease, api.WriteRequest{Storage: storage, Size: size})
	if err != nil {
		return nil, err
	}
	w := &Writer{Lease: lease, leader: leader}
	w.serials.Store(rand.Uint64() * api.BatchBlocks)
	ctx, w.stop = context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		for client.Sleep(ctx, lease.Term/4) == nil {
			_, _ = leader.Call(ctx, api.RenewLease, lease.ID) // the writer's next call fails if it matters
		}
	}()
	return w, nil
}

// Commit creates files from blocks that Write returned. The last commit closes the lease.
func (w *Writer) Commit(ctx context.Context, files []api.NewFile, overwrite, last bool) error {
	_, err := w.leader.Call(ctx, api.Commit, api.CommitRequest{Lease: w.Lease, Files: files, Overwrite: overwrite, Close: last})
	w.closed = last && err == nil
	return err
}

// Close ends the lease, even if the write was interrupted. If the master does not hear, the lease expires.
func (w *Writer) Close() {
	w.stop()
	if !w.closed {
		ctx, cancel := context.WithTimeout(context.Background(), abortTimeout)
		defer cancel()
		_, _ = w.leader.Call(ctx, api.CloseLease, w.Lease.ID)
	}
}

// Write writes contents, in parallel across files and blocks, and returns the blocks of each once all are safe.
func (w *Writer) Write(ctx context.Context, contents []Content) ([][]api.Block, error) {
	blockSize := w.Lease.Storage.BlockSize
	for _, content := range contents {
		if err := api.CheckBlockCount((max(content.Size, content.Expected) + blockSize - 1) / blockSize); err != nil {
			return nil, err
		}
	}
	u := &uploads{Writer: w, window: semaphore.NewWeighted(uploadWindow), connections: semaphore.NewWeighted(parallelUploads)}
	u.group, u.ctx = errgroup.WithContext(ctx)
	pieces := make([][]*piece, len(contents))
	u.group.Go(func() (err error) {
		for i := 0; i < len(contents) && err == nil; i++ {
			if contents[i].Size == UnknownSize {
				pieces[i], err = u.startStream(contents[i])
			} else {
				pieces[i], err = u.startFile(contents[i])
			}
		}
		if err != nil {
			return err
		}
		return u.startBatch()
	})
	if err := u.group.Wait(); err != nil {
		return nil, err
	}
	written := make([][]api.Block, len(contents))
	for i := range pieces {
		written[i] = blocksOf(pieces[i])
	}
	return written, nil
}
