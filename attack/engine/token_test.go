package engine_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"tensile/attack/engine"
	"tensile/fabric"
	"tensile/model"
)

// wantTokenAges makes a call every so often, and checks the age of the token on each.
func wantTokenAges(t *testing.T, life, schedule, want string) {
	t.Helper()
	var ages []time.Duration
	plan := "service: {token_life: " + life + "}\n" +
		flow(client("attempts: 1")+", "+schedule+", steps: [{call: get-workspace}]")
	run(t, plan, func(_ time.Duration, c *engine.Call) model.Answer {
		ages = append(ages, c.TokenAge)
		return ok
	})
	if got := fmt.Sprint(ages); got != want {
		t.Errorf("ages of tokens: got %s, want %s", got, want)
	}
}

func TestTokenIsKeptUntilFiveMinutesBeforeItExpires(t *testing.T) {
	wantTokenAges(t, "20m", "start: 3m, every: 5m, for: 25m", "[0s 5m0s 10m0s 0s 5m0s]")
}

func TestShortLivedTokenIsKeptForHalfItsLife(t *testing.T) {
	wantTokenAges(t, "4m", "every: 1m, for: 4m", "[0s 1m0s 0s 1m0s]")
}

// longTask polls every 25 minutes a task that outlives its token.
func longTask(t *testing.T, renew string) *result {
	t.Helper()
	return predict(t, "service: {latency: 0s, token_life: 1h}\n"+
		flow(client("attempts: 1, poll: 25m, renew_token: "+renew)+
			", steps: [{call: run-on-demand-item-job, takes: 90m}]"), 1)
}

func TestWithoutRenewTokenALogicalCallKeepsItsTokenUntilItExpires(t *testing.T) {
	r := longTask(t, "false")
	r.wantSent("0s 25m0s 50m0s 1h15m0s")
	r.wantEndings("token-expired")
}

func TestRenewTokenGivesEachAttemptAValidToken(t *testing.T) {
	r := longTask(t, "true")
	r.wantSent("0s 25m0s 50m0s 1h15m0s 1h40m0s")
	r.wantEndings("succeeded")
}

func TestExpiredTokenIsTheReasonEvenAfterRetries(t *testing.T) {
	expired := status(http.StatusUnauthorized)
	expired.Code = fabric.CodeTokenExpired
	r := run(t, oneCall("get-workspace", "retry: 401, attempts: 2, backoff: 1s"), inTurn(expired))
	r.wantSent("0s 1s")
	r.wantEndings("token-expired")
}
