package protect

import (
	"fmt"
	"testing"

	"github.com/mcp-shellguard/shellguard/internal/clients"
)

func TestAStoredLogOffersWhatIsStillLacking(t *testing.T) {
	denials, err := ReadDenials("testdata/denials-v1.jsonl")
	var offered []clients.Grant
	for _, denial := range denials {
		offered = append(offered, Lacking(denial, []clients.Grant{{Flag: "read", Value: "/srv"}})...)
	}
	if got := fmt.Sprint(offered, err); got != "[{host api.example.com} {read /srv/app/.env}] <nil>" {
		t.Error(got)
	}
}
