package flows_test

import _ "example.com/tranche/internal/builtin" // The flows in these tests use the built-in keys.
