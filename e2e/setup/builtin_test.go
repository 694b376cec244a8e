package setup

import _ "example.com/tranche/internal/builtin" // the flows that these tests read use the built-in keys
