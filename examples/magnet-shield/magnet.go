package main

import "math"

// The design: a long solenoid around the plasma and the shield.
const (
	permeability   = 4e-7 * math.Pi // H/m
	bore, length   = 1.5, 10.0      // m
	energyPrice    = 0.02           // $ for each joule stored
	plantCost      = 2.5e7          // $ at the nominal field; it falls as the power density B⁴ rises
	nominalField   = 6.0            // T
	strongestField = 30.0           // T
	// The magnet costs magnetPrice·(B·radius)².
	magnetPrice = energyPrice * math.Pi * length / (2 * permeability)
)

// The heating: a copper coil whose layers lie in parallel across a fixed voltage.
const (
	layers      = 8
	coldField   = 7.0     // T
	absorption  = 2.0     // 1/m
	heatRelease = 2.2e-12 // J for each neutron absorbed
	cooling     = 2e3     // W/(m³·K)
	resistivity = 0.004   // its relative rise for each kelvin
)

// cost returns the dollars for a field in tesla around a shield of a thickness in metres.
func cost(field, thickness float64) float64 {
	radius := bore + thickness
	return magnetPrice*field*field*radius*radius + plantCost*math.Pow(nominalField/field, 4)
}

// spring is the penalty ½ρ(v − target)².
type spring struct{ target, rho float64 }

// cheapestNear minimizes the cost plus both springs. At a given field, the best thickness has a closed form.
func cheapestNear(onField, onThickness spring) (field, thickness float64) {
	best := func(field float64) float64 {
		curvature := 2 * magnetPrice * field * field
		return max((onThickness.rho*onThickness.target-curvature*bore)/(onThickness.rho+curvature), 0)
	}
	field = root(0, strongestField, func(field float64) float64 {
		return 2*magnetPrice*field*math.Pow(bore+best(field), 2) - 4*plantCost*math.Pow(nominalField/field, 4)/field +
			onField.rho*(field-onField.target)
	})
	return field, best(field)
}

// root finds where f turns from negative to positive, by bisection.
func root(low, high float64, f func(float64) float64) float64 {
	for {
		switch middle := (low + high) / 2; {
		case middle == low || middle == high:
			return high
		case f(middle) < 0:
			low = middle
		default:
			high = middle
		}
	}
}

// heatedField returns the field in tesla, given each layer's neutrons per square metre and second.
func heatedField(flux []float64) (field float64) {
	for _, f := range flux {
		warming := f * absorption * heatRelease / cooling
		field += coldField / layers / (1 + resistivity*warming)
	}
	return field
}
