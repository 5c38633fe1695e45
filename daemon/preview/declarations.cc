#include "daemon/preview/declarations.h"

#include <fmt/core.h>

#include <map>
#include <set>

#include "daemon/contract/schema.h"
#include "daemon/preview/rule.h"
#include "daemon/preview/schema_paths.h"
#include "present/value.h"

namespace present::preview {
namespace {

using json::Type;
using json::Value;

// What fits in the message of a status.
constexpr std::size_t kListedBytes = 1200;

const Value* PreviewOf(const Value& declaration) {
  const Value* preview = Given(declaration, "preview");
  return preview != nullptr && preview->type == Type::kBool && preview->text == "false" ? nullptr
                                                                                        : preview;
}

// Used once.
class Compiler {
 public:
  explicit Compiler(const contract::Contract& contract) : contract_(contract) {}

  absl::StatusOr<std::string> Run(const Value& root) {
    ForEach(root, "tool", &Compiler::AddTool);
    ForEach(root, "stage", &Compiler::AddStage);
    if (paths_.exhausted()) {
      return absl::InvalidArgumentError("the schemas take too long to search: declare fewer paths");
    }
    if (unlisted_ > 0) faults_ += fmt::format("; and {} more", unlisted_);
    if (!faults_.empty()) return absl::InvalidArgumentError(faults_);
    if (IsFull()) return absl::InvalidArgumentError("the rules would be over 1 MiB");
    return "[" + rules_ + "]";
  }

 private:
  void Fault(std::string_view text) {
    if (faults_.size() > kListedBytes) {
      ++unlisted_;
    } else {
      faults_ += fmt::format("{}{}: {}", faults_.empty() ? "" : "; ", subject_, text);
    }
  }

  void ForEach(const Value& root, const std::string& noun,
               void (Compiler::*add)(std::string_view id, const Value& declaration)) {
    subject_ = noun + "s";
    const Value* list = root.Find(subject_);
    if (list == nullptr || list->type != Type::kArray) return Fault("must be an array");
    std::set<std::string_view> ids;
    for (const Value& item : list->children) {
      const Value* id = item.Find("id");
      if (id == nullptr || id->type != Type::kString || id->text.empty()) {
        subject_ = fmt::format("{}s[{}]", noun, &item - list->children.data());
        Fault("needs an id that is a string");
        continue;
      }
      subject_ = noun + " " + sdk::Quote(id->text);
      ids.insert(id->text).second ? (this->*add)(id->text, item) : Fault("the id is repeated");
    }
  }

  void AddTool(std::string_view id, const Value& tool) {
    std::optional<Rule>& slot = tools_[id];
    const Value* preview = PreviewOf(tool);
    if (preview == nullptr) return;
    if (preview->type != Type::kBool && preview->type != Type::kObject) {
      return Fault("preview must be true, false or {paths?, when?}");
    }
    // A misspelt `when` would show what it was meant to hide.
    for (const Value& member : preview->children) {
      if (member.key != "paths" && member.key != "when") {
        Fault("preview has the unknown field " + sdk::Quote(member.key));
      }
    }
    Rule& rule = slot.emplace(Rule{.tool = std::string(id)});
    for (const std::string& fault : ReadSelection(*preview, rule)) Fault("preview." + fault);

    const bool is_response = id == contract::kToolName;
    const Value* schema = is_response ? ResponseSchema() : Given(tool, "jsonSchema");
    if (schema == nullptr || schema->type != Type::kObject) {
      return Fault("jsonSchema must be an object");
    }
    for (const Path& path : rule.paths) Require(*schema, path, "the path");
    if (rule.when) Require(*schema, rule.when->path, "when.path");
    if (is_response || Given(*preview, "paths") != nullptr) return;
    for (const Path& path : {Path{"text"}, Path{"bubbles", "*"}}) {
      if (paths_.Declares(*schema, path)) rule.paths.push_back(path);
    }
    if (rule.paths.empty()) {
      Fault(R"(jsonSchema declares neither ["text"] nor ["bubbles","*"]: give preview.paths)");
    }
  }

  void Require(const Value& schema, const Path& path, std::string_view what) {
    if (paths_.Declares(schema, path)) return;
    Fault(fmt::format("jsonSchema does not declare {} {}", what, sdk::Excerpt(PathJson(path))));
  }

  // As the loaded plugins make it.
  const Value* ResponseSchema() {
    const auto tool = contract_.GetTool(contract::Dialect::kJsonSchema, {});
    response_schema_ = tool.ok() ? ParseField("the schema", tool->schema_json) : tool.status();
    return response_schema_.ok() ? &response_schema_->root() : nullptr;
  }

  void AddStage(std::string_view id, const Value& stage) {
    const std::vector<const Rule*> rules = RulesOfTools(stage);
    const Value* preview = PreviewOf(stage);
    if (preview == nullptr) return;
    const std::string_view mode = preview->text;
    if (mode != "text" && mode != "tools" && mode != "text_and_tools") {
      return Fault(fmt::format(R"(preview must be "text", "tools" or "text_and_tools", not {})",
                               sdk::Quote(mode)));
    }
    const Value* tools = stage.Find("toolIds");
    if (mode == "text" && tools != nullptr && !tools->children.empty()) {
      return Fault(R"(preview "text" is for a stage without tools: use "text_and_tools")");
    }
    if (mode != "tools") Emit(id, {});
    for (const Rule* rule : rules) Emit(id, *rule);
  }

  // Of the tools that the stage names and that opt in.
  std::vector<const Rule*> RulesOfTools(const Value& stage) {
    std::vector<const Rule*> rules;
    const Value* ids = Given(stage, "toolIds");
    if (ids == nullptr) return rules;
    if (ids->type != Type::kArray) Fault("toolIds must be an array");
    std::set<std::string_view> named;
    for (const Value& id : ids->children) {
      const auto tool = id.type == Type::kString ? tools_.find(id.text) : tools_.end();
      if (tool == tools_.end()) {
        Fault("toolIds names the unknown tool " + sdk::Quote(id.text));
      } else if (!named.insert(id.text).second) {
        Fault("toolIds repeats " + sdk::Quote(id.text));
      } else if (const std::optional<Rule>& rule = tool->second) {
        rules.push_back(&*rule);
      }
    }
    return rules;
  }

  void Emit(std::string_view stage, const Rule& rule) {
    if (!IsFull()) rules_.append(rules_.empty() ? "" : ",").append(RuleJson(stage, rule));
  }

  bool IsFull() const { return rules_.size() + 2 > contract::kMaxArgumentBytes; }

  const contract::Contract& contract_;
  absl::StatusOr<json::Document> response_schema_;
  SchemaPaths paths_;
  // Every tool, with its rule if it opts in.
  std::map<std::string_view, std::optional<Rule>> tools_;
  std::string rules_;
  // What is being read, for faults to name.
  std::string subject_;
  std::string faults_;
  int unlisted_ = 0;
};

}  // namespace

absl::StatusOr<std::string> CompileRules(std::string_view declarations,
                                         const contract::Contract& contract) {
  const absl::StatusOr<json::Document> document = ParseField("declarations_json", declarations);
  if (!document.ok()) return document.status();
  return Compiler(contract).Run(document->root());
}

}  // namespace present::preview
