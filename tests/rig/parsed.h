// A method's reply as its client gets it, whether or not the method has serialised it.
#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "daemon/run/serialised.h"

namespace present::rig {

template <class Reply>
absl::StatusOr<Reply> Parsed(absl::StatusOr<Reply> reply) {
  return reply;
}

template <class Reply>
absl::StatusOr<Reply> Parsed(absl::StatusOr<run::Serialised<Reply>> serialised) {
  if (!serialised.ok()) return serialised.status();
  Reply reply;
  if (reply.ParseFromString(*serialised->bytes)) return reply;
  return absl::InternalError("the reply does not parse");
}

template <class Reply>
absl::StatusOr<std::optional<Reply>> Parsed(
    absl::StatusOr<std::optional<run::Serialised<Reply>>> next) {
  if (!next.ok()) return next.status();
  if (!*next) return std::optional<Reply>();
  absl::StatusOr<Reply> reply = Parsed(absl::StatusOr<run::Serialised<Reply>>(**next));
  if (!reply.ok()) return reply.status();
  return std::optional(*std::move(reply));
}

}  // namespace present::rig
