#include "runtime/tls/certificates.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <memory>

#include "runtime/base/format.hpp"
#include "runtime/posix/network.hpp"
#include "runtime/posix/system_ports.hpp"

namespace troupe {

namespace {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

void check(bool done) {
  if (done) return;
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  throw Failure(Fault::Invalid,
                text("a key or certificate is damaged ({})", reason != nullptr ? reason : "no reason given"));
}

template <class T>
Owned<T> own(T* made, void (*release)(T*)) {
  check(made != nullptr);
  return {made, release};
}

// OpenSSL's bytes are unsigned.
const unsigned char* raw(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(std::to_address(bytes.begin()));
}
unsigned char* writable(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }

template <class T>
std::string to_der(const T* object, int (*write)(const T*, unsigned char**)) {
  const int size = write(object, nullptr);
  check(size > 0);
  std::string bytes(static_cast<std::size_t>(size), '\0');
  unsigned char* at = writable(bytes);
  write(object, &at);
  return bytes;
}

template <class T>
Owned<T> from_der(const std::string& bytes, T* (*read)(T**, const unsigned char**, long),
                  void (*release)(T*)) {
  const unsigned char* at = raw(bytes);
  return own(read(nullptr, &at, std::ssize(bytes)), release);
}

Owned<EVP_PKEY> load(const PrivateKey& key) { return from_der(key.value, d2i_AutoPrivateKey, EVP_PKEY_free); }
Owned<EVP_PKEY> load(const PublicKey& key) { return from_der(key.value, d2i_PUBKEY, EVP_PKEY_free); }
Owned<X509> load(const Certificate& certificate) { return from_der(certificate.value, d2i_X509, X509_free); }

using Extensions = std::vector<std::pair<int, std::string>>;

// With no issuer, it signs itself.
Certificate sign(const Subject& subject, const Extensions& extensions, X509* issuer, const PrivateKey& key) {
  const auto made = own(X509_new(), X509_free);
  if (issuer == nullptr) issuer = made.get();
  check(X509_set_version(made.get(), X509_VERSION_3) == 1);
  check(ASN1_INTEGER_set_uint64(X509_get_serialNumber(made.get()), SystemRandom().next() >> 1U) == 1);
  check(X509_NAME_add_entry_by_txt(X509_get_subject_name(made.get()), "CN", MBSTRING_UTF8, raw(subject.name),
                                   static_cast<int>(subject.name.size()), -1, 0) == 1);
  check(X509_set_issuer_name(made.get(), X509_get_subject_name(issuer)) == 1);
  check(X509_set_pubkey(made.get(), load(subject.key).get()) == 1);
  constexpr std::time_t never = 253402300799;  // The last second of 9999, as RFC 5280 has it.
  check(ASN1_TIME_set(X509_getm_notBefore(made.get()), 0) != nullptr);
  check(ASN1_TIME_set(X509_getm_notAfter(made.get()),
                      subject.ends ? (subject.ends->time_since_epoch() / 1s) + 1 : never) != nullptr);
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, made.get(), nullptr, nullptr, 0);
  for (const auto& [kind, content] : extensions) {
    const auto extension =
        own(X509V3_EXT_conf_nid(nullptr, &context, kind, content.c_str()), X509_EXTENSION_free);
    check(X509_add_ext(made.get(), extension.get(), -1) == 1);
  }
  check(X509_sign(made.get(), load(key).get(), EVP_sha256()) > 0);
  return {to_der(made.get(), i2d_X509)};
}

Owned<BIO> reading(const std::string& content) {
  return own(BIO_new_mem_buf(content.data(), static_cast<int>(content.size())), BIO_free_all);
}

}  // namespace

PrivateKey new_key() {
  return {
      to_der(own(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free).get(), i2d_PrivateKey)};
}

PublicKey public_part(const PrivateKey& key) { return {to_der(load(key).get(), i2d_PUBKEY)}; }

