package mcptool

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

// LoginOptions says how [Login] signs in.
type LoginOptions struct {
	// Visit shows the user the address at which to give consent, as by opening a
	// browser. It is required, and need not wait.
	Visit func(address string) error
	// ClientID and ClientSecret are for an authorisation server that does not let
	// clients register themselves.
	ClientID, ClientSecret string
	// Port is that of the redirect address, http://127.0.0.1:PORT/callback. Zero
	// picks a free one.
	Port int
	// TokenDir is as in [Options].
	TokenDir string
}

// ErrNoLogin is wrapped by the error of [Login] for a server that has no use for it.
var ErrNoLogin = errors.New("it does not ask for a sign-in")

// Login signs in to a remote server with OAuth, and stores the token for the user
// alone. From then on [Connect] sends it, and refreshes it when needed.
func Login(ctx context.Context, server Server, opts LoginOptions) error {
	secrets := newRedactor(&server)
	secrets.add(opts.ClientSecret)
	if err := login(ctx, &server, opts); err != nil {
		return &ServerError{Server: server.Name, Err: secrets.wrap(err)}
	}
	return nil
}

func login(ctx context.Context, s *Server, opts LoginOptions) error {
	switch err := s.validate(); {
	case err != nil:
		return err
	case s.local():
		return fmt.Errorf("%w, since it is a local process", ErrNoLogin)
	case s.authorizes():
		return fmt.Errorf("%w, since its config gives an Authorization header", ErrNoLogin)
	case opts.Visit == nil:
		return errors.New("LoginOptions.Visit is nil")
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:"+strconv.Itoa(opts.Port))
	if err != nil {
		return err
	}
	defer listener.Close()
	ctx, refuse := context.WithCancelCause(ctx)
	defer refuse(nil)
	handler, err := auth.NewAuthorizationCodeHandler(flowConfig(s, opts, listener, refuse))
	if err != nil {
		return err
	}
	req, resp, err := challenge(ctx, s) //nolint:bodyclose // Authorize closes it
	if err != nil {
		return err
	}
	err = handler.Authorize(ctx, req, resp)
	if cause := context.Cause(ctx); errors.Is(cause, errRefused) && (errors.Is(err, cause) || errors.Is(err, context.Canceled)) {
		return cause
	}
	return err
}

var errRefused = errors.New("the sign-in was refused")

func flowConfig(s *Server, opts LoginOptions, listener net.Listener, refuse context.CancelCauseFunc) *auth.AuthorizationCodeHandlerConfig {
	var resource string
	redirect := "http://" + listener.Addr().String() + "/callback"
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL:           redirect,
		RequestRefreshToken:   true,
		AcceptUnadvertisedIss: true, // it must still match
		AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			consent, err := url.Parse(args.URL)
			if err != nil || (consent.Scheme != "https" && consent.Scheme != "http") {
				return nil, errors.New("its address for signing in is not an http or https address")
			}
			resource = consent.Query().Get("resource")
			answer, err := awaitConsent(ctx, listener, consent, opts.Visit)
			// A refusal may be shown only if it is from the right issuer. The SDK checks
			// that next, and then stops at the ended context.
			if answer.Has("error") {
				refuse(fmt.Errorf("%w: %q", errRefused, strings.TrimSpace(answer.Get("error")+" "+answer.Get("error_description"))))
				answer.Set("code", "none")
			}
			return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, err
		},
		NewTokenSource: func(_ context.Context, c *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			return oauth2.StaticTokenSource(token), newTokenStore(opts.TokenDir, s.URL).save(&grant{
				Version: grantVersion, ClientID: c.ClientID, ClientSecret: c.ClientSecret,
				TokenURL: c.Endpoint.TokenURL, Resource: resource, AuthStyle: c.Endpoint.AuthStyle, Token: token,
			})
		},
	}
	if opts.ClientID == "" {
		config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{
			Metadata: &oauthex.ClientRegistrationMetadata{
				ClientName: "Treelang", RedirectURIs: []string{redirect}, TokenEndpointAuthMethod: "none",
				GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
			},
		}
		return config
	}
	config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: opts.ClientID}
	if opts.ClientSecret != "" {
		config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: opts.ClientSecret}
	}
	return config
}

// challenge gets the 401 that says where to sign in. An sse server gives it to a GET.
func challenge(ctx context.Context, s *Server) (*http.Request, *http.Response, error) {
	const hello = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"` + handshakeProtocol +
		`","capabilities":{},"clientInfo":{"name":"treelang","version":"0"}}}`
	client := &http.Client{Timeout: defaultStartTimeout, CheckRedirect: func(req *http.Request, via []*http.Request) error {
		if len(via) > 3 || req.URL.Scheme != via[0].URL.Scheme || req.URL.Host != via[0].URL.Host {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	var statuses []string
	for _, try := range [][2]string{{http.MethodPost, hello}, {http.MethodGet, ""}} {
		req, err := http.NewRequestWithContext(ctx, try[0], s.URL, strings.NewReader(try[1]))
		if err != nil {
			return nil, nil, err
		}
		s.addHeaders(req)
		req.Header.Set("Content-Type", "application/json")
		req.Header.Set("Accept", "application/json, text/event-stream")
		resp, err := client.Do(req)
		if err != nil || resp.StatusCode == http.StatusUnauthorized {
			return req, resp, err
		}
		_ = resp.Body.Close() // only the status matters
		if resp.StatusCode == http.StatusOK {
			return nil, nil, ErrNoLogin
		}
		statuses = append(statuses, resp.Status)
	}
	return nil, nil, fmt.Errorf("it answered %s, not with where to sign in", statuses[0])
}

// awaitConsent sends the user to an address, and returns the query that the browser comes back with.
func awaitConsent(ctx context.Context, listener net.Listener, consent *url.URL, visit func(string) error) (url.Values, error) {
	answers := make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: callback(consent.Query().Get("state"), answers)}
	go server.Serve(listener) //nolint:errcheck // it ends with the Close below
	defer server.Close()
	if err := visit(consent.String()); err != nil {
		return nil, err
	}
	select {
	case <-ctx.Done():
		return nil, fmt.Errorf("waiting for the browser: %w", context.Cause(ctx))
	case answer := <-answers:
		return answer, nil
	}
}

// callback passes on the first request that carries the state of this sign-in.
func callback(state string, answers chan<- url.Values) http.HandlerFunc {
	const page = "Treelang has the answer. You can close this page.\n"
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/callback" || r.URL.Query().Get("state") != state {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Length", strconv.Itoa(len(page)))
		_, _ = io.WriteString(w, page) // the sign-in does not depend on the page
		_ = http.NewResponseController(w).Flush()
		select {
		case answers <- r.URL.Query():
		default:
		}
	}
}
