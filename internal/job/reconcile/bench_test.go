package reconcile_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func BenchmarkUnchanged(b *testing.B) {
	rows := make([][2]string, 500_000)
	items := make([]string, 500_000)
	for i := range rows {
		rows[i] = [2]string{"SKU-" + strconv.Itoa(100_000_000+i), strconv.Itoa(i%1000) + ".50"}
		items[i] = fmt.Sprintf(`{"sku":%q,"name":"Pallet wrap 500 mm","v":%d.5}`, rows[i][0], i%1000)
	}
	url := replying(b, "["+strings.Join(items, ",")+"]")
	for b.Loop() {
		o, err := compare(b, url, "{sku: sku, name: {const: Pallet wrap 500 mm}, v: {path: v, as: decimal}}", "", rows...)
		require.NoError(b, err)
		require.EqualValues(b, len(rows), o.Unchanged)
	}
}
