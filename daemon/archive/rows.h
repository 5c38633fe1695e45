// Takes most of a long result's rows out of its line. As one tree, they would need 60 times their
// size.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace present::archive {

struct CutLine {
  // With only the first of `work.rows`. Empty if nothing was cut.
  std::string rest;
  // Each is about 64 KiB of whole rows with commas between, if the line is JSON.
  std::vector<std::string_view> rows;
};

// It only follows strings and brackets: the line is JSON if all the pieces are.
CutLine CutRows(std::string_view line);

}  // namespace present::archive
