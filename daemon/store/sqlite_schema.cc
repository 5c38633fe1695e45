#include "daemon/store/sqlite_schema.h"

namespace present::store {
namespace {

// A commit costs what it dirties, so whatever each write changes is kept narrow.
constexpr char kTables[] = R"(
  -- A log has no name while it is imported and while it is purged.
  CREATE TABLE logs(
    id INTEGER PRIMARY KEY AUTOINCREMENT, owner TEXT NOT NULL, name TEXT,
    title TEXT NOT NULL DEFAULT '',
    title_sequence INTEGER NOT NULL DEFAULT 0, create_time INTEGER NOT NULL DEFAULT 0,
    state_version INTEGER NOT NULL DEFAULT 0, trimmed INTEGER NOT NULL DEFAULT 0,
    trimmed_checksum INTEGER NOT NULL DEFAULT 0, UNIQUE(name, owner));

  -- One row for each named log. `run` is the `first` of the run that wrote last, or 0. That run's
  -- `last` and `update_time` are `head` and `time`: its own row catches up when another run writes.
  CREATE TABLE heads(
    log INTEGER PRIMARY KEY, owner TEXT NOT NULL, head INTEGER NOT NULL, time INTEGER NOT NULL,
    run INTEGER NOT NULL, bytes INTEGER NOT NULL);
  CREATE INDEX heads_by_time ON heads(owner, time);

  CREATE TABLE states(log INTEGER PRIMARY KEY, state TEXT NOT NULL);

  CREATE TABLE runs(
    log INTEGER, first INTEGER, name TEXT NOT NULL, last INTEGER NOT NULL, status INTEGER NOT NULL,
    deadline INTEGER NOT NULL, start_time INTEGER NOT NULL, update_time INTEGER NOT NULL,
    state TEXT NOT NULL, PRIMARY KEY(log, first)) WITHOUT ROWID;
  CREATE UNIQUE INDEX runs_by_name ON runs(log, name);
  CREATE INDEX runs_by_activity ON runs(log, last);
  CREATE INDEX runs_by_deadline ON runs(deadline) WHERE deadline > 0;
  CREATE INDEX open_runs ON runs(log) WHERE status = 0;

  -- In order of arrival, so that a commit writes its bodies to neighbouring pages. Search reads no
  -- further than `titles`.
  CREATE TABLE entries(
    id INTEGER PRIMARY KEY, owner TEXT NOT NULL, log INTEGER NOT NULL, bytes INTEGER NOT NULL,
    sequence INTEGER NOT NULL, run TEXT NOT NULL, run_first INTEGER NOT NULL, time INTEGER NOT NULL,
    kind INTEGER NOT NULL, main INTEGER NOT NULL, checksum INTEGER NOT NULL, text TEXT NOT NULL,
    titles TEXT NOT NULL, json TEXT NOT NULL, block_texts TEXT NOT NULL, draft_id TEXT NOT NULL,
    hold_images INTEGER NOT NULL);
  CREATE INDEX entries_by_time ON entries(owner, time);

  CREATE TABLE parts(
    log INTEGER NOT NULL, sequence INTEGER NOT NULL, first INTEGER NOT NULL, bytes INTEGER NOT NULL,
    checksum INTEGER NOT NULL, json TEXT NOT NULL, UNIQUE(log, sequence, first));

  -- Everything that is looked up within a log, clustered by log.
  --   space 0 and 1: an entry outside and inside the main view. `number` is its sequence, and
  --     `entry` its id.
  --   space 2: a receipt. `number` is minus its run's first sequence, which puts the latest run's
  --     receipts on the page of the latest entries. `name` is its id, and `entry` a sequence.
  CREATE TABLE keys(
    log INTEGER, space INTEGER, number INTEGER, name TEXT, entry INTEGER NOT NULL,
    run_first INTEGER, sent INTEGER, canonical INTEGER, reply TEXT,
    PRIMARY KEY(log, space, number, name)) WITHOUT ROWID;
)";

}  // namespace

constexpr Format kLogFormat{
    .noun = "store",
    .application_id = 0x50524553,  // "PRES"
    .version = 1,
    .tables = kTables,
    .settings = "PRAGMA cache_size = -16384; PRAGMA journal_size_limit = 167772160"};

}  // namespace present::store
