// Responses of many shapes, for the parts that should not measure only tests/cases.
#pragma once

#include <string>
#include <vector>

namespace present::bench {

struct Input {
  // Such as "chinese-small". It can be a file's name.
  std::string name;
  // A model's text.
  std::string arguments;
  bool accepted = true;
};

// Each shape comes as "-small", of 1 to 3 KB, and as "-large", near the limit of the canonical
// form. Every call gives the same ones.
std::vector<Input> GeneratedInputs();

}  // namespace present::bench
