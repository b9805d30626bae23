package webhdfs

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	hogfs "github.com/hog-grid/hog/fs"
	"github.com/hog-grid/hog/fs/blocks"
	"github.com/hog-grid/hog/fs/volume"
	"github.com/hog-grid/hog/internal/api"
)

// A transfer has two steps. The first finds what it can that is wrong, and redirects. The second has the bytes.

// checkedSpan is [request.span] for a read, which may not start past the end.
func (r *request) checkedSpan(size int64) (offset, length int64, _ error) {
	if offset, length = r.span(size); r.bad == nil && offset > size {
		return 0, 0, api.Errorf(api.Failed, "Offset=%d is past the end of %s, which has %d bytes", offset, r.path, size)
	}
	return offset, length, r.bad
}

func (r *request) open() error {
	if r.flag(dataParam) {
		return r.send()
	}
	info, err := r.fileInfo()
	if err == nil {
		_, _, err = r.checkedSpan(info.Size)
	}
	if err != nil {
		return err
	}
	return r.redirect()
}

func (r *request) send() error {
	file, err := r.Files.OpenFile(r.ctx, r.path)
	if err != nil {
		return r.reading(err)
	}
	defer file.Close()
	offset, length, err := r.checkedSpan(file.Info().Size)
	if err != nil {
		return err
	}
	source := file.Section(offset, length)
	defer source.Close()
	// The first byte is fetched while a failure can still be told.
	data := bufio.NewReader(source)
	if _, err := data.Peek(int(min(length, 1))); err != nil {
		return err
	}
	r.w.Header().Set("Content-Type", "application/octet-stream")
	r.w.Header().Set("Content-Length", strconv.FormatInt(length, 10))
	if err := blocks.Copy(r.w, data, length); err != nil {
		if r.ctx.Err() == nil {
			r.Log.Warn("a read broke off", "path", r.path, "error", err)
		}
		panic(http.ErrAbortHandler)
	}
	return nil
}

func (r *request) checksum() error {
	info, err := r.fileInfo()
	if err != nil {
		return err
	}
	if !r.flag(dataParam) {
		return r.redirect()
	}
	sum, err := volume.Checksum(r.ctx, r.Files.Content(r.path, info))
	if err != nil {
		return err
	}
	return r.reply("FileChecksum", struct {
		Algorithm string `json:"algorithm"`
		Bytes     string `json:"bytes"`
		Length    int    `json:"length"`
	}{volume.ChecksumAlgorithm, sum, len(sum) / 2})
}

// body returns what the client sends: a small file whole, and a larger one as a stream. One that breaks off is an error.
func (r *request) body() (hogfs.Content, error) {
	start, err := io.ReadAll(io.LimitReader(r.http.Body, smallFile))
	if len(start) < smallFile {
		return hogfs.Bytes(start), err
	}
	content := hogfs.Stream(io.MultiReader(bytes.NewReader(start), r.http.Body))
	content.Expected = r.http.ContentLength
	return content, err
}

// store creates the body as a file.
func (r *request) store(mode *fs.FileMode, parents bool, options hogfs.PutOptions) error {
	content, err := r.body()
	if err != nil {
		return err
	}
	items := []hogfs.Item{{Path: r.path, Content: content, Attributes: hogfs.Attributes{Mode: mode}}}
	if parents {
		items = slices.Insert(items, 0, hogfs.Item{Path: path.Dir(r.path), Dir: true})
	}
	if content.Size == hogfs.UnknownSize {
		return r.Files.Put(r.ctx, items, options)
	}
	return r.small.put(r.ctx, r.Files, items, options)
}

func (r *request) create() error {
	flags := strings.ToLower(r.params["createflag"])
	options := hogfs.PutOptions{
		Overwrite: r.flag("overwrite") || strings.Contains(flags, "overwrite"),
		Storage:   hogfs.Storage{Replication: r.replication(), BlockSize: r.number("blocksize", api.CheckBlockSize), GridOnly: r.flag("gridonly")},
	}
	mode, parents := r.permission(), !r.has("createparent") || r.flag("createparent")
	switch hasData := r.flag(dataParam); {
	case r.bad != nil:
		return r.bad
	case strings.Contains(flags, "append"):
		return api.Errorf(unsupported, "createflag=append is not supported; use the operation APPEND")
	case !hasData:
		if err := r.checkVacant(options.Overwrite); err != nil {
			return err
		}
		return r.redirect()
	}
	if err := r.store(mode, parents, options); err != nil {
		return err
	}
	r.w.Header().Set("Location", (&url.URL{Scheme: "webhdfs", Host: r.http.Host, Path: r.path}).String())
	r.w.WriteHeader(http.StatusCreated)
	return nil
}

func (r *request) checkVacant(overwrite bool) error {
	switch old, err := r.Files.Info(r.ctx, r.path); {
	case errors.Is(err, api.NotFound):
		return nil
	case old.Dir:
		return api.Errorf(api.Exists, "%s already exists as a directory", r.path)
	case err == nil && !overwrite:
		return api.Errorf(api.Exists, "%s already exists", r.path)
	default:
		return err
	}
}

func (r *request) append() error {
	if r.flag(dataParam) {
		content, err := r.body()
		if err != nil {
			return err
		}
		return r.reading(r.Files.Append(r.ctx, r.path, []hogfs.Content{content}, hogfs.AppendOptions{}))
	}
	if _, err := r.fileInfo(); err != nil {
		return err
	}
	return r.redirect()
}
