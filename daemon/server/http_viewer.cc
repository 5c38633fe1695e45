#include "daemon/server/http_viewer.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"

namespace present::server {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kTypes = {
    {{".html", "text/html; charset=utf-8"},
     {".js", "text/javascript; charset=utf-8"},
     {".css", "text/css; charset=utf-8"},
     {".json", "application/json"},
     {".map", "application/json"},
     {".svg", "image/svg+xml"},
     {".txt", "text/plain; charset=utf-8"}}};

// No escape and no hidden name, so no way out of the folder.
bool IsPlain(std::string_view path) {
  return path.starts_with('/') && path.find("/.") == path.npos && path.find("//") == path.npos &&
         std::ranges::all_of(path, [](char c) {
           return absl::ascii_isalnum(c) || c == '/' || c == '.' || c == '-' || c == '_';
         });
}

}  // namespace

ViewerFiles::ViewerFiles(std::filesystem::path folder, std::span<const std::string> origins)
    : folder_(std::move(folder)),
      policy_(
          "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; "
          "connect-src 'self'; img-src http: https: data:; frame-src http: https:; "
          "base-uri 'none'; form-action 'none'; frame-ancestors " +
          (origins.empty() ? "'none'" : absl::StrJoin(origins, " "))) {}

HttpResponse ViewerFiles::Get(const HttpRequest& request) {
  const std::string_view path = request.path == "/" ? "/index.html" : request.path;
  const auto missing = [&] {
    return ErrorResponse(absl::NotFoundError(
        request.path == "/" ? "the viewer is not built; ./run build builds it" : "no such page"));
  };
  const auto* type =
      std::ranges::find_if(kTypes, [&](const auto& known) { return path.ends_with(known.first); });
  if (type == kTypes.end() || !IsPlain(path)) return missing();
  const std::filesystem::path file = folder_ / path.substr(1);
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(file, error);
  if (error) return missing();
  const std::string tag =
      fmt::format("\"{:x}-{:x}\"", size,
                  std::filesystem::last_write_time(file, error).time_since_epoch().count());

  HttpResponse response;
  // A proxy that compresses the file marks its tag as weak.
  if (request.Header("if-none-match").find(tag) != std::string_view::npos) {
    response.status = 304;
  } else {
    Copy& copy = copies_[file];
    if (copy.tag != tag) {
      std::string bytes(size, '\0');
      if (!std::ifstream(file, std::ios::binary).read(bytes.data(), std::ssize(bytes)))
        return missing();
      copy = {tag, std::make_shared<const std::string>(std::move(bytes))};
    }
    response.file = copy.bytes;
  }
  response.With("Content-Type", type->second)
      .With("ETag", tag)
      .With("Cache-Control", "no-cache")
      .With("Content-Security-Policy", policy_)
      .With("Referrer-Policy", "no-referrer");
  return response;
}

}  // namespace present::server
