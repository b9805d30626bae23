package external

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	hogfs "github.com/hog-grid/hog/fs"
	"github.com/hog-grid/hog/internal/api"
)

const token = "?signature=SECRET"

var (
	text   = strings.Repeat("0123456789", 1000)
	monday = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
)

// trustServers is done once, since all have one certificate, and a dial may outlast the request that began it.
var trustServers sync.Once

// serve starts a TLS server that the package trusts, and returns a file on it.
func serve(t *testing.T, handler http.HandlerFunc) *Web {
	server := httptest.NewTLSServer(handler)
	t.Cleanup(server.Close)
	trustServers.Do(func() { transport.TLSClientConfig = server.Client().Transport.(*http.Transport).TLSClientConfig })
	return &Web{URL: api.Secret(server.URL + "/file" + token), Shown: "file", For: time.Minute}
}

// A page is a file as some server has it.
type page struct {
	content, etag string
	modified      time.Time
	noRanges      bool
	noLength      bool
}

// ServeHTTP ignores conditions, as many servers do.
func (p page) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Header.Del("If-Match"); p.noRanges {
		r.Header.Del("Range")
	}
	if p.etag != "" {
		w.Header().Set("ETag", p.etag)
	}
	if p.noLength {
		w.(http.Flusher).Flush()
		_, _ = io.WriteString(w, p.content)
		return
	}
	http.ServeContent(w, r, "", p.modified, strings.NewReader(p.content))
}

func look(t *testing.T, file *Web) hogfs.Content {
	info, err := file.Info(t.Context(), "file")
	require.NoError(t, err)
	return file.Content("file", info)
}

func readAll(t *testing.T, content hogfs.Content) (string, error) {
	var got bytes.Buffer
	err := content.WriteTo(t.Context(), &got)
	return got.String(), err
}

func TestOnlyWhatFitsTogetherIsReadInRanges(t *testing.T) {
	for name, c := range map[string]struct {
		page   page
		ranged bool
	}{
		"etag": {page{etag: `"a"`}, true}, "weak": {page{etag: `W/"a"`}, true}, "date": {page{modified: monday}, true},
		"no validator": {page{}, false}, "no ranges": {page{etag: `"a"`, noRanges: true}, false}, "no length": {page{noLength: true}, false},
	} {
		for _, c.page.content = range []string{"", "x", text} {
			file := serve(t, c.page.ServeHTTP)
			content := look(t, file)
			got, err := readAll(t, content)
			require.NoError(t, err, name)
			require.Equal(t, c.page.content, got, name)
			if got != "" {
				require.Equal(t, c.ranged, content.Size != hogfs.UnknownSize, name)
			}
		}
	}
}

func TestAChangeIsAnError(t *testing.T) {
	other := strings.ToUpper(strings.ReplaceAll(text, "0", "x"))
	for name, versions := range map[string][2]page{
		"etag":               {{content: text, etag: `"a"`, modified: monday}, {content: other, etag: `"b"`, modified: monday}},
		"weak etag":          {{content: text, etag: `W/"a"`}, {content: other, etag: `W/"b"`}},
		"weak etag and date": {{content: text, etag: `W/"a"`, modified: monday}, {content: other, etag: `W/"a"`, modified: monday.Add(time.Second)}},
		"date":               {{content: text, modified: monday}, {content: other, modified: monday.Add(-time.Hour)}},
		"size":               {{content: text, modified: monday}, {content: text + "more", modified: monday}},
		"emptied":            {{content: text, etag: `"a"`}, {etag: `"a"`}},
		"validator gone":     {{content: text, etag: `"a"`}, {content: other}},
	} {
		// The second request is for the bytes, and the third is the check that follows them.
		for _, changeAt := range []int32{2, 3} {
			var requests atomic.Int32
			_, err := readAll(t, look(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
				if requests.Add(1) < changeAt {
					versions[0].ServeHTTP(w, r)
				} else {
					versions[1].ServeHTTP(w, r)
				}
			})))
			require.ErrorIs(t, err, errChanged, name)
		}
	}
}

// A cutOff ends its connection after so many bytes.
type cutOff struct {
	http.ResponseWriter
	left int
}

func (c *cutOff) Write(p []byte) (int, error) {
	n, err := c.ResponseWriter.Write(p[:min(len(p), c.left)])
	if c.left -= n; n < len(p) {
		c.ResponseWriter.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	}
	return n, err
}

