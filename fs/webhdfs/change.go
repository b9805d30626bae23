package webhdfs

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	hogfs "github.com/hog-grid/hog/fs"
	"github.com/hog-grid/hog/fs/volume"
	"github.com/hog-grid/hog/internal/api"
)

// verdict answers true, or false for one of the errors that the protocol has no other words for.
func (r *request) verdict(err error, refusals ...api.Code) error {
	if err != nil && !slices.Contains(refusals, api.AsError(err).Code) {
		return err
	}
	return r.reply("boolean", err == nil)
}

func (r *request) mkdirs() error {
	mode := r.permission()
	if r.bad != nil {
		return r.bad
	}
	edits := []api.Edit{{Mkdir: &api.MkdirRequest{Path: r.path, Parents: true}}}
	if mode != nil && r.path != "/" {
		// The mode is set only if this request makes the directory.
		edits = []api.Edit{
			{Mkdir: &api.MkdirRequest{Path: path.Dir(r.path), Parents: true}},
			{Mkdir: &api.MkdirRequest{Path: r.path}},
			{Set: &api.SetRequest{Path: r.path, Mode: mode}},
		}
	}
	_, err := r.Files.Edit(r.ctx, edits...)
	if errors.Is(err, api.Exists) {
		err = r.Files.Mkdir(r.ctx, r.path, true)
	}
	if errors.Is(err, api.NotDir) {
		if _, lookErr := r.fileInfo(); lookErr == nil {
			return api.Errorf(api.Exists, "Path is not a directory: %s", r.path)
		}
	}
	return r.verdict(err)
}

func (r *request) rename() error {
	to, err := absolute("destination", r.params["destination"])
	if err != nil {
		return err
	}
	// With options, the destination is the new name and a failure is an error.
	if options := strings.ToUpper(r.params["renameoptions"]); options != "" {
		_, err := r.Files.Edit(r.ctx, api.Edit{Rename: &api.RenameRequest{From: r.path, To: to, Overwrite: strings.Contains(options, "OVERWRITE")}})
		return err
	}
	target, err := r.Files.Info(r.ctx, to)
	if target.Dir {
		to = path.Join(to, path.Base(r.path))
	}
	if to == r.path {
		_, err = r.info()
	} else if err == nil || errors.Is(err, api.NotFound) {
		err = r.Files.Rename(r.ctx, r.path, to)
	}
	return r.verdict(err, api.NotFound, api.NotDir, api.Exists, api.Invalid)
}

func (r *request) delete() error {
	recursive := r.flag("recursive")
	if r.bad != nil {
		return r.bad
	}
	return r.verdict(r.Files.Remove(r.ctx, r.path, recursive), api.NotFound, api.NotDir, api.Invalid)
}

func (r *request) concat() (err error) {
	sources := strings.Split(r.params["sources"], ",")
	for i := range sources {
		if sources[i], err = absolute("sources", sources[i]); err != nil {
			return err
		}
	}
	return r.Files.Concat(r.ctx, r.path, sources...)
}

func (r *request) set(to hogfs.Attributes) error {
	if r.bad != nil {
		return r.bad
	}
	return r.Files.Set(r.ctx, r.path, to)
}

func (r *request) setReplication() error {
	n := r.replication()
	if n == 0 && r.bad == nil {
		return api.Errorf(api.Invalid, `the parameter "replication" is missing`)
	}
	return r.verdict(r.set(hogfs.Attributes{Replication: n}), api.NotFound, api.NotDir, api.IsDir)
}

func (r *request) setPermission() error {
	const protocolDefault fs.FileMode = 0o755
	return r.set(hogfs.Attributes{Mode: cmp.Or(r.permission(), new(protocolDefault))})
}

// setOwner accepts only the owner and the group that every file has.
func (r *request) setOwner() error {
	if cmp.Or(r.params["owner"], r.Owner) != r.Owner || cmp.Or(r.params["group"], volume.Group) != volume.Group {
		return api.Errorf(api.Denied, "every file belongs to %s:%s, since a cluster has one owner", r.Owner, volume.Group)
	}
	return r.checkAccess()
}

// setTimes leaves out the time of access, which is not recorded.
func (r *request) setTimes() error {
	const unchanged = -1
	var to hogfs.Attributes
	if milliseconds := r.number("modificationtime", atLeast(unchanged)); r.has("modificationtime") && milliseconds != unchanged {
		to.Modified = time.UnixMilli(milliseconds)
	}
	return r.set(to)
}
