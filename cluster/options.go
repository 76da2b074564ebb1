package cluster

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math"
	"net"
	"net/url"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/nats-io/nats.go"

	"github.com/admm/admm/internal/iterate"
)

// Options says how to join a job. URL and Job are required.
type Options struct {
	// URL is the hub's address, such as nats://127.0.0.1:4222, or several with commas between.
	// TLS is used, and the hub's certificate checked, unless every address is loopback.
	URL string
	// Token is the hub's. CredentialsFile is a NATS .creds file, for a cluster that uses those.
	Token, CredentialsFile string
	// CAFile holds the authorities that vouch for the hub, in place of the system's. CertFile
	// and KeyFile are for a hub that asks for a client's certificate. Each turns TLS on.
	CAFile, CertFile, KeyFile string
	// Job is the job's name: any text of up to [MaxName] bytes.
	Job string
	// Lease is how long a silent worker keeps its name. Zero means [DefaultLease]. The first
	// process that ever joins a job sets it for all.
	Lease time.Duration
	// Wait is how long a missing hub or worker is waited for, each time that it goes missing.
	// Zero means [DefaultWait], and a negative one has no end.
	Wait time.Duration
	// CheckpointEvery is the least time between checkpoints. Zero means [DefaultCheckpointEvery].
	CheckpointEvery time.Duration
	// Replicas is the number of nodes that keep a new job's leases and checkpoints. Zero means
	// 3 on a NATS cluster, and 1 on a single server.
	Replicas int
	// Notes is the log callback. If set, it receives one line for each wait, takeover and reconnection.
	Notes func(note string)
}

const (
	// DefaultLease outlasts the election of a new leader among JetStream's nodes.
	DefaultLease = 10 * time.Second
	// DefaultWait lets a machine restart.
	DefaultWait = 5 * time.Minute
	// DefaultCheckpointEvery keeps the syncs of the hub's disk to a small part of a fit.
	DefaultCheckpointEvery = 2 * time.Second
	// MinLease is the least age at which JetStream lets a value expire.
	MinLease = 100 * time.Millisecond
	// MaxName bounds the bytes of a name or an identity, so that 1,000 names fit in one message.
	MaxName = 512

	// JetStream keeps no more copies of a stream.
	maxReplicas = 5
)

func (o Options) withDefaults() (Options, error) {
	o.Lease, o.Wait = cmp.Or(o.Lease, DefaultLease), cmp.Or(o.Wait, DefaultWait)
	o.CheckpointEvery = cmp.Or(o.CheckpointEvery, DefaultCheckpointEvery)
	if o.Wait < 0 {
		o.Wait = math.MaxInt64
	}
	switch {
	case o.Lease < MinLease:
		return o, iterate.Invalid("the lease is %v, and must be at least %v", o.Lease, MinLease)
	case o.Replicas < 0 || o.Replicas > maxReplicas:
		return o, iterate.Invalid("there can be 1 to %d replicas, not %d", maxReplicas, o.Replicas)
	case (o.CertFile == "") != (o.KeyFile == ""):
		return o, iterate.Invalid("a client's TLS certificate and its key go together")
	}
	return o, checkName("job", o.Job)
}

func checkName(of, name string) error {
	if name == "" || len(name) > MaxName || !utf8.ValidString(name) {
		return iterate.Invalid("a %s needs a name of 1 to %d bytes of UTF-8, not %.40q", of, MaxName, name)
	}
	return nil
}

// token stands for a user's text in a subject, a bucket's name or a key.
func token(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:16])
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// needsTLS checks the addresses. Its errors do not repeat them, since one may hold a secret.
func (o Options) needsTLS() (bool, error) {
	secure := o.CAFile != "" || o.CertFile != ""
	for address := range strings.SplitSeq(o.URL, ",") {
		address = strings.TrimSpace(address)
		if !strings.Contains(address, "://") {
			address = "nats://" + address
		}
		u, err := url.Parse(address)
		switch {
		case strings.Contains(address, "@"):
			return false, iterate.Invalid("the hub's address must not hold a token or password: give it apart")
		case err != nil || u.Hostname() == "" || u.Scheme != "nats" && u.Scheme != "tls":
			return false, iterate.Invalid("the hub's address is not of the form nats://HOST:PORT or tls://HOST:PORT")
		}
		secure = secure || u.Scheme == "tls" || !isLoopback(u.Hostname())
	}
	return secure, nil
}

// onlyLoopback guards each dial without TLS, since a server can name others to connect to.
func onlyLoopback(_, address string, _ syscall.RawConn) error {
	if host, _, _ := net.SplitHostPort(address); !isLoopback(host) {
		return fmt.Errorf("%s is not a loopback address, and needs TLS", address)
	}
	return nil
}

// access returns the client's settings for credentials and TLS.
func (o Options) access() ([]nats.Option, error) {
	secure, err := o.needsTLS()
	settings := []nats.Option{nats.Token(o.Token)}
	if secure {
		settings = append(settings, nats.Secure())
	} else {
		settings = append(settings, nats.SetCustomDialer(&net.Dialer{Timeout: attemptTimeout, Control: onlyLoopback}))
	}
	if o.CredentialsFile != "" {
		settings = append(settings, nats.UserCredentials(o.CredentialsFile))
	}
	if o.CAFile != "" {
		settings = append(settings, nats.RootCAs(o.CAFile))
	}
	if o.CertFile != "" {
		settings = append(settings, nats.ClientCert(o.CertFile, o.KeyFile))
	}
	return settings, err
}
