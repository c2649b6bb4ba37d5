#include "runtime/tls/issuer.hpp"

#include <openssl/err.h>
#include <openssl/x509.h>

#include <memory>

namespace troupe {

namespace {

std::unique_ptr<X509, void (*)(X509*)> parsed(const Certificate& certificate) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(certificate.value.data());
  return {d2i_X509(nullptr, &bytes, std::ssize(certificate.value)), X509_free};
}

}  // namespace

bool issued_by(const Certificate& certificate, const Certificate& authority) {
  const auto subject = parsed(certificate);
  const auto issuer = parsed(authority);
  const bool issued = subject && issuer && X509_verify(subject.get(), X509_get0_pubkey(issuer.get())) == 1;
  ERR_clear_error();
  return issued;
}

}  // namespace troupe
