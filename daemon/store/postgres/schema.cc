#include "daemon/store/postgres/schema.h"

#include <fmt/core.h>

namespace present::store::postgres {
namespace {

// An update that changes no indexed column stays on its page and needs no vacuum. So what each
// write changes is indexed only roughly, as `period` and `stretch`, and a query sorts within those.
//
// A condition on an index that is always true keeps it from the queries that do not state it, which
// on small tables could take it for as good as their own.
constexpr const char* kLogSteps[] = {R"(
  CREATE SEQUENCE @.log_ids;

  -- A log has no name while it is imported and while it is purged. `staged_until` is then when the
  -- import counts as abandoned, or 0 once the log is garbage.
  CREATE TABLE @.logs(
    id bigint PRIMARY KEY, head bigint NOT NULL DEFAULT 0, trimmed bigint NOT NULL DEFAULT 0,
    trimmed_checksum bigint NOT NULL DEFAULT 0, state_version bigint NOT NULL DEFAULT 0,
    create_time bigint NOT NULL DEFAULT 0, update_time bigint NOT NULL DEFAULT 0,
    period bigint GENERATED ALWAYS AS (update_time >> 26) STORED, bytes bigint NOT NULL DEFAULT 0,
    title_sequence bigint NOT NULL DEFAULT 0, staged_until bigint, owner bytea NOT NULL, name bytea,
    title bytea NOT NULL DEFAULT '', UNIQUE(name, owner)) WITH (fillfactor = 70);
  CREATE INDEX logs_by_activity ON @.logs(owner, period) WHERE staged_until IS NULL;
  CREATE INDEX unnamed_logs ON @.logs(staged_until) WHERE staged_until IS NOT NULL;

  CREATE TABLE @.states(log bigint PRIMARY KEY, state bytea COMPRESSION lz4 NOT NULL);

  CREATE TABLE @.runs(
    log bigint, first bigint NOT NULL, last bigint NOT NULL,
    stretch bigint GENERATED ALWAYS AS (last >> 6) STORED, status bigint NOT NULL,
    deadline bigint NOT NULL, start_time bigint NOT NULL, update_time bigint NOT NULL, name bytea,
    state bytea NOT NULL, PRIMARY KEY(log, name)) WITH (fillfactor = 70);
  CREATE INDEX runs_by_start ON @.runs(log, first) WHERE first > 0;
  CREATE INDEX runs_by_activity ON @.runs(log, stretch) WHERE stretch >= 0;
  CREATE INDEX open_runs ON @.runs(log, stretch) WHERE status = 0;
  CREATE INDEX runs_by_deadline ON @.runs(deadline, log, first) WHERE deadline > 0;

  -- `id` only orders entries of the same time, for search. It is drawn under the log's lock, so it
  -- rises with the sequence. A row that fits a page is not compressed.
  CREATE TABLE @.entries(
    id bigint GENERATED ALWAYS AS IDENTITY, log bigint, sequence bigint, run_first bigint NOT NULL,
    time bigint NOT NULL, kind bigint NOT NULL, checksum bigint NOT NULL, main boolean,
    hold_images boolean NOT NULL, owner bytea NOT NULL, run bytea NOT NULL, draft_id bytea NOT NULL,
    text bytea COMPRESSION lz4 NOT NULL, titles bytea COMPRESSION lz4 NOT NULL,
    json bytea COMPRESSION lz4 NOT NULL, block_texts bytea COMPRESSION lz4 NOT NULL,
    PRIMARY KEY(log, main, sequence)) WITH (toast_tuple_target = 8160);
  CREATE INDEX entries_by_time ON @.entries(owner, time, id);

  CREATE TABLE @.parts(
    log bigint, sequence bigint, first bigint, checksum bigint NOT NULL,
    json bytea COMPRESSION lz4 NOT NULL, PRIMARY KEY(log, sequence, first));

  CREATE TABLE @.receipts(
    log bigint, run_first bigint, sent bigint NOT NULL, canonical bigint NOT NULL,
    sequence bigint NOT NULL, id bytea, reply bytea NOT NULL, PRIMARY KEY(log, run_first, id));
)"};

constexpr const char* kTokenSteps[] = {R"(
  CREATE TABLE @.tokens(
    id bytea PRIMARY KEY, hash bytea NOT NULL, creator bytea NOT NULL, role bigint NOT NULL,
    owner bytea NOT NULL, resource bytea NOT NULL, full_view boolean NOT NULL, label bytea NOT NULL,
    create_time bigint NOT NULL, expire_time bigint NOT NULL);
  CREATE INDEX tokens_by_creator ON @.tokens(creator);
  CREATE INDEX tokens_by_owner ON @.tokens(owner, id) WHERE owner <> '';
  CREATE INDEX tokens_by_expiry ON @.tokens(expire_time);

  CREATE TABLE @.revocations(count bigint NOT NULL);
  INSERT INTO @.revocations VALUES(0);
)"};

}  // namespace

Steps LogSteps() { return kLogSteps; }

Steps TokenSteps() { return kTokenSteps; }

absl::Status Migrate(Connection& db, const char* schema, Steps steps) {
  db.BeginWrite(schema);
  db.Send("SELECT pg_advisory_xact_lock(hashtextextended('@', 0))");
  bool has_schema = false, has_format = false;
  db.Query(
        "SELECT EXISTS(SELECT FROM pg_namespace WHERE nspname = '@'),"
        " EXISTS(SELECT FROM pg_tables WHERE schemaname = '@' AND tablename = 'format')")
      .Next(has_schema, has_format);
  // IF NOT EXISTS would need the right to create schemas even where an operator has made this one.
  if (!has_schema) db.Script("CREATE SCHEMA @;");
  if (!has_format) {
    db.Script("CREATE TABLE @.format(version bigint NOT NULL); INSERT INTO @.format VALUES(0);");
  }
  const std::int64_t version = db.Number("SELECT version FROM @.format");
  if (version > std::ssize(steps)) {
    db.Fail(absl::FailedPreconditionError(
        fmt::format("the schema {} has store format {}, and this presentd reads formats up to {}; "
                    "run the newer presentd that wrote it",
                    schema, version, steps.size())));
  } else if (version < std::ssize(steps)) {
    for (const char* step : steps.subspan(version)) db.Script(step);
    db.Send("UPDATE @.format SET version = $1", std::ssize(steps));
  }
  return db.Finish();
}

}  // namespace present::store::postgres
