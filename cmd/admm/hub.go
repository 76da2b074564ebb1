package main

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/admm/admm/cluster"
	"github.com/admm/admm/internal/input"
)

const (
	tokenVariable = "ADMM_TOKEN"
	// A token must fit in the line with which a client introduces itself.
	maxToken = 1024
)

type tokenFlag struct {
	TokenFile string `placeholder:"FILE" help:"Read the hub's token from this file, in place of ADMM_TOKEN."`
}

// token returns the token, or nothing. Its errors never quote one.
func (f tokenFlag) token(ctx context.Context) (string, error) {
	text := os.Getenv(tokenVariable)
	if f.TokenFile != "" {
		if err := input.ReadFile(ctx, f.TokenFile, func(r io.Reader) error {
			content, err := io.ReadAll(io.LimitReader(input.Text(r), 2*maxToken))
			text = string(content)
			return err
		}); err != nil {
			return "", err
		}
	}
	text = strings.TrimSpace(text)
	if len(text) > maxToken || strings.ContainsAny(text, "\r\n") || text == "" && f.TokenFile != "" {
		return "", input.Usagef("%s must hold the token alone, as one line of up to %d bytes",
			cmp.Or(f.TokenFile, tokenVariable), maxToken)
	}
	return text, nil
}

// linkFlags say how to join a job.
type linkFlags struct {
	Hub         string        `placeholder:"URL" help:"The hub, such as nats://127.0.0.1:4222, or the nodes of a NATS cluster with commas between."`
	Job         string        `placeholder:"NAME" help:"The job that the workers and their coordinator share."`
	Token       tokenFlag     `embed:""`
	Credentials string        `placeholder:"FILE" help:"A NATS .creds file, for a cluster that uses those."`
	TLSCA       string        `name:"tls-ca" placeholder:"FILE" help:"The authorities that vouch for the hub, in place of the system's."`
	TLSCert     string        `name:"tls-cert" placeholder:"FILE" help:"A certificate, for a cluster that asks its clients for one."`
	TLSKey      string        `name:"tls-key" placeholder:"FILE" help:"The key of that certificate."`
	Wait        time.Duration `placeholder:"5m" help:"Give up on a missing hub or worker after this long (default: 5m, and never for a worker)."`
	Lease       time.Duration `placeholder:"10s" help:"Replace a worker that is silent for this long (default: 10s). The first to join a job sets it."`
}

// check rejects a negative --wait, and incompatible combinations of flags.
func (f *linkFlags) check() error {
	switch {
	case f.Wait < 0:
		return input.Usagef("--wait must not be negative")
	case f.Hub == "" && *f != linkFlags{Wait: f.Wait, Lease: f.Lease}:
		return input.Usagef("--job, --token-file, --credentials and the TLS flags need --hub")
	case f.Hub != "" && f.Job == "":
		return input.Usagef("--hub needs --job, the name that the workers and their coordinator share")
	}
	return nil
}

// options returns what joins the job, with its notes going to the console.
func (f *linkFlags) options(ctx context.Context, c *console) (cluster.Options, error) {
	token, err := f.Token.token(ctx)
	return cluster.Options{
		URL: f.Hub, Job: f.Job, Token: token, CredentialsFile: f.Credentials,
		CAFile: f.TLSCA, CertFile: f.TLSCert, KeyFile: f.TLSKey,
		Wait: f.Wait, Lease: f.Lease, Notes: func(note string) { c.note(note) },
	}, err
}

// untilSignalled ends a context at any signal that would end this process before its
// children or its clearing up. One that is ignored, as under nohup, stays so.
func untilSignalled(ctx context.Context) (context.Context, context.CancelFunc) {
	signals := slices.DeleteFunc([]os.Signal{syscall.SIGHUP}, signal.Ignored)
	return signal.NotifyContext(ctx, append(signals, os.Interrupt, syscall.SIGTERM)...)
}

type hubCommand struct {
	Listen  string    `default:"127.0.0.1:4222" placeholder:"HOST:PORT" help:"The address (default: 127.0.0.1:4222). Any but loopback needs TLS."`
	Store   string    `placeholder:"DIR" help:"Keep leases and checkpoints here (default: a temporary directory, which a restart loses)."`
	Token   tokenFlag `embed:""`
	TLSCert string    `name:"tls-cert" placeholder:"FILE" help:"The hub's certificate, as PEM."`
	TLSKey  string    `name:"tls-key" placeholder:"FILE" help:"The key of that certificate."`
}

// Help is shown by the parser of the command line.
func (*hubCommand) Help() string {
	return `Examples:

	export ADMM_TOKEN=$(openssl rand -hex 16)
	admm hub --store hub
	admm hub --store hub --listen 10.0.0.5:4222 --tls-cert hub.pem --tls-key hub.key

It runs until it is interrupted. Whoever has the token can join any of its jobs.`
}

// Run serves until the context ends.
func (h *hubCommand) Run(ctx context.Context, c *console) error {
	ctx, release := untilSignalled(ctx)
	defer release()
	token, err := h.Token.token(ctx)
	if err != nil {
		return err
	}
	if token == "" {
		return input.Usagef("a hub needs a token: put a long random one in %s, or in a file for --token-file", tokenVariable)
	}
	hub, err := cluster.StartHub(cluster.HubOptions{
		Listen:   h.Listen,
		Store:    h.Store,
		Token:    token,
		CertFile: h.TLSCert,
		KeyFile:  h.TLSKey,
	})
	if err != nil {
		return err
	}
	c.note("the hub listens at " + hub.URL())
	<-ctx.Done()
	return hub.Close()
}