Credential new_authority() {
  const PrivateKey key = new_key();
  const PublicKey shown = public_part(key);
  const Extensions extensions{{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                              {NID_key_usage, "critical,keyCertSign"},
                              {NID_subject_key_identifier, "hash"}};
  return {.key = key,
          .chain = {sign({.key = shown, .name = "troupe-" + fingerprint(shown.value).substr(0, 16)},
                         extensions, nullptr, key)}};
}

Certificate issue(const Credential& authority, const Subject& subject) {
  Extensions extensions{{NID_ext_key_usage, subject.hosts.empty() ? "clientAuth" : "serverAuth"}};
  Strings names;
  for (const auto& host : subject.hosts) names.push_back((is_ip_address(host) ? "IP:" : "DNS:") + host);
  if (!names.empty()) {
    extensions.emplace_back(NID_subject_alt_name, join(names, ","));
    extensions.emplace_back(NID_authority_key_identifier, "keyid");
  }
  return sign(subject, extensions, load(authority.chain.at(0)).get(), authority.key);
}

Time end_of(const Certificate& certificate) {
  std::tm parts{};
  check(ASN1_TIME_to_tm(X509_get0_notAfter(load(certificate).get()), &parts) == 1);
  return Time{1s * timegm(&parts)};
}

bool belong_together(const PrivateKey& key, const Certificate& certificate) {
  return EVP_PKEY_eq(load(key).get(), X509_get0_pubkey(load(certificate).get())) == 1;
}

Credential from_pem(const std::string& content, const std::string& source) {
  Credential credential;
  const auto no_password = [](char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; };
  if (EVP_PKEY* key = PEM_read_bio_PrivateKey(reading(content).get(), nullptr, no_password, nullptr)) {
    credential.key = {to_der(own(key, EVP_PKEY_free).get(), i2d_PrivateKey)};
  }
  const auto input = reading(content);
  while (X509* next = PEM_read_bio_X509(input.get(), nullptr, no_password, nullptr)) {
    credential.chain.push_back({to_der(own(next, X509_free).get(), i2d_X509)});
  }
  ERR_clear_error();
  if (credential.key.value.empty() && credential.chain.empty()) {
    throw Failure(Fault::Invalid,
                  source + " holds no certificate or key in PEM, or only one that needs a password");
  }
  return credential;
}

std::string to_pem(const Credential& credential) {
  const auto output = own(BIO_new(BIO_s_mem()), BIO_free_all);
  if (!credential.key.value.empty()) {
    check(PEM_write_bio_PrivateKey(output.get(), load(credential.key).get(), nullptr, nullptr, 0, nullptr,
                                   nullptr) == 1);
  }
  for (const Certificate& certificate : credential.chain) {
    check(PEM_write_bio_X509(output.get(), load(certificate).get()) == 1);
  }
  std::string content(BIO_ctrl_pending(output.get()), '\0');
  BIO_read(output.get(), content.data(), static_cast<int>(content.size()));
  return content;
}

std::string fingerprint(std::string_view bytes) {
  std::array<unsigned char, 32> digest{};
  check(EVP_Digest(raw(bytes), bytes.size(), digest.data(), nullptr, EVP_sha256(), nullptr) == 1);
  std::string digits;
  for (const unsigned byte : digest) digits += text("{:02x}", byte);
  return digits;
}

std::string to_base64(std::string_view bytes) {
  std::string letters((bytes.size() / 3 * 4) + 5, '\0');
  letters.resize(static_cast<std::size_t>(
      EVP_EncodeBlock(writable(letters), raw(bytes), static_cast<int>(bytes.size()))));
  std::ranges::replace(letters, '+', '-');
  std::ranges::replace(letters, '/', '_');
  std::erase(letters, '=');
  return letters;
}

std::optional<std::string> from_base64(std::string_view letters) {
  std::string padded(letters);
  std::ranges::replace(padded, '-', '+');
  std::ranges::replace(padded, '_', '/');
  padded.append((4 - (letters.size() % 4)) % 4, '=');
  std::string bytes(padded.size(), '\0');
  if (EVP_DecodeBlock(writable(bytes), raw(padded), static_cast<int>(padded.size())) < 0) return std::nullopt;
  bytes.resize(letters.size() * 3 / 4);
  return bytes;
}

std::vector<Certificate> presented_by(int socket, Duration patience) {
  const auto context = own(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  const auto session = own(SSL_new(context.get()), SSL_free);
  SSL_set_fd(session.get(), socket);
  const Uptime deadline = boot_time() + patience;
  for (int result = SSL_connect(session.get()); result != 1; result = SSL_connect(session.get())) {
    const int need = SSL_get_error(session.get(), result);
    pollfd ready{socket, static_cast<short>(need == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT), 0};
    const auto left = static_cast<int>((deadline - boot_time()) / 1ms);
    if ((need != SSL_ERROR_WANT_READ && need != SSL_ERROR_WANT_WRITE) || left <= 0 ||
        poll(&ready, 1, left) != 1) {
      ERR_clear_error();
      return {};
    }
  }
  const auto* presented = SSL_get_peer_cert_chain(session.get());
  std::vector<Certificate> chain(static_cast<std::size_t>(std::max(sk_X509_num(presented), 0)));
  for (int index = 0; Certificate& each : chain) {
    each = {to_der<X509>(sk_X509_value(presented, index++), i2d_X509)};
  }
  return chain;
}

}  // namespace troupe
