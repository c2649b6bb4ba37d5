#include "runtime/tls/tokens.hpp"

#include <algorithm>

#include "runtime/posix/system_ports.hpp"

namespace troupe {

namespace {

constexpr std::string_view join_prefix = "troupe-join.";

std::string checksum(std::string_view body) { return fingerprint(body).substr(0, 8); }

}  // namespace

TokenId new_token_id() { return {SystemRandom().token().substr(0, 12)}; }

std::string authority_fingerprint(const Certificate& authority) {
  return fingerprint(authority.value).substr(0, 32);
}

KeyDigest digest_of(const PublicKey& key) { return {fingerprint(key.value).substr(0, 48)}; }

std::string write_user_token(const TokenId& id, const std::optional<Certificate>& authority) {
  return "troupe_" + id.value + "_" + SystemRandom().token() +
         (authority ? "_" + authority_fingerprint(*authority) : "");
}

UserTokenParts read_user_token(const std::string& token) {
  Strings parts = split(token, '_');
  parts.resize(4);
  return {.id = {parts[1]}, .authority = parts[3]};
}

std::string write_join_token(const TokenId& id, const Credential& authority) {
  const PrivateKey key = new_key();
  // The store knows when it expires, and can say so; a failed handshake cannot.
  const Certificate certificate =
      issue(authority, {.key = public_part(key), .name = std::string(token_prefix) + id.value});
  const std::string body = std::string(join_prefix) +
                           join({id.value, to_base64(key.value), to_base64(certificate.value),
                                 to_base64(authority.chain.at(0).value)},
                                ".") +
                           ".";
  return body + checksum(body);
}

Result<Credential> read_join_token(std::string_view token) {
  // It is long, and mail and chat break long lines.
  std::string whole(token);
  std::erase_if(whole, [](unsigned char letter) { return std::isspace(letter) != 0; });
  if (!whole.starts_with(join_prefix)) {
    return failure(Fault::Invalid,
                   "that is not a join token; get one on the controller with `troupe admin join-token`");
  }
  const Strings parts = split(whole, '.');
  if (parts.size() != 6 || parts[5] != checksum(whole.substr(0, whole.size() - parts[5].size()))) {
    return failure(Fault::Invalid, "the join token is cut short or mistyped; copy it again, whole");
  }
  const auto bytes = [&](std::size_t part) { return from_base64(parts[part]).value_or(""); };
  return Credential{.key = {bytes(2)}, .chain = {{bytes(3)}, {bytes(4)}}};
}

}  // namespace troupe
