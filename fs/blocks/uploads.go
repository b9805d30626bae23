package blocks

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/blockfile"
	"github.com/hog-grid/hog/internal/client"
	"github.com/hog-grid/hog/internal/wire"
)

const (
	// uploadWindow bounds the bytes on their way. A batch counts as at least smallBatch, which bounds their number.
	uploadWindow = 256 << 20
	smallBatch   = 8 << 20
	// parallelUploads is as many connections as are kept open to a node.
	parallelUploads = 32

	// firstRead is how much of a stream is read before it is given the memory for a whole block.
	firstRead = 64 << 10

	maxUploadTries = 12
	uploadPause    = 100 * time.Millisecond
)

// A piece is a block that is to be written. Only its size is known until it has been.
type piece struct {
	api.Block
	open func() (io.ReadCloser, error)
	done func() // if set, it is called once open is no longer needed
}

func blocksOf(pieces []*piece) (blocks []api.Block) {
	for _, p := range pieces {
		blocks = append(blocks, p.Block)
	}
	return blocks
}

// uploads is one call of [Writer.Write]: it cuts contents into pieces, and sends them.
type uploads struct {
	*Writer
	ctx                 context.Context
	group               *errgroup.Group
	window, connections *semaphore.Weighted

	batch     []*piece // those that have not been started
	batchSize int64
}

func (u *uploads) startFile(content Content) (pieces []*piece, err error) {
	for offset := int64(0); offset < content.Size && err == nil; offset += u.Lease.Storage.BlockSize {
		size := min(u.Lease.Storage.BlockSize, content.Size-offset)
		p := &piece{Size: size, open: func() (io.ReadCloser, error) { return content.Read(u.ctx, offset, size) }}
		pieces, err = append(pieces, p), u.add(p)
	}
	return pieces, err
}

// add starts a large piece. Others share their calls to the leader, which cost more than their bytes.
func (u *uploads) add(p *piece) (err error) {
	if p.Size >= api.BatchBytes {
		return u.start(p)
	}
	if len(u.batch) == api.BatchBlocks || u.batchSize+p.Size > api.BatchBytes {
		err = u.startBatch()
	}
	u.batch, u.batchSize = append(u.batch, p), u.batchSize+p.Size
	return err
}

func (u *uploads) startBatch() error {
	batch := u.batch
	if u.batch, u.batchSize = nil, 0; len(batch) == 0 {
		return nil
	}
	return u.start(batch...)
}

// startStream keeps each block in memory until it is safe, since a stream cannot be read again.
func (u *uploads) startStream(content Content) (pieces []*piece, _ error) {
	stream, err := content.Read(u.ctx, 0, UnknownSize)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	// Buffers are used again, because fresh pages cost more than the copy into them.
	spare := make(chan []byte, uploadWindow/smallBatch+1)
	for {
		var buffer []byte
		select {
		case buffer = <-spare:
		default:
		}
		data, err := u.readBlock(stream, buffer[:0])
		if err != nil || len(data) == 0 {
			return pieces, err
		}
		p := &piece{
			Size: int64(len(data)),
			open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil },
			done: func() {
				select {
				case spare <- data:
				default:
				}
			},
		}
		pieces = append(pieces, p)
		if err := cmp.Or(api.CheckBlockCount(int64(len(pieces))), u.add(p)); err != nil || int64(len(data)) < u.Lease.Storage.BlockSize {
			return pieces, err
		}
	}
}

// readBlock reads up to a block into data. A read from a terminal or a pipe cannot be interrupted, so it is left behind.
func (u *uploads) readBlock(stream io.Reader, data []byte) ([]byte, error) {
	done := make(chan error, 1)
	go func() {
		var err error
		for size := int(u.Lease.Storage.BlockSize); len(data) < size && err == nil; {
			if cap(data) == 0 {
				data = make([]byte, 0, min(size, firstRead))
			} else if len(data) == cap(data) {
				data = append(make([]byte, 0, size), data...)
			}
			var n int
			n, err = stream.Read(data[len(data):cap(data)])
			data = data[:len(data)+n]
		}
		done <- err
	}()
	select {
	case <-u.ctx.Done():
		return nil, u.ctx.Err()
	case err := <-done:
		if err == io.EOF { //nolint:errorlint // only a bare EOF is a clean end
			// The producer may have ended because of the same Ctrl-C that is about to reach us.
			return data, u.ctx.Err()
		}
		return data, err
	}
}

// start uploads pieces to one holder in the background, once the window has room.
func (u *uploads) start(batch ...*piece) error {
	size := api.TotalSize(blocksOf(batch))
	weight := min(max(size, smallBatch), uploadWindow)
	if err := u.window.Acquire(u.ctx, weight); err != nil {
		return err
	}
	u.group.Go(func() error {
		defer u.window.Release(weight)
		if err := u.upload(batch, size); err != nil {
			return err
		}
		for _, p := range batch {
			if p.done != nil {
				p.done()
			}
			p.open, p.done = nil, nil
		}
		return nil
	})
	return nil
}

// upload tries one holder after another until a batch is safe.
func (u *uploads) upload(batch []*piece, size int64) error {
	place := api.PlaceRequest{Lease: u.Lease, Size: size}
	for try := 1; ; try++ {
		holder, err := u.leader.Call(u.ctx, api.PlaceBlock, place)
		if err != nil {
			return err
		}
		err = u.send(batch, holder)
		again := errors.Is(err, api.Unavailable) || errors.Is(err, api.NoSpace) && !slices.Contains(place.Avoid, holder.ID)
		if err == nil {
			_, err = u.leader.Call(u.ctx, api.SecureBlock, api.SecureRequest{Lease: u.Lease, Blocks: blocksOf(batch), Holder: holder.ID})
			again = errors.Is(err, api.Lost)
		}
		if !again || try == maxUploadTries {
			return err
		}
		place.Avoid = append(place.Avoid, holder.ID)
		if err := client.Sleep(u.ctx, uploadPause*time.Duration(try-1)); err != nil {
			return err
		}
	}
}

// send gives the pieces new IDs, and uploads them: the small ones in one call, and the others in one each.
func (u *uploads) send(batch []*piece, holder api.Node) error {
	small := slices.DeleteFunc(slices.Clone(batch), func(p *piece) bool { return !api.IsSmall(p.Size) })
	data := make([]byte, api.TotalSize(blocksOf(small)))
	sends, ctx := errgroup.WithContext(u.ctx)
	first, unfilled := u.serials.Add(api.BatchBlocks), data
	for i, p := range batch {
		if u.connections.Acquire(ctx, 1) != nil {
			break
		}
		p.ID = api.BlockID{Lease: u.Lease.ID, Serial: first + uint64(i)}
		var room []byte
		if api.IsSmall(p.Size) {
			room, unfilled = unfilled[:p.Size], unfilled[p.Size:]
		}
		sends.Go(func() error {
			defer u.connections.Release(1)
			source, err := p.open()
			if err != nil {
				return err
			}
			defer source.Close()
			if room != nil {
				_, err = io.ReadFull(source, room)
				p.Checksum = blockfile.Sum(room)
				return wire.NoEOF(err)
			}
			stored, err := u.sendBlock(ctx, holder, api.Held{ID: p.ID, Size: p.Size}, source)
			p.Checksum = stored.Checksum
			return err
		})
	}
	if err := cmp.Or(sends.Wait(), u.ctx.Err()); err != nil || len(small) == 0 {
		return err
	}
	return uploadSmall(u.ctx, u.leader, holder, blocksOf(small), data)
}
