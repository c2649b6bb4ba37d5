#include "runtime/tls/vault.hpp"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

#include <array>
#include <memory>

#include "runtime/base/text.hpp"
#include "runtime/posix/system_ports.hpp"
#include "runtime/tls/certificates.hpp"

namespace troupe {

namespace {

constexpr std::size_t nonce_size = 12;
constexpr std::size_t tag_size = 16;

const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}
unsigned char* room_in(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }
int length_of(std::string_view text) { return static_cast<int>(text.size()); }

// AES-256-GCM. To encrypt, it fills `tag`; to decrypt, it checks it.
std::optional<std::string> transform(bool encrypt, const std::string& key, std::string_view nonce,
                                     std::string_view label, std::string_view in, std::string& tag) {
  const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> cipher(EVP_CIPHER_CTX_new(),
                                                                          EVP_CIPHER_CTX_free);
  std::string out(in.size(), '\0');
  int written = 0;
  const bool done =
      EVP_CipherInit(cipher.get(), EVP_aes_256_gcm(), bytes_of(key), bytes_of(nonce), encrypt ? 1 : 0) == 1 &&
      EVP_CipherUpdate(cipher.get(), nullptr, &written, bytes_of(label), length_of(label)) == 1 &&
      EVP_CipherUpdate(cipher.get(), room_in(out), &written, bytes_of(in), length_of(in)) == 1 &&
      (encrypt || EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_GCM_SET_TAG, tag_size, tag.data()) == 1) &&
      EVP_CipherFinal(cipher.get(), room_in(out), &written) == 1 &&
      (!encrypt || EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_GCM_GET_TAG, tag_size, tag.data()) == 1);
  return done ? std::optional(out) : std::nullopt;
}

}  // namespace

std::string Vault::key_for(std::string_view purpose) {
  const std::scoped_lock lock(mutex_);
  if (key_.empty()) {
    if (!std::filesystem::exists(file_)) {
      must(make_folder(file_.parent_path()).and_then([&] {
        return replace_file(file_, SystemRandom().token() + SystemRandom().token() + "\n");
      }));
      must(sync_folder(file_.parent_path().parent_path()));
    }
    const std::string stored(trim(must(read_file(file_))));
    if (stored.size() < 32)
      throw Failure(Fault::Conflict, file_.string() + " is damaged; copy it from a backup");
    key_ = stored;
  }
  std::string key(32, '\0');
  HMAC(EVP_sha256(), key_.data(), length_of(key_), bytes_of(purpose), purpose.size(), room_in(key), nullptr);
  return key;
}

std::string Vault::seal(std::string_view plain, std::string_view label) {
  std::string nonce(nonce_size, '\0');
  std::string tag(tag_size, '\0');
  const auto hidden = RAND_bytes(room_in(nonce), nonce_size) == 1
                          ? transform(true, key_for("secrets"), nonce, label, plain, tag)
                          : std::nullopt;
  if (!hidden) throw Failure(Fault::Internal, "cannot encrypt the secret");
  return nonce + *hidden + tag;
}

std::string Vault::open(std::string_view sealed, std::string_view label) {
  if (sealed.size() >= nonce_size + tag_size) {
    std::string tag(sealed.substr(sealed.size() - tag_size));
    const std::string_view hidden = sealed.substr(nonce_size, sealed.size() - nonce_size - tag_size);
    if (auto plain = transform(false, key_for("secrets"), sealed.substr(0, nonce_size), label, hidden, tag))
      return std::move(*plain);
  }
  throw Failure(Fault::Conflict, "it was stored under another key than the controller's keys/secrets.key");
}

std::string Vault::derive(std::string_view label) {
  return fingerprint(key_for("derived " + std::string(label)));
}

}  // namespace troupe
