#pragma once

#include <kj/compat/tls.h>

#include "runtime/tls/certificates.hpp"

namespace troupe {

// With a key in `own`, it shows that credential. Given an `authority`, it trusts that alone, and a server
// demands a certificate from it; else a client trusts what the system does.
kj::Own<kj::TlsContext> tls_context(const Credential& own, const std::optional<Certificate>& authority);

}  // namespace troupe
