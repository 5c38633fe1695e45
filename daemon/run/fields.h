// Small records as JSON objects. A record lists its fields once, for both directions:
//
//   static void Fields(auto& self, auto field) { field("name", self.name); }
//
// A field that has its default value is left out.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "daemon/json/array_writer.h"
#include "daemon/json/document.h"
#include "daemon/json/writer.h"
#include "daemon/store/records.h"

namespace present::run {

// A field that is JSON already.
struct RawJson {
  std::string text;
};

// Each Write gives a field's JSON, or "" for its default. Each Read gives what the value should
// have been, or "" if it was that.
std::string Write(const std::string& text);
std::string Write(std::int64_t number);
std::string Write(bool flag);
std::string Write(store::Digest digest);
std::string Write(absl::Time time);
std::string Write(const RawJson& raw);
std::string Read(const json::Value& value, std::string& text);
std::string Read(const json::Value& value, std::int64_t& number);
std::string Read(const json::Value& value, int& number);
std::string Read(const json::Value& value, bool& flag);
std::string Read(const json::Value& value, store::Digest& digest);
std::string Read(const json::Value& value, absl::Time& time);
std::string Read(const json::Value& value, RawJson& raw);
inline std::string Write(int number) { return Write(std::int64_t{number}); }

// Specialise this for a record that cannot list its own fields.
template <class Type>
struct FieldsOf : Type {};

template <class Record>
std::string Write(const std::vector<Record>& records);
template <class Record>
std::string Read(const json::Value& value, std::vector<Record>& records);

template <class Record>
std::string Encode(const Record& record) {
  json::ObjectWriter object;
  FieldsOf<Record>::Fields(record, [&](std::string_view key, const auto& value) {
    if (const std::string text = Write(value); !text.empty()) object.Raw(key, text);
  });
  return object.Finish();
}

absl::Status BadField(std::string_view key, std::string_view fault);

// An unknown or repeated field, or one of the wrong type, is INVALID_ARGUMENT.
template <class Record>
absl::Status Decode(const json::Value& object, Record& record) {
  if (object.type != json::Type::kObject) return absl::InvalidArgumentError("expected an object");
  for (const json::Value& member : object.children) {
    std::string fault = "is unknown";
    FieldsOf<Record>::Fields(record, [&](std::string_view key, auto& value) {
      if (key == member.key) fault = Read(member, value);
    });
    if (fault.empty() && object.Find(member.key) != &member) fault = "is repeated";
    if (!fault.empty()) return BadField(member.key, fault);
  }
  return absl::OkStatus();
}

// Decodes what Encode or Write gave.
template <class Record>
Record Stored(std::string_view text) {
  Record record{};
  if (text.size() <= 2) return record;
  if (const auto document = json::Document::Parse(text); document.ok()) {
    if constexpr (requires { record.size(); }) {
      Read(document->root(), record);
    } else {
      Decode(document->root(), record).IgnoreError();
    }
  }
  return record;
}

template <class Record>
std::string Write(const std::vector<Record>& records) {
  return records.empty() ? "" : json::ArrayOf(records, Encode<Record>);
}

template <class Record>
std::string Read(const json::Value& value, std::vector<Record>& records) {
  if (value.type != json::Type::kArray) return "must be an array";
  for (const json::Value& item : value.children) {
    if (absl::Status status = Decode(item, records.emplace_back()); !status.ok()) {
      return "has a bad item: " + std::string(status.message());
    }
  }
  return "";
}

}  // namespace present::run
