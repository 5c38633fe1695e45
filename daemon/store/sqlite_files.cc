#include "daemon/store/sqlite_files.h"

#include <fmt/core.h>
#include <sqlite3.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "daemon/store/sqlite_connection.h"

namespace present::store {
namespace {

constexpr int kChecksumSize = sizeof(XXH64_canonical_t);

class RealFile final : public File {
 public:
  explicit RealFile(sqlite3_file* file) : file_(file), methods_(file->pMethods) {}

  int Write(std::string_view bytes, std::int64_t offset) override {
    return methods_->xWrite(file_, bytes.data(), static_cast<int>(bytes.size()), offset);
  }
  int Sync(int flags) override { return methods_->xSync(file_, flags); }

 private:
  sqlite3_file* file_;
  const sqlite3_io_methods* methods_;
};

using Page = std::array<char, kPageSize>;
constexpr int kUsableSize = kPageSize - kChecksumSize;

// The offset is part of it, so that a page in the wrong place is damage too.
XXH64_canonical_t ChecksumOf(const void* page, std::int64_t offset) {
  XXH64_canonical_t checksum;
  XXH64_canonicalFromHash(&checksum, XXH3_64bits_withSeed(page, kUsableSize, offset));
  return checksum;
}

bool IsDamaged(const void* page, std::int64_t offset) {
  return std::memcmp(static_cast<const char*>(page) + kUsableSize, ChecksumOf(page, offset).digest,
                     kChecksumSize) != 0;
}

// Follows "B-tree Pages" in SQLite's file format. Overflow and freelist pages start with a page
// number, whose first byte kMaxPages keeps under 2. Table interior pages hold no text.
void Scrub(Page& page) {
  constexpr char kIndexInterior = 0x02, kIndexLeaf = 0x0a, kTableLeaf = 0x0d;
  if (page[0] != kIndexInterior && page[0] != kIndexLeaf && page[0] != kTableLeaf) return;
  const auto number_at = [&](int at) {
    return static_cast<unsigned char>(page[at]) << 8 | static_cast<unsigned char>(page[at + 1]);
  };
  const int pointers_end = (page[0] == kIndexInterior ? 12 : 8) + 2 * number_at(3);
  const int cells_start = std::min(number_at(5), kUsableSize);
  if (pointers_end < cells_start) std::fill_n(&page[pointers_end], cells_start - pointers_end, 0);
}

class DatabaseFile final : public File {
 public:
  explicit DatabaseFile(std::unique_ptr<File> file) : file_(std::move(file)) {}

  int Write(std::string_view page, std::int64_t offset) override {
    if (page.size() != kPageSize) return file_->Write(page, offset);
    std::copy(page.begin(), page.end(), copy_.begin());
    Scrub(copy_);
    std::memcpy(&copy_[kUsableSize], ChecksumOf(copy_.data(), offset).digest, kChecksumSize);
    return file_->Write({copy_.data(), copy_.size()}, offset);
  }
  int Sync(int flags) override { return file_->Sync(flags); }

 private:
  std::unique_ptr<File> file_;
  Page copy_;
};

// SQLite writes each WAL frame in two calls. This makes one call of many frames, which saves a
// third of a commit's CPU time. Other connections see frames only after their sync. That is not so
// for the database file, where a checkpoint would not hear of a late failure.
class GatheredFile final : public File {
 public:
  explicit GatheredFile(std::unique_ptr<File> file) : file_(std::move(file)) {}

  int Write(std::string_view bytes, std::int64_t offset) override {
    // The default VFS takes less than 128 KiB at a time.
    if (offset != start_ + std::ssize(held_) || held_.size() + bytes.size() >= 128 << 10) {
      if (const int code = Flush(); code != SQLITE_OK) return code;
    }
    if (held_.empty()) start_ = offset;
    held_.append(bytes);
    return SQLITE_OK;
  }
  int Sync(int flags) override {
    const int code = Flush();
    return code == SQLITE_OK ? file_->Sync(flags) : code;
  }
  int Flush() override {
    const int code = held_.empty() ? SQLITE_OK : file_->Write(held_, start_);
    held_.clear();
    return code;
  }

