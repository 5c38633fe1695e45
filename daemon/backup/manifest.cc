#include "daemon/backup/manifest.h"

#include <fmt/core.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "absl/time/time.h"
#include "daemon/json/text.h"

namespace present::backup {
namespace {

constexpr std::string_view kHeading = "# presentd backup of ";
constexpr std::size_t kPieceBytes = 1 << 20;

}  // namespace

absl::StatusOr<Manifest> Manifest::Read(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / kManifestFile;
  std::ifstream file(path);
  if (!file) {
    const int error = errno;
    return absl::Status(
        error == ENOENT ? absl::StatusCode::kNotFound : absl::StatusCode::kFailedPrecondition,
        fmt::format("cannot read {}: {}", path.string(), std::strerror(error)));
  }
  absl::Status damaged =
      absl::DataLossError(path.string() + " is damaged, or is not that of a presentd backup");
  const std::string text(json::Trim(NextPiece(file)));
  if (!text.starts_with(kHeading)) return damaged;
  const std::vector<std::string> words =
      absl::StrSplit(text.substr(kHeading.size()), absl::ByAnyChar(" \r\n"), absl::SkipEmpty());
  absl::Time time;
  if (words.size() % 2 == 0 || !absl::ParseTime(absl::RFC3339_sec, words[0], &time, nullptr)) {
    return damaged;
  }
  Manifest manifest{.time = words[0]};
  for (std::size_t i = 1; i < words.size(); i += 2) {
    if (std::ranges::count(kStoreFiles, words[i + 1]) == 0) return damaged;
    manifest.digests[words[i + 1]] = words[i];
  }
  if (manifest.digests.size() != kStoreFiles.size()) return damaged;
  return manifest;
}

std::string Manifest::Text() const {
  std::string text = fmt::format("{}{}\n", kHeading, time);
  for (const auto& [file, digest] : digests) text += fmt::format("{}  {}\n", digest, file);
  return text;
}

Sha256::Sha256() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr);
}

void Sha256::Add(std::string_view bytes) {
  EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
}

std::string Sha256::Finish() {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  EVP_DigestFinal_ex(context_.get(), reinterpret_cast<unsigned char*>(digest.data()), nullptr);
  return absl::BytesToHexString(digest);
}

std::string NextPiece(std::istream& file) {
  std::string piece(kPieceBytes, '\0');
  piece.resize(file.read(piece.data(), std::ssize(piece)).gcount());
  return piece;
}

}  // namespace present::backup
