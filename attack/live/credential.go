package live

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"tensile/fabric"
	"tensile/internal/input"
	"tensile/internal/words"
)

// Auth is a way to sign in.
type Auth string

// The ways to sign in, by the names that plans and the --auth flag use.
const (
	AzureCLI         Auth = "azure-cli"
	ServicePrincipal Auth = "service-principal"
	WorkloadIdentity Auth = "workload-identity"
	ManagedIdentity  Auth = "managed-identity"
	Token            Auth = "token"
)

// An Identity says how someone signs in. It names where a secret is kept, and never holds one.
type Identity struct {
	Auth            Auth
	Tenant          string
	ClientID        string
	SecretEnv       string // the variable with the client secret, or the certificate's password
	SecretFile      string // a file with the same
	CertificateFile string // PEM or PKCS#12, with the key
	TokenEnv        string // the variable with an access token
}

// FromEnvironment returns the identity that --auth stands for. What the plan does not say of it comes
// from the variables that Azure's own tools read.
func FromEnvironment(auth Auth, stated Identity) Identity {
	identity := Identity{Auth: auth, Tenant: stated.Tenant, ClientID: stated.ClientID}
	switch auth {
	case ServicePrincipal:
		identity.Tenant = cmp.Or(stated.Tenant, os.Getenv("AZURE_TENANT_ID"))
		identity.ClientID = cmp.Or(stated.ClientID, os.Getenv("AZURE_CLIENT_ID"))
		identity.SecretEnv = "AZURE_CLIENT_SECRET"
	case ManagedIdentity:
		identity.ClientID = cmp.Or(stated.ClientID, os.Getenv("AZURE_CLIENT_ID"))
	case Token:
		identity.TokenEnv = "FABRIC_TOKEN"
	default:
	}
	return identity
}

// A credential is one way to sign in, and the secret that it holds.
type credential struct {
	azcore.TokenCredential
	secret string
}

// newCredential builds just the one that the identity names. A chain of guesses could sign in as someone else.
func newCredential(identity Identity, trust *tls.Config) (c credential, err error) {
	options := azcore.ClientOptions{Transport: &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: trust},
		// A redirect would carry the secret to wherever it points.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	isOwnAuthority := os.Getenv("AZURE_AUTHORITY_HOST") != "" // which Microsoft's directory need not know
	if c.secret, err = secretOf(identity); err != nil {
		return c, err
	}
	switch identity.Auth {
	case AzureCLI:
		c.TokenCredential, err = azidentity.NewAzureCLICredential(&azidentity.AzureCLICredentialOptions{TenantID: identity.Tenant})
	case ServicePrincipal:
		c.TokenCredential, err = servicePrincipal(identity, c.secret, options, isOwnAuthority)
	case WorkloadIdentity:
		c.TokenCredential, err = azidentity.NewWorkloadIdentityCredential(&azidentity.WorkloadIdentityCredentialOptions{
			ClientOptions: options, TenantID: identity.Tenant, ClientID: identity.ClientID, DisableInstanceDiscovery: isOwnAuthority,
		})
	case ManagedIdentity:
		managed := &azidentity.ManagedIdentityCredentialOptions{}
		if identity.ClientID != "" {
			managed.ID = azidentity.ClientID(identity.ClientID)
		}
		c.TokenCredential, err = azidentity.NewManagedIdentityCredential(managed)
	case Token:
		c.secret = strings.TrimSpace(strings.TrimPrefix(c.secret, "Bearer "))
		if c.TokenCredential = fixedToken(c.secret); identity.TokenEnv == "" {
			err = input.Errorf("it needs token_env, the environment variable that holds the token")
		}
	default:
		err = input.Errorf("nothing says how it signs in; pass --auth azure-cli, or give it an auth under identities")
	}
	return c, err
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w{0,63}$`)

func secretOf(identity Identity) (string, error) {
	if identity.SecretFile != "" {
		text, err := input.ReadFile(identity.SecretFile, maxCredentialFile)
		return strings.TrimSpace(string(text)), err
	}
	name := cmp.Or(identity.TokenEnv, identity.SecretEnv)
	secret := strings.TrimSpace(os.Getenv(name))
	switch {
	case name != "" && !variableName.MatchString(name):
		return "", input.Errorf("secret_env and token_env take the name of an environment variable, never the secret itself")
	case name != "" && secret == "":
		return "", fmt.Errorf("the environment variable %s is not set", name)
	}
	return secret, nil
}

func servicePrincipal(identity Identity, secret string, options azcore.ClientOptions, isOwnAuthority bool) (azcore.TokenCredential, error) {
	switch {
	case identity.Tenant == "" || identity.ClientID == "":
		return nil, input.Errorf("a service principal needs tenant and client_id, which --auth takes from AZURE_TENANT_ID and AZURE_CLIENT_ID")
	case identity.CertificateFile == "" && secret == "":
		return nil, input.Errorf("a service principal needs secret_env, secret_file or certificate_file")
	case identity.CertificateFile == "":
		return azidentity.NewClientSecretCredential(identity.Tenant, identity.ClientID, secret,
			&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: isOwnAuthority})
	}
	data, err := input.ReadFile(identity.CertificateFile, maxCredentialFile)
	if err != nil {
		return nil, err
	}
	certificates, key, err := azidentity.ParseCertificates(data, []byte(secret))
	if err != nil {
		return nil, input.Place{File: identity.CertificateFile}.Errorf("cannot read a certificate and its key from it: %v", err)
	}
	return azidentity.NewClientCertificateCredential(identity.Tenant, identity.ClientID, certificates, key,
		&azidentity.ClientCertificateCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: isOwnAuthority})
}

// A fixedToken cannot be renewed.
type fixedToken string

func (t fixedToken) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	if strings.ContainsFunc(string(t), func(r rune) bool { return r <= ' ' || r > '~' }) {
		return azcore.AccessToken{}, errors.New("the token holds spaces or line breaks")
	}
	return azcore.AccessToken{Token: string(t), ExpiresOn: cmp.Or(fabric.ReadToken(string(t)).Expires, time.Now().Add(input.Longest))}, nil
}

var (
	tokenPattern  = regexp.MustCompile(`eyJ[\w-]*(\.[\w-]*)*|[\w.~+/=-]{60,}`)
	reasonPattern = regexp.MustCompile(`AADSTS\d+:[^"\\\n]*`)
)

// explain words a failure to sign in, without any secret or token that the other side has echoed.
func (c credential) explain(err error) string {
	const longest = 300
	text := err.Error()
	if failure, ok := errors.AsType[*azidentity.AuthenticationFailedError](err); ok && failure.RawResponse != nil {
		text = cmp.Or(reasonPattern.FindString(text), "the token endpoint answered "+strconv.Itoa(failure.RawResponse.StatusCode))
	}
	if c.secret != "" {
		text = strings.NewReplacer(c.secret, "[secret]", url.QueryEscape(c.secret), "[secret]").Replace(text)
	}
	return words.Clip(strings.Join(strings.Fields(tokenPattern.ReplaceAllString(text, "[token]")), " "), longest)
}