func TestAStreamThatBreaksIsTakenUp(t *testing.T) {
	for _, p := range []page{{etag: `"a"`}, {modified: monday, noRanges: true}, {}} {
		p.content = text
		var requests atomic.Int32
		got, err := readAll(t, look(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
			if n := int(requests.Add(1)); n%3 == 1 {
				w.WriteHeader(http.StatusServiceUnavailable)
			} else {
				p.ServeHTTP(&cutOff{w, 1000 * n}, r)
			}
		})))
		if p.etag == "" && p.modified.IsZero() {
			require.ErrorContains(t, err, "nothing to tell that a second one is of the same file")
		} else {
			require.NoError(t, err)
			require.Equal(t, text, got)
		}
	}
}

func TestARangeIsRightWhateverTheServerSends(t *testing.T) {
	for _, sent := range []string{"", "bytes=0-", "bytes=4000-4999", "bytes=5000-"} {
		var first atomic.Bool
		file := serve(t, func(w http.ResponseWriter, r *http.Request) {
			assert.Equal(t, `"a"`, r.Header.Get("If-Match"))
			if !first.Swap(true) {
				r.Header.Set("Range", sent)
			}
			page{content: text, etag: `"a"`}.ServeHTTP(w, r)
		})
		source := Source{Size: int64(len(text)), Object: api.Object{URL: file.URL, ETag: `"a"`}, Patience: file.Patience}
		got, err := io.ReadAll(source.Read(t.Context(), 4003, 2000))
		if sent == "bytes=5000-" {
			require.ErrorContains(t, err, "sends from byte 5000")
		} else {
			require.NoError(t, err)
			require.Equal(t, text[4003:6003], string(got))
		}
	}
}

func TestCachesMayHaveValidatorsOfTheirOwn(t *testing.T) {
	var turn atomic.Int32
	var changed atomic.Bool
	content := look(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Empty(t, r.Referer())
		switch {
		case r.URL.Path == "/file":
			http.Redirect(w, r, []string{"/near", "/far"}[min(1, turn.Add(1)-1)], http.StatusTemporaryRedirect)
		case changed.Load():
			page{content: text, etag: `"new"`}.ServeHTTP(w, r)
		default:
			page{content: text, etag: `"` + r.URL.Path + `"`}.ServeHTTP(w, r)
		}
	}))
	got, err := readAll(t, content)
	require.NoError(t, err)
	require.Equal(t, text, got)
	changed.Store(true)
	_, err = readAll(t, content)
	require.ErrorIs(t, err, errChanged)
}

func TestAFailureNamesItsCauseAndNoSecret(t *testing.T) {
	redirect := func(to string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", to+token)
			w.WriteHeader(http.StatusFound)
		}
	}
	for cause, handler := range map[string]http.HandlerFunc{
		"404 Not Found":                     http.NotFound,
		"403 Forbidden":                     func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.URL.String(), http.StatusForbidden) },
		"502 Bad Gateway (tried for":        func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
		"EOF (tried for":                    func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"redirects more than 10 times":      redirect("/file"),
		"127.0.0.1, which is not encrypted": redirect("http://127.0.0.1/file"),
		"failed to parse Location":          redirect("/%zz"),
	} {
		file := serve(t, handler)
		file.For = time.Millisecond
		_, err := file.Info(t.Context(), "file")
		require.ErrorContains(t, err, cause)
		require.NotContains(t, err.Error(), "SECRET")
	}
}

func TestAFileThatHasGrownSinceItWasMeasuredIsAnError(t *testing.T) {
	file := serve(t, page{content: text, noLength: true}.ServeHTTP)
	look(t, file)
	_, err := readAll(t, file.Content("file", hogfs.Info{Size: int64(len(text) - 1)}))
	require.ErrorIs(t, err, errChanged)
}

func TestAConnectionEndsAfterSilenceBothWays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		defer far.Close()
		conn, began := watchedConn{near}, time.Now()
		go func() { _, _ = io.Copy(io.Discard, far) }()
		time.AfterFunc(stallTimeout/2, func() { _, _ = conn.Write([]byte("upload")) })
		_, err := conn.Read(make([]byte, 1))
		require.ErrorIs(t, classify(err), api.Transient)
		require.Equal(t, stallTimeout*3/2, time.Since(began))
	})
}

func TestAnInterruptEndsAWait(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	}).Info(ctx, "file")
	require.ErrorIs(t, err, context.Canceled)
}
