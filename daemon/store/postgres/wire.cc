#include "daemon/store/postgres/wire.h"

#include <libpq-fe.h>

#include <utility>

namespace present::store::postgres {
namespace {

constexpr std::size_t kWord = 4;

void Overwrite(char* at, std::uint64_t number, std::size_t size) {
  for (; size > 0; number >>= 8) at[--size] = static_cast<char>(number);
}

}  // namespace

unsigned Parameter::oid() const {
  if (!is_array_) return static_cast<unsigned>(type_);
  return type_ == Type::kBoolean ? 1000 : type_ == Type::kBytea ? 1001 : 1016;
}

void Parameter::PutNumber(std::uint64_t number, std::size_t size) {
  bytes_.resize(bytes_.size() + size);
  Overwrite(&bytes_[bytes_.size() - size], number, size);
}

void Parameter::BeginArray() {
  is_array_ = true;
  // Dimensions, whether there are NULLs, the elements' type, their count, and the first index.
  for (const int word : {1, 0, static_cast<int>(type_), 0, 1}) PutNumber(word, kWord);
}

std::size_t Parameter::BeginElement() {
  Overwrite(&bytes_[3 * kWord], ++elements_, kWord);
  PutNumber(0, kWord);
  return bytes_.size();
}

void Parameter::EndElement(std::size_t at) {
  Overwrite(&bytes_[at - kWord], bytes_.size() - at, kWord);
}

std::size_t Columns::bytes() const {
  std::size_t bytes = 0;
  for (const Parameter& array : arrays_) bytes += array.bytes().size();
  return bytes;
}

std::vector<Parameter> Columns::Take() { return std::exchange(arrays_, {}); }

Rows::Rows(pg_result* result) : result_(result, PQclear) {}

int Rows::size() const { return PQntuples(result_.get()); }

std::size_t Rows::bytes() const { return PQresultMemorySize(result_.get()); }

std::string_view Rows::NextValue() {
  const int column = column_++;
  return {PQgetvalue(result_.get(), row_, column),
          static_cast<std::size_t>(PQgetlength(result_.get(), row_, column))};
}

}  // namespace present::store::postgres
