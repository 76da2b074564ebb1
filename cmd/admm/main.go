// Command admm solves optimization problems by ADMM and the methods of its family.
// Run "admm --help" for its commands.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"

	"github.com/alecthomas/kong"
)

// commands is the command line. A command is a struct of flags with a method
// Run(context.Context, *console) error, whose error gives the exit status.
type commands struct {
	Solve   solveCommand   `cmd:"" help:"Solve a linear, convex quadratic or conic program from an MPS, QPS, LP, CBF or SDPA file."`
	Convert convertCommand `cmd:"" help:"Write a model file in another format."`
	Fit     fitCommand     `cmd:"" help:"Fit a sparse or robust linear model to a table."`
	Predict predictCommand `cmd:"" help:"Predict each row of a table from a saved model."`
	Denoise denoiseCommand `cmd:"" help:"Find the trend of a series, or remove the noise from a PNG or JPEG image."`
	Couple  coupleCommand  `cmd:"" help:"Find the joint solution of separate solvers or model files."`
	Hub     hubCommand     `cmd:"" help:"Run the server through which workers on other machines are reached."`
	Worker  workerCommand  `cmd:"" help:"Serve data files to admm fit, or a model file or a program to admm couple."`

	Version    versionCommand    `cmd:"" help:"Print the version."`
	Completion completionCommand `cmd:"" help:"Print the script that completes admm's commands and flags in bash, zsh or fish."`
	Complete   completeCommand   `cmd:"" hidden:""`
}

// The collector runs when the heap has doubled. Counting this much memory as
// live, though it is never touched and so never resident, spares a small solve
// every collection, and adds at most as much to the peak of a large one.
const heapFloor = 32 << 20

func main() {
	floor := make([]byte, heapFloor)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	status := run(ctx, os.Args[1:], &console{out: os.Stdout, err: os.Stderr})
	runtime.KeepAlive(floor)
	os.Exit(status)
}

// run carries out a command line and returns its exit status.
func run(ctx context.Context, args []string, c *console) int {
	parser := kong.Must(new(commands),
		kong.Name("admm"),
		kong.Description("Optimization by ADMM and its family, with every termination status verified on the original data."),
		kong.Writers(c.out, c.err),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(c),
	)
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if err != nil {
		c.warn(fmt.Sprintf("%v (see admm --help)", err))
		return exitInvalid
	}
	err = command.Run()
	status := exitStatus(err)
	if status == exitFailure || status == exitInvalid {
		c.printError(err)
	}
	return status
}
