package jq

import (
	"math"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
)

func (e *Machine) mathNative(name string) native {
	test := func(f func(float64) bool) native {
		return plain(func(v Value) Value {
			x, ok := toFloat(v)
			return ok && f(x)
		})
	}
	switch name {
	case "nan/0":
		return plain(func(Value) Value { return math.NaN() })
	case "infinite/0":
		return plain(func(Value) Value { return math.Inf(1) })
	case "isnan/0":
		return test(math.IsNaN)
	case "isinfinite/0":
		return test(func(x float64) bool { return math.IsInf(x, 0) })
	case "isnormal/0":
		return test(func(x float64) bool { return math.Abs(x) >= 0x1p-1022 && !math.IsInf(x, 0) })
	case "frexp/0":
		return e.numeric(func(x [3]float64) Value {
			fraction, exponent := math.Frexp(x[0])
			return e.Array(fraction, float64(exponent))
		})
	case "modf/0":
		return e.numeric(func(x [3]float64) Value {
			whole, fraction := math.Modf(x[0])
			return e.Array(fraction, whole)
		})
	case "lgamma_r/0":
		return e.numeric(func(x [3]float64) Value {
			logarithm, sign := math.Lgamma(x[0])
			return e.Array(logarithm, float64(sign))
		})
	case "fma/3":
		return e.numeric(func(x [3]float64) Value { return math.FMA(x[0], x[1], x[2]) })
	}
	if f := ofOneNumber(strings.TrimSuffix(name, "/0")); f != nil {
		return e.numeric(func(x [3]float64) Value { return f(x[0]) })
	}
	if f := e.ofTwoNumbers(strings.TrimSuffix(name, "/2")); f != nil {
		return e.numeric(func(x [3]float64) Value { return f(x[0], x[1]) })
	}
	return nil
}

// numeric makes a native of a function of the arguments, or of the input if there are none.
func (e *Machine) numeric(f func([3]float64) Value) native {
	return func(v Value, args []Value) (Value, error) {
		var x [3]float64
		for i := range max(1, len(args)) {
			if len(args) > 0 {
				v = args[len(args)-1-i]
			}
			var ok bool
			if x[i], ok = toFloat(v); !ok {
				return nil, e.typeError(v, "number required")
			}
		}
		return f(x), nil
	}
}

func ofOneNumber(name string) func(float64) float64 {
	for _, f := range [...]struct {
		name string
		f    func(float64) float64
	}{
		{"acos", math.Acos}, {"acosh", math.Acosh}, {"asin", math.Asin}, {"asinh", math.Asinh}, {"atan", math.Atan},
		{"atanh", math.Atanh}, {"cbrt", math.Cbrt}, {"ceil", math.Ceil}, {"cos", cos}, {"cosh", math.Cosh},
		{"erf", math.Erf}, {"erfc", math.Erfc}, {"exp", exp}, {"exp10", exp10}, {"pow10", exp10}, {"exp2", exp2},
		{"expm1", math.Expm1}, {"fabs", math.Abs}, {"floor", math.Floor}, {"gamma", logGamma}, {"lgamma", logGamma},
		{"j0", math.J0}, {"j1", math.J1}, {"log", naturalLog}, {"log10", log10}, {"log1p", math.Log1p}, {"log2", log2},
		{"logb", math.Logb}, {"nearbyint", math.RoundToEven}, {"rint", math.RoundToEven}, {"round", math.Round},
		{"significand", significand}, {"sin", sin}, {"sinh", math.Sinh}, {"sqrt", math.Sqrt}, {"tan", tan},
		{"tanh", math.Tanh}, {"tgamma", math.Gamma}, {"trunc", math.Trunc}, {"y0", math.Y0}, {"y1", math.Y1},
	} {
		if f.name == name {
			return f.f
		}
	}
	return nil
}

func (e *Machine) ofTwoNumbers(name string) func(x, y float64) float64 {
	switch name {
	case "pow":
		return pow
	case "atan2":
		return math.Atan2
	case "copysign":
		return math.Copysign
	case "drem", "remainder":
		return math.Remainder
	case "fdim":
		return math.Dim
	case "fmod":
		return math.Mod
	case "hypot":
		return math.Hypot
	case "nextafter", "nexttoward":
		return math.Nextafter
	case "ldexp", "scalb", "scalbln":
		return func(x, y float64) float64 { return math.Ldexp(x, toInt(y)) }
	case "fmax", "fmin":
		return func(x, y float64) float64 {
			if x != x || y == y && x < y == (name == "fmax") {
				return y
			}
			return x
		}
	case "jn", "yn":
		return func(order, x float64) float64 {
			const maxOrder = 1 << 22 // these take a step for each, and cannot be stopped midway
			if math.Abs(order) > maxOrder {
				panic(&budget.Breach{Limit: budget.Steps, Max: maxOrder})
			}
			e.m.Work(max(0, toInt(math.Abs(order))))
			if name == "jn" {
				return math.Jn(toInt(order), x)
			}
			return math.Yn(toInt(order), x)
		}
	}
	return nil
}

func logGamma(x float64) float64 {
	y, _ := math.Lgamma(x)
	return y
}

func significand(x float64) float64 {
	fraction, _ := math.Frexp(x)
	return 2 * fraction
}
