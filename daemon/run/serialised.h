// A reply that its method has serialised: to share it between calls, or to skip Protobuf's objects.
#pragma once

#include <memory>
#include <string>
#include <utility>

namespace present::run {

// Never null.
using SharedBytes = std::shared_ptr<const std::string>;

inline SharedBytes Share(std::string bytes) {
  return std::make_shared<const std::string>(std::move(bytes));
}

template <class Reply>
struct Serialised {
  SharedBytes bytes;
};

}  // namespace present::run
