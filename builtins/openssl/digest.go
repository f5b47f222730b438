package openssl

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/hmac"
	_ "crypto/md5" // these make crypto.Hash's New work
	"crypto/rsa"
	_ "crypto/sha1"
	_ "crypto/sha256"
	_ "crypto/sha512"
	"fmt"
	"strings"

	"github.com/vsh/vsh/proc"
)

func (c *call) digest() {
	c.parse(hashNames + " r hex binary hmac= sign= verify= signature= out=")
	kind := c.chosenHash(crypto.SHA256)
	names := c.operands
	if len(names) == 0 {
		names = []string{"-"}
	}
	var out []byte
	c.EachInput(names, func(in *proc.Input) {
		sum := c.sum(kind, in)
		switch {
		case in.Err != nil:
		case c.has("verify"):
			out = append(out, c.verifySignature(kind, sum)...)
		case c.has("sign"):
			if c.has("hex", "r") {
				c.Unsupported("dgst -sign with -hex or -r")
			}
			signature, err := c.privateKey(c.read(c.value("sign", ""))).Sign(nil, sum, kind)
			c.check(err)
			out = append(out, signature...)
		default:
			out = append(out, c.describeSum(kind, sum, in.Name)...)
		}
	})
	c.output(out)
}

func (c *call) sum(kind crypto.Hash, in *proc.Input) []byte {
	state := kind.New()
	if c.has("hmac") {
		state = hmac.New(kind.New, []byte(c.value("hmac", "")))
	}
	for !in.AtEnd() {
		state.Write(in.Chunk())
	}
	return state.Sum(nil)
}

func (c *call) describeSum(kind crypto.Hash, sum []byte, name string) string {
	label := strings.Replace(kind.String(), "SHA-", "SHA2-", 1)
	if kind == crypto.SHA1 || c.chosenHash(0) == 0 {
		label = strings.Replace(kind.String(), "-", "", 1)
	}
	if name == "-" {
		name = "stdin"
	} else if c.has("hmac") {
		label = "HMAC-" + label
	}
	switch {
	case c.last("binary", "hex").name == "binary":
		return string(sum)
	case c.has("r"):
		return fmt.Sprintf("%x *%s\n", sum, name)
	}
	return fmt.Sprintf("%s(%s)= %x\n", label, name, sum)
}

func (c *call) verifySignature(kind crypto.Hash, sum []byte) string {
	if !c.has("signature") {
		c.Fatalf("No signature to verify: use the -signature option")
	}
	signature := c.read(c.value("signature", ""))
	valid := false
	switch key := c.publicKey(c.read(c.value("verify", ""))).(type) {
	case *rsa.PublicKey:
		valid = rsa.VerifyPKCS1v15(key, kind, sum, signature) == nil
	case *ecdsa.PublicKey:
		valid = ecdsa.VerifyASN1(key, sum, signature)
	default:
		c.Unsupported("dgst -verify with such a key")
	}
	if !valid {
		c.Status = 1
		return "Verification failure\n"
	}
	return "Verified OK\n"
}
