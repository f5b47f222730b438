package awk

// A generator gives gawk's numbers for a seed: an additive feedback generator of degree 63,
// whose output is shuffled.
type generator struct {
	seed     float64
	state    [63]uint32
	position int
	shuffle  [512]uint32
	last     uint32
}

func (in *interp) generator() *generator {
	if in.random == nil {
		in.random = new(generator)
		in.random.reseed(1)
	}
	return in.random
}

func (g *generator) reseed(seed float64) {
	g.seed, g.position, g.state[0] = seed, 0, uint32(int64(seed))
	for i := 1; i < len(g.state); i++ {
		x := int32(g.state[i-1])
		if x == 0 {
			x = 123459876
		}
		if x = 16807*(x%127773) - 2836*(x/127773); x < 0 {
			x += 0x7fffffff
		}
		g.state[i] = uint32(x)
	}
	for i := range g.shuffle {
		g.shuffle[i] = g.step()
	}
	g.last = g.step()
	for range 10 * len(g.state) {
		g.next()
	}
}

func (g *generator) step() uint32 {
	front := (g.position + 1) % len(g.state)
	g.state[front] += g.state[g.position]
	g.position = front
	return g.state[front] >> 1
}

func (g *generator) next() float64 {
	slot := &g.shuffle[int(g.last)%len(g.shuffle)]
	g.last, *slot = *slot, g.step()
	return float64(g.last)
}

func (g *generator) fraction() float64 {
	for {
		if f := 0.5 + (g.next()/(1<<31)+g.next())/(1<<31) - 0.5; f < 1 {
			return f
		}
	}
}
