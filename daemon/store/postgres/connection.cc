#include "daemon/store/postgres/connection.h"

#include <fmt/core.h>
#include <libpq-fe.h>
#include <poll.h>

#include <array>
#include <future>
#include <memory>
#include <thread>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace present::store::postgres {
namespace {

// A daemon that stalls or vanishes while it holds logs' locks loses its connection, so that the
// others can go on. Each statement is written for one plan, on one index, which has to be chosen
// whatever the statistics say: it is planned once, perhaps on tables that are still empty.
constexpr char kSettings[] = R"(
  SET idle_in_transaction_session_timeout = '5s'; SET tcp_user_timeout = '10s';
  SET tcp_keepalives_idle = '5s'; SET tcp_keepalives_interval = '1s';
  SET client_min_messages = warning; SET plan_cache_mode = force_generic_plan; SET jit = off;
  SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_sort = off;
  SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_hashagg = off;
  SET max_parallel_workers_per_gather = 0;)";

std::string_view Field(const PGresult* result, int field) {
  const char* text = PQresultErrorField(result, field);
  return text != nullptr ? text : "";
}

// The server reports a commit as good when its wait for the standby was cancelled.
void OnNotice(void* connection, const PGresult* notice) {
  if (Field(notice, PG_DIAG_SOURCE_FUNCTION) != "SyncRepWaitForLSN") return;
  static_cast<Connection*>(connection)
      ->Fail(absl::UnavailableError("PostgreSQL: the standby has not confirmed the commit"));
}

// A backend that waits for a standby or a lock does not notice that its client has gone.
void Cancel(PGconn* connection) {
  std::packaged_task<void()> send(
      [request = std::shared_ptr<PGcancel>(PQgetCancel(connection), PQfreeCancel)] {
        std::array<char, 256> error{};
        PQcancel(request.get(), error.data(), error.size());
      });
  const std::future<void> sent = send.get_future();
  // PQcancel has no time limit, and the server may be silent.
  std::thread(std::move(send)).detach();
  sent.wait_for(std::chrono::milliseconds(500));
}

}  // namespace

absl::Status CheckUrl(const std::string& url) {
  PQconninfoOption* options = PQconninfoParse(url.c_str(), nullptr);
  const bool parses = options != nullptr;
  PQconninfoFree(options);
  // libpq would take the rest of a password with one of these for the host, and quote it in errors.
  const std::size_t user_end = url.find_first_of("@/", url.find("://") + 3);
  const bool is_split =
      user_end != std::string::npos && url.find('@', user_end + 1) != std::string::npos;
  if (parses && !is_split && (url.starts_with("postgresql://") || url.starts_with("postgres://"))) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      "the database must be a URL of the form postgresql://USER@HOST:PORT/NAME?OPTION=VALUE, with "
      "libpq's options; in a name or a password, write @ as %40, / as %2F and % as %25");
}

bool Connection::Open(const std::string& url, std::int64_t epoch) {
  if (handle_ != nullptr && epoch == epoch_) {
    pollfd hung_up{PQsocket(handle_), POLLRDHUP};
    if (poll(&hung_up, 1, 0) == 0) return false;
  }
  Close();
  epoch_ = epoch;
  // The URL overrides what comes before it.
  const std::array<const char*, 6> keys = {"connect_timeout", "fallback_application_name", "dbname",
                                           "target_session_attrs", "client_encoding"};
  const std::array<const char*, 6> values = {"3", "presentd", url.c_str(), "read-write", "UTF8"};
  handle_ = PQconnectdbParams(keys.data(), values.data(), 1);
  Check(PQstatus(handle_) == CONNECTION_OK && PQsetnonblocking(handle_, 1) == 0 &&
        PQenterPipelineMode(handle_) == 1);
  PQsetNoticeReceiver(handle_, OnNotice, this);
  Script(kSettings);
  Script(fmt::format("SET lock_timeout = {};", std::chrono::milliseconds(patience_).count() / 2));
  Await();
  return status_.ok();
}

void Connection::Close() {
  PQfinish(std::exchange(handle_, nullptr));
  prepared_.clear();
  in_transaction_ = sync_unknown_ = false;
}

