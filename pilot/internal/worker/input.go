package worker

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/hog-grid/hog/fs/blocks"
	"github.com/hog-grid/hog/fs/external"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/ipc"
)

// Streams' buffers. A map has one stream at a time, and a reducer may have hundreds.
const inputBuffer, segmentBuffer = 256 << 10, 16 << 10

// openInput returns a stretch of an input: the file itself if it is here, and otherwise a stream.
func (e *execution) openInput(in *api.TaskInput, request ipc.Request) (ipc.Extent, error) {
	if cause := e.broken.Load(); cause != nil {
		return ipc.Extent{}, *cause
	}
	if request.Offset < 0 || request.Offset >= in.File.Size || request.Length <= 0 {
		return ipc.Extent{}, errors.New("the job's process asked for bytes past the end")
	}
	length := min(request.Length, in.File.Size-request.Offset)
	if in.File.InPlace && in.File.Object != nil {
		return e.stream(e.source(in).Read(e.ctx, request.Offset, length), length, inputBuffer)
	}
	if in.File.InPlace {
		file, err := os.Open(in.File.Path)
		if err == nil {
			if err = external.CheckUnchanged(in.File); err != nil {
				file.Close()
			}
		}
		return ipc.Extent{File: file, Offset: request.Offset, Length: length}, err
	}
	b, err := e.blockAt(in, request.Offset)
	if err != nil {
		return ipc.Extent{}, err
	}
	offset := request.Offset - b.Offset
	length = min(length, b.Block.Size-offset)
	if request.Damaged {
		e.Store.Condemn(b.Block.ID)
	}
	if file, err := e.Store.Open(b.Block.ID); err == nil {
		e.Leader.Mesh.CountLocal(e.ctx, length)
		return ipc.Extent{File: file, Offset: offset, Length: length, Block: &b.Block}, nil
	}
	return e.stream(blocks.Read(e.ctx, e.Leader, b, offset, length), length, inputBuffer)
}

func (e *execution) blockAt(in *api.TaskInput, offset int64) (_ api.Located, err error) {
	holds := func(b api.Located) bool { return b.Offset <= offset && offset < b.Offset+b.Block.Size }
	if !slices.ContainsFunc(in.Blocks, holds) {
		request := api.InputRequest{Phase: e.task.Attempt.Phase, Input: in.Piece.Input, Offset: offset}
		if in.Blocks, err = e.Leader.Call(e.ctx, api.LocateInput, request); err != nil {
			return api.Located{}, err
		}
	}
	if i := slices.IndexFunc(in.Blocks, holds); i >= 0 {
		return in.Blocks[i], nil
	}
	return api.Located{}, errors.New("the master knows of no such block")
}

func (e *execution) openSegment(index int) (ipc.Extent, error) {
	extent, remote, err := e.gathering.Open(e.ctx, index)
	switch {
	case err != nil:
		e.unreadable = &index
		return extent, err
	case remote != nil:
		return e.stream(remote, extent.Length, segmentBuffer)
	}
	return extent, nil
}

// stream feeds remote data to the process through a pipe, so that it takes no disk and is read as it arrives.
func (e *execution) stream(from io.ReadCloser, length int64, bufferSize int) (ipc.Extent, error) {
	processEnd, pipe, err := os.Pipe()
	if err != nil {
		return ipc.Extent{}, errors.Join(err, from.Close())
	}
	widenPipe(processEnd, bufferSize)
	e.streams.Go(func() {
		defer from.Close()
		defer pipe.Close()
		defer context.AfterFunc(e.ctx, func() { pipe.Close() })()
		buf := make([]byte, min(length, int64(bufferSize)))
		for left := length; left > 0; {
			e.waiting.Add(1)
			n, err := io.ReadFull(from, buf[:min(left, int64(len(buf)))])
			e.waiting.Add(-1)
			if err != nil {
				e.broken.Store(&err)
				return
			}
			if _, err := pipe.Write(buf[:n]); err != nil {
				return // the process needed no more
			}
			left -= int64(n)
		}
	})
	return ipc.Extent{File: processEnd, Length: length, Pipe: true}, nil
}
