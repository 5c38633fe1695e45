#include "client/cli/files.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

#include "daemon/json/text.h"

namespace present::cli {
namespace {

constexpr std::size_t kPieceBytes = 256 << 10;
constexpr std::size_t kLongestTextMiB = 7;

absl::Status FileError(std::string_view action, std::string_view name) {
  return absl::UnknownError(fmt::format("cannot {} {}: {}", action, name, std::strerror(errno)));
}

// How much of `piece` is left without a last character that is cut off.
std::size_t WholeCharacters(std::string_view piece) {
  for (std::size_t size = 1; size < 4 && size <= piece.size(); ++size) {
    const auto needed = static_cast<std::size_t>(
        std::countl_one(static_cast<unsigned char>(piece[piece.size() - size])));
    if (needed != 1) return needed > size ? piece.size() - size : piece.size();
  }
  return piece.size();
}

}  // namespace

void CloseFile::operator()(std::FILE* file) const {
  if (file != stdin && file != stdout) std::fclose(file);
}

absl::StatusOr<InputFile> InputFile::Open(const std::string& path) {
  if (path == "-") {
    if (isatty(STDIN_FILENO) != 0) std::fputs("Reading standard input; Ctrl-D ends it.\n", stderr);
    return InputFile(File(stdin), "standard input");
  }
  File file(std::fopen(path.c_str(), "rb"));
  if (!file) return FileError("read", path);
  return InputFile(std::move(file), path);
}

absl::StatusOr<std::string> InputFile::Next() {
  std::string piece = std::exchange(held_, {});
  for (std::size_t whole = 0; whole == 0;) {
    const std::size_t held = piece.size();
    piece.resize(held + kPieceBytes);
    const ssize_t count = read(fileno(file_.get()), &piece[held], kPieceBytes);
    if (count < 0) return FileError("read", name_);
    piece.resize(held + count);
    bytes_read_ += count;
    if (count == 0) break;
    whole = WholeCharacters(piece);
    if (whole == 0) continue;
    held_ = piece.substr(whole);
    piece.resize(whole);
  }
  for (std::string_view rest = piece;; ++line_) {
    const std::size_t end = rest.find('\n');
    if (!json::IsUtf8(rest.substr(0, end))) {
      return absl::InvalidArgumentError(
          fmt::format("{}, line {}: the text is not UTF-8; save it as UTF-8", name_, line_));
    }
    if (end == std::string_view::npos) return piece;
    rest.remove_prefix(end + 1);
  }
}

std::int64_t InputFile::size() const {
  struct stat status {};
  return fstat(fileno(file_.get()), &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
}

absl::StatusOr<std::string> ReadText(const std::string& path) {
  absl::StatusOr<InputFile> file = InputFile::Open(path);
  if (!file.ok()) return file.status();
  for (std::string text; text.size() <= kLongestTextMiB << 20;) {
    const absl::StatusOr<std::string> piece = file->Next();
    if (!piece.ok()) return piece.status();
    if (piece->empty()) return text;
    text += *piece;
  }
  return absl::InvalidArgumentError(
      fmt::format("the input is over {} MiB, too large to send", kLongestTextMiB));
}

OutputFile::~OutputFile() {
  if (!partial_path_.empty()) unlink(partial_path_.c_str());
}

absl::Status OutputFile::Open(const std::string& path) {
  namespace fs = std::filesystem;
  path_ = path;
  std::error_code ignored;
  const fs::file_status existing = fs::status(path, ignored);
  if (path == "-") {
    path_ = "standard output";
    file_.reset(stdout);
  } else if (fs::exists(existing) && !fs::is_regular_file(existing)) {
    file_.reset(std::fopen(path.c_str(), "wb"));
  } else {
    // Renaming onto a link would replace the link, and not the file that it names.
    if (fs::exists(existing)) path_ = fs::canonical(path, ignored);
    std::string partial = path_ + ".partial-XXXXXX";
    if (const int descriptor = mkstemp(partial.data()); descriptor >= 0) {
      partial_path_ = partial;
      file_.reset(fdopen(descriptor, "wb"));
    }
  }
  return file_ ? absl::OkStatus() : FileError("write", path);
}

bool OutputFile::IsTerminal() const { return isatty(fileno(file_.get())) != 0; }

absl::Status OutputFile::Write(std::string_view bytes) {
  const bool written = std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size();
  return written ? absl::OkStatus() : FileError("write", path_);
}

absl::Status OutputFile::Commit() {
  if (std::fflush(file_.get()) != 0) return FileError("write", path_);
  if (partial_path_.empty()) return absl::OkStatus();
  if (fsync(fileno(file_.get())) != 0 || std::rename(partial_path_.c_str(), path_.c_str()) != 0) {
    return FileError("write", path_);
  }
  partial_path_.clear();
  return absl::OkStatus();
}

}  // namespace present::cli
