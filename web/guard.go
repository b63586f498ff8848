package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

func secureHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

func hostname(host string) string {
	return strings.TrimSuffix(strings.ToLower((&url.URL{Host: host}).Hostname()), ".")
}

func (s *server) isNamed(host string) bool {
	return slices.ContainsFunc(s.AllowHost, func(allowed string) bool { return hostname(allowed) == hostname(host) })
}

// knowsHost keeps out a page whose own name has been pointed at this machine. An address cannot be pointed.
func (s *server) knowsHost(host string) bool {
	name := hostname(host)
	_, err := netip.ParseAddr(name)
	return err == nil || name == "localhost" || name != "" && name == hostname(s.Listen) || s.isNamed(host)
}

// isOwnOrigin allows a named host on its usual port too, since a proxy may have replaced the Host header.
func (s *server) isOwnOrigin(r *http.Request) bool {
	if site := r.Header.Get("Sec-Fetch-Site"); site != "" && site != "same-origin" && site != "none" {
		return r.URL.Path == "/" && r.Header.Get("Sec-Fetch-Mode") == "navigate" // a link to the console
	}
	if r.Header.Get("Origin") == "" {
		return true
	}
	origin, err := url.Parse(r.Header.Get("Origin"))
	return err == nil && origin.Host != "" && (strings.EqualFold(origin.Host, r.Host) || slices.Contains(s.AllowHost, origin.Host))
}

func (s *server) checkOrigin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !s.knowsHost(r.Host):
			s.fail(&response{ResponseWriter: w}, r, statusError{http.StatusForbidden, fmt.Sprintf("the host name %q is not known (add it with --allow-host)", hostname(r.Host))})
		case !s.isOwnOrigin(r):
			s.fail(&response{ResponseWriter: w}, r, statusError{http.StatusForbidden, "requests from other origins are refused"})
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// session returns the cookie that stands for the token, which a link to an export needs.
// Cookies ignore ports, so each token has one of its own name.
func (s *server) session() *http.Cookie {
	mac := hmac.New(sha256.New, []byte(s.Token))
	mac.Write([]byte("session"))
	sum := hex.EncodeToString(mac.Sum(nil))
	return &http.Cookie{Name: "loader_" + sum[:8], Value: sum[8:], Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode}
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

func (s *server) isSignedIn(r *http.Request) bool {
	if scheme, token, given := strings.Cut(r.Header.Get("Authorization"), " "); given && strings.EqualFold(scheme, "Bearer") {
		return same(token, s.Token)
	}
	want := s.session()
	cookie, err := r.Cookie(want.Name)
	return err == nil && same(cookie.Value, want.Value)
}

func (s *server) checkToken(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.Token == "" || s.isSignedIn(r) {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", "Bearer")
		s.fail(&response{ResponseWriter: w}, r, statusError{http.StatusUnauthorized, "the token is missing or wrong (send it as Authorization: Bearer TOKEN)"})
	})
}

func (s *server) signIn(w http.ResponseWriter, r *request) error {
	cookie := s.session()
	cookie.Secure = strings.HasPrefix(r.Header.Get("Origin"), "https:")
	http.SetCookie(w, cookie)
	w.WriteHeader(http.StatusNoContent)
	return nil
}
