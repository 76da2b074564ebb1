// Package cluster puts questions to workers on other machines, through NATS with JetStream,
// and keeps asking when a worker, the hub or a node of a NATS cluster dies.
//
// Every process joins a job with [Connect], at a server from [StartHub] or at any NATS cluster.
// A worker offers one of three services under a name, and the job's one coordinator asks for them:
//
//	[Job.Serve]             [Job.Await], [Job.AwaitNames]   bytes, as for a fit.Shard
//	[Job.ServeBlock]        [Job.Blocks]                    an admm.Block
//	[Job.ServeParticipant]  [Job.Participant]               a couple.Participant
//
// A worker holds a lease on its name. A second worker of that name stands by, and takes over
// when the lease lapses. A call has no time limit while the lease is renewed.
//
// Job names keep jobs from meeting by accident. They are no access control: whoever has the
// hub's token can join any job.
package cluster
