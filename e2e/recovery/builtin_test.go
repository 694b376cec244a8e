package recovery_test

import _ "example.com/tranche/internal/builtin" // the flows in these tests use the built-in keys