void Connection::BeginRead(const char* schema) {
  schema_ = schema;
  in_transaction_ = true;
  Send("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
}

void Connection::BeginWrite(const char* schema) {
  schema_ = schema;
  in_transaction_ = sync_unknown_ = true;
  // At this level a statement sees what was committed while the one before it waited for a lock.
  Send("BEGIN ISOLATION LEVEL READ COMMITTED");
  // Setting it holds it until the commit, even if the server reloads its configuration.
  Send(
      "SELECT set_config('synchronous_commit', current_setting('synchronous_commit'), true)"
      " AS synchronous_commit");
}

std::string Connection::InSchema(std::string_view sql) const {
  return absl::StrReplaceAll(std::string(sql), {{"@", schema_}});
}

void Connection::Queue(const char* sql, const std::vector<Parameter>& parameters) {
  if (!status_.ok()) return;
  const int count = static_cast<int>(parameters.size());
  std::string& name = prepared_[{sql, schema_}];
  if (name.empty()) {
    const std::string text = InSchema(sql);
    // With the hash, a pooler that mixes up connections causes an error, never another statement.
    name = fmt::format("{:x}_{}", std::hash<std::string>()(text), prepared_.size());
    std::vector<Oid> types;
    types.reserve(count);
    for (const Parameter& parameter : parameters) types.push_back(parameter.oid());
    Check(PQsendPrepare(handle_, name.c_str(), text.c_str(), count, types.data()));
  }
  std::vector<const char*> values;
  std::vector<int> sizes;
  for (const Parameter& parameter : parameters) {
    values.push_back(parameter.bytes().data());
    sizes.push_back(static_cast<int>(parameter.bytes().size()));
  }
  const std::vector<int> binary(count, 1);
  Check(PQsendQueryPrepared(handle_, name.c_str(), count, values.data(), sizes.data(),
                            binary.data(), 1));
}

void Connection::SendRows(const char* sql, Columns& rows) {
  if (const std::vector<Parameter> arrays = rows.Take(); !arrays.empty()) Queue(sql, arrays);
}

void Connection::Script(std::string_view sql) {
  const std::vector<std::string> statements =
      absl::StrSplit(InSchema(sql), ';', absl::SkipWhitespace());
  for (const std::string& statement : statements) {
    if (!status_.ok()) return;
    Check(PQsendQueryParams(handle_, statement.c_str(), 0, nullptr, nullptr, nullptr, nullptr, 1));
  }
}

Rows Connection::Await() {
  if (status_.ok()) Check(PQpipelineSync(handle_));
  Rows last;
  while (status_.ok()) {
    if (PQisBusy(handle_) != 0) {
      Pump();
    } else if (PGresult* result = PQgetResult(handle_)) {
      Rows rows(result);
      if (PQresultStatus(result) == PGRES_PIPELINE_SYNC)
        return status_.ok() ? std::move(last) : Rows();
      Inspect(result);
      last = std::move(rows);
    } else {
      Check(PQstatus(handle_) == CONNECTION_OK);
    }
  }
  return Rows();
}

void Connection::Pump() {
  const int unsent = PQflush(handle_);
  if (unsent < 0) return Check(0);
  // Sending may have read the answer.
  if (PQisBusy(handle_) == 0) return;
  pollfd socket{PQsocket(handle_), static_cast<short>(unsent != 0 ? POLLIN | POLLOUT : POLLIN)};
  if (poll(&socket, 1, static_cast<int>(patience_.count() * 1000)) == 0) {
    Cancel(handle_);
    return Fail(absl::UnavailableError(
        fmt::format("PostgreSQL has not answered for {} s", patience_.count())));
  }
  Check(PQconsumeInput(handle_));
}

void Connection::Inspect(const PGresult* result) {
  if (PQresultStatus(result) == PGRES_FATAL_ERROR) {
    const std::string_view state = Field(result, PG_DIAG_SQLSTATE);
    if (state.empty()) return Check(0);
    const absl::StatusCode code = state == "53100" ? absl::StatusCode::kResourceExhausted
                                  : state == "XX001" || state == "XX002"
                                      ? absl::StatusCode::kDataLoss
                                      : absl::StatusCode::kUnavailable;
    // The details are left out, as they can quote a row.
    Fail({code, fmt::format("PostgreSQL: {} (SQLSTATE {})", Field(result, PG_DIAG_MESSAGE_PRIMARY),
                            state)});
  } else if (sync_unknown_ && PQfnumber(result, "synchronous_commit") == 0) {
    sync_unknown_ = false;
    if (std::string_view(PQgetvalue(result, 0, 0)) != "off") return;
    Fail(absl::UnavailableError(
        "PostgreSQL: synchronous_commit is off, so an acknowledged write could be lost; turn it on "
        "for presentd's role or database"));
  }
}

void Connection::Check(int result) {
  if (result == 1 || !status_.ok()) return;
  std::string message = PQerrorMessage(handle_);
  absl::RemoveExtraAsciiWhitespace(&message);
  Fail(absl::UnavailableError("PostgreSQL: " +
                              absl::StrReplaceAll(message, {{"\n", " "}, {"\t", " "}})));
}

void Connection::Commit() {
  if (sync_unknown_) Await();
  if (std::exchange(in_transaction_, false)) Send("COMMIT");
}

absl::Status Connection::Finish() {
  Commit();
  Await();
  if (!status_.ok()) Close();
  return std::exchange(status_, absl::OkStatus());
}

void Connection::Listen(std::chrono::milliseconds time, int stop,
                        absl::FunctionRef<void(std::string_view)> on_payload) {
  const auto end = std::chrono::steady_clock::now() + time;
  while (status_.ok()) {
    while (PGnotify* notification = PQnotifies(handle_)) {
      on_payload(notification->extra);
      PQfreemem(notification);
    }
    time = std::chrono::ceil<std::chrono::milliseconds>(end - std::chrono::steady_clock::now());
    std::array<pollfd, 2> sources = {{{PQsocket(handle_), POLLIN}, {stop, POLLIN}}};
    if (time.count() <= 0 ||
        poll(sources.data(), sources.size(), static_cast<int>(time.count())) == 0 ||
        sources[1].revents != 0) {
      return;
    }
    Check(PQconsumeInput(handle_));
  }
}

}  // namespace present::store::postgres
