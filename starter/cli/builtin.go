package cli

import _ "example.com/tranche/internal/builtin" // flows may use all that comes with Tranche
