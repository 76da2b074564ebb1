package denoise_test

import (
	"context"
	"fmt"
	"image"
	"log"

	"github.com/admm/admm/fit/denoise"
)

// Order 0 gives constant pieces. Each moves toward its neighbor by λ over its length.
func ExampleSeries() {
	y := []float64{1.1, 0.9, 1.2, 0.8, 5.1, 4.9, 5.2, 4.8}
	trend, err := denoise.Series(context.Background(), y, 0, 1, denoise.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", trend.X)
	// Output: [1.25 1.25 1.25 1.25 4.75 4.75 4.75 4.75]
}

// An outlier pixel is spread over the whole image, whose mean stays the same.
func ExampleImage() {
	noisy := image.NewGray(image.Rect(0, 0, 3, 3))
	noisy.Pix = []uint8{100, 100, 100, 100, 145, 100, 100, 100, 100}
	result, err := denoise.Image(context.Background(), noisy, 0.1, denoise.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d\n", result.Image.(*image.Gray).Pix)
	// Output: [105 105 105 105 105 105 105 105 105]
}
