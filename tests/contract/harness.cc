#include "tests/contract/harness.h"

#include <fmt/core.h>

#include <cstdlib>
#include <fstream>
#include <future>

#include "daemon/host/manifest.h"
#include "daemon/json/writer.h"
#include "tests/contract/blocks.h"

namespace present::contract {
namespace {

template <class Result, class Start>
Result Await(Start start) {
  auto promise = std::make_shared<std::promise<Result>>();
  start([promise](Result result) { promise->set_value(std::move(result)); });
  return promise->get_future().get();
}

}  // namespace

std::filesystem::path Staged(std::string_view name) {
  return std::filesystem::path(PRESENT_STAGE_DIR) / name;
}

std::filesystem::path SourceFile(std::string_view path) {
  return std::filesystem::path(PRESENT_ROOT_DIR) / path;
}

std::string Contents(const std::filesystem::path& file) { return host::ReadFile(file).value(); }

const Contract& BuiltIn() {
  static const auto contract = Catalog::Load({.folders = {Staged("plugins")}}).value()->Current();
  return *contract;
}

absl::StatusOr<Verdict> Validate(const Contract& contract, std::string_view arguments) {
  return Await<absl::StatusOr<Verdict>>([&](auto done) { contract.Validate(arguments, done); });
}

absl::StatusOr<std::string> Render(const Contract& contract, std::string_view arguments) {
  return Await<absl::StatusOr<std::string>>(
      [&](auto done) { contract.Render(arguments, {}, done); });
}

std::string With(std::string_view blocks) {
  return fmt::format(R"({{"summary":"S","blocks":[{}]}})", blocks);
}

std::string Quoted(std::string_view text) {
  std::string out;
  json::AppendString(out, text);
  return out;
}

std::string Repeat(std::string_view text, int times, std::string_view separator) {
  std::string out;
  for (int i = 0; i < times; ++i) out.append(i == 0 ? "" : separator).append(text);
  return out;
}

std::string Faults(std::string_view block, const Contract* contract) {
  const Verdict verdict = Validate(contract ? *contract : BuiltIn(), With(block)).value();
  std::string out;
  for (const auto& [path, code, message] : verdict.violations) {
    out += fmt::format("{}{} {}", out.empty() ? "" : ", ",
                       path.starts_with("/blocks/0") ? path.substr(9) : path, code);
  }
  return out;
}

std::string Advice(std::string_view block, const Contract* contract) {
  return Validate(contract ? *contract : BuiltIn(), With(block)).value().violations.at(0).message;
}

std::string Markdown(std::string_view block, const Contract* contract) {
  const std::string all = Render(contract ? *contract : BuiltIn(), With(block)).value();
  return all.substr(3, all.size() - 4);
}

PluginFolder::PluginFolder() {
  std::string name = std::filesystem::temp_directory_path() / "plugins-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) std::abort();
  path_ = name;
}

PluginFolder::~PluginFolder() { std::filesystem::remove_all(path_); }

void PluginFolder::Write(const std::filesystem::path& name, std::string_view contents) const {
  std::filesystem::create_directories((path_ / name).parent_path());
  std::ofstream(path_ / name, std::ios::binary) << contents;
}

void PluginFolder::Declare(std::string_view type, std::string_view properties,
                           std::string_view runs) const {
  Write(std::filesystem::path(type) / "schema.json",
        fmt::format(R"({{"x-plugin":{{"type":"{}","version":"1"{}{}}},)"
                    R"("type":"object","properties":{{{}}}}})",
                    type, runs.empty() ? "" : ",", runs, properties));
}

}  // namespace present::contract
