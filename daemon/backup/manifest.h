// A backup is a folder: a copy of each store, and a manifest that `sha256sum --check` also reads.
#pragma once

#include <array>
#include <filesystem>
#include <istream>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "daemon/local/data_dir.h"

struct evp_md_ctx_st;

namespace present::backup {

inline constexpr char kManifestFile[] = "SHA256SUMS";
inline constexpr std::array<std::string_view, 3> kStoreFiles{
    local::kSessionsFile, local::kPersonsFile, local::kTokensFile};

struct Manifest {
  // NOT_FOUND if the folder has none.
  static absl::StatusOr<Manifest> Read(const std::filesystem::path& folder);
  std::string Text() const;

  // When the backup began, in RFC 3339.
  std::string time;
  // Each file's SHA-256, in hexadecimal.
  std::map<std::string, std::string> digests;
};

class Sha256 {
 public:
  Sha256();

  void Add(std::string_view bytes);
  // In hexadecimal. Nothing can be added after it.
  std::string Finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

// The next piece of a file. Empty at its end, and after an error.
std::string NextPiece(std::istream& file);

}  // namespace present::backup
