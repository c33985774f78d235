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
	c.secret, err = secretOf(identity)
	if err != nil {
		return c, err
	}
	switch identity.Auth {
	case AzureCLI:
		options := &azidentity.AzureCLICredentialOptions{TenantID: identity.Tenant}
		c.TokenCredential, err = azidentity.NewAzureCLICredential(options)
	case ServicePrincipal:
		c.TokenCredential, err = servicePrincipal(identity, c.secret, trust)
	case WorkloadIdentity:
		options := &azidentity.WorkloadIdentityCredentialOptions{
			ClientOptions:            clientOptions(trust),
			TenantID:                 identity.Tenant,
			ClientID:                 identity.ClientID,
			DisableInstanceDiscovery: hasOwnAuthority(),
		}
		c.TokenCredential, err = azidentity.NewWorkloadIdentityCredential(options)
	case ManagedIdentity:
		options := &azidentity.ManagedIdentityCredentialOptions{}
		if identity.ClientID != "" {
			options.ID = azidentity.ClientID(identity.ClientID)
		}
		c.TokenCredential, err = azidentity.NewManagedIdentityCredential(options)
	case Token:
		c.secret = strings.TrimSpace(strings.TrimPrefix(c.secret, "Bearer "))
		c.TokenCredential = fixedToken(c.secret)
		if identity.TokenEnv == "" {
			err = input.Errorf("it needs token_env, the environment variable that holds the token")
		}
	default:
		err = input.Errorf("nothing says how it signs in; pass --auth azure-cli, or give it an auth under identities")
	}
	return c, err
}

// clientOptions say how the token endpoint is reached.
func clientOptions(trust *tls.Config) azcore.ClientOptions {
	return azcore.ClientOptions{Transport: &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: trust},
		// A redirect would carry the secret to wherever it points.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// hasOwnAuthority reports whether the user has named a token endpoint, which Microsoft's directory may not know.
func hasOwnAuthority() bool { return os.Getenv("AZURE_AUTHORITY_HOST") != "" }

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
		return "", input.Errorf(
			"secret_env and token_env take the name of an environment variable, never the secret itself")
	case name != "" && secret == "":
		return "", fmt.Errorf("the environment variable %s is not set", name)
	}
	return secret, nil
}

func servicePrincipal(identity Identity, secret string, trust *tls.Config) (azcore.TokenCredential, error) {
	switch {
	case identity.Tenant == "" || identity.ClientID == "":
		return nil, input.Errorf("a service principal needs tenant and client_id, " +
			"which --auth takes from AZURE_TENANT_ID and AZURE_CLIENT_ID")
	case identity.CertificateFile == "" && secret == "":
		return nil, input.Errorf("a service principal needs secret_env, secret_file or certificate_file")
	case identity.CertificateFile == "":
		options := &azidentity.ClientSecretCredentialOptions{
			ClientOptions:            clientOptions(trust),
			DisableInstanceDiscovery: hasOwnAuthority(),
		}
		return azidentity.NewClientSecretCredential(identity.Tenant, identity.ClientID, secret, options)
	}
	data, err := input.ReadFile(identity.CertificateFile, maxCredentialFile)
	if err != nil {
		return nil, err
	}
	certificates, key, err := azidentity.ParseCertificates(data, []byte(secret))
	if err != nil {
		at := input.Place{File: identity.CertificateFile}
		return nil, at.Errorf("cannot read a certificate and its key from it: %v", err)
	}
	options := &azidentity.ClientCertificateCredentialOptions{
		ClientOptions:            clientOptions(trust),
		DisableInstanceDiscovery: hasOwnAuthority(),
	}
	return azidentity.NewClientCertificateCredential(identity.Tenant, identity.ClientID, certificates, key, options)
}

// A fixedToken cannot be renewed.
type fixedToken string

func (t fixedToken) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	if strings.ContainsFunc(string(t), func(r rune) bool { return r <= ' ' || r > '~' }) {
		return azcore.AccessToken{}, errors.New("the token holds spaces or line breaks")
	}
	expires := cmp.Or(fabric.ReadToken(string(t)).Expires, time.Now().Add(input.Longest))
	return azcore.AccessToken{Token: string(t), ExpiresOn: expires}, nil
}

var (
	tokenPattern  = regexp.MustCompile(`eyJ[\w-]*(\.[\w-]*)*|[\w.~+/=-]{60,}`)
	reasonPattern = regexp.MustCompile(`AADSTS\d+:[^"\\\n]*`)
)

// explain words a failure to sign in, without any secret or token that the other side has echoed.
func (c credential) explain(err error) string {
	const longest = 300
	text := err.Error()
	failure, isFailure := errors.AsType[*azidentity.AuthenticationFailedError](err)
	if isFailure && failure.RawResponse != nil {
		status := strconv.Itoa(failure.RawResponse.StatusCode)
		text = cmp.Or(reasonPattern.FindString(text), "the token endpoint answered "+status)
	}
	if c.secret != "" {
		text = strings.NewReplacer(c.secret, "[secret]", url.QueryEscape(c.secret), "[secret]").Replace(text)
	}
	text = tokenPattern.ReplaceAllString(text, "[token]")
	return words.Clip(strings.Join(strings.Fields(text), " "), longest)
}
