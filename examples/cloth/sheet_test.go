package main

import (
	"bytes"
	"context"
	"errors"
	"image/gif"
	"math"
	"os"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/admm/admm"
)

const stretchLimit = 1e-3

func meanHeight(m *mesh) (sum float64) {
	for i := range len(m.position) / 3 {
		sum += m.node(i).Z
	}
	return 3 * sum / float64(len(m.position))
}

// A solver could keep its lengths by hardly moving, so the fall is compared with XPBD's.
func TestSheetDrapesAsXPBDDoes(t *testing.T) {
	if testing.Short() {
		t.Skip("a long sweep of arithmetic")
	}
	const side, substeps, sweeps = 24, 20, 20
	sheet, reference := newSheet(side), newSheet(side)
	s, err := newSimulation(sheet, frameTime, sheetOptions(sheet, frameTime))
	if err != nil {
		t.Fatal(err)
	}
	baseline := newXPBD(reference, frameTime/substeps, sweeps)
	var worst stretch
	apart, inside := 0.0, 0.0
	for range frames {
		if err := s.step(t.Context()); err != nil {
			t.Fatal(err)
		}
		baseline.advance(substeps)
		worst.include(sheet)
		apart = max(apart, math.Abs(meanHeight(sheet)-meanHeight(reference)))
		for i := range side * side {
			inside = max(inside, sheet.radius-r3.Norm(sheet.node(i)))
		}
	}
	// Implicit Euler is ahead of a true fall by half a step, at up to gravity/drag.
	t.Logf("stretch error %+v, %.1e m inside the sphere, mean heights %.1e m apart", worst, inside, apart)
	if !(worst.largest < stretchLimit && inside < 1e-3 && apart < frameTime/2*gravity/drag) {
		t.Error("the sheet stretched, sank into the sphere or fell at another pace")
	}
}

// Free fall says nothing about ρ, and too small a ρ lets compressed links cycle.
func TestAutomaticPenaltySurvivesTheImpact(t *testing.T) {
	sheet := newSheet(24)
	s, err := newSimulation(sheet, frameTime, admm.Options{Tolerance: forceTolerance, MaxIterations: 200})
	if err != nil {
		t.Fatal(err)
	}
	var worst stretch
	for frame := range frames {
		if err := s.step(t.Context()); err != nil {
			t.Fatalf("frame %d: %v", frame, err)
		}
		worst.include(sheet)
	}
	if worst.rms > forceTolerance {
		t.Errorf("the stretch error reached %+v", worst)
	}
}

func TestFilmShowsTheClothAboveTheSphere(t *testing.T) {
	var movie film
	movie.add(newSheet(side))
	path := filepath.Join(t.TempDir(), "cloth.gif")
	if err := movie.save(path); err != nil {
		t.Fatal(err)
	}
	saved, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	decoded, err := gif.DecodeAll(bytes.NewReader(saved))
	if err != nil {
		t.Fatal(err)
	}
	materialAt := func(height float64) uint8 {
		p := onCanvas(r3.Vec{Z: height})
		return decoded.Image[0].ColorIndexAt(int(p.X), int(p.Y)) / shades
	}
	if above, center, below := materialAt(0.35), materialAt(0), materialAt(-0.5); above < redSquare || center != stone ||
		below != background {
		t.Errorf("from the top, the materials are %d, %d and %d", above, center, below)
	}
}

func TestCancelledRunWritesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	path := filepath.Join(t.TempDir(), "cloth.gif")
	if err := run(ctx, path); !errors.Is(err, admm.ErrInterrupted) {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the file: %v", err)
	}
}
