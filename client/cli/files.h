// The files that commands read and write. The path `-` is standard input or output.
#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace present::cli {

struct CloseFile {
  void operator()(std::FILE* file) const;
};
using File = std::unique_ptr<std::FILE, CloseFile>;

// UTF-8 text, in pieces of whole characters.
class InputFile {
 public:
  static absl::StatusOr<InputFile> Open(const std::string& path);

  // What has arrived, and empty at the end. Text that is not UTF-8 is an error that gives its line.
  absl::StatusOr<std::string> Next();

  std::int64_t bytes_read() const { return bytes_read_; }
  // 0 for a pipe.
  std::int64_t size() const;

 private:
  InputFile(File file, std::string name) : file_(std::move(file)), name_(std::move(name)) {}

  File file_;
  std::string name_;
  // The start of a character that was cut off.
  std::string held_;
  std::int64_t bytes_read_ = 0;
  std::int64_t line_ = 1;
};

// A whole text that is to fit one request.
absl::StatusOr<std::string> ReadText(const std::string& path);

// A private file that gets its name only once it is whole and synced.
class OutputFile {
 public:
  OutputFile() = default;
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  absl::Status Open(const std::string& path);
  bool IsTerminal() const;
  absl::Status Write(std::string_view bytes);
  absl::Status Commit();

 private:
  File file_;
  std::string path_;
  // Empty if the output is a pipe or a device, which is written directly.
  std::string partial_path_;
};

}  // namespace present::cli
