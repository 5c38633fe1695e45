#include "daemon/store/copy.h"

#include <fmt/core.h>

#include <map>
#include <set>
#include <utility>

#include "daemon/store/wait.h"

namespace present::store {
namespace {

using OnBytes = absl::FunctionRef<void(std::int64_t)>;

constexpr int kPage = 1000;

absl::Status Look(Store& store, absl::FunctionRef<void(Snapshot&)> look) {
  return ReadAndWait(store, [&](Snapshot& snapshot) {
    look(snapshot);
    return absl::OkStatus();
  });
}

Digest ChecksumAt(Snapshot& snapshot, const Log& log, std::int64_t sequence) {
  Digest checksum = log.trimmed_checksum;
  snapshot.ScanEntries(
      {.log = log.id, .after = sequence - 1, .before = sequence + 1, .text_only = true},
      [&](const Entry& entry) {
        checksum = entry.checksum;
        return false;
      });
  return checksum;
}

// Fills a staged log in batches of bounded size.
class Stager {
 public:
  Stager(Store& store, std::string owner, OnBytes on_bytes)
      : store_(store), owner_(std::move(owner)), on_bytes_(on_bytes) {}
  ~Stager() {
    if (id_ != 0) store_.Discard(id_);
  }

  // False once a batch has failed.
  template <class Record>
  bool Add(std::vector<Record> Batch::*kind, const Record& record, std::int64_t bytes) {
    (batch_.*kind).push_back(record);
    size_ += bytes + 200;
    if (size_ > 4 << 20) Send();
    return status_.ok();
  }

  absl::Status Name(Log log, const std::string& state) {
    Send();
    if (!status_.ok()) return status_;
    log.id = id_;
    status_ = Wait([&](Store::Done done) { store_.Name(log, state, std::move(done)); });
    if (status_.ok()) id_ = 0;
    return status_;
  }

 private:
  void Send() {
    if (!status_.ok()) return;
    const std::int64_t bytes = BytesOf(batch_);
    status_ = Wait([&](Store::Done done) {
      store_.Stage(owner_, id_, std::exchange(batch_, {}), std::move(done));
    });
    size_ = 0;
    on_bytes_(bytes);
  }

