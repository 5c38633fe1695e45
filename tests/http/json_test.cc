// The JSON mapping, held against Protobuf's own.
#include <gmock/gmock.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/message_differencer.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "daemon/server/http_json.h"
#include "present/v1/admin.pb.h"
#include "present/v1/archive.pb.h"
#include "present/v1/content.pb.h"
#include "present/v1/person.pb.h"
#include "present/v1/preview.pb.h"
#include "present/v1/replay.pb.h"
#include "present/v1/session.pb.h"

namespace present::server {
namespace {

namespace pb = google::protobuf;
using Field = pb::FieldDescriptor;

std::unique_ptr<pb::Message> New(const pb::Descriptor& type) {
  return std::unique_ptr<pb::Message>(
      pb::MessageFactory::generated_factory()->GetPrototype(&type)->New());
}

class Filler {
 public:
  void Fill(pb::Message& out, int depth = 0) {
    const pb::Descriptor& type = *out.GetDescriptor();
    if (type.well_known_type() != pb::Descriptor::WELLKNOWNTYPE_UNSPECIFIED) {
      const char* json = type.name() == "Timestamp"  ? R"("2030-01-31T09:30:00.000250Z")"
                         : type.name() == "Duration" ? R"("1.500s")"
                                                     : Any({"null", R"({"a":[1,null,"b"]})"});
      ASSERT_TRUE(pb::util::JsonStringToMessage(json, &out).ok());
      return;
    }
    for (int i = 0; i < type.field_count() && depth < 6; ++i) {
      const Field& field = *type.field(i);
      const int most = type.map_key() != nullptr ? 1 : Any({0, 1, 2});
      for (int n = 0; n < std::min(most, field.is_map() ? 1 : 2); ++n) Add(out, field, depth);
    }
  }

 private:
  template <class Value>
  Value Any(std::initializer_list<Value> values) {
    return values.begin()[random_() % values.size()];
  }

  void Add(pb::Message& out, const Field& field, int depth) {
    using R = pb::Reflection;
    const R& to = *out.GetReflection();
    const auto put = [&]<class Value>(void (R::*set)(pb::Message*, const Field*, Value) const,
                                      void (R::*add)(pb::Message*, const Field*, Value) const,
                                      std::initializer_list<Value> values) {
      (to.*(field.is_repeated() ? add : set))(&out, &field, Any(values));
    };
    switch (field.cpp_type()) {
      case Field::CPPTYPE_MESSAGE:
        return Fill(
            field.is_repeated() ? *to.AddMessage(&out, &field) : *to.MutableMessage(&out, &field),
            depth + (field.is_map() ? -1 : 1));
      case Field::CPPTYPE_STRING:
        return put(&R::SetString, &R::AddString,
                   {std::string(), std::string("\"\\\n\0</\x7f", 7), std::string("库存 😀?>")});
      case Field::CPPTYPE_ENUM:
        return put(&R::SetEnumValue, &R::AddEnumValue, {0, 1, 2, 99});
      case Field::CPPTYPE_BOOL:
        return put(&R::SetBool, &R::AddBool, {false, true});
      case Field::CPPTYPE_INT32:
        return put(&R::SetInt32, &R::AddInt32, {0, 7, INT32_MIN, INT32_MAX});
      case Field::CPPTYPE_INT64:
        return put(&R::SetInt64, &R::AddInt64, {INT64_C(0), INT64_MIN, INT64_MAX});
      case Field::CPPTYPE_UINT32:
        return put(&R::SetUInt32, &R::AddUInt32, {0U, UINT32_MAX});
      case Field::CPPTYPE_UINT64:
        return put(&R::SetUInt64, &R::AddUInt64, {UINT64_C(0), UINT64_MAX});
      case Field::CPPTYPE_FLOAT:
        return put(&R::SetFloat, &R::AddFloat, {0.0F, 0.1F, -HUGE_VALF});
      case Field::CPPTYPE_DOUBLE:
        return put(&R::SetDouble, &R::AddDouble, {0.0, 0.1, -1e300, 5e-300, HUGE_VAL});
    }
  }

