#include "daemon/host/manifest.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

namespace present::host {
namespace {

namespace fs = std::filesystem;

bool IsText(const json::Value& value) {
  return value.type == json::Type::kString && !value.text.empty();
}

// Returns what is wrong, if anything.
std::string ReadDeclaration(const json::Value& declaration, Manifest& manifest) {
  for (const json::Value& member : declaration.children) {
    if (member.key == "type" && IsText(member)) {
      manifest.type = member.text;
    } else if (member.key == "version" && IsText(member)) {
      manifest.version = member.text;
    } else if (member.key == "library" && IsText(member)) {
      manifest.kind = Kind::kLibrary;
      manifest.library = manifest.folder / member.text;
    } else if (member.key == "command" && member.type == json::Type::kArray &&
               !member.children.empty() && std::ranges::all_of(member.children, IsText)) {
      manifest.kind = Kind::kProcess;
      for (const json::Value& word : member.children) manifest.command.emplace_back(word.text);
    } else {
      return fmt::format(
          "cannot use \"{}\": it takes the strings type, version and library, and command, an "
          "array of strings",
          member.key);
    }
  }
  if (!IsIdentifier(manifest.type)) return "needs a type: a-z, then up to 39 of a-z, 0-9 and _";
  if (manifest.version.empty()) return "needs a version";
  if (!manifest.library.empty() && !manifest.command.empty()) return "has both library and command";
  return "";
}

}  // namespace

absl::StatusOr<Manifest> ReadManifest(const fs::path& folder) {
  Manifest manifest{.folder = folder};
  const absl::StatusOr<std::string> bytes = ReadFile(manifest.file());
  if (!bytes.ok()) return bytes.status();
  std::string_view text = *bytes;
  if (text.starts_with("\ufeff")) text.remove_prefix(3);
  absl::StatusOr<json::Document> schema = json::Document::Parse(text);
  if (!schema.ok()) return BadFile(manifest.file(), std::string(schema.status().message()));
  manifest.schema = std::make_shared<json::Document>(*std::move(schema));

  const json::Value* declaration = manifest.schema->root().Find("x-plugin");
  if (declaration == nullptr) {
    return BadFile(manifest.file(), R"(it lacks "x-plugin": {"type": …, "version": …})");
  }
  const std::string fault = ReadDeclaration(*declaration, manifest);
  if (!fault.empty()) return BadFile(manifest.file(), "x-plugin " + fault);
  return manifest;
}

absl::StatusOr<std::vector<Manifest>> FindPlugins(std::span<const fs::path> folders) {
  std::vector<Manifest> manifests;
  for (const fs::path& folder : folders) {
    std::error_code error;
    if (fs::exists(folder / "schema.json", error)) {
      return BadFile(folder, "this is one plugin; give the folder that holds it");
    }
    for (fs::directory_iterator it(folder, error), end; !error && it != end; it.increment(error)) {
      if (it->path().filename().native().starts_with('.') || !it->is_directory(error)) continue;
      absl::StatusOr<Manifest> manifest = ReadManifest(it->path());
      if (!manifest.ok()) return manifest.status();
      manifests.push_back(*std::move(manifest));
    }
    if (error) return BadFile(folder, "cannot read this plugin folder: " + error.message());
  }
  std::ranges::stable_sort(manifests, {}, &Manifest::type);
  return manifests;
}

absl::Status BadFile(const fs::path& file, std::string_view cause) {
  return absl::FailedPreconditionError(fmt::format("{}: {}", file.native(), cause));
}

absl::StatusOr<std::string> ReadFile(const fs::path& file) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(file, error);
  if (error) return BadFile(file, error.message());
  std::string bytes(size, '\0');
  if (!std::ifstream(file, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    return BadFile(file, "cannot read it: " + std::generic_category().message(errno));
  }
  return bytes;
}

bool IsIdentifier(std::string_view name) {
  return !name.empty() && name.size() <= 40 && name[0] >= 'a' &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string_view::npos;
}

}  // namespace present::host
