package mesh

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/wire"
)

// maxStrangerFrame is the ceiling on a request from a peer without a certificate.
const maxStrangerFrame = 4 << 10

type connKey struct{}

// A Caller is the origin of a call.
type Caller struct {
	Peer
	RequestID string
	Upload    io.Reader
	// Local is set if the connection comes from this machine.
	Local bool
}

// withinMachine reports whether both ends of a connection are on this machine.
func withinMachine(conn net.Conn) bool {
	ours, _ := conn.LocalAddr().(*net.TCPAddr)
	theirs, _ := conn.RemoteAddr().(*net.TCPAddr)
	return ours != nil && theirs != nil && (theirs.IP.IsLoopback() || theirs.IP.Equal(ours.IP))
}

// A Download is the data that follows a response.
type Download struct {
	Size int64
	// Send writes exactly Size bytes. It is called once, even when the caller has gone, so it can clean up.
	Send func(io.Writer) error
}

func (m *Mesh) newServer() *http.Server {
	return &http.Server{
		Handler:           m.routes,
		ReadHeaderTimeout: stallTimeout,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    4 << 10,
		ErrorLog:          slog.NewLogLogger(slog.DiscardHandler, slog.LevelDebug),
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, connKey{}, conn)
		},
	}
}

// ServeCalls starts answering calls from peers that have one of roles.
func (m *Mesh) ServeCalls(roles api.Role) {
	listener := m.Offer(Calls, roles)
	go func() { _ = m.server.Serve(listener) }() // it ends only when the mesh is closed
}

// Handle serves an endpoint.
func (m *Mesh) Handle[Request, Response any](endpoint api.Endpoint[Request, Response],
	handler func(context.Context, Caller, Request) (Response, error),
) {
	m.HandleStream(endpoint, func(ctx context.Context, caller Caller, request Request) (Response, Download, error) {
		response, err := handler(ctx, caller, request)
		return response, Download{}, err
	})
}

// HandleStream serves an endpoint whose response is followed by data.
func (m *Mesh) HandleStream[Request, Response any](endpoint api.Endpoint[Request, Response],
	handler func(context.Context, Caller, Request) (Response, Download, error),
) {
	m.routes.HandleFunc("POST "+endpoint.Path, func(w http.ResponseWriter, r *http.Request) {
		bulk := &bulkStream{turnstile: m.homeTurns, free: freeBytes}
		defer bulk.end()
		conn := r.Context().Value(connKey{}).(*Conn)
		caller := Caller{Peer: conn.Peer, RequestID: r.Header.Get(requestIDHeader), Upload: queuedReader{r.Body, bulk}, Local: withinMachine(conn)}
		if m.Revoked(caller.Ticket) {
			refuse(w, ErrRevoked)
			return
		}
		if endpoint.Roles&caller.Role == 0 {
			refuse(w, api.Errorf(api.Denied, "a %v may not call %s", caller.Role, endpoint.Path))
			return
		}
		for _, master := range m.Masters() {
			w.Header().Add(mastersHeader, master.Locator())
		}
		limit := wire.MaxFrame
		if caller.Role == api.Stranger {
			limit = maxStrangerFrame
		}
		request, err := wire.Read[Request](r.Body, limit)
		if err != nil {
			refuse(w, api.Errorf(api.Invalid, "bad request for %s: %v", endpoint.Path, err))
			return
		}
		response, download, err := handler(r.Context(), caller, request)
		if err != nil {
			// An uploader hears of the error only if it is allowed to finish.
			if caller.Role != api.Stranger {
				_, _ = io.CopyN(io.Discard, r.Body, api.MaxBlockSize)
			}
			refuse(w, err)
			return
		}
		if download.Size >= minCompressed && r.Header.Get(compressHeader) != "" {
			w.Header().Set(compressHeader, strconv.FormatInt(download.Size, 10))
			download.Send = compressing(download.Send)
		}
		if send := download.Send; send != nil {
			download.Send = func(w io.Writer) error { return send(queuedWriter{w, bulk}) }
		}
		respond(w, http.StatusOK, response, download)
	})
}

func refuse(w http.ResponseWriter, err error) {
	respond(w, http.StatusUnprocessableEntity, api.AsError(err), Download{})
}

// respond states the length up front, so that a response that breaks off is an error for its reader.
func respond[Response any](w http.ResponseWriter, status int, response Response, download Download) {
	frame, err := wire.Frame(response)
	if err != nil {
		refuse(w, err)
		return
	}
	if w.Header().Get(compressHeader) == "" {
		w.Header().Set("Content-Length", strconv.FormatInt(int64(len(frame))+download.Size, 10))
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.WriteHeader(status)
	_, _ = w.Write(frame) // the caller has gone, or will see it fall short
	if download.Send != nil && download.Send(w) != nil {
		panic(http.ErrAbortHandler)
	}
}
