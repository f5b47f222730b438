package bc

import (
	"math"
	"math/big"
	"slices"
	"strings"
)

// maxDigits bounds a number, because one operation of math/big cannot be interrupted.
const maxDigits = 1_000_000

// A number is digits / 10^scale, and never changes.
type number struct {
	digits *big.Int
	scale  int
}

func integer(n int) number { return number{digits: big.NewInt(int64(n))} }

func truth(b bool) number {
	if b {
		return integer(1)
	}
	return integer(0)
}

func (n number) isZero() bool { return n.digits.Sign() == 0 }

// size is the memory that n takes.
func (n number) size() int { return 64 + 8*cap(n.digits.Bits()) }

func digitCount(x *big.Int) float64 { return float64(x.BitLen()) * (math.Ln2 / math.Ln10) }

// afford counts the work of making a number of so many digits.
func (c *calculator) afford(digits float64) {
	if digits > 2*maxDigits { // a product may be twice as long before it is cut
		c.p.Unsupported("a number of more than a million digits")
	}
	c.m.Fit(int(digits))
	c.m.Work(int(digits * math.Sqrt(digits) / 1024))
}

func (c *calculator) tenTo(n int) *big.Int {
	c.afford(float64(n))
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}

func (c *calculator) product(x, y *big.Int) *big.Int {
	c.afford(digitCount(x) + digitCount(y))
	return new(big.Int).Mul(x, y)
}

func (c *calculator) quotient(x, y *big.Int) *big.Int {
	c.afford(digitCount(x))
	return new(big.Int).Quo(x, y)
}

// rescale pads n with zeros, or truncates it.
func (c *calculator) rescale(n number, scale int) number {
	if scale > n.scale {
		return number{c.product(n.digits, c.tenTo(scale-n.scale)), scale}
	} else if scale < n.scale {
		return number{c.quotient(n.digits, c.tenTo(n.scale-scale)), scale}
	}
	return n
}

// toInt truncates n, and clamps it to 32 bits.
func (c *calculator) toInt(n number) int {
	f, _ := c.rescale(n, 0).digits.Float64()
	return int(max(-math.MaxInt32, min(f, math.MaxInt32)))
}

func (c *calculator) add(a, b number) number {
	scale := max(a.scale, b.scale)
	c.m.Scan(a.size() + b.size())
	return number{new(big.Int).Add(c.rescale(a, scale).digits, c.rescale(b, scale).digits), scale}
}

func (n number) negated() number { return number{new(big.Int).Neg(n.digits), n.scale} }

func (c *calculator) subtract(a, b number) number { return c.add(a, b.negated()) }

func (c *calculator) compare(a, b number) int { return c.subtract(a, b).digits.Sign() }

func (c *calculator) multiply(a, b number, scale int) number {
	exact := number{c.product(a.digits, b.digits), a.scale + b.scale}
	return c.rescale(exact, min(exact.scale, max(scale, a.scale, b.scale)))
}

func (c *calculator) divide(a, b number, scale int) number {
	if b.isZero() {
		c.fail("Divide by zero")
	}
	return number{c.quotient(c.rescale(a, scale+b.scale).digits, b.digits), scale}
}

func (c *calculator) modulo(a, b number, scale int) number {
	if b.isZero() {
		c.fail("Modulo by zero")
	}
	return c.subtract(a, c.multiply(c.divide(a, b, scale), b, scale+b.scale))
}

func (c *calculator) power(a, b number, scale int) number {
	if b.scale != 0 {
		c.complain("warning", "non-zero scale in exponent")
	}
	exponent := c.toInt(b)
	n := max(exponent, -exponent)
	if n == math.MaxInt32 {
		c.fail("exponent too large in raise")
	} else if a.isZero() && exponent < 0 {
		c.fail("divide by zero")
	}
	c.afford(float64(n) * max(digitCount(a.digits)-0.302, float64(a.scale)))
	exact := number{new(big.Int).Exp(a.digits, big.NewInt(int64(n)), nil), a.scale * n}
	if exponent < 0 {
		return c.divide(integer(1), exact, scale)
	}
	return c.rescale(exact, min(exact.scale, max(scale, a.scale)))
}

