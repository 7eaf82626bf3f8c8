// The address names a study and a page, never a patient or a visitor's own fit file.

export function readAddress() {
  const named = new URLSearchParams(location.hash.slice(1));
  return { study: named.get("study"), page: named.get("page") };
}

// A step is somewhere that Back returns from; anything else only corrects the address.
export function writeAddress({ study, page }, { isStep = false } = {}) {
  // In full: a bare "#…" would be read against the <base> that Posit Connect adds to the page.
  const address = new URL(location.href);
  address.hash = new URLSearchParams(page ? { study, page } : { study });
  if (address.href !== location.href) history[isStep ? "pushState" : "replaceState"](null, "", address);
}

// The token that finds a visitor's own fit after a reload. One host may serve several apps.
const TOKEN_KEY = `effectlens own fit ${location.pathname}`;

export function readToken() {
  try {
    return sessionStorage.getItem(TOKEN_KEY);
  } catch {
    return null; // The browser is set to refuse storage.
  }
}

export function keepToken(token) {
  try {
    sessionStorage.setItem(TOKEN_KEY, token);
  } catch {
    // A reload will then say that the fit is gone.
  }
}
