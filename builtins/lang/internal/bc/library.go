package bc

import "math"

// guardDigits are carried beyond the scale, so that truncating gives the true digits.
const guardDigits = 25

// defineLibrary adds the functions of the option -l.
func (c *calculator) defineLibrary() {
	c.scale = 20
	define := func(name string, f func(x number, scale int) number) {
		c.functions[name] = &function{params: []local{{name: "x"}}, native: func(args []number) number {
			return c.rescale(f(args[0], c.scale+guardDigits), c.scale)
		}}
	}
	define("e", c.exponential)
	define("l", c.logarithm)
	define("a", c.arctangent)
	define("s", func(x number, scale int) number { return c.wave(x, 1, scale) })
	define("c", func(x number, scale int) number { return c.wave(x, 0, scale) })
	c.functions["j"] = &function{params: []local{{name: "n"}, {name: "x"}}, native: func(args []number) number {
		return c.rescale(c.bessel(c.toInt(args[0]), args[1], c.scale+guardDigits), c.scale)
	}}
}

// series sums terms from first on. Each is the one before, times ratio and over divisor(i), for i from 1.
func (c *calculator) series(first, ratio number, scale int, divisor func(i int) number) number {
	sum := first
	for i, term := 1, first; !term.isZero(); i++ {
		term = c.divide(c.multiply(term, ratio, scale), divisor(i), scale)
		sum = c.add(sum, term)
	}
	return sum
}

func (c *calculator) times(a, b int) number { return c.multiply(integer(a), integer(b), 0) }

func (c *calculator) exponential(x number, scale int) number {
	size := math.Abs(float64(c.toInt(x)))
	if x.digits.Sign() < 0 && size > 3*float64(scale) {
		return integer(0)
	}
	c.afford(size)
	halvings := int(math.Log2(size+1)) + 8
	scale += int(size/2) + halvings
	y := c.series(integer(1), c.divide(x, c.power(integer(2), integer(halvings), 0), scale), scale, integer)
	for range halvings {
		y = c.multiply(y, y, scale)
	}
	return y
}

// oddSeries sums x + x*square/3 + x*square²/5 and so on.
func (c *calculator) oddSeries(x, square number, scale int) number {
	sum := x
	for n := 3; !x.isZero(); n += 2 {
		x = c.multiply(x, square, scale)
		sum = c.add(sum, c.divide(x, integer(n), scale))
	}
	return sum
}

func (c *calculator) logarithm(x number, scale int) number {
	one, factor := integer(1), 2
	if x.digits.Sign() <= 0 { // GNU's stand-in for minus infinity
		return c.subtract(one, number{digits: c.tenTo(c.scale)})
	}
	for c.compare(x, integer(2)) > 0 || c.compare(c.add(x, x), one) < 0 {
		x, factor = c.squareRoot(x, scale+x.scale), 2*factor
		x = c.rescale(x, min(x.scale, scale+x.scale-int(digitCount(x.digits))+1))
	}
	y := c.divide(c.subtract(x, one), c.add(x, one), scale)
	return c.multiply(integer(factor), c.oddSeries(y, c.multiply(y, y, scale), scale), scale)
}

func (c *calculator) arctangent(x number, scale int) number {
	const halvings = 4
	one := integer(1)
	for range halvings {
		x = c.divide(x, c.add(one, c.squareRoot(c.add(one, c.multiply(x, x, scale)), scale)), scale)
	}
	return c.multiply(integer(1<<halvings), c.oddSeries(x, c.multiply(x, x, scale).negated(), scale), scale)
}

// wave is the sine, whose series starts with the first power, or the cosine.
func (c *calculator) wave(x number, firstPower, scale int) number {
	if size := c.toInt(x); size > 6 || size < -6 {
		turn := c.multiply(integer(8), c.arctangent(integer(1), scale+int(digitCount(x.digits))), 0)
		x = c.modulo(x, turn, 0)
	}
	return c.series(c.power(x, integer(firstPower), scale), c.multiply(x, x, scale).negated(), scale, func(i int) number {
		return c.times(2*i+firstPower-1, 2*i+firstPower)
	})
}

func (c *calculator) bessel(order int, x number, scale int) number {
	if order < 0 {
		order, x = -order, x.negated()
	}
	size := math.Abs(float64(c.toInt(x)))
	c.afford(size)
	scale += int(size)
	half, first := c.divide(x, integer(2), scale), integer(1)
	for i := 1; i <= order && !first.isZero(); i++ {
		first = c.divide(c.multiply(first, half, scale), integer(i), scale)
	}
	return c.series(first, c.multiply(half, half, scale).negated(), scale, func(i int) number { return c.times(i, i+order) })
}
