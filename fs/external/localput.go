package external

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	hogfs "github.com/hog-grid/hog/fs"
	"github.com/hog-grid/hog/fs/blocks"
	"github.com/hog-grid/hog/internal/disk"
)

const (
	parallelFiles  = 16
	parallelRanges = 4
	rangeSize      = 64 << 20
)

// Put creates files and directories, parents first. Each file gets its name only when it is whole.
func (Local) Put(ctx context.Context, items []hogfs.Item, options hogfs.PutOptions) error {
	files, ctx := errgroup.WithContext(ctx)
	files.SetLimit(parallelFiles)
	ranges := semaphore.NewWeighted(parallelRanges * rangeSize)
	for _, item := range items {
		if !item.Dir {
			files.Go(func() error { return putFile(ctx, item, options.Overwrite, ranges) })
		} else if err := os.MkdirAll(item.Path, 0o777); err != nil {
			return cmp.Or(err, files.Wait())
		}
	}
	err := files.Wait()
	// A directory comes after what is in it, which changes its time and which its mode may shut out.
	for _, item := range slices.Backward(items) {
		if item.Dir && err == nil {
			err = setAttributes(item.Path, item.Attributes)
		}
	}
	return err
}

func putFile(ctx context.Context, item hogfs.Item, overwrite bool, ranges *semaphore.Weighted) error {
	if old, err := os.Stat(item.Path); err == nil && !old.Mode().IsRegular() {
		return fmt.Errorf("%s exists, and is not a regular file", item.Path)
	}
	draft := filepath.Join(filepath.Dir(item.Path), ".hog-copy-"+rand.Text())
	mode := fs.FileMode(0o666)
	if item.Attributes.Mode != nil {
		mode = item.Attributes.Mode.Perm() // so that the draft of a private file is private
	}
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	err = cmp.Or(fill(ctx, file, item.Content, ranges), file.Close(), setAttributes(draft, item.Attributes))
	switch {
	case err != nil:
	case overwrite:
		err = os.Rename(draft, item.Path)
	default:
		err = Local{}.Rename(ctx, draft, item.Path)
	}
	if err != nil {
		os.Remove(draft)
	}
	return err
}

func fill(ctx context.Context, file *os.File, content hogfs.Content, ranges *semaphore.Weighted) error {
	if content.Size == hogfs.UnknownSize {
		return content.WriteTo(ctx, file)
	}
	if err := disk.Reserve(file, content.Size); err != nil {
		return err
	}
	copies, copying := errgroup.WithContext(ctx)
	for offset := int64(0); offset < content.Size; offset += rangeSize {
		length := min(rangeSize, content.Size-offset)
		if ranges.Acquire(copying, length) != nil {
			break
		}
		copies.Go(func() error {
			defer ranges.Release(length)
			data, err := content.Read(copying, offset, length)
			if err != nil {
				return err
			}
			defer data.Close()
			return blocks.Copy(disk.InPieces(io.NewOffsetWriter(file, offset)), data, length)
		})
	}
	return cmp.Or(copies.Wait(), ctx.Err())
}
