package openssl

import (
	"bytes"
	"crypto"
	"crypto/aes"
	"crypto/cipher"
	"crypto/pbkdf2"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"slices"
	"strconv"
	"strings"
)

const (
	cipherNames = "aes-128-cbc aes-192-cbc aes-256-cbc aes-128-ctr aes-192-ctr aes-256-ctr aes128 aes192 aes256"
	saltMark    = "Salted__"
	saltSize    = 8
)

func (c *call) encode() {
	c.parseAll(cipherNames + " e d a base64 A in= out= k= pass= K= iv= pbkdf2 iter= md= salt nosalt")
	decrypts := c.last("e", "d").name == "d"
	armoured := c.has("a", "base64")
	data := c.input()
	if decrypts && armoured {
		var err error
		data, err = base64.StdEncoding.AppendDecode(nil, bytes.Join(bytes.Fields(data), nil))
		c.check(err)
	}
	if name := c.last(strings.Fields(cipherNames)...).name; name != "" {
		data = c.crypt(name, data, decrypts)
	}
	switch {
	case decrypts || !armoured:
	case c.has("A"):
		data = base64.StdEncoding.AppendEncode(nil, data)
	default:
		data = inBase64Lines(data)
	}
	c.output(data)
}

func (c *call) crypt(name string, data []byte, decrypts bool) []byte {
	bits, _ := strconv.Atoi(strings.TrimLeft(name, "aes-")[:3])
	var header, salt []byte
	usesPassword := c.has("k", "pass")
	if usesPassword && c.last("salt", "nosalt").name != "nosalt" {
		if !decrypts {
			salt = c.randomBytes(saltSize)
			header = append([]byte(saltMark), salt...)
		} else if rest, marked := bytes.CutPrefix(data, []byte(saltMark)); marked && len(rest) >= saltSize {
			salt, data = rest[:saltSize], rest[saltSize:]
		} else {
			c.Fatalf("bad magic number")
		}
	}
	key, iv := c.keyAndIV(bits/8, salt, usesPassword)
	block, err := aes.NewCipher(key)
	c.check(err)
	c.Meter.Scan(len(data))
	switch {
	case strings.HasSuffix(name, "ctr"):
		cipher.NewCTR(block, iv).XORKeyStream(data, data)
	case decrypts:
		data = c.decryptBlocks(cipher.NewCBCDecrypter(block, iv), data)
	default:
		padding := aes.BlockSize - len(data)%aes.BlockSize
		data = append(data, bytes.Repeat([]byte{byte(padding)}, padding)...)
		cipher.NewCBCEncrypter(block, iv).CryptBlocks(data, data)
	}
	return append(header, data...)
}

func (c *call) decryptBlocks(mode cipher.BlockMode, data []byte) []byte {
	if len(data) == 0 || len(data)%aes.BlockSize != 0 {
		c.Fatalf("bad decrypt: wrong final block length")
	}
	mode.CryptBlocks(data, data)
	padding := data[len(data)-1]
	plain, padded := bytes.CutSuffix(data, bytes.Repeat([]byte{padding}, int(padding)))
	if !padded || padding == 0 || padding > aes.BlockSize {
		c.Fatalf("bad decrypt")
	}
	return plain
}

func (c *call) keyAndIV(keySize int, salt []byte, usesPassword bool) (key, iv []byte) {
	if usesPassword {
		derived := c.derive(c.password(), salt, keySize+aes.BlockSize)
		key, iv = derived[:keySize], derived[keySize:]
	} else if !c.has("K") || !c.has("iv") {
		c.Fatalf("enc: there is no terminal to ask for a password at; give -pass, or -K and -iv")
	}
	given := func(name string, size int, derived []byte) []byte {
		if !c.has(name) {
			return derived
		}
		data, err := hex.DecodeString(c.value(name, ""))
		if err != nil || len(data) != size {
			c.Fatalf("enc: -%s must be %d hexadecimal digits", name, 2*size)
		}
		return data
	}
	return given("K", keySize, key), given("iv", aes.BlockSize, iv)
}

func (c *call) password() string {
	if c.has("k") {
		return c.value("k", "")
	}
	switch kind, rest, _ := strings.Cut(c.value("pass", ""), ":"); kind {
	case "pass":
		return rest
	case "env":
		password, set := c.LookupEnv(rest)
		if !set {
			c.Fatalf("No environment variable %s", rest)
		}
		return password
	case "stdin":
		if !c.has("in") {
			c.Unsupported("enc -pass stdin without -in")
		}
		rest = "-"
		fallthrough
	case "file":
		line, _, _ := bytes.Cut(c.read(rest), []byte("\n"))
		return string(line)
	default:
		c.Unsupported("enc -pass " + kind)
		return ""
	}
}

func (c *call) derive(password string, salt []byte, size int) []byte {
	kind := crypto.SHA256
	if c.has("md") {
		kind = hashNamed(c.value("md", ""))
	}
	if kind == 0 {
		c.Unsupported("enc -md " + c.value("md", ""))
	}
	if c.has("pbkdf2", "iter") {
		newHash := func() hash.Hash { return meteredHash{kind.New(), c} }
		derived, err := pbkdf2.Key(newHash, password, salt, c.number(c.value("iter", "10000"), 1, 1<<31-1), size)
		c.check(err)
		return derived
	}
	_, _ = c.Stderr.WriteString("*** WARNING : deprecated key derivation used.\nUsing -iter or -pbkdf2 would be better.\n")
	var derived, previous []byte
	for len(derived) < size { // as EVP_BytesToKey does
		state := kind.New()
		state.Write(slices.Concat(previous, []byte(password), salt))
		previous = state.Sum(nil)
		derived = append(derived, previous...)
	}
	return derived[:size]
}

// A meteredHash lets a limit or a kill end a derivation of very many rounds.
type meteredHash struct {
	hash.Hash
	c *call
}

func (h meteredHash) Sum(prefix []byte) []byte {
	h.c.Meter.Work(4)
	return h.Hash.Sum(prefix)
}
