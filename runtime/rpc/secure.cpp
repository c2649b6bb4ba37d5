#include "runtime/rpc/secure.hpp"

#include <kj/vector.h>

namespace troupe {

namespace {

kj::ArrayPtr<const kj::byte> bytes_of(const std::string& data) {
  return kj::arrayPtr(data.data(), data.size()).asBytes();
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
  return kj::heap<kj::TlsContext>(options);
}

}  // namespace troupe
