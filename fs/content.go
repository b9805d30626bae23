package fs

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/hog-grid/hog/fs/blocks"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/client"
)

// Content returns a file that info describes, for copying. The file is opened when it is first read.
// What has been appended since info is left out, and a file that has been replaced is an error.
func (c *Client) Content(path string, info Info) Content {
	return c.content(path, info.ID, info.Size, nil, 0)
}

// Contents is [Client.Content] for many files. It is quicker when they are small, and are read in about this order.
func (c *Client) Contents(paths []string, infos []Info) []Content {
	contents := make([]Content, len(paths))
	batch := new(opening)
	for i, path := range paths {
		size, fetched := infos[i].Size, int64(0)
		if size == 0 || size > api.BatchBytes {
			contents[i] = c.Content(path, infos[i])
			continue
		}
		if api.IsSmall(size) {
			fetched = size
		}
		if len(batch.paths) == api.BatchBlocks || batch.fetched+fetched > api.BatchBytes {
			batch.next = new(opening)
			batch = batch.next
		}
		contents[i] = c.content(path, infos[i].ID, size, batch, len(batch.paths))
		batch.paths, batch.fetched = append(batch.paths, path), batch.fetched+fetched
	}
	return contents
}

// An opening is a batch of files, which are all opened when the first is needed. The small ones are read then too.
type opening struct {
	paths   []string
	fetched int64 // bytes
	next    *opening

	once  sync.Once
	ready chan struct{}
	files []atomic.Pointer[opened]
}

type opened struct {
	api.OpenFile
	data []byte
}

// start does not end with ctx, which is that of one file. Whatever fails here is left to the file's own open.
func (o *opening) start(ctx context.Context, leader *client.Client) {
	o.once.Do(func() {
		o.ready, o.files = make(chan struct{}), make([]atomic.Pointer[opened], len(o.paths))
		go func() {
			defer close(o.ready)
			o.open(context.WithoutCancel(ctx), leader)
		}()
	})
}

func (o *opening) open(ctx context.Context, leader *client.Client) {
	files, _ := leader.Call(ctx, api.OpenSmall, o.paths)
	var small []*opened
	var located []api.Located
	for i, open := range files[:min(len(files), len(o.files))] {
		file := &opened{OpenFile: open}
		if o.files[i].Store(file); len(open.Blocks) == 1 && api.IsSmall(open.Info.Size) {
			small, located = append(small, file), append(located, open.Blocks[0])
		}
	}
	for i, fetched := range blocks.Fetch(ctx, leader, located) {
		small[i].data = fetched.Data
	}
}

// take returns a file once, so that a long copy does not keep them all. It returns nil if it has none.
func (o *opening) take(ctx context.Context, leader *client.Client, i int) *opened {
	if o == nil {
		return nil
	}
	if o.start(ctx, leader); o.next != nil {
		o.next.start(ctx, leader)
	}
	select {
	case <-o.ready:
		return o.files[i].Swap(nil)
	case <-ctx.Done():
		return nil
	}
}

// content opens the file itself unless the batch has it, at the given index.
func (c *Client) content(path string, id uint64, size int64, batch *opening, index int) Content {
	var mu sync.Mutex
	var file *File
	return Content{Size: size, Read: func(ctx context.Context, offset, length int64) (io.ReadCloser, error) {
		mu.Lock()
		defer mu.Unlock()
		if early := batch.take(ctx, c.leader, index); early != nil && early.Info.ID == id {
			if int64(len(early.data)) == size {
				return io.NopCloser(bytes.NewReader(early.data[min(offset, size):][:max(0, min(length, size-offset))])), nil
			}
			file = &File{leader: c.leader, path: path, open: early.OpenFile}
		}
		if file == nil {
			found, err := c.OpenFile(ctx, path)
			if err != nil {
				return nil, err
			}
			if found.open.Info.ID != id {
				return nil, fmt.Errorf("%s was replaced while it was being copied", path)
			}
			file = found
		}
		return file.section(ctx, offset, min(length, size-offset)), nil
	}}
}
