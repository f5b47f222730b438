package openssl

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rsa"
	"crypto/x509"
	"encoding/asn1"
	"encoding/pem"
	"math/big"
	"strings"
)

// Go's GenerateKey functions take only the host's randomness, and cannot be interrupted. So keys
// are made here, from the shell's.

const (
	defaultBits = "2048"
	mostBits    = 8192
	secretMode  = 0o600
)

func (c *call) newRSAKey(bitsText string) crypto.Signer {
	const exponent = 65537
	bits := c.number(bitsText, 1024, mostBits)
	if bits%16 != 0 {
		c.Unsupported("an RSA key whose size is no multiple of 16")
	}
	one := big.NewInt(1)
	for {
		p, q := c.newPrime(bits/2), c.newPrime(bits/2)
		totient := new(big.Int).Mul(new(big.Int).Sub(p, one), new(big.Int).Sub(q, one))
		key := &rsa.PrivateKey{
			PublicKey: rsa.PublicKey{N: new(big.Int).Mul(p, q), E: exponent},
			D:         new(big.Int).ModInverse(big.NewInt(exponent), totient),
			Primes:    []*big.Int{p, q},
		}
		if key.D == nil {
			continue
		}
		key.Precompute()
		if key.Validate() == nil {
			return key
		}
	}
}

// newPrime sets the top two bits, so that the product of two has all of its bits.
func (c *call) newPrime(bits int) *big.Int {
	const rounds = 8 // of Miller-Rabin, beside the Baillie-PSW test
	for {
		c.Meter.Work(bits)
		data := c.randomBytes(bits / 8)
		data[0] |= 0b1100_0000
		data[len(data)-1] |= 1
		if candidate := new(big.Int).SetBytes(data); candidate.ProbablyPrime(rounds) {
			return candidate
		}
	}
}

func (c *call) curve(name string) (elliptic.Curve, asn1.ObjectIdentifier) {
	switch name {
	case "prime256v1", "secp256r1", "P-256":
		return elliptic.P256(), asn1.ObjectIdentifier{1, 2, 840, 10045, 3, 1, 7}
	case "secp384r1", "P-384":
		return elliptic.P384(), asn1.ObjectIdentifier{1, 3, 132, 0, 34}
	case "secp521r1", "P-521":
		return elliptic.P521(), asn1.ObjectIdentifier{1, 3, 132, 0, 35}
	case "":
		c.Fatalf("%s: name a curve, such as prime256v1", c.name)
	}
	c.Unsupported("the curve " + name)
	return nil, nil
}

func (c *call) newECKey(curveName string) *ecdsa.PrivateKey {
	curve, _ := c.curve(curveName)
	bits := curve.Params().N.BitLen()
	for {
		data := c.randomBytes((bits + 7) / 8)
		data[0] >>= 8*len(data) - bits
		if key, err := ecdsa.ParseRawPrivateKey(curve, data); err == nil {
			return key
		}
	}
}

// newKey makes a key of a kind such as RSA, rsa:4096 or ec, as -pkeyopt describes it.
func (c *call) newKey(kind string) crypto.Signer {
	algorithm, bits, sized := strings.Cut(strings.ToLower(kind), ":")
	if !sized {
		bits = defaultBits
	}
	curve := ""
	for _, o := range c.options {
		switch name, value, _ := strings.Cut(o.value, ":"); {
		case o.name != "pkeyopt", o.value == "ec_param_enc:named_curve":
		case name == "rsa_keygen_bits":
			bits = value
		case name == "ec_paramgen_curve":
			curve = value
		default:
			c.Unsupported("-pkeyopt " + name)
		}
	}
	switch {
	case algorithm == "rsa":
		return c.newRSAKey(bits)
	case algorithm == "ec" && !sized:
		return c.newECKey(curve)
	case algorithm == "ed25519":
		return ed25519.NewKeyFromSeed(c.randomBytes(ed25519.SeedSize))
	}
	c.Unsupported("a key of the kind '" + kind + "'")
	return nil
}

// armour takes what a function of package x509 returns.
func (c *call) armour(label string) func([]byte, error) []byte {
	return func(der []byte, err error) []byte {
		c.check(err)
		return pem.EncodeToMemory(&pem.Block{Type: label, Bytes: der})
	}
}

func (c *call) writeKey(name string, key crypto.Signer) {
	c.write(name, c.armour("PRIVATE KEY")(x509.MarshalPKCS8PrivateKey(key)), secretMode)
}

func (c *call) generateRSA() {
	c.parse("out= F4 f4")
	bits := append(c.operands, defaultBits)[0]
	if len(c.operands) > 1 {
		c.Fatalf("genrsa: the size must come after the options")
	}
	c.writeKey(c.value("out", "-"), c.newRSAKey(bits))
}

func (c *call) generateKey() {
	c.parseAll("algorithm= pkeyopt= out= quiet")
	c.writeKey(c.value("out", "-"), c.newKey(c.value("algorithm", "")))
}

func (c *call) generateEC() {
	c.parseAll("name= genkey noout out=")
	var text []byte
	_, id := c.curve(c.value("name", ""))
	if !c.has("noout") {
		text = c.armour("EC PARAMETERS")(asn1.Marshal(id))
	}
	if c.has("genkey") {
		text = append(text, c.armour("EC PRIVATE KEY")(x509.MarshalECPrivateKey(c.newECKey(c.value("name", ""))))...)
	}
	c.write(c.value("out", "-"), text, secretMode)
}

func (c *call) convertKey() {
	c.parseAll("in= out= pubout")
	key := c.privateKey(c.input())
	if c.has("pubout") {
		c.output(c.armour("PUBLIC KEY")(x509.MarshalPKIXPublicKey(key.Public())))
	} else {
		c.writeKey(c.value("out", "-"), key)
	}
}

// blocks returns the content of each PEM block that has the label. Nothing larger than a usual key or
// certificate is read, as one operation on it could not be interrupted.
func (c *call) blocks(text []byte, label string) (found [][]byte) {
	const mostBytes = 16 << 10
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		c.Meter.Work(100)
		if strings.HasPrefix(block.Type, "ENCRYPTED") || block.Headers["Proc-Type"] != "" {
			c.Unsupported("an encrypted key")
		}
		if block.Type == label && len(block.Bytes) <= mostBytes {
			found = append(found, block.Bytes)
		}
	}
	return found
}

func (c *call) checkSize(key crypto.PublicKey) {
	if key, ok := key.(*rsa.PublicKey); ok && key.N.BitLen() > mostBits {
		c.Unsupported("an RSA key of more than 8192 bits")
	}
}

func (c *call) privateKey(text []byte) crypto.Signer {
	var key any
	var err error
	if found := c.blocks(text, "PRIVATE KEY"); found != nil {
		key, err = x509.ParsePKCS8PrivateKey(found[0])
	} else if found := c.blocks(text, "RSA PRIVATE KEY"); found != nil {
		key, err = x509.ParsePKCS1PrivateKey(found[0])
	} else if found := c.blocks(text, "EC PRIVATE KEY"); found != nil {
		key, err = x509.ParseECPrivateKey(found[0])
	}
	c.check(err)
	signer, ok := key.(crypto.Signer)
	if !ok {
		c.Fatalf("Could not read private key")
	}
	c.checkSize(signer.Public())
	return signer
}

func (c *call) publicKey(text []byte) crypto.PublicKey {
	found := c.blocks(text, "PUBLIC KEY")
	if found == nil {
		c.Fatalf("Could not read public key")
	}
	key, err := x509.ParsePKIXPublicKey(found[0])
	c.check(err)
	c.checkSize(key)
	return key
}
