package cluster

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/admm/admm"
)

func TestTheHubNeedsItsToken(t *testing.T) {
	r := newFixture(t)
	if !strings.HasPrefix(r.URL, "nats://127.0.0.1:") || r.hub.server.MonitorAddr() != nil {
		t.Errorf("it listens at %s and %v", r.URL, r.hub.server.MonitorAddr())
	}
	for _, options := range []Options{{URL: r.URL}, {URL: r.URL, Token: "secret"},
		{URL: "nats://secret@" + r.address()}} {
		options.Job = "test"
		_, err := Connect(t.Context(), options)
		expectError(t, err, "token")
		if !errors.Is(err, admm.ErrInvalid) || strings.Contains(err.Error(), "secret") {
			t.Error(err)
		}
	}
	_, err := StartHub(HubOptions{Listen: r.address()})
	expectError(t, err, r.address())
}

// This looks at settings only, and opens no socket.
func TestOnlyLoopbackGoesWithoutTLS(t *testing.T) {
	for address, loopback := range map[string]bool{
		"127.0.0.1:4222": true, "localhost:4222": true, "[::1]:4222": true,
		"0.0.0.0:4222": false, "[::]:4222": false, "192.0.2.1:4222": false, "127.0.0.1.example:4222": false,
	} {
		if _, err := (HubOptions{Listen: address}).settings(); (err == nil) != loopback {
			t.Errorf("a hub at %s: %v", address, err)
		}
		if must(Options{URL: "127.0.0.1:1, nats://" + address}.needsTLS()) == loopback ||
			(onlyLoopback("tcp", address, nil) == nil) != loopback {
			t.Errorf("a client of %s", address)
		}
	}
}

// selfSigned writes a certificate for 127.0.0.1 and its key.
func selfSigned(t *testing.T) (certFile, keyFile string) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	write := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		return must(path, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
	}
	return write("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, template, public, private))),
		write("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(private)))
}

func TestTLSIsCheckedAndNeverDropped(t *testing.T) {
	r := newFixture(t)
	cert, key := selfSigned(t)
	r.CAFile = cert
	_, err := Connect(t.Context(), r.Options)
	expectError(t, err, "secure connection not available")

	hub := must(StartHub(HubOptions{Token: r.Token, CertFile: cert, KeyFile: key}))
	t.Cleanup(func() { _ = hub.Close() })
	r.URL = hub.URL()
	r.serve("a", echo)
	r.expect(must(r.join().Await(t.Context(), 1))[0], randomBytes(2*chunkSize), randomBytes(2*chunkSize))

	r.CAFile, _ = selfSigned(t)
	_, err = Connect(t.Context(), r.Options)
	expectError(t, err, "certificate")
	if !errors.Is(err, admm.ErrInvalid) {
		t.Error(err)
	}
}

func TestAWorkerMayStartBeforeTheHub(t *testing.T) {
	r := newFixture(t)
	address, joined := r.address(), make(chan error)
	_ = r.hub.Close()
	go func() {
		job, err := Connect(t.Context(), r.Options)
		if err == nil {
			job.Close()
		}
		joined <- err
	}()
	r.waitForLog("waiting for the hub")
	r.hub = must(StartHub(HubOptions{Listen: address, Token: r.Token}))
	if err := <-joined; err != nil {
		t.Error(err)
	}
}
