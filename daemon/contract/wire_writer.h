// Writes Protobuf's wire format with no message objects, and no second check that texts are UTF-8.
#pragma once

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/message_lite.h>
#include <google/protobuf/wire_format_lite.h>

#include <cstring>
#include <string>
#include <string_view>

namespace present::contract {

class WireWriter {
 public:
  void Reserve(std::size_t bytes) { out_.reserve(bytes + kStep); }

  void Integer(int field, std::uint64_t number) {
    Advance(Coded::WriteVarint64ToArray(number, Tag(field, Wire::WIRETYPE_VARINT)));
  }

  void Double(int field, double number) {
    Advance(Wire::WriteDoubleNoTagToArray(number, Tag(field, Wire::WIRETYPE_FIXED64)));
  }

  // One of a list, between Open and Close.
  void PackedDouble(double number) {
    Advance(Wire::WriteDoubleNoTagToArray(number, Room(sizeof number)));
  }

  // A string, or a serialised message.
  void Bytes(int field, std::string_view bytes) {
    std::uint8_t* at = Coded::WriteVarint64ToArray(
        bytes.size(), Tag(field, Wire::WIRETYPE_LENGTH_DELIMITED, bytes.size()));
    Advance(at + bytes.copy(reinterpret_cast<char*>(at), bytes.size()));
  }

  // A string without presence, which is left out if it is empty.
  void Text(int field, std::string_view text) {
    if (!text.empty()) Bytes(field, text);
  }

  void FieldsOf(const google::protobuf::MessageLite& message) {
    Advance(message.SerializeWithCachedSizesToArray(Room(message.ByteSizeLong())));
  }

  // Begins a field whose length is not known yet. Close takes what this gives.
  std::size_t Open(int field) {
    Advance(Tag(field, Wire::WIRETYPE_LENGTH_DELIMITED) + 1);
    return size_;
  }

  void Close(std::size_t start) {
    const std::size_t length = size_ - start;
    // Open left one byte for the length.
    const std::size_t more = Coded::VarintSize64(length) - 1;
    std::uint8_t* content = Room(more) - length;
    if (more > 0) std::memmove(content + more, content, length);
    Coded::WriteVarint64ToArray(length, content - 1);
    size_ += more;
  }

  std::size_t size() const { return size_; }
  void Truncate(std::size_t size) { size_ = size; }

  std::string Finish() && {
    out_.resize(size_);
    return std::move(out_);
  }

 private:
  using Wire = google::protobuf::internal::WireFormatLite;
  using Coded = google::protobuf::io::CodedOutputStream;

  // A string grows by zeroing, so it grows only a little ahead of what is written.
  static constexpr std::size_t kStep = 512;

  // Leaves room after the tag for a number and `more` bytes.
  std::uint8_t* Tag(int field, Wire::WireType form, std::size_t more = 0) {
    constexpr std::size_t kTagAndNumber = 5 + 10;
    return Wire::WriteTagToArray(field, form, Room(kTagAndNumber + more));
  }

  std::uint8_t* Room(std::size_t bytes) {
    if (size_ + bytes > out_.size()) out_.resize(size_ + bytes + kStep);
    return reinterpret_cast<std::uint8_t*>(out_.data()) + size_;
  }

  void Advance(const std::uint8_t* end) {
    size_ = reinterpret_cast<const char*>(end) - out_.data();
  }

  std::string out_;
  std::size_t size_ = 0;
};

}  // namespace present::contract
