package webhdfs

import (
	"cmp"
	"context"
	"encoding/json"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/hog-grid/hog/fs/volume"
	"github.com/hog-grid/hog/internal/api"
)

// dataParam marks the second step of a transfer, as it does for Hadoop's HttpFS.
const dataParam = "data"

// A request is one operation under way.
type request struct {
	*Server
	ctx    context.Context
	w      http.ResponseWriter
	http   *http.Request
	path   string
	params map[string]string // by their names in lower case
	bad    error             // about the first parameter that could not be read
}

func newRequest(s *Server, w http.ResponseWriter, req *http.Request) *request {
	r := &request{Server: s, ctx: req.Context(), w: w, http: req, params: map[string]string{}}
	r.path = path.Clean("/" + strings.TrimPrefix(req.URL.Path, Prefix))
	query, err := url.ParseQuery(req.URL.RawQuery)
	if err != nil {
		r.bad = api.Errorf(api.Invalid, "the query cannot be read: %v", err)
	}
	for name, values := range query {
		r.params[strings.ToLower(name)] = values[0]
	}
	return r
}

// has reports whether a parameter is given. As in Hadoop, null stands for one that is not.
func (r *request) has(name string) bool { return r.params[name] != "" && r.params[name] != "null" }

// param returns a parameter, or the zero value if it is absent. Check r.bad before acting on it.
func (r *request) param[T any](name string, parse func(string) (T, error)) (value T) {
	if !r.has(name) {
		return value
	}
	value, err := parse(r.params[name])
	if err != nil {
		r.bad = cmp.Or(r.bad, error(api.Errorf(api.Invalid, "Invalid value for webhdfs parameter %q: %v", name, err)))
	}
	return value
}

func (r *request) flag(name string) bool {
	return r.param(name, func(text string) (bool, error) { return strconv.ParseBool(strings.ToLower(text)) })
}

// number reads a parameter that check accepts.
func (r *request) number(name string, check func(int64) error) int64 {
	return r.param(name, func(text string) (int64, error) {
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return 0, api.Errorf(api.Invalid, "%q is not a whole number", text)
		}
		return n, check(n)
	})
}

func atLeast(least int64) func(int64) error {
	return func(n int64) error {
		if n < least {
			return api.Errorf(api.Invalid, "%d is less than %d", n, least)
		}
		return nil
	}
}

func (r *request) replication() int {
	return int(r.number("replication", func(n int64) error { return api.CheckReplication(int(n)) }))
}

func (r *request) permission() *fs.FileMode {
	return r.param("permission", func(text string) (*fs.FileMode, error) {
		mode, err := volume.ParseOctalMode(text)
		return &mode, err
	})
}

// span returns the part of a file of the given size that offset and length select.
func (r *request) span(size int64) (offset, length int64) {
	offset, length = r.number("offset", atLeast(0)), r.number("length", atLeast(0))
	if !r.has("length") {
		length = size
	}
	return offset, min(length, size-offset)
}

func absolute(name, text string) (string, error) {
	if !path.IsAbs(text) {
		return "", api.Errorf(api.Invalid, "Invalid value for webhdfs parameter %q: %q is not an absolute path", name, text)
	}
	return path.Clean(text), nil
}

// reply answers with a JSON object of one field, as the protocol always does.
func (r *request) reply[T any](field string, value T) error {
	r.w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(r.w).Encode(map[string]T{field: value}) // the client has gone
	return nil
}

// redirect ends the first step of a transfer. The second comes here too, by the name that the client knows us by.
func (r *request) redirect() error {
	inBody := r.flag("noredirect")
	if r.bad != nil {
		return r.bad
	}
	query := url.Values{}
	for name, value := range r.params {
		query.Set(name, value)
	}
	query.Del("noredirect")
	query.Del("op")
	query.Set(dataParam, "true")
	// Some clients cut this up as text, and expect the operation first.
	next := url.URL{Scheme: "http", Host: r.http.Host, Path: Prefix + r.path, RawQuery: "op=" + strings.ToUpper(r.params["op"]) + "&" + query.Encode()}
	if inBody {
		return r.reply("Location", next.String())
	}
	r.w.Header().Set("Location", next.String())
	r.w.WriteHeader(http.StatusTemporaryRedirect)
	return nil
}
