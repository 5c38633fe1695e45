// move: an embedded store to PostgreSQL. It opens both itself, and calls no daemon.

#include <fmt/core.h>

#include "absl/time/clock.h"
#include "client/cli/context.h"
#include "client/cli/progress.h"
#include "daemon/backup/restore.h"
#include "daemon/json/writer.h"
#include "daemon/server/data_dir.h"
#include "daemon/store/copy.h"
#include "daemon/store/embedded.h"
#include "daemon/store/postgres/postgres.h"

namespace present::cli {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<store::Copied> Copy(const fs::path& dir, const std::string& url) {
  if (absl::Status status = backup::CheckFitToServe(dir); !status.ok()) return status;
  if (!store::HasEmbedded(dir)) {
    return absl::NotFoundError(
        fmt::format("{} has no embedded store that this user can read; name one with --data-dir",
                    dir.string()));
  }
  if (absl::Status status = server::ClaimDataDir(dir); !status.ok()) return status;
  const absl::StatusOr<store::Stores> from =
      store::OpenEmbedded(dir, [] { return absl::ToUnixMicros(absl::Now()); });
  if (!from.ok()) return from.status();
  const absl::StatusOr<store::Stores> to = store::postgres::Open({url});
  if (!to.ok()) return to.status();
  if (absl::Status status = store::MarkAsMoving(dir); !status.ok()) return status;
  Progress progress("Moving", "KiB");
  return store::CopyAll(*from, *to, [&](std::int64_t bytes, std::int64_t total) {
    progress.Update(bytes >> 10, total >> 10);
  });
}

}  // namespace

absl::Status Move(Context& context, const GlobalArguments& global, const std::string& url) {
  if (!global.address.empty()) {
    return absl::InvalidArgumentError("move reads a stopped daemon's folder; leave out --address");
  }
  const fs::path dir = client::Transport({.data_dir = global.data_dir}).options().data_dir;
  const absl::StatusOr<store::Copied> copied = Copy(dir, url);
  if (!copied.ok()) return copied.status();
  if (absl::Status status = store::MarkAsMoved(dir); !status.ok()) return status;
  if (context.json()) {
    context.out().Unwrapped(json::ObjectWriter()
                                .Integer("logs", copied->logs)
                                .Integer("entries", copied->entries)
                                .Integer("tokens", copied->tokens)
                                .Integer("logsAlreadyThere", copied->logs_there)
                                .Finish());
    return absl::OkStatus();
  }
  context.out().Unwrapped(
      fmt::format(
          "Moved {} with {}, and {}{}",
          Count(copied->logs, "Session or Person", "Sessions and Persons"),
          Count(copied->entries, "entry", "entries"), Count(copied->tokens, "token", "tokens"),
          copied->logs_there > 0 ? fmt::format("; {} had been moved", copied->logs_there) : ""),
      Style::kGood, "✓ ");
  context.Remark(fmt::format(
      "Start presentd with --database. No deletion reaches the .db files in {} any more: remove "
      "them once you are sure.",
      dir.string()));
  return absl::OkStatus();
}

}  // namespace present::cli
