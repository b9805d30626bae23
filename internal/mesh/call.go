package mesh

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"strconv"
	"strings"
	"time"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/wire"
)

// A call is an HTTP/1.1 POST. Its request and its response are each one frame, and bulk data follows as it is.
// A response whose status is not 200 holds an api.Error.

const (
	// stallTimeout ends a call whose peer has neither sent nor taken a byte for this long.
	stallTimeout = 30 * time.Second
	// net/http itself repeats a request that has this header when a kept connection turns out to be closed.
	requestIDHeader = "Idempotency-Key"
	mastersHeader   = "Hog-Master"
)

type nodeKey struct{}

func (m *Mesh) newTransport() *http.Transport {
	return &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			// The call's own context would lend its trace to the calls that arrange a meeting.
			conn, err := m.Dial(m.ctx, ctx.Value(nodeKey{}).(api.Node), Calls)
			if err != nil {
				return nil, err
			}
			return conn, nil
		},
		MaxIdleConns:        64,
		MaxIdleConnsPerHost: 32,
		IdleConnTimeout:     time.Minute,
		DisableCompression:  true,
	}
}

// Extras are the optional parts of a call.
type Extras struct {
	// ID stays the same when a call is repeated, so that it takes effect once.
	ID string
	// Upload follows the request, and has exactly UploadSize bytes.
	Upload     io.Reader
	UploadSize int64
	// Stall, if set, ends the call sooner than usual when the peer goes quiet.
	Stall time.Duration
	// Waiting, if set, hears that the call is in a master's queue.
	Waiting func(reason string)
	// Compress has the data that follows the response compressed, if it crosses a network between sites.
	Compress bool
	// Masters hears the list that a master sends with every answer. It starts with the leader, if there is one.
	Masters func([]api.Node)
}

// Call makes a call whose response is followed by no data.
func (m *Mesh) Call[Request, Response any](ctx context.Context, node api.Node,
	endpoint api.Endpoint[Request, Response], request Request, extras Extras,
) (Response, error) {
	response, rest, err := m.Stream(ctx, node, endpoint, request, extras)
	if err == nil {
		rest.Close()
	}
	return response, err
}

// Stream makes a call and returns the data that follows its response.
// A call that gets no whole answer is [api.Unavailable].
func (m *Mesh) Stream[Request, Response any](ctx context.Context, node api.Node,
	endpoint api.Endpoint[Request, Response], request Request, extras Extras,
) (response Response, rest io.ReadCloser, err error) {
	frame, err := wire.Frame(request)
	if err != nil {
		return response, nil, err
	}
	d := m.newDownload(context.WithValue(ctx, nodeKey{}, node), extras)
	defer func() {
		if err != nil {
			d.Close()
		}
	}()
	extras.Compress = extras.Compress && m.Site() != "" && m.Site() != node.Site
	answer, err := d.start(m.http, node, endpoint.Path, frame, extras)
	if err != nil {
		return response, nil, d.explain(ctx, err)
	}
	if answer.status != http.StatusOK {
		refusal, err := wire.Read[api.Error](d, wire.MaxFrame)
		if err != nil {
			return response, nil, api.Errorf(api.Unavailable, "%s answered %s with status %d", node.ID, endpoint.Path, answer.status)
		}
		return response, nil, &refusal
	}
	if response, err = wire.Read[Response](d, wire.MaxFrame); err != nil {
		return response, nil, d.explain(ctx, err)
	}
	if rest = m.metered(ctx, d, node, answer.way); answer.plainSize > 0 {
		rest = decompressing(rest, answer.plainSize)
	}
	return response, rest, nil
}

// An answer is what a response's headers say.
type answer struct {
	status    int
	way       api.Way
	plainSize int64 // of data that is compressed
}

// A download is the response to a call.
type download struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	stall  *stallWatch
	body   io.ReadCloser
}

func (m *Mesh) newDownload(ctx context.Context, extras Extras) *download {
	d := &download{body: http.NoBody}
	d.ctx, d.cancel = context.WithCancelCause(ctx)
	d.stall = m.watchStall(cmp.Or(extras.Stall, stallTimeout), d.cancel, extras.Waiting)
	return d
}

func (d *download) start(transport *http.Transport, node api.Node, path string, frame []byte, extras Extras) (a answer, err error) {
	var body io.Reader = bytes.NewReader(frame)
	if extras.Upload != nil {
		body = io.MultiReader(body, upload{extras.Upload, d})
	}
	header := http.Header{requestIDHeader: {extras.ID}}
	clearOfHead := noteThroughHead(d.ctx) // finding a way may take the leader's help
	traced := httptrace.WithClientTrace(d.ctx, &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) {
		conn := got.Conn.(*Conn)
		if extras.Compress && (conn.Way != api.Direct || !withinMachine(conn)) {
			header.Set(compressHeader, "s2") // the request has yet to be written
		}
		switch a.way = conn.Way; {
		case a.way == api.ViaMaster:
			d.stall.queuesAt.Store(&conn.place)
		case !node.ID.IsMaster():
			clearOfHead()
		case extras.Upload != nil:
			d.stall.queuesAt.Store(&node)
		}
	}})
	request, err := http.NewRequestWithContext(traced, http.MethodPost, "http://"+string(node.ID)+path, body)
	if err != nil {
		return a, err
	}
	request.Header, request.ContentLength = header, int64(len(frame))+extras.UploadSize
	response, err := transport.RoundTrip(request) //nolint:bodyclose // the download closes it
	if err != nil {
		return a, err
	}
	d.body = response.Body
	if locators := response.Header.Values(mastersHeader); len(locators) > 0 && extras.Masters != nil {
		masters := make([]api.Node, len(locators))
		for i, locator := range locators {
			masters[i] = api.ParseLocator(locator)
		}
		extras.Masters(masters)
	}
	if node.ID.IsMaster() {
		d.stall.queuesAt.Store(&node)
	}
	a.status = response.StatusCode
	a.plainSize, _ = strconv.ParseInt(response.Header.Get(compressHeader), 10, 64) // mostly there is none
	return a, nil
}

func (d *download) explain(caller context.Context, err error) error {
	if caller.Err() != nil {
		return caller.Err()
	}
	if known, ok := errors.AsType[*api.Error](errors.Join(context.Cause(d.ctx), err)); ok {
		return known
	}
	if strings.Contains(err.Error(), "remote error: tls: expired certificate") {
		return api.Errorf(api.Denied, "this machine's certificate has expired; get a new one with `hog ticket --role user` and `hog login`")
	}
	return api.Errorf(api.Unavailable, "%v", err)
}

func (d *download) Read(p []byte) (int, error) {
	d.stall.start()
	defer d.stall.stop()
	return d.body.Read(p)
}

func (d *download) Close() error {
	d.stall.end()
	d.body.Close()
	d.cancel(nil)
	return nil
}

type upload struct {
	io.Reader
	call *download
}

func (u upload) Read(p []byte) (int, error) {
	u.call.stall.stop()
	defer u.call.stall.start()
	return u.Reader.Read(p)
}
