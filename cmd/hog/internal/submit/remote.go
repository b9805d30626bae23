package submit

import (
	"cmp"
	"context"
	"io"
	"time"

	hogfs "github.com/hog-grid/hog/fs"
	"github.com/hog-grid/hog/fs/external"
	"github.com/hog-grid/hog/fs/volume"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/client"
)

// keysInterval is well below the 15 minutes that temporary keys last at the least.
const keysInterval = 5 * time.Minute

// lookAtRemote notes the version that pilots are to read. A file whose server does not tell its size is read for that.
func (input *Input) lookAtRemote(ctx context.Context) error {
	if input.Object = input.Version(); input.Place != volume.Web || input.Size != hogfs.UnknownSize {
		return nil
	}
	data, err := input.Content().Read(ctx, 0, input.Size)
	if err != nil {
		return err
	}
	defer data.Close()
	input.Size, err = io.Copy(io.Discard, data)
	return err
}

// account returns the keys that the master needs for a job, if it needs any.
func (s Submitter) account(request api.SubmitRequest) (*api.S3Account, error) {
	if !request.UsesStore() {
		return nil, nil
	}
	store, err := s.Paths.Remote.Store()
	if err != nil {
		return nil, err
	}
	return &store.Account, nil
}

// regainStore gives a job that is to be resumed the keys that the user has now.
func (s Submitter) regainStore(ctx context.Context, id api.JobID, output api.Output) (*api.S3Account, error) {
	store, err := s.Paths.Remote.Store()
	if err != nil {
		return nil, err
	}
	_, err = s.Leader.Call(ctx, api.RenewKeys, api.KeysRequest{ID: id, Account: store.Account})
	if err == nil && output.InS3() {
		err = store.CheckFree(ctx, output)
	}
	return &store.Account, err
}

// findRemote returns an input in an object store or on the web as it is now.
func (s Submitter) findRemote(ctx context.Context, input api.Input) (found Input, _ error) {
	p, err := s.Paths.Resolve(cmp.Or(string(input.Object.URL), input.Path))
	if err != nil {
		return found, err
	}
	// A cache other than the one that answered then would make it look changed.
	source := external.Source{Size: input.Size, Object: *input.Object}
	if input.InPlace && input.Object.Mirror != "" && source.Check(ctx) == nil {
		return Input{Path: p, Size: input.Size, Modified: input.Modified, Object: input.Object}, nil
	}
	if found.Entry, err = p.Stat(ctx); err == nil {
		err = found.lookAtRemote(ctx)
	}
	return found, err
}

// passKeys gives a job the keys that the user has now, if its own are of the kind that runs out.
func (s Submitter) passKeys(ctx context.Context, id api.JobID) {
	if account, err := external.FindAccount(); err == nil {
		_, _ = s.Leader.Call(ctx, api.RenewKeys, api.KeysRequest{ID: id, Account: account, IfTemporary: true}) // the old ones may still do
	}
}

// keepKeysFresh passes keys on until ctx ends.
func (j *Job) keepKeysFresh(ctx context.Context) {
	for j.account != nil && j.account.SessionToken != "" && client.Sleep(ctx, keysInterval) == nil {
		j.submitter.passKeys(ctx, j.ID)
	}
}
