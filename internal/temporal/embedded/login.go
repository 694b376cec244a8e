package embedded

import (
	"bytes"
	"crypto/subtle"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"net/http"

	"github.com/labstack/echo/v4"
)

// The token is no cookie, because a browser shows its cookies to every port of a host, and so to another user's local
// web server. The pages keep it in local storage, which belongs to this port alone, and send it with each API call.
// The pages themselves need no token, since they are the same for everyone and hold no data.
const (
	// TokenParameter is the part of a link's query that logs a browser in.
	TokenParameter = "token"
	tokenHeader    = "Tranche-Token"
)

//go:embed login.js
var loginScript string

//go:embed views.js
var viewsScript string

// requireToken lets a call through only with the token.
func requireToken(token string) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			if subtle.ConstantTimeCompare([]byte(c.Request().Header.Get(tokenHeader)), []byte(token)) == 1 {
				return next(c)
			}
			c.Response().Header().Set("WWW-Authenticate", tokenHeader)
			return c.String(http.StatusUnauthorized,
				"This web UI is for the owner of its data folder. To log in, open the link that this command prints: starter ui")
		}
	}
}

// pageWithLogin serves the UI's one page with login.js and views.js added. They are put first, because the page's content
// security policy forbids any further script from the point where it is declared.
func pageWithLogin(assets fs.FS) (echo.HandlerFunc, error) {
	page, err := fs.ReadFile(assets, "index.html")
	if err != nil {
		return nil, fmt.Errorf("read the web UI's page: %w", err)
	}
	before, after, found := bytes.Cut(page, []byte("<head>"))
	if !found {
		return nil, errors.New("this program was built with a Temporal web UI version that it does not support")
	}
	text := string(before) + "<head><script>" + loginScript + viewsScript + "</script>" + string(after)
	return func(c echo.Context) error {
		// The address may hold the token.
		c.Response().Header().Set("Cache-Control", "no-store")
		return c.HTML(http.StatusOK, text)
	}, nil
}
