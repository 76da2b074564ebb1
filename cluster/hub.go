package cluster

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/admm/admm/internal/iterate"
)

// HubOptions describes a hub. The zero value is a private one that keeps nothing.
type HubOptions struct {
	// Listen is HOST:PORT. An empty host means 127.0.0.1, and port 0 or an empty Listen
	// takes a free port. An address that is not loopback needs CertFile and KeyFile.
	Listen string
	// Store is the directory of the leases and checkpoints. Empty means a temporary one that Close removes.
	Store string
	// Token is what clients must present. Empty means a random one: see [Hub.Token].
	Token string
	// CertFile and KeyFile hold the hub's TLS certificate and its key, as PEM.
	CertFile, KeyFile string
}

// Hub is a NATS server with JetStream in this process. It syncs every write to disk,
// logs nothing and opens one port.
type Hub struct {
	server           *server.Server
	token, temporary string
}

const (
	// A hub checks its whole store before it listens.
	hubStartTimeout = 5 * time.Minute
	// How often a starting hub is looked at.
	hubStartPoll = 5 * time.Millisecond
	// A client on a busy machine can take longer than the server's own 2 s to introduce itself.
	handshakeSeconds = 20
)

// StartHub returns a hub once it accepts connections.
func StartHub(options HubOptions) (*Hub, error) {
	settings, err := options.settings()
	if err != nil {
		return nil, err
	}
	h := &Hub{token: settings.Authorization}
	if options.Store == "" {
		h.temporary, err = os.MkdirTemp("", "admm-hub-")
		if err != nil {
			return nil, err
		}
		settings.StoreDir = h.temporary
	}
	h.server, err = startServer(settings)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("the hub cannot start: %w", err), os.RemoveAll(h.temporary))
	}
	return h, nil
}

func (o HubOptions) settings() (*server.Options, error) {
	host, portText, err := net.SplitHostPort(cmp.Or(o.Listen, ":0"))
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if err != nil || portErr != nil {
		return nil, iterate.Invalid("the hub's address %q is not HOST:PORT, such as 127.0.0.1:4222", o.Listen)
	}
	if host == "" || host == "localhost" {
		host = "127.0.0.1"
	}
	settings := &server.Options{
		Host: host, Port: cmp.Or(int(port), server.RANDOM_PORT), NoSigs: true,
		Authorization: cmp.Or(o.Token, rand.Text()), AuthTimeout: handshakeSeconds, TLSTimeout: handshakeSeconds,
		JetStream: true, StoreDir: o.Store, SyncAlways: true,
	}
	switch {
	case (o.CertFile == "") != (o.KeyFile == ""):
		return nil, iterate.Invalid("the hub's TLS needs both a certificate and its key")
	case o.CertFile != "":
		settings.TLSConfig, err = server.GenTLSConfig(&server.TLSConfigOpts{CertFile: o.CertFile, KeyFile: o.KeyFile})
		if err != nil {
			return nil, iterate.Invalid("the hub's certificate %s and key %s: %v", o.CertFile, o.KeyFile, err)
		}
	case !isLoopback(host):
		return nil, iterate.Invalid("%s is not a loopback address, so the hub needs a TLS certificate and its key", host)
	}
	return settings, nil
}

func startServer(settings *server.Options) (*server.Server, error) {
	s, err := server.NewServer(settings)
	if err != nil {
		return nil, err
	}
	fatal := make(fatalLog, 1)
	s.SetLogger(fatal, false, false)
	s.Start()
	for startTime := time.Now(); err == nil; {
		select {
		case err = <-fatal:
		default:
			if s.ReadyForConnections(hubStartPoll) {
				return s, nil
			}
			if time.Since(startTime) > hubStartTimeout {
				err = fmt.Errorf("it is not ready after %v", hubStartTimeout)
			}
		}
	}
	s.Shutdown()
	return nil, err
}

// fatalLog keeps the reason why a server cannot start, which the server only logs.
type fatalLog chan error

func (l fatalLog) Fatalf(format string, v ...any) {
	select {
	case l <- fmt.Errorf(format, v...):
	default:
	}
}
func (fatalLog) Noticef(string, ...any) {}
func (fatalLog) Warnf(string, ...any)   {}
func (fatalLog) Errorf(string, ...any)  {}
func (fatalLog) Debugf(string, ...any)  {}
func (fatalLog) Tracef(string, ...any)  {}

// URL returns the address for [Options], without the token.
func (h *Hub) URL() string { return h.server.ClientURL() }

// Token returns what clients must present.
func (h *Hub) Token() string { return h.token }

// Close stops the hub, and returns once it has stopped.
func (h *Hub) Close() error {
	h.server.Shutdown()
	h.server.WaitForShutdown()
	return os.RemoveAll(h.temporary)
}
