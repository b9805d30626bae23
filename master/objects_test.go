package master

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/client"
	"github.com/hog-grid/hog/internal/mesh"
)

// An idler is a pilot of one slot that takes tasks, and does nothing about them.
type idler struct {
	*client.Client
	tasks chan *api.Task
}

func (idler) Hello(net.Addr) api.Hello { return api.Hello{Slots: 1, Memory: 1 << 30, Disk: 1 << 30} }
func (idler) Capacity() int64          { return 1 << 30 }
func (idler) Welcomed(api.Welcome)     {}
func (idler) Disconnected(error)       {}

func (p idler) Obey(order api.Order) {
	if order.Run != nil {
		p.tasks <- order.Run
	}
}

func TestAPilotGetsURLsOnlyForItsOwnAttempt(t *testing.T) {
	var network mesh.Memory
	self, stop, err := Embed(network.Join(api.Master), nil)
	require.NoError(t, err)
	defer stop()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	join := func(role api.Role) *client.Client { return client.New(network.Join(role), []api.Node{self}) }
	user, first, second := join(api.User), idler{join(api.Pilot), make(chan *api.Task, 9)}, idler{join(api.Pilot), make(chan *api.Task, 9)}
	for _, p := range []idler{first, second} {
		go func() { _ = new(client.Session).Keep(ctx, p.Client, p) }()
	}
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	defer store.Close()

	request := api.SubmitRequest{
		Spec:    api.JobSpec{Builtin: true, Stages: []api.Stage{{}}, Output: api.Output{Path: "s3://bucket/out", Staging: "s3://bucket/.staging"}},
		Account: &api.S3Account{Endpoint: store.URL, KeyID: "ID", SecretKey: "SECRET"},
	}
	for _, path := range []string{"s3://bucket/a", "s3://bucket/b"} {
		request.Inputs = append(request.Inputs, api.Input{Path: path, InPlace: true, Size: 1, Splits: []int64{1}, Object: &api.Object{}})
	}
	id, err := user.Call(ctx, api.Submit, request)
	require.NoError(t, err)
	own, other := <-first.tasks, <-second.tasks
	read := func(attempt api.AttemptID, input int) (api.Secret, error) {
		return first.Call(ctx, api.SignInput, api.SignRequest{Attempt: attempt, Input: input})
	}
	write := func(attempt api.AttemptID, name string) (api.Secret, error) {
		return first.Call(ctx, api.SignPart, api.UploadRequest{Attempt: attempt, Name: name, ID: "u", Part: 1})
	}
	refused := func(signed api.Secret, err error) {
		t.Helper()
		require.Error(t, err)
		require.Empty(t, signed)
	}

	signed, err := read(own.Attempt, own.Inputs[0].Piece.Input)
	require.NoError(t, err)
	require.Contains(t, string(signed), store.URL+own.Inputs[0].File.Path[len("s3:/"):]+"?X-Amz-")
	require.NotContains(t, string(signed), "SECRET")
	signed, err = write(own.Attempt, "dir/name")
	require.NoError(t, err)
	require.Regexp(t, `/bucket/\.staging/attempt-\d-\w+/dir/name\?.*uploadId=u`, string(signed))

	for _, input := range []int{other.Inputs[0].Piece.Input, -1, 2} {
		refused(read(own.Attempt, input))
		refused(read(other.Attempt, input))
	}
	refused(write(other.Attempt, "name"))
	for _, name := range []string{"../../out/part-00000", "/name", "", api.SuccessName} {
		refused(write(own.Attempt, name))
	}

	_, err = user.Call(ctx, api.KillJob, id)
	require.NoError(t, err)
	refused(read(own.Attempt, own.Inputs[0].Piece.Input))
	refused(write(own.Attempt, "name"))
	_, err = user.Call(ctx, api.RemoveJob, id)
	require.ErrorContains(t, err, "may have left objects and unfinished uploads in s3://bucket/.staging")
	_, err = user.Call(ctx, api.GetJob, api.JobRequest{ID: id})
	require.ErrorIs(t, err, api.NotFound, "a store that is gone for good does not keep its job listed")
}
