// Package preview serves a panel to a browser: one page, and one WebSocket that carries the rest.
package preview

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/vkscript/vkscript/luabind/live/panel"
)

//go:embed page
var embedded embed.FS

// contentPolicy lets the page load nothing but its own files, and no other page frame it.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'"

const (
	mostBrowsers = 64
	// farewellTime is how long Close waits for browsers to take the last status and pictures.
	farewellTime = time.Second
)

// Server is a running preview.
type Server struct {
	panel   *panel.Panel
	token   string
	address string
	http    *http.Server
	sockets *semaphore.Weighted // counts the open ones
	ctx     context.Context     // ends the sockets, which the HTTP server no longer tracks
	cancel  context.CancelFunc
}

// Start listens on the loopback address. Port 0 picks a free one.
func Start(shown *panel.Panel, port int) (*Server, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return nil, fmt.Errorf("cannot start the preview: %w", err)
	}
	s := &Server{panel: shown, token: rand.Text(), address: listener.Addr().String(), sockets: semaphore.NewWeighted(mostBrowsers)}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.http = &http.Server{Handler: http.HandlerFunc(s.serve), ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = s.http.Serve(listener) }() // it returns only once closed
	return s, nil
}

// URL is the page's address, with its secret token.
func (s *Server) URL() string { return "http://" + s.address + "/" + s.token + "/" }

// Close tells the browsers that the program has ended, with the text of its error if it failed, and stops listening.
func (s *Server) Close(failure string) error {
	s.panel.End(failure)
	ctx, cancel := context.WithTimeout(s.ctx, farewellTime)
	defer cancel()
	_ = s.sockets.Acquire(ctx, mostBrowsers) // a browser that does not answer is dropped
	s.cancel()
	return s.http.Close()
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", contentPolicy)
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	token, name, hasSlash := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	switch {
	case !fromOwnPage(r):
		http.Error(w, "the preview answers only to its own page, at localhost or 127.0.0.1", http.StatusForbidden)
	case subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) != 1:
		http.Error(w, "open the whole address that vkscript printed; each run has a new one", http.StatusForbidden)
	case r.Method != http.MethodGet:
		http.Error(w, "only GET is allowed", http.StatusMethodNotAllowed)
	case !hasSlash:
		http.Redirect(w, r, "/"+s.token+"/", http.StatusFound)
	case name == "socket":
		s.stream(w, r)
	default:
		servePage(w, r, name)
	}
}

// fromOwnPage refuses other sites, and names that were pointed at the loopback address. Any port will do,
// since a tunnel may end on another.
func fromOwnPage(r *http.Request) bool {
	host := (&url.URL{Host: r.Host}).Hostname()
	origin := r.Header.Get("Origin")
	return (host == "localhost" || host == "127.0.0.1" || host == "::1") && (origin == "" || origin == "http://"+r.Host)
}

func servePage(w http.ResponseWriter, r *http.Request, name string) {
	if name == "" {
		name = "index.html"
	}
	if _, err := fs.Stat(embedded, "page/"+name); err != nil {
		http.NotFound(w, r)
		return
	}
	http.ServeFileFS(w, r, embedded, "page/"+name)
}
