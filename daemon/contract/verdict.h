// What validation makes of a response.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace present::contract {

inline constexpr int kMaxListedViolations = 20;
// Enough for every cell of the largest table.
inline constexpr std::size_t kMaxListedRepairs = 500;

// A violation or a repair.
struct Finding {
  std::string path;
  std::string code;
  std::string message;
};

// The Markdown of a block that the typed mirror lacks.
struct BlockText {
  int index = 0;
  std::string markdown;
};

struct Verdict {
  bool accepted() const { return violation_count == 0; }

  // Of an accepted response.
  std::string canonical;
  std::string title;
  std::string summary;
  // The response's and its blocks' titles, one a line, for search.
  std::string titles;
  bool is_final = true;
  std::vector<BlockText> block_texts;
  std::vector<Finding> repairs;

  // The first 20 of `violation_count`.
  std::vector<Finding> violations;
  int violation_count = 0;
};

// An array of objects with `path`, `code` and `message`.
std::string ToJson(std::span<const Finding> findings);

// The tool's result for the model, when content was delivered with these repairs.
std::string DeliveredResult(std::span<const Finding> repairs);
// The tool's result for the model, when content was refused.
std::string RefusedResult(const Verdict& verdict);

}  // namespace present::contract
