package system

import (
	"bytes"
	"cmp"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

const factorUsage = `factor [NUMBER]...
Print the prime factors of each number, or of those on standard input.
`

func factor(p *proc.Proc) error {
	numbers := p.Options(factorUsage).Args
	for _, text := range numbers {
		printFactors(p, text)
	}
	if len(numbers) == 0 {
		p.EachInput(nil, func(in *proc.Input) {
			for line := range in.Lines('\n') {
				for text := range bytes.FieldsSeq(line) {
					printFactors(p, string(text))
				}
			}
		})
	}
	return nil
}

// trialLimit is where dividing by every number gives way to Pollard's method.
const trialLimit = 1 << 12

func printFactors(p *proc.Proc, text string) {
	const maxDigits = 600 // a test of a larger prime would hold the processor too long at a time
	digits := strings.TrimPrefix(strings.TrimLeft(text, " "), "+")
	if digits == "" || strings.Trim(digits, "0123456789") != "" {
		p.Warnf("%s is not a valid positive integer", quote.Curly(text))
		return
	} else if digits = cmp.Or(strings.TrimLeft(digits, "0"), "0"); len(digits) > maxDigits {
		p.Unsupported("a number of more than 600 digits")
	}
	p.Stdout.Print(digits, ":")
	if n, err := strconv.ParseUint(digits, 10, 63); err == nil {
		divisor := uint64(2)
		for ; divisor < trialLimit && divisor*divisor <= n; divisor += 1 + divisor&1 {
			for ; n%divisor == 0; n /= divisor {
				p.Stdout.Byte(' ')
				p.Stdout.Int(int64(divisor), 0)
			}
		}
		if p.Meter.Work(1 + int(divisor)/16); divisor*divisor > n {
			if n > 1 {
				p.Stdout.Byte(' ')
				p.Stdout.Int(int64(n), 0)
			}
			p.Stdout.Byte('\n')
			return
		}
		digits = strconv.FormatUint(n, 10)
	}
	n, _ := new(big.Int).SetString(digits, 10)
	primes := primeFactors(p.Meter, n)
	slices.SortFunc(primes, (*big.Int).Cmp)
	for _, prime := range primes {
		p.Stdout.Print(" ", prime.String())
	}
	p.Stdout.Byte('\n')
}

func primeFactors(m *proc.Meter, n *big.Int) (primes []*big.Int) {
	for pending := []*big.Int{n}; len(pending) > 0; {
		n, pending = pending[0], pending[1:]
		if m.Work(n.BitLen() * 64); n.ProbablyPrime(2) {
			primes = append(primes, n)
		} else {
			divisor := findDivisor(m, n)
			pending = append(pending, divisor, new(big.Int).Quo(n, divisor))
		}
	}
	return primes
}

// findDivisor is Pollard's rho method, for an n that is not prime.
func findDivisor(m *proc.Meter, n *big.Int) *big.Int {
	if n.Bit(0) == 0 {
		return big.NewInt(2)
	} else if root := new(big.Int).Sqrt(n); new(big.Int).Mul(root, root).Cmp(n) == 0 {
		return root
	}
	var gap, scratch, divisor big.Int
	for c := int64(1); ; c++ {
		x, mark, step, product := big.NewInt(2), big.NewInt(2), big.NewInt(c), big.NewInt(1)
		for i := 1; divisor.BitLen() <= 1; i++ {
			m.Work(len(n.Bits()) * 4)
			gap.QuoRem(scratch.Add(scratch.Mul(x, x), step), n, x)
			gap.QuoRem(scratch.Mul(product, gap.Sub(x, mark)), n, product)
			if i < 1024 || i%128 == 0 {
				divisor.GCD(nil, nil, product, n)
			}
			if i&(i-1) == 0 {
				mark.Set(x)
			}
		}
		if divisor.Cmp(n) != 0 {
			return &divisor
		}
		divisor.SetInt64(1)
	}
}
