#pragma once

#include <optional>
#include <string>

#include "runtime/base/result.hpp"
#include "runtime/base/strong.hpp"
#include "runtime/base/text.hpp"
#include "runtime/base/time.hpp"

namespace troupe {

// Keys and certificates, as DER. Every failure is thrown as Failure.

using PrivateKey = Strong<struct PrivateKeyTag, std::string>;
using PublicKey = Strong<struct PublicKeyTag, std::string>;
using Certificate = Strong<struct CertificateTag, std::string>;

// The name that every controller's certificate has, wherever it is reached.
inline constexpr const char* controller_name = "troupe-controller";

struct Credential {
  PrivateKey key;
  std::vector<Certificate> chain;  // Its own first, and the authority's last.
};

PrivateKey new_key();
PublicKey public_part(const PrivateKey& key);
Credential new_authority();

struct Subject {
  PublicKey key;
  std::string name;
  Strings hosts;             // Names and addresses. With any, it is for a server, else for a client.
  std::optional<Time> ends;  // By default never.
};

// It is valid from 1970, so that a machine whose clock is behind accepts it.
Certificate issue(const Credential& authority, const Subject& subject);
Time end_of(const Certificate& certificate);
bool belong_together(const PrivateKey& key, const Certificate& certificate);

// A key and any certificates. `source` is named in a refusal.
Credential from_pem(const std::string& content, const std::string& source);
std::string to_pem(const Credential& credential);

// SHA-256, as hexadecimal digits.
std::string fingerprint(std::string_view bytes);
std::string to_base64(std::string_view bytes);  // With the letters that a URL may hold.
std::optional<std::string> from_base64(std::string_view letters);

// Shakes hands without trusting anyone, to learn which certificates a server presents.
std::vector<Certificate> presented_by(int socket, Duration patience);

}  // namespace troupe
