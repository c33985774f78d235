package fabric

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Claims is what a token says of itself. It is not verified, so it serves only to label.
type Claims struct {
	Identity
	Expires time.Time // zero if the token does not say
	Opaque  bool      // the token names nobody, so its name is a digest of its text
}

// ReadToken finds whose quota a token spends. A refreshed JWT names the same identity.
func ReadToken(token string) Claims {
	_, rest, _ := strings.Cut(token, ".")
	encoded, _, _ := strings.Cut(rest, ".")
	payload, _ := base64.RawURLEncoding.DecodeString(strings.TrimRight(encoded, "=")) // what is not a JWT has no claims
	var c Claims
	gjson.ParseBytes(payload).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "tid":
			c.Tenant = label(value.Str)
		case "oid":
			c.Name = label(value.Str)
		case "exp":
			c.Expires = time.Unix(value.Int(), 0)
		}
		return true
	})
	c.Tenant = cmp.Or(c.Tenant, "default")
	if c.Name == "" {
		c.Name = "token-" + digest(token)
		c.Opaque = true
	}
	return c
}

// label shortens a long claim to its digest. It copies a short one, so that the token can be freed.
func label(claim string) string {
	const longest = 200
	if len(claim) > longest {
		return digest(claim)
	}
	return strings.Clone(claim)
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// PlaceholderToken returns an unsigned JWT that names an identity and grants nothing.
func PlaceholderToken(who Identity) string {
	claims := must(json.Marshal(struct {
		Tenant string `json:"tid"`
		Object string `json:"oid"`
	}{who.Tenant, who.Name}))
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"none","typ":"JWT"}`)) + "." + encode(claims) + ".placeholder"
}
