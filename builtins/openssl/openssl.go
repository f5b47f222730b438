// Package openssl is the everyday part of OpenSSL 3.0's command, on Go's cryptography.
//
// Keys and salts come from the shell's randomness, so under a seed they repeat, and are no secret.
package openssl

import (
	"crypto"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/proc"
)

const usage = `openssl COMMAND [OPTION]...
Hash, encode, encrypt, and make keys and self-signed certificates. Most commands take -in FILE and -out FILE. All else is refused.

dgst [-md5 | -sha1 | -sha224 | -sha256 | -sha384 | -sha512] [-r | -binary] [-hmac KEY | -sign KEY | -verify KEY -signature FILE] [FILE]...
rand [-hex | -base64] COUNT
base64 [-d] [-A]
enc [-aes-BITS-cbc | -aes-BITS-ctr] [-d] [-a [-A]] [-k WORD | -pass SOURCE | -K HEX -iv HEX] [-pbkdf2] [-iter N] [-md NAME] [-nosalt]
genrsa [BITS], genpkey -algorithm RSA|EC|ED25519 [-pkeyopt OPTION], ecparam -name CURVE -genkey, pkey [-pubout], rsa [-pubout]
req -x509 -subj NAME [-newkey KIND -nodes -keyout FILE | -key FILE] [-days N] [-addext subjectAltName=...]
x509 [-noout] [-subject] [-issuer] [-dates] [-serial] [-fingerprint] [-pubkey] [-ext subjectAltName] [-checkend SECONDS]
verify [-CAfile FILE] FILE...
version
`

// Command is openssl.
func Command(p *proc.Proc) error {
	p.AnswerHelp(usage)
	if len(p.Args) < 2 || p.Args[1] == "help" {
		p.Stdout.Print(usage)
		return nil
	}
	c := &call{Proc: p, name: p.Args[1], words: p.Args[2:]}
	if hashNamed(c.name) != 0 { // openssl sha256 is openssl dgst -sha256
		c.name, c.words = "dgst", append([]string{"-" + c.name}, c.words...)
	} else if strings.HasPrefix(c.name, "aes-") {
		c.name, c.words = "enc", append([]string{"-" + c.name}, c.words...)
	} else if c.name == "base64" {
		c.name, c.words = "enc", append([]string{"-a"}, c.words...)
	}
	run := map[string]func(){
		"dgst": c.digest, "rand": c.random, "enc": c.encode, "version": c.version,
		"genrsa": c.generateRSA, "genpkey": c.generateKey, "ecparam": c.generateEC, "pkey": c.convertKey, "rsa": c.convertKey,
		"req": c.selfSign, "x509": c.showCertificate, "verify": c.verify,
	}[c.name]
	if run == nil {
		p.Unsupported(c.name)
	}
	run()
	return nil
}

// A call is one of openssl's commands. Its methods end the process on an error.
type call struct {
	*proc.Proc
	name     string
	words    []string
	options  []option // in order
	operands []string
}

type option struct{ name, value string }

// parse reads the options, which are words after one or two dashes. Those that take a value are declared with an =.
func (c *call) parse(declared string) {
	known := strings.Fields(declared)
	words := c.words
	for len(words) > 0 && len(words[0]) > 1 && words[0][0] == '-' {
		name, value, attached := strings.Cut(strings.TrimLeft(words[0], "-"), "=")
		words = words[1:]
		takesValue := slices.Contains(known, name+"=")
		if name == "" {
			break
		}
		if !takesValue && !slices.Contains(known, name) {
			c.Unsupported(c.name + " -" + name)
		}
		if takesValue && !attached {
			if len(words) == 0 {
				c.Fatalf("%s: Option -%s needs a value", c.name, name)
			}
			value, words = words[0], words[1:]
		}
		c.options = append(c.options, option{name, value})
	}
	c.operands = words
}

// parseAll is parse for a command that has no operands.
func (c *call) parseAll(declared string) {
	c.parse(declared)
	if len(c.operands) > 0 {
		c.Fatalf("%s: Extra option: \"%s\"", c.name, c.operands[0])
	}
}

// last returns the last of the named options, which has no name if there is none.
func (c *call) last(names ...string) option {
	for _, o := range slices.Backward(c.options) {
		if slices.Contains(names, o.name) {
			return o
		}
	}
	return option{}
}

func (c *call) has(names ...string) bool { return c.last(names...).name != "" }

func (c *call) value(name, fallback string) string {
	if !c.has(name) {
		return fallback
	}
	return c.last(name).value
}

func (c *call) number(text string, least, most int) int {
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		c.Fatalf("%s: \"%s\" is not a number from %d to %d", c.name, text, least, most)
	}
	return n
}

func (c *call) check(err error) {
	if err != nil {
		c.Fatalf("%s: %v", c.name, err)
	}
}

func (c *call) read(name string) []byte {
	text, err := c.ReadFile(name)
	if err != nil {
		c.Fatalf("Can't open \"%s\" for reading, %v", name, err)
	}
	const copies = 5 // as it is decoded, transformed and encoded
	c.Meter.Fit(budget.Times(len(text), copies))
	return []byte(text)
}

func (c *call) input() []byte { return c.read(c.value("in", "-")) }

func (c *call) write(name string, data []byte, mode os.FileMode) {
	if name == "-" {
		c.Stdout.Put(data)
		return
	}
	file, err := c.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		c.Fatalf("Can't open \"%s\" for writing, %v", name, err)
	}
	_, err = file.Write(data)
	c.check(err)
	c.check(file.Close())
}

func (c *call) output(data []byte) { c.write(c.value("out", "-"), data, 0o666) }

func (c *call) randomBytes(n int) []byte {
	c.Meter.Fit(budget.Times(n, 4))
	c.Meter.Scan(n)
	data := make([]byte, n)
	c.Random(data)
	return data
}

func (c *call) version() {
	c.parseAll("")
	c.Stdout.Println("OpenSSL 3.0.0, as vsh ", proc.Version, " provides it")
}

func (c *call) random() {
	c.parse("hex base64 out=")
	if len(c.operands) != 1 {
		c.Fatalf("rand: give the number of bytes, after the options")
	}
	data := c.randomBytes(c.number(c.operands[0], 1, 1<<31-1))
	switch c.last("hex", "base64").name {
	case "hex":
		data = append(hex.AppendEncode(nil, data), '\n')
	case "base64":
		data = inBase64Lines(data)
	}
	c.output(data)
}

func inBase64Lines(data []byte) (text []byte) {
	const bytesInLine = 48
	for line := range slices.Chunk(data, bytesInLine) {
		text = append(base64.StdEncoding.AppendEncode(text, line), '\n')
	}
	return text
}

const hashNames = "md5 sha1 sha224 sha256 sha384 sha512"

// hashNamed returns 0 for a name that is not among hashNames.
func hashNamed(name string) crypto.Hash {
	return map[string]crypto.Hash{"md5": crypto.MD5, "sha1": crypto.SHA1, "sha224": crypto.SHA224,
		"sha256": crypto.SHA256, "sha384": crypto.SHA384, "sha512": crypto.SHA512}[strings.ToLower(name)]
}

// chosenHash returns the one that an option names.
func (c *call) chosenHash(fallback crypto.Hash) crypto.Hash {
	if chosen := hashNamed(c.last(strings.Fields(hashNames)...).name); chosen != 0 {
		return chosen
	}
	return fallback
}

func hexPairs(data []byte) string { return strings.ReplaceAll(fmt.Sprintf("% X", data), " ", ":") }
