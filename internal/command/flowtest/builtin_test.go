package flowtest

import _ "example.com/tranche/internal/builtin"
