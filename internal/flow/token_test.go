package flow

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func targetAt(url string) string { return fmt.Sprintf("targets: {t: {http: {url: %q}}}", url) }

func TestATokenInAURLIsNeitherStoredNorShown(t *testing.T) {
	for _, url := range []string{
		"https://h/services/T01/hunt3r2x/{key}",
		"https://h/bot12:hunt3r2x{key}",
		"https://h/in?t=hunt3r2x",
		"${BASE}/hook/hunt3r2x",
		"${BASE}/in?token=hunter",
		"${HOOK:-https://h/hook/hunt3r2x}/{key}",
		"https://h/hook/${TOKEN:-hunt3r2x}",
	} {
		path := filepath.Join(t.TempDir(), "f.yaml")
		require.NoError(t, os.WriteFile(path, []byte("name: x\n"+targetAt(url)), 0o600))
		environment := env(map[string]string{"BASE": "https://h"})
		f, err := Open(path, environment)
		require.NoError(t, err)
		bundle, err := f.Storable()
		require.NoError(t, err)
		require.NotContains(t, bundle.Text, "hunt", url)
		again, err := Load(bundle, environment)
		require.NoError(t, err)
		require.Equal(t, valueAt(&f.Targets[0], "http"), valueAt(&again.Targets[0], "http"))
		require.NotContains(t, again.Targets[0].Destination, "hunt", url)
	}
}

func TestAURLThatIsKeptOutOfTheStoreKeepsItsVariables(t *testing.T) {
	const url = "https://h/hunt3r2x/{key}"
	f, err := Load(stored(t, targetAt(url)), env(map[string]string{"TRANCHE_SECRET_TARGETS_T_HTTP_URL": url}))
	require.NoError(t, err)
	require.NoError(t, f.RequireEnvironment())
	key := &Variables{Key: "7"}
	require.Equal(t, "https://h/hunt3r2x/7", valueAt(&f.Targets[0], "http.url").(Template).Expand(key, func(_, value string) string { return value }))
	require.Equal(t, "https://h/***/{key}", f.Targets[0].Destination)
}

func TestAnOrdinaryURLIsStored(t *testing.T) {
	for _, url := range []string{
		"https://erp01abc2x.example.test:44300/sap/opu/odata/sap/API_PURCHASEORDER_PROCESS_SRV;v=0002/A_PurchaseOrder?sap-client=100",
		"${URL:-http://a1b2c3d4e5.test}/services/data/v58.0/sobjects/PurchaseOrderAcknowledgements/{key}",
		"https://h/apis/v2alpha1/orders-v2/pain.001.001.03/importXML/Purchase%20Orders?api-version=2024-01-01",
		"https://h/hook/${T0KEN_4X9Z}/{document}-{number}.json",
	} {
		require.Equal(t, "name: x\n"+targetAt(url), stored(t, targetAt(url)).Text)
	}
}

func TestRandomTokensAreRecognised(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, alphabet := range []string{"0123456789abcdef", "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"} {
		for range 1000 {
			token := make([]byte, 32)
			for i := range token {
				token[i] = alphabet[random.IntN(len(alphabet))]
			}
			require.True(t, LooksLikeToken(string(token)), "%s", token)
		}
	}
}
