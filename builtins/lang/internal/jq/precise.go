package jq

import "math"

// jq prints every digit of a number, so the last shows. The C library nearly always rounds it rightly,
// and Go's math package often does not; so the common functions are refined in twice the precision.

// A wide is the exact sum of two floats.
type wide struct{ high, low float64 }

func wideSum(a, b float64) wide {
	sum := a + b
	part := sum - a
	return wide{sum, (a - (sum - part)) + (b - part)}
}

func (a wide) plus(b wide) wide {
	sum := wideSum(a.high, b.high)
	return wideSum(sum.high, sum.low+a.low+b.low)
}

func (a wide) times(b wide) wide {
	product := float64(a.high * b.high) // the conversion forbids fusing
	return wideSum(product, math.FMA(a.high, b.high, -product)+a.high*b.low+a.low*b.high)
}

func (a wide) over(b wide) wide {
	quotient := a.high / b.high
	return wideSum(quotient, a.plus(b.times(wide{high: -quotient})).high/b.high)
}

func ln2() wide { return wide{math.Ln2, 2.3190468138462996e-17} }

// taylor sums the terms of the series of e^x, apart by their powers modulo 4. It needs |x| < 1.
func taylor(x wide) (sums [4]wide) {
	for n, term := 0, (wide{high: 1}); n < 2 || math.Abs(term.high) > 1e-26; n++ {
		sums[n%4] = sums[n%4].plus(term)
		term = term.times(x).over(wide{high: float64(n + 1)})
	}
	return sums
}

func wideExp(x wide) wide {
	twos := math.Round(x.high / math.Ln2)
	sums := taylor(x.plus(ln2().times(wide{high: -twos})))
	y := sums[0].plus(sums[1]).plus(sums[2]).plus(sums[3])
	return wide{math.Ldexp(y.high, int(twos)), math.Ldexp(y.low, int(twos))}
}

func wideLog(x float64) wide {
	guess := math.Log(x)
	return wideExp(wide{high: -guess}).times(wide{high: x}).plus(wide{high: -1}).plus(wide{high: guess})
}

// ordinary reports whether x is far from overflow and underflow.
func ordinary(x float64) bool { return x > 1e-280 && x < 1e280 }

func exp(x float64) float64 {
	if y := math.Exp(x); !ordinary(y) {
		return y
	}
	return wideExp(wide{high: x}).high
}

func pow(x, y float64) float64 {
	rough := math.Pow(x, y)
	if !ordinary(math.Abs(rough)) || !ordinary(math.Abs(x)) || !ordinary(math.Abs(y)) || math.Abs(rough) < 1<<53 && x == math.Trunc(x) && y == math.Trunc(y) && y > 0 {
		return rough
	}
	return math.Copysign(wideExp(wideLog(math.Abs(x)).times(wide{high: y})).high, rough)
}

func exp2(x float64) float64  { return pow(2, x) }
func exp10(x float64) float64 { return pow(10, x) }

func logarithm(x float64, ofBase wide) float64 {
	if !ordinary(x) {
		fraction, twos := math.Frexp(x)
		if !ordinary(fraction) {
			return math.Log(x)
		}
		return wideLog(fraction).plus(ln2().times(wide{high: float64(twos)})).over(ofBase).high
	}
	return wideLog(x).over(ofBase).high
}

func naturalLog(x float64) float64 { return logarithm(x, wide{high: 1}) }
func log2(x float64) float64       { return logarithm(x, ln2()) }
func log10(x float64) float64      { return logarithm(x, wideLog(10)) }

func sineAndCosine(x float64) (s, c wide) {
	if math.Abs(x) < 1e-9 || !(math.Abs(x) < 1e6) {
		return wide{high: math.Sin(x)}, wide{high: math.Cos(x)}
	}
	quarters, minus := math.Round(x/(math.Pi/2)), wide{high: -1}
	sums := taylor(wide{high: x}.plus(wide{math.Pi / 2, 6.123233995736766e-17}.times(wide{high: -quarters})))
	s, c = sums[1].plus(sums[3].times(minus)), sums[0].plus(sums[2].times(minus))
	for range int(quarters) & 3 {
		s, c = c, s.times(minus)
	}
	return s, c
}

func sin(x float64) float64 {
	s, _ := sineAndCosine(x)
	return s.high
}

func cos(x float64) float64 {
	_, c := sineAndCosine(x)
	return c.high
}

func tan(x float64) float64 {
	s, c := sineAndCosine(x)
	return s.over(c).high
}
