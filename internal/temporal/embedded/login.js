// Moves the token from a link to local storage, and adds it to the page's calls. See login.go.
(() => {
  const name = "Tranche-Token";
  const address = new URL(location.href);
  if (address.searchParams.has("token")) {
    localStorage.setItem(name, address.searchParams.get("token"));
    address.searchParams.delete("token");
    history.replaceState(null, "", address);
  }

  const plainFetch = window.fetch;
  window.fetch = async (...parts) => {
    const request = new Request(...parts);
    if (new URL(request.url).origin !== location.origin) {
      return plainFetch(request);
    }
    request.headers.set(name, localStorage.getItem(name) ?? "");
    const response = await plainFetch(request);
    if (response.headers.get("WWW-Authenticate") !== name) {
      return response;
    }
    document.body.textContent = await response.text();
    // Given the refusal, the page would go on to a login of its own, which this server does not have.
    return new Promise(() => {});
  };
})();
