package fs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sort"

	"github.com/hog-grid/hog/fs/blocks"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/client"
)

// A File is a file as it was when it was opened. It is an io/fs.File, an io.Seeker and an io.ReaderAt.
// Every byte that it returns has been verified.
type File struct {
	ctx    context.Context
	leader *client.Client
	path   string
	open   api.OpenFile

	pos  int64
	next io.ReadCloser // from pos to the end
}

// OpenFile opens a file. The context governs its reads too.
func (c *Client) OpenFile(ctx context.Context, path string) (*File, error) {
	open, err := c.leader.Call(ctx, api.Open, api.PathRequest{Path: path})
	if err == nil && open.Info.Dir {
		err = isDir(path)
	}
	if err != nil {
		return nil, err
	}
	return &File{ctx: ctx, leader: c.leader, path: path, open: open}, nil
}

// Info describes the file.
func (f *File) Info() Info { return f.open.Info }

// Section returns a range of the file, cut short at its end. Sections may be read at the same time.
func (f *File) Section(offset, length int64) io.ReadCloser { return f.section(f.ctx, offset, length) }

func (f *File) section(ctx context.Context, offset, length int64) *section {
	offset = max(0, offset)
	return &section{ctx: ctx, file: f, pos: offset, end: offset + min(length, f.open.Info.Size-offset)}
}

// Stat implements io/fs.File.
func (f *File) Stat() (fs.FileInfo, error) { return fileInfo{f.open.Info}, nil }

func (f *File) Read(p []byte) (int, error) {
	if f.next == nil {
		f.next = f.Section(f.pos, f.open.Info.Size)
	}
	n, err := f.next.Read(p)
	f.pos += int64(n)
	return n, err
}

// ReadAt implements io.ReaderAt.
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, errors.New("negative offset")
	}
	s := f.section(f.ctx, offset, int64(len(p)))
	defer s.Close()
	n, err := io.ReadFull(s, p[:max(0, s.end-offset)])
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

// Seek implements io.Seeker.
func (f *File) Seek(offset int64, whence int) (int64, error) {
	switch whence {
	case io.SeekCurrent:
		offset += f.pos
	case io.SeekEnd:
		offset += f.open.Info.Size
	}
	if offset < 0 {
		return 0, errors.New("negative offset")
	}
	if offset != f.pos {
		f.Close()
	}
	f.pos = offset
	return offset, nil
}

// Close ends the transfer that is under way.
func (f *File) Close() error {
	if f.next != nil {
		f.next.Close()
		f.next = nil
	}
	return nil
}

// A section reads a range of a file, block after block.
type section struct {
	ctx      context.Context
	file     *File
	pos, end int64
	block    io.ReadCloser
	left     int64            // of block
	ahead    []blocks.Fetched // the small blocks that come after it
}

func (s *section) Read(p []byte) (int, error) {
	if s.pos >= s.end {
		return 0, io.EOF
	}
	if s.left == 0 {
		s.Close()
		s.openBlock()
	}
	n, err := s.block.Read(p)
	s.pos, s.left = s.pos+int64(n), s.left-int64(n)
	if err != nil {
		err = fmt.Errorf("%s: %w", s.file.path, err)
	}
	return n, err
}

func (s *section) openBlock() {
	all := s.file.open.Blocks
	all = all[sort.Search(len(all), func(i int) bool { return all[i].Offset > s.pos })-1:]
	b := all[0]
	s.left = min(s.end, b.Offset+b.Block.Size) - s.pos
	if len(s.ahead) == 0 {
		all = all[:api.FirstBatch(all, func(b api.Located) int64 { return b.Block.Size })]
		if end := slices.IndexFunc(all, func(b api.Located) bool { return b.Offset >= s.end || !api.IsSmall(b.Block.Size) }); end >= 0 {
			all = all[:end]
		}
		s.ahead = blocks.Fetch(s.ctx, s.file.leader, all)
	}
	var data []byte
	if len(s.ahead) > 0 {
		data, s.ahead = s.ahead[0].Data, s.ahead[1:]
	}
	if data != nil {
		s.block = io.NopCloser(bytes.NewReader(data[s.pos-b.Offset:][:s.left]))
	} else {
		s.block = blocks.ReadNear(s.ctx, s.file.leader, s.file.open.Home, b, s.pos-b.Offset, s.left)
	}
}

func (s *section) Close() error {
	if s.block != nil {
		return s.block.Close()
	}
	return nil
}