func (c *calculator) squareRoot(a number, scale int) number {
	switch {
	case a.digits.Sign() < 0:
		c.fail("Square root of a negative number")
	case a.isZero() || c.compare(a, integer(1)) == 0:
		return c.rescale(a, 0)
	}
	scale = max(scale, a.scale)
	return number{c.integerRoot(c.rescale(a, 2*scale).digits), scale}
}

// integerRoot refines the root of the upper half of x. Unlike big.Int's, it is quick and can be interrupted.
func (c *calculator) integerRoot(x *big.Int) *big.Int {
	if x.BitLen() < 4096 {
		c.m.Work(x.BitLen() / 8)
		return new(big.Int).Sqrt(x)
	}
	shift := uint(x.BitLen()/4 - 8)
	root := c.integerRoot(new(big.Int).Rsh(x, 2*shift))
	root.Lsh(root, shift)
	for root.Add(root, c.quotient(x, root)).Rsh(root, 1); c.product(root, root).Cmp(x) > 0; {
		root.Sub(root, big.NewInt(1))
	}
	return root
}

func (c *calculator) length(n number) int {
	c.afford(digitCount(n.digits))
	return max(len(strings.TrimPrefix(n.digits.String(), "-")), n.scale)
}

// parse reads a literal in a base. A lone digit has its own value; in a longer number none is above the base's last.
func (c *calculator) parse(text string, base int) number {
	whole, fraction, _ := strings.Cut(text, ".")
	if whole = strings.TrimLeft(whole, "0"); len(whole) == 1 && fraction == "" {
		base = 36
	}
	const symbols = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	c.afford(4 * float64(len(text)))
	digits, _ := new(big.Int).SetString("0"+strings.Map(func(r rune) rune { return min(r, rune(symbols[base-1])) }, whole+fraction), base)
	if base == 10 || fraction == "" {
		return number{digits, len(fraction)}
	}
	return c.divide(number{digits: digits}, c.power(integer(base), integer(len(fraction)), 0), len(fraction))
}

func (c *calculator) format(n number, base int) string {
	if n.isZero() {
		return "0"
	} else if n.digits.Sign() < 0 {
		return "-" + c.format(n.negated(), base)
	}
	c.afford(digitCount(n.digits))
	unit := c.tenTo(n.scale)
	whole, fraction := new(big.Int).QuoRem(n.digits, unit, new(big.Int))
	text := c.formatDigits(whole, base, 0)
	if n.scale == 0 {
		return text
	}
	places := max(0, int(float64(n.scale)/math.Log10(float64(base)))-1)
	weight := c.power(integer(base), integer(places), 0).digits
	for ; weight.Cmp(unit) < 0; places++ {
		weight = c.product(weight, big.NewInt(int64(base)))
	}
	return text + "." + strings.TrimPrefix(c.formatDigits(c.quotient(c.product(fraction, weight), unit), base, places), " ")
}

// formatDigits writes at least width digits. Above base 16, each is a space and a decimal number.
func (c *calculator) formatDigits(x *big.Int, base, width int) string {
	if base <= 16 {
		text := strings.ToUpper(strings.TrimPrefix(x.Text(base), "0"))
		return strings.Repeat("0", max(0, width-len(text))) + text
	}
	var groups []string
	radix, size := big.NewInt(int64(base)), len(big.NewInt(int64(base-1)).String())
	c.m.Fit(int(digitCount(x)+float64(width)) * 32)
	for digit := new(big.Int); x.Sign() > 0 || len(groups) < width; {
		c.m.Scan(x.BitLen())
		x, _ = new(big.Int).QuoRem(x, radix, digit)
		groups = append(groups, " "+strings.Repeat("0", size-len(digit.String()))+digit.String())
	}
	slices.Reverse(groups)
	return strings.Join(groups, "")
}