  std::mt19937 random_;
};

TEST(Json, AgreesWithProtobufOnEveryRequestAndReply) {
  Filler filler;
  std::vector<const pb::Descriptor*> types;
  for (const pb::Descriptor* sample :
       {v1::PublishRequest::descriptor(), v1::ProposeRequest::descriptor(),
        v1::WatchRequest::descriptor(), v1::GetStatusRequest::descriptor(),
        v1::ValidateRequest::descriptor(), v1::StreamRequest::descriptor(),
        v1::ExportRequest::descriptor()}) {
    const pb::FileDescriptor& file = *sample->file();
    for (int i = 0; i < file.message_type_count(); ++i) types.push_back(file.message_type(i));
  }
  for (const pb::Descriptor* type : types) {
    for (int round = 0; round < 20; ++round) {
      const auto original = New(*type);
      filler.Fill(*original);
      const auto read = New(*type);
      const std::string ours = ToJson(*type, original->SerializeAsString()).value();
      ASSERT_TRUE(pb::util::JsonStringToMessage(ours, read.get()).ok()) << ours;
      ASSERT_TRUE(pb::util::MessageDifferencer::Equals(*original, *read)) << ours;

      pb::util::JsonPrintOptions options;
      options.preserve_proto_field_names = round % 2 == 0;
      options.always_print_enums_as_ints = round % 3 == 0;
      std::string theirs;
      ASSERT_TRUE(pb::util::MessageToJsonString(*original, &theirs, options).ok());
      const absl::StatusOr<std::string> bytes = FromJson(*type, theirs);
      ASSERT_TRUE(bytes.ok() && read->ParseFromString(*bytes)) << bytes.status() << theirs;
      ASSERT_TRUE(pb::util::MessageDifferencer::Equals(*original, *read)) << theirs;
    }
  }
}

TEST(Json, WritesTheCanonicalForm) {
  v1::Entry entry;
  entry.set_sequence(3);
  entry.mutable_time()->set_seconds(60);
  entry.set_kind(v1::KIND_RESPONSE);
  (*entry.mutable_block_markdown())[2] = "x";
  EXPECT_EQ(ToJson(*entry.GetDescriptor(), entry.SerializeAsString()).value(),
            R"({"sequence":"3","time":"1970-01-01T00:01:00Z","kind":"KIND_RESPONSE",)"
            R"("blockMarkdown":{"2":"x"}})");
}

TEST(Json, WritesFieldsThatComeInAnyOrderAndRefusesBrokenBytes) {
  v1::ListEntriesResponse first;
  first.add_entries()->set_sequence(1);
  first.set_next_page_token("a");
  v1::ListEntriesResponse second;
  second.add_entries()->set_text(std::string(200, 'x'));
  second.set_next_page_token("b");
  const std::string bytes = first.SerializeAsString() + second.SerializeAsString();
  first.MergeFrom(second);
  const pb::Descriptor& type = *first.GetDescriptor();
  EXPECT_EQ(ToJson(type, bytes).value(), ToJson(type, first.SerializeAsString()).value());
  EXPECT_EQ(FromJson(type, ToJson(type, bytes).value()).value(), first.SerializeAsString());
  EXPECT_FALSE(ToJson(type, bytes.substr(0, 100)).ok());
  EXPECT_FALSE(ToJson(type, bytes.substr(0, bytes.size() - 1) + "\xff").ok());
}

TEST(Json, TakesTheOtherSpellingsAndFilesAsTheyAreSaved) {
  const pb::Descriptor& type = *v1::ListEntriesRequest::descriptor();
  const std::string plain = FromJson(type, R"({"pageSize":100})").value();
  for (const char* text : {R"({"page_size":"100"})", R"({"pageSize":1e2,"parent":null})",
                           "\xEF\xBB\xBF{\r\n\"pageSize\":100.0}\r\n"}) {
    EXPECT_EQ(FromJson(type, text).value(), plain) << text;
  }
  EXPECT_EQ(FromJson(type, "").value(), "");
}

TEST(Json, ARefusalSaysWhereAndWhy) {
  const pb::Descriptor* list = v1::ListEntriesRequest::descriptor();
  const pb::Descriptor* publish = v1::PublishRequest::descriptor();
  for (const auto& [type, text, message] : {
           std::tuple(list, "[]", "the request must be an object"),
           {list, R"({"parent":"a",})", "malformed JSON at line 1"},
           {list, R"({"parnet":"a"})",
            "/parnet is no field of ListEntriesRequest, which has parent, "},
           {publish, R"({"response":{"blocks":[{"type":"link"}]}})", "goes in argumentsJson"},
           {list, R"({"pageSize":1,"page_size":1})", "/page_size is given twice"},
           {list, R"({"afterCursor":"a","afterSequence":1})", "cannot be given with afterCursor"},
           {list, R"({"pageSize":2147483648})", "/pageSize must be of type int32"},
           {list, R"({"pageSize":1.5})", "/pageSize must be of type int32"},
           {list, R"({"afterSequence":"9223372036854775808"})", "must be of type int64"},
           {list, R"({"newestFirst":"true"})", "must be of type bool"},
           {list, R"({"view":"full"})", "must be one of VIEW_UNSPECIFIED, VIEW_MAIN, VIEW_FULL"},
           {publish, R"({"argumentsJson":{}})", "/argumentsJson must be of type string"},
           {publish, R"({"response":{"blocks":[{},null]}})", "/response/blocks/1 must be an obj"},
           {v1::StartEpisodeRequest::descriptor(), R"({"leaseDuration":30})", "Duration"},
       }) {
    const absl::Status status = FromJson(*type, text).status();
    EXPECT_TRUE(absl::IsInvalidArgument(status)) << text;
    EXPECT_THAT(std::string(status.message()), testing::HasSubstr(message));
  }
}

}  // namespace
}  // namespace present::server