  Store& store_;
  const std::string owner_;
  OnBytes on_bytes_;
  LogId id_ = 0;
  Batch batch_;
  std::int64_t size_ = 0;
  absl::Status status_;
};

absl::Status CopyLog(Store& from, Store& to, const Log& log, OnBytes on_bytes) {
  Stager stager(to, log.key.owner, on_bytes);
  std::string state;
  const absl::Status status = Look(from, [&](Snapshot& snapshot) {
    state = snapshot.State(log.id);
    snapshot.ScanEntries({.log = log.id}, [&](const Entry& entry) {
      snapshot.ScanParts(log.id, entry.sequence, 0, [&](const Part& part) {
        return stager.Add(&Batch::parts, part, std::ssize(part.json));
      });
      return stager.Add(&Batch::entries, entry, entry.bytes() + std::ssize(entry.block_texts));
    });
    snapshot.ScanRunsByStart(log.id, 0, [&](const Run& run) {
      snapshot.ScanReceipts(log.id, run.first, "", [&](const Receipt& receipt) {
        return stager.Add(&Batch::receipts, receipt, std::ssize(receipt.reply));
      });
      return stager.Add(&Batch::runs, run, std::ssize(run.state));
    });
  });
  return status.ok() ? stager.Name(log, state) : status;
}

// Whether `to` has all of the log already. It may have grown there since.
absl::StatusOr<bool> IsThere(Store& from, Store& to, const Log& log, std::string_view collection) {
  std::optional<Log> there;
  Digest ours{}, theirs{};
  absl::Status status = Look(to, [&](Snapshot& snapshot) {
    there = snapshot.FindLog(log.key);
    if (there) theirs = ChecksumAt(snapshot, *there, log.head);
  });
  if (there) {
    status.Update(
        Look(from, [&](Snapshot& snapshot) { ours = ChecksumAt(snapshot, log, log.head); }));
  }
  if (!status.ok()) return status;
  if (!there) return false;
  if (ours == theirs && there->head >= log.head && there->state_version >= log.state_version) {
    return true;
  }
  return absl::AlreadyExistsError(
      fmt::format("the database has {}/{} of the owner {} already, with other entries; delete it "
                  "there, through a daemon with another --data-dir, and run this again",
                  collection, log.key.name, log.key.owner));
}

absl::Status CopyOwner(Store& from, Store& to, std::string_view collection,
                       const std::string& owner, OnBytes on_bytes, Copied& copied) {
  for (Place before;;) {
    std::vector<Log> logs;
    absl::Status status = Look(from, [&](Snapshot& snapshot) {
      snapshot.ScanLogs(owner, before, [&](const Log& log) {
        logs.push_back(log);
        return logs.size() < kPage;
      });
    });
    if (!status.ok() || logs.empty()) return status;
    for (const Log& log : logs) {
      const absl::StatusOr<bool> is_there = IsThere(from, to, log, collection);
      if (!is_there.ok()) return is_there.status();
      if (*is_there) {
        on_bytes(log.bytes);
        ++copied.logs_there;
        continue;
      }
      if (status = CopyLog(from, to, log, on_bytes); !status.ok()) return status;
      ++copied.logs;
      copied.entries += log.head - log.trimmed;
    }
    before = {logs.back().update_time, logs.back().id};
  }
}

absl::Status CopyTokens(TokenStore& from, TokenStore& to, Copied& copied) {
  std::multimap<std::string, Token> by_creator;
  for (std::string after;;) {
    const absl::StatusOr<std::vector<Token>> page = from.List("", 0, after, kPage);
    if (!page.ok()) return page.status();
    if (page->empty()) break;
    for (const Token& token : *page) by_creator.emplace(token.creator, token);
    after = page->back().id;
  }
  // A token can only be added after its creator.
  std::vector<std::string> ids = {""};
  std::vector<Token> tokens;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    for (auto [made, end] = by_creator.equal_range(ids[i]); made != end; ++made) {
      ids.push_back(made->second.id);
      tokens.push_back(made->second);
    }
  }
  const absl::StatusOr<std::vector<Token>> found = to.Find(ids);
  if (!found.ok()) return found.status();
  std::set<std::string> there;
  for (const Token& token : *found) there.insert(token.id);
  std::erase_if(tokens, [&](const Token& token) { return there.contains(token.id); });
  copied.tokens = std::ssize(tokens);
  return to.Add(tokens);
}

}  // namespace

absl::StatusOr<Copied> CopyAll(const Stores& from, const Stores& to,
                               const std::function<void(std::int64_t, std::int64_t)>& on_progress) {
  struct Share {
    std::unique_ptr<Store> Stores::*store;
    std::string_view collection;
    std::string owner;
  };
  std::vector<Share> shares;
  std::int64_t bytes = 0, total = 0;
  absl::Status status;
  for (const Share& kind : {Share{&Stores::sessions, "sessions"}, {&Stores::persons, "persons"}}) {
    status.Update(Look(*(from.*kind.store), [&](Snapshot& snapshot) {
      snapshot.ScanOwners("", [&](const Usage& usage) {
        shares.push_back({kind.store, kind.collection, usage.owner});
        total += usage.bytes;
        return true;
      });
    }));
  }
  Copied copied;
  const auto on_bytes = [&](std::int64_t more) { on_progress(bytes += more, total); };
  for (const auto& [store, collection, owner] : shares) {
    if (!status.ok()) return status;
    status = CopyOwner(*(from.*store), *(to.*store), collection, owner, on_bytes, copied);
  }
  if (status.ok()) status = CopyTokens(*from.tokens, *to.tokens, copied);
  if (!status.ok()) return status;
  return copied;
}

}  // namespace present::store
