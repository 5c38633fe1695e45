// The layer between SQLite and its files.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

struct sqlite3_vfs;

namespace present::store {

inline constexpr int kPageSize = 8192;
// Below this many pages (256 GiB), the first byte of a page tells whether it is part of a b-tree.
inline constexpr int kMaxPages = 0x02000000 - 1;

// The writing side of a database or WAL file. Methods return SQLite's codes.
class File {
 public:
  virtual ~File() = default;
  virtual int Write(std::string_view bytes, std::int64_t offset) = 0;
  virtual int Sync(int flags) = 0;
  // Passes on the writes that it holds back.
  virtual int Flush() { return 0; }
};

// Puts something between the store and a real file. Tests inject faults here.
using FileWrapper =
    std::function<std::unique_ptr<File>(const std::string& path, std::unique_ptr<File> real)>;

// A SQLite VFS over the default one, registered while this object lives.
//
// It ends each page that goes to the database file with a checksum, and fails the read of a page
// that does not match it. SQLite itself would serve most damage as content.
//
// It also zeroes the unused middle of each b-tree page there. `secure_delete`
// alone is not enough: when SQLite rebalances pages it leaves stale copies of live rows there,
// which outlast the deletion of those rows.
class Files {
 public:
  explicit Files(FileWrapper wrap);
  ~Files();

  const char* name() const { return name_.c_str(); }

 private:
  struct Vfs;
  std::string name_;
  std::unique_ptr<Vfs> vfs_;
};

class Connection;

// Gives a new database the pages that Files needs. Call it before anything is written.
void SetUpPages(Connection& db);

}  // namespace present::store
