// The one pass over a model's JSON. Led by the schemas, it checks, repairs, writes the canonical
// form, and builds the tree that plugins read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/contract/block_type.h"
#include "daemon/contract/schema.h"
#include "daemon/contract/source.h"
#include "daemon/contract/text_rules.h"
#include "daemon/contract/verdict.h"
#include "daemon/json/document.h"
#include "present/value.h"

namespace present::contract {

enum class Purpose : std::uint8_t {
  kPublish,
  // These take a type that is turned off, and keep unchecked a block that comes with its Markdown.
  // An import also keeps one of an unknown type that does not.
  kRender,
  kImport,
};

// A block that is whole enough for its plugin to review.
struct WalkedBlock {
  int index = 0;
  // Null if it was kept unchecked.
  const BlockType* type = nullptr;
  PresentValue* tree = nullptr;
  // Where it lies in the canonical form.
  std::size_t offset = 0;
  std::size_t size = 0;
};

// Used once. The trees that it builds live as long as it does.
class Walk {
 public:
  Walk(std::span<const std::unique_ptr<BlockType>> types, Purpose purpose,
       std::span<const BlockText> known_texts = {})
      : types_(types), purpose_(purpose), known_texts_(known_texts) {}

  // Walks a whole response. `arguments` need not outlive the call.
  void Run(std::string_view arguments);
  // Walks one value.
  void Run(const Schema& schema, const json::Value& value);

  // `canonical` holds whatever has been written, even if there are violations.
  Verdict& verdict() { return verdict_; }
  sdk::Value root() const { return sdk::Value(&root_); }
  std::span<const WalkedBlock> blocks() const { return blocks_; }
  std::int64_t& markdown_steps() { return text_rules_.markdown_steps(); }

 private:
  // Each of these fills `out`, whose parent and key are set, and appends it to the canonical form.
  void Any(const Schema& schema, const json::Value& in, PresentValue& out);
  void Text(const Schema& schema, const json::Value& in, PresentValue& out);
  void Number(const Schema& schema, const json::Value& in, PresentValue& out);
  void Boolean(const Schema& schema, const json::Value& in, PresentValue& out);
  void Array(const Schema& schema, const json::Value& in, PresentValue& out);
  void Object(const Schema& schema, const json::Value& in, PresentValue& out);
  void Block(const json::Value& in, PresentValue& out);
  // Takes in one step the first items of `out` that are text in canonical form, as is most of a
  // table.
  void CopyTexts(const Schema& schema, std::span<const json::Value> in, PresentValue* items,
                 PresentValue& out);
  // For a value that is missing or of the wrong kind, so that a plugin can check the rest.
  void Placeholder(const Schema& schema, PresentValue& out);
  void WrongType(const Schema& schema, const json::Value& in, PresentValue& out);

  void RefuseMember(const Schema& schema, std::string_view key, const PresentValue& object);
  const BlockType* FindType(std::string_view name) const;
  void RefuseType(const json::Value* name, const PresentValue& block);
  bool KeepOtherVersion(const json::Value& response);

  PresentValue* NewChildren(PresentValue& parent, std::size_t count);

  const std::span<const std::unique_ptr<BlockType>> types_;
  const Purpose purpose_;
  const std::span<const BlockText> known_texts_;

  Verdict verdict_;
  std::pmr::monotonic_buffer_resource arena_{16 << 10};
  Source source_{verdict_};
  TextRules text_rules_{verdict_, arena_};
  PresentValue root_ = {};
  std::vector<WalkedBlock> blocks_;
  // Whether the current block has every array and object that its schema promises a plugin.
  bool whole_ = true;
  // Of strings that are too long to be worth writing.
  std::size_t unwritten_bytes_ = 0;
  bool gave_up_ = false;
};

}  // namespace present::contract
