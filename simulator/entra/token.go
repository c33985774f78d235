package entra

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"tensile/fabric"
	"tensile/internal/guid"
)

const (
	maxFormBytes = 64 << 10
	tokenLife    = time.Hour

	// powerBIAudience is the audience of a token for Fabric too.
	powerBIAudience = "https://analysis.windows.net/powerbi/api"

	onlyClientCredentials = "The tensile simulator signs in only service principals, " +
		"with the grant client_credentials and any secret."
)

// A Grant says whom a token names, and what it is for.
type Grant struct {
	Tenant   string // an id or a domain
	Client   string
	Resource string // such as https://api.fabric.microsoft.com
	Life     time.Duration
}

type claims struct {
	jwt.RegisteredClaims
	Audience string `json:"aud"` // Entra writes one, not a list
	Tenant   string `json:"tid"`
	Object   string `json:"oid"`
	Client   string `json:"appid"`
	Kind     string `json:"idtyp"`
}

// Token signs a token. Every token of one tenant and client names the same identity.
func (i *Issuer) Token(g Grant) (string, error) {
	tenant := strings.ToLower(g.Tenant)
	if !guid.Valid(tenant) {
		tenant = idOf(tenant)
	}
	audience := strings.TrimSuffix(g.Resource, "/")
	if audience == "https://"+fabric.Host {
		audience = powerBIAudience
	}
	object := idOf(tenant + "/" + strings.ToLower(g.Client))
	now := time.Now()
	token := jwt.NewWithClaims(jwt.SigningMethodRS256, claims{
		Issuer:    origin + "/" + tenant + "/v2.0",
		Subject:   object,
		IssuedAt:  jwt.NewNumericDate(now),
		ExpiresAt: jwt.NewNumericDate(now.Add(g.Life)),
		Audience:  audience,
		Tenant:    tenant,
		Object:    object,
		Client:    g.Client,
		Kind:      "app",
	})
	token.Header["kid"] = i.keyID
	return token.SignedString(i.key)
}

func idOf(name string) string { return guid.Named(guid.URLSpace, name).String() }

func (i *Issuer) serveToken(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	if r.ParseForm() != nil {
		refuse(w, "invalid_request", "The body is not a form of at most 64 KiB.")
		return
	}
	user, _, _ := r.BasicAuth()
	grant := Grant{
		Tenant:   r.PathValue("tenant"),
		Client:   cmp.Or(r.PostForm.Get("client_id"), user),
		Resource: cmp.Or(resourceIn(r.PostForm.Get("scope")), r.PostForm.Get("resource")),
		Life:     tokenLife,
	}
	switch {
	case r.PostForm.Get("grant_type") != "client_credentials":
		refuse(w, "unsupported_grant_type", onlyClientCredentials)
	case grant.Client == "":
		refuse(w, "invalid_request", "The form needs a client_id.")
	case grant.Resource == "":
		refuse(w, "invalid_scope", "The form needs a scope such as https://"+fabric.Host+"/.default.")
	default:
		i.grant(w, grant)
	}
}

func (i *Issuer) grant(w http.ResponseWriter, g Grant) {
	token, err := i.Token(g)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	reply(w, http.StatusOK, struct {
		Type    string `json:"token_type"`
		Seconds int    `json:"expires_in"`
		Token   string `json:"access_token"`
	}{"Bearer", int(g.Life.Seconds()), token})
}

// resourceIn finds the resource in a list of scopes, to which clients add openid and the like.
func resourceIn(scopes string) string {
	for scope := range strings.FieldsSeq(scopes) {
		if resource, ok := strings.CutSuffix(scope, "/.default"); ok {
			return resource
		}
	}
	return ""
}
