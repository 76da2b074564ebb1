package cluster

import (
	"bytes"
	"fmt"
	"net"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

func (r *fixture) save(job *Job, content []byte) {
	r.Helper()
	if err := job.Checkpoint().Save(r.Context(), "key", func() ([]byte, error) { return content, nil }); err != nil {
		r.Fatal(err)
	}
}

func (r *fixture) expectSaved(job *Job, key string, expected []byte) {
	r.Helper()
	if got, err := job.Checkpoint().Load(r.Context(), key); err != nil || !bytes.Equal(got, expected) {
		r.Errorf("loaded %d bytes, %v; expected %d", len(got), err, len(expected))
	}
}

func TestACheckpointOutlivesItsWriterAndTheHub(t *testing.T) {
	r := newFixture(t)
	job := r.join()
	r.save(job, randomBytes(10))
	r.save(job, randomBytes(3*chunkSize))
	// A third save dies after writing its object, and before its entry.
	must(must(job.streams.ObjectStore(t.Context(), job.storeName())).PutBytes(t.Context(), slot("key", 3),
		[]byte("torn")))
	kill(job)
	r.restartHub(r.store)

	job = r.join(func(o *Options) { o.CheckpointEvery = time.Hour })
	r.save(job, []byte("not yet due"))
	r.expectSaved(job, "key", randomBytes(3*chunkSize))
	r.expectSaved(job, "other key", nil)
	r.expectSaved(r.join(func(o *Options) { o.Job = "other job" }), "key", nil)
	if err := job.Forget(t.Context()); err != nil {
		t.Error(err)
	}
	r.expectSaved(job, "key", nil)
}

// startNodes returns three servers that form a JetStream cluster, by name.
func startNodes(t *testing.T, token string) map[string]*server.Server {
	var routes []*url.URL
	var reserved []net.Listener
	for range clusterReplicas {
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		routes = append(routes, &url.URL{Scheme: "nats", Host: listener.Addr().String()})
		reserved = append(reserved, listener)
	}
	nodes := map[string]*server.Server{}
	for i, listener := range reserved {
		settings := must(HubOptions{Store: t.TempDir(), Token: token}.settings())
		settings.ServerName, settings.Routes = fmt.Sprint("node", i), routes
		settings.Cluster = server.ClusterOpts{Name: "three", Host: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).Port}
		_ = listener.Close()
		nodes[settings.ServerName] = must(startServer(settings))
		t.Cleanup(nodes[settings.ServerName].WaitForShutdown)
		t.Cleanup(nodes[settings.ServerName].Shutdown)
	}
	return nodes
}

func TestAJobOutlivesOneNodeOfThree(t *testing.T) {
	if testing.Short() {
		t.Skip("elections take seconds")
	}
	r := newFixture(t)
	nodes := startNodes(t, r.Token)
	var addresses []string
	for _, node := range nodes {
		addresses = append(addresses, node.ClientURL())
	}
	r.URL, r.Wait = strings.Join(addresses, ","), time.Minute
	worker, job := r.serve("a", echo), r.join()
	remote := must(job.Await(t.Context(), 1))[0]
	r.save(job, randomBytes(chunkSize))
	leases := must(worker.streams.Stream(t.Context(), "KV_"+worker.leases.Bucket())).CachedInfo()
	if leases.Config.Replicas != clusterReplicas {
		t.Errorf("the leases have %d replicas", leases.Config.Replicas)
	}
	nodes[leases.Cluster.Leader].Shutdown()
	time.Sleep(testLease)
	r.expect(remote, randomBytes(3*chunkSize), randomBytes(3*chunkSize))
	r.expectSaved(job, "key", randomBytes(chunkSize))
	r.save(job, randomBytes(5))
	r.expectSaved(job, "key", randomBytes(5))
}
