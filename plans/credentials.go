package plans

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// These rules err towards masking: a value that is masked for nothing costs one --set.

var (
	// credentialStems mark a name wherever they stand in it.
	credentialStems = regexp.MustCompile(
		`passw|passphrase|passcode|pwd|secret|token|signature|authorization|cookie|` +
			`conn(ection)?str|(api|access|account|private|shared)key`)
	// credentialWords mark a name only as a word of it: design is not a sig.
	credentialWords = []string{"key", "keys", "sig", "sas", "pass", "pat", "auth", "jwt", "bearer", "pfx"}
	// credentialEndings mark a name only as its last word: credentialDetails holds settings too.
	credentialEndings = []string{"credential", "credentials", "creds", "certificate"}
	// labelEndings end the name of something about a credential, such as credentialType.
	labelEndings = []string{"type", "id", "name"}

	wordPattern = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
	// acronymEnd finds where SASKey parts into SAS and Key.
	acronymEnd = regexp.MustCompile(`([A-Z])([A-Z][a-z])`)
)

func wordsOf(name string) []string {
	all := wordPattern.FindAllString(acronymEnd.ReplaceAllString(name, "$1 $2"), -1)
	for i, word := range all {
		all[i] = strings.ToLower(word)
	}
	return all
}

// namesLabel reports whether a key, even among credentials, holds none itself.
func namesLabel(name string) bool { return strings.HasSuffix(strings.ToLower(name), "type") }

// namesCredential reports whether a key of a body, or a name in a query, holds a credential.
func namesCredential(name string) bool {
	all := wordsOf(name)
	if len(all) == 0 || slices.Contains(labelEndings, all[len(all)-1]) {
		return false
	}
	isMarked := func(word string) bool { return slices.Contains(credentialWords, word) }
	return credentialStems.MatchString(strings.Join(all, "")) ||
		slices.ContainsFunc(all, isMarked) ||
		slices.Contains(credentialEndings, all[len(all)-1])
}

// namesQueryCredential adds code, which in a query is a function's key or a grant of OAuth.
func namesQueryCredential(name string) bool {
	return namesCredential(name) || strings.EqualFold(name, "code")
}

var (
	credentialShapes = regexp.MustCompile(strings.Join([]string{
		`eyJ[\w-]{4,}\.[\w-]+`,                 // a JWT
		`(?i:\bbearer\s+[\w.~+/=-]+)`,          // an Authorization header
		`(?i:^basic\s+[\w+/]{8,}=*$)`,          // the same, with a password
		`-----BEGIN [A-Z ]*PRIVATE KEY`,        // PEM
		`://[^/\s:@]*:[^/\s@\x00]+@`,           // a URL with a password
		`(?i:https?://[\w-]{8,}@)`,             // or with a token for its user
		`(?i:[?&]code=[^&\x00])`,               // a function's key
		`\bgh[pousr]_\w{20,}|\bgithub_pat_\w+`, // a token of GitHub, which Git integration takes
		`[\w.~-]{3}\dQ~[\w.~-]{30,}`,           // a client secret of Entra
		`^[A-Za-z0-9+/]{86}==$`,                // a storage account's key
	}, "|"))
	// settingPattern finds a name that is given a value in a connection string, a URL, JSON or code.
	settingPattern = regexp.MustCompile(`([A-Za-z][\w.-]*)\\?["']?\s*[=:]\s*\\?["'{\[]*\s*[^\s"'{\[\\;&\x00]`)
)

// gap stands for a reference in the text that holdsCredential is given.
const gap = "\x00"

// holdsCredential reports whether text has the look of a credential or gives one a value, either as
// it stands or under one layer of URL escapes or base64, as an item's definition has.
func holdsCredential(text string) bool {
	unescaped, _ := url.QueryUnescape(text) // what is not encoded gives nothing more to look at
	decoded, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		decoded = nil
	}
	return slices.ContainsFunc([]string{text, unescaped, string(decoded)}, showsCredential)
}

func showsCredential(text string) bool {
	for rest := text; ; {
		at := settingPattern.FindStringSubmatchIndex(rest)
		if at == nil {
			return credentialShapes.MatchString(text)
		}
		if namesCredential(rest[at[2]:at[3]]) {
			return true
		}
		rest = rest[at[3]:] // the value may be a setting in turn
	}
}
