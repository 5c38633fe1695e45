// Everything that a block plugin in C++ needs. It ends with one line:
//
//   PRESENT_PLUGIN("table", Check, Render)
//
// where `void Check(Value block, Report& report)` and `std::string Render(Value block)` follow the
// rules of PresentPlugin in plugin_abi.h. Either may be nullptr.
#pragma once

#include <string>
#include <string_view>

#include "present/markdown.h"
#include "present/plugin_abi.h"
#include "present/value.h"

namespace present::sdk {

// Collects a block's violations.
class Report {
 public:
  explicit Report(const PresentHost& host) : host_(host) {}

  // `message` tells a model what was found and what to send instead. For a field that is absent,
  // refuse the object that lacks it.
  void Refuse(Value at, std::string_view code, std::string_view message) {
    host_.refuse(host_.call, at.node(), ToText(code), ToText(message));
  }

 private:
  const PresentHost& host_;
};

namespace internal {

using Entry = int (*)(const PresentValue*, const PresentHost*);

// An exception must not cross the C ABI.
template <auto function>
int Call(const PresentValue* block, const PresentHost* host) try {
  Report report(*host);
  if constexpr (requires { function(Value(block), report); }) {
    function(Value(block), report);
  } else {
    host->write(host->call, ToText(function(Value(block))));
  }
  return 0;
} catch (...) {
  return 1;
}

template <auto function>
inline constexpr Entry kEntry = Call<function>;
template <>
inline constexpr Entry kEntry<nullptr> = nullptr;

}  // namespace internal
}  // namespace present::sdk

#define PRESENT_PLUGIN(type, check, render)                                                     \
  extern "C" const PresentPlugin* present_plugin() {                                            \
    static constexpr PresentPlugin kPlugin = {PRESENT_ABI_VERSION, sizeof(PresentPlugin), type, \
                                              ::present::sdk::internal::kEntry<check>,          \
                                              ::present::sdk::internal::kEntry<render>};        \
    return &kPlugin;                                                                            \
  }