 private:
  std::unique_ptr<File> file_;
  std::string held_;
  std::int64_t start_ = 0;
};

// An open file's methods: the default VFS's, with those of `file` in their place.
struct Methods : sqlite3_io_methods {
  const sqlite3_io_methods* real;
  std::unique_ptr<File> file;
};

const Methods& MethodsOf(sqlite3_file* file) {
  return *static_cast<const Methods*>(file->pMethods);
}

// The default VFS's `Method`, once the file holds no writes back.
template <auto Method, class... Argument>
int Flushed(sqlite3_file* file, Argument... arguments) {
  const int code = MethodsOf(file).file->Flush();
  return code == SQLITE_OK ? (MethodsOf(file).real->*Method)(file, arguments...) : code;
}

int ReadPage(sqlite3_file* file, void* bytes, int size, sqlite3_int64 offset) {
  const int code = MethodsOf(file).real->xRead(file, bytes, size, offset);
  if (size != kPageSize) return code;
  // SQLite takes what lies past the end for zeros, which is right only for a file that is new.
  if (code == SQLITE_IOERR_SHORT_READ && offset > 0) return SQLITE_IOERR_CORRUPTFS;
  return code == SQLITE_OK && IsDamaged(bytes, offset) ? SQLITE_IOERR_CORRUPTFS : code;
}

Methods& Attach(sqlite3_file* handle, std::unique_ptr<File> file) {
  auto* methods = new Methods{*handle->pMethods, handle->pMethods, std::move(file)};
  methods->xWrite = [](sqlite3_file* self, const void* bytes, int size, sqlite3_int64 offset) {
    return MethodsOf(self).file->Write({static_cast<const char*>(bytes), std::size_t(size)},
                                       offset);
  };
  methods->xSync = [](sqlite3_file* self, int flags) { return MethodsOf(self).file->Sync(flags); };
  methods->xRead = Flushed<&sqlite3_io_methods::xRead>;
  methods->xFileSize = Flushed<&sqlite3_io_methods::xFileSize>;
  methods->xTruncate = Flushed<&sqlite3_io_methods::xTruncate>;
  methods->xClose = [](sqlite3_file* self) {
    const std::unique_ptr<const Methods> owned(&MethodsOf(self));
    self->pMethods = owned->real;
    return owned->real->xClose(self);
  };
  handle->pMethods = methods;
  return *methods;
}

}  // namespace

struct Files::Vfs : sqlite3_vfs {
  sqlite3_vfs* real;
  FileWrapper wrap;
};

Files::Files(FileWrapper wrap) : name_(fmt::format("present-{}", static_cast<void*>(this))) {
  sqlite3_vfs* real = sqlite3_vfs_find(nullptr);
  vfs_ = std::make_unique<Vfs>(Vfs{*real, real, std::move(wrap)});
  vfs_->zName = name();
  vfs_->xOpen = [](sqlite3_vfs* self, const char* path, sqlite3_file* handle, int flags, int* out) {
    const Vfs& vfs = *static_cast<Vfs*>(self);
    const int code = vfs.real->xOpen(vfs.real, path, handle, flags, out);
    if (code != SQLITE_OK || (flags & (SQLITE_OPEN_MAIN_DB | SQLITE_OPEN_WAL)) == 0) return code;
    std::unique_ptr<File> file = std::make_unique<RealFile>(handle);
    if (vfs.wrap) file = vfs.wrap(path, std::move(file));
    if ((flags & SQLITE_OPEN_WAL) != 0) {
      Attach(handle, std::make_unique<GatheredFile>(std::move(file)));
    } else {
      Attach(handle, std::make_unique<DatabaseFile>(std::move(file))).xRead = ReadPage;
    }
    return code;
  };
  sqlite3_vfs_register(vfs_.get(), 0);
}

void SetUpPages(Connection& db) {
  db.Script(fmt::format("PRAGMA page_size = {}", kPageSize));
  int reserved = kChecksumSize;
  db.Check(sqlite3_file_control(db.handle(), nullptr, SQLITE_FCNTL_RESERVE_BYTES, &reserved));
}

Files::~Files() { sqlite3_vfs_unregister(vfs_.get()); }

}  // namespace present::store
