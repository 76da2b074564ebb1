// Cloth drops a 64 × 64 sheet of compliant distance constraints onto a sphere, and
// writes the fall as an animated GIF. The time step is in simulation.go, and
// docs/cloth.md explains it.
//
//	go run ./examples/cloth -o cloth.gif
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
)

const (
	side      = 64 // nodes along each edge
	frames    = 50
	frameTime = 0.02 // seconds, and one implicit step
)

func main() {
	path := flag.String("o", "cloth.gif", "the GIF `file` to write")
	flag.Parse()
	if err := run(context.Background(), *path); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, path string) error {
	sheet := newSheet(side)
	fall, err := newSimulation(sheet, frameTime, sheetOptions(sheet, frameTime))
	if err != nil {
		return err
	}
	var movie film
	var worst stretch
	for frame := range frames {
		if err := fall.step(ctx); err != nil {
			return fmt.Errorf("frame %d: %w", frame, err)
		}
		worst.include(sheet)
		movie.add(sheet)
	}
	fmt.Printf("%d frames, %d iterations a frame; stretch error %.3f%% at most, %.3f%% root mean square\n",
		frames, fall.iterations/frames, 100*worst.largest, 100*worst.rms)
	return movie.save(path)
}
