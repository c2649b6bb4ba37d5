#include "runtime/rpc/secure.hpp"

#include <kj/vector.h>
#include <openssl/ssl.h>

namespace troupe {

namespace {

kj::ArrayPtr<const kj::byte> bytes_of(const std::string& data) {
  return kj::arrayPtr(data.data(), data.size()).asBytes();
}

// kj keeps its SSL_CTX to itself, but OpenSSL shows each new one to those who keep data in it.
SSL_CTX*& newest_context() {
  thread_local SSL_CTX* newest = nullptr;
  return newest;
}

// Between two ends that both have the authority. A ticket is never used, and it and the authority's own
// certificate each take as long to read as a signature takes to check.
kj::Own<kj::TlsContext> lean_context(kj::TlsContext::Options& options) {
  const auto note = [](void* context, void* /*data*/, CRYPTO_EX_DATA* /*all*/, int /*index*/, long /*number*/,
                       void* /*pointer*/) { newest_context() = static_cast<SSL_CTX*>(context); };
  static const int index = SSL_CTX_get_ex_new_index(0, nullptr, note, nullptr, nullptr);
  auto context = kj::heap<kj::TlsContext>(options);
  if (SSL_CTX* own = newest_context(); index >= 0 && own != nullptr) {
    SSL_CTX_set_num_tickets(own, 0);
    SSL_CTX_clear_extra_chain_certs(own);
    SSL_CTX_set_mode(own, SSL_MODE_NO_AUTO_CHAIN);
  }
  return context;
}

}  // namespace

kj::Own<kj::TlsContext> tls_context(const Credential& own, const std::optional<Certificate>& authority) {
  kj::TlsContext::Options options;
  kj::Vector<kj::TlsCertificate> trusted;
  if (authority) trusted.add(bytes_of(authority->value));
  options.trustedCertificates = trusted.asPtr();
  options.useSystemTrustStore = !authority && own.chain.empty();
  options.verifyClients = authority && !own.chain.empty();
  if (own.chain.empty()) return kj::heap<kj::TlsContext>(options);

  kj::Vector<kj::ArrayPtr<const kj::byte>> chain;
  for (const Certificate& certificate : own.chain) chain.add(bytes_of(certificate.value));
  const kj::TlsKeypair pair{.privateKey = kj::TlsPrivateKey(bytes_of(own.key.value)),
                            .certificate = kj::TlsCertificate(chain.asPtr().asConst())};
  options.defaultKeypair = pair;
  return options.verifyClients ? lean_context(options) : kj::heap<kj::TlsContext>(options);
}

}  // namespace troupe
