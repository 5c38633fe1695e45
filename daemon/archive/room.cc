#include "daemon/archive/room.h"

namespace present::archive {
namespace {

constexpr std::int64_t kMaxOfOwner = 128 << 20;
constexpr std::int64_t kMaxOfAll = 512 << 20;

}  // namespace

absl::Status Room::Hold(const std::string& owner, std::int64_t& held, std::int64_t bytes) {
  if (bytes > kMaxOfOwner) {
    return absl::ResourceExhaustedError(
        "an import may hold 128 MiB, and this one has too many runs, or receipts in one run");
  }
  const std::int64_t more = bytes - held;
  const std::lock_guard lock(mutex_);
  const auto found = owners_.find(owner);
  const std::int64_t of_owner = (found == owners_.end() ? 0 : found->second) + more;
  if (of_owner > kMaxOfOwner || all_ + more > kMaxOfAll) {
    return absl::ResourceExhaustedError(
        "the imports under way may hold 128 MiB for each owner, and 512 MiB in all; try again");
  }
  owners_[owner] = of_owner;
  if (of_owner == 0) owners_.erase(owner);
  all_ += more;
  held = bytes;
  return absl::OkStatus();
}

}  // namespace present::archive
