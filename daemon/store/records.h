// What a log holds.
#pragma once

#include <cstdint>
#include <limits>
#include <string>

namespace present::store {

// Microseconds: a length of time, or a time since the Unix epoch.
using Micros = std::int64_t;
inline constexpr Micros kSecond = 1'000'000;

// Above every sequence, time and id.
inline constexpr std::int64_t kEnd = std::numeric_limits<std::int64_t>::max();

// Never used twice, so a name that is deleted and used again is another log.
using LogId = std::int64_t;

enum class Digest : std::uint64_t {};

// What a caller knows a log by. Each owner has names of its own.
struct Key {
  std::string owner;
  std::string name;

  auto operator<=>(const Key&) const = default;
};

// A Session or a Person.
struct Log {
  LogId id = 0;
  Key key;
  std::string title;
  // The entry that the title was taken from, and is trimmed with. 0 if it was chosen.
  std::int64_t title_sequence = 0;
  // The latest sequence.
  std::int64_t head = 0;
  // Entries up to this sequence are gone. A cursor may still point at the last of them.
  std::int64_t trimmed = 0;
  Digest trimmed_checksum{};
  std::int64_t state_version = 0;
  Micros create_time = 0;
  Micros update_time = 0;
  // The size of the entries and parts that it keeps.
  std::int64_t bytes = 0;
};

// What one owner has stored.
struct Usage {
  std::string owner;
  std::int64_t logs = 0;
  std::int64_t bytes = 0;
};

// A turn or an episode. The store reads only its status and its deadline.
struct Run {
  static constexpr int kOpen = 0;

  std::string name;
  // The sequences of its first and latest entries. `first` identifies it in its log.
  std::int64_t first = 0;
  std::int64_t last = 0;
  int status = kOpen;
  // 0 for none.
  Micros deadline = 0;
  Micros start_time = 0;
  Micros update_time = 0;
  std::string state;
};

struct Entry {
  std::int64_t sequence = 0;
  std::string run;
  std::int64_t run_first = 0;
  Micros time = 0;
  int kind = 0;
  bool main = true;
  Digest checksum{};
  std::string text;
  // More text for search.
  std::string titles;
  std::string json;
  // The Markdown of blocks that the typed mirror lacks.
  std::string block_texts;
  std::string draft_id;
  bool hold_images = false;

  std::int64_t bytes() const { return std::ssize(text) + std::ssize(json); }
};

// Some of an entry's attachment: items that are too many to give with the entry.
struct Part {
  std::int64_t sequence = 0;
  // How many items the parts before it hold.
  std::int64_t offset = 0;
  Digest checksum{};
  std::string json;
};

// The proof that a call was stored, and what it returned.
struct Receipt {
  std::int64_t run_first = 0;
  std::string id;
  // The call's content as it was sent, and in canonical form.
  Digest sent{};
  Digest canonical{};
  std::int64_t sequence = 0;
  std::string reply;
};

}  // namespace present::store
