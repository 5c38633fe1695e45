#include "tests/harness/postgres.h"

#include <libpq-fe.h>
#include <pwd.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <memory>
#include <stdexcept>
#include <string_view>

namespace present::harness {
namespace {

namespace fs = std::filesystem;

const passwd& Nobody() {
  const passwd* user = getpwnam("nobody");
  if (user == nullptr) throw std::runtime_error("there is no user nobody to run PostgreSQL as");
  return *user;
}

std::string MustRun(const Command& command) {
  const Exit exit = Run(command);
  if (exit.status != 0) throw std::runtime_error("a program of PostgreSQL failed: " + exit.err);
  return exit.out;
}

}  // namespace

// /tmp may be in memory, where a sync is free.
ServerFolder::ServerFolder() : TempDir("/var/tmp") {
  if (geteuid() == 0 && chown(path().c_str(), Nobody().pw_uid, Nobody().pw_gid) != 0) {
    throw std::system_error(errno, std::generic_category(), path());
  }
}

Command ServerFolder::AsOwner(std::vector<std::string> argv) {
  // A change of user clears the signal that ends a child with its parent.
  Command command{{"env", "--chdir=/", "setpriv", "--pdeathsig=QUIT"}};
  if (geteuid() == 0) {
    command.argv.insert(command.argv.end(),
                        {"--reuid=" + std::to_string(Nobody().pw_uid),
                         "--regid=" + std::to_string(Nobody().pw_gid), "--clear-groups"});
  }
  command.argv.insert(command.argv.end(), argv.begin(), argv.end());
  return command;
}

Postgres::Postgres(Disk disk) : disk_(disk) {
  MustRun(ServerFolder::AsOwner({Program("initdb"), "--no-sync", "--auth=trust", "--locale=C",
                                 "--encoding=UTF8", "--username=present", host() + "/data"}));
  Start();
}

Postgres::Postgres(const Postgres* primary) {
  MustRun(ServerFolder::AsOwner({Program("pg_basebackup"), "--no-sync", "--checkpoint=fast",
                                 "--write-recovery-conf", "--pgdata", host() + "/data", "--dbname",
                                 primary->Url() + "&application_name=standby"}));
  Start();
}

Postgres::~Postgres() { Stop(SIGQUIT); }

std::string Postgres::Program(const std::string& name) {
  static const std::string folder = MustRun({{"pg_config", "--bindir"}});
  return folder.substr(0, folder.find('\n')) + "/" + name;
}

std::string Postgres::Url(const std::string& database) const {
  return "postgresql://present@/" + database + "?port=5432&host=" + host();
}

std::string Postgres::NewDatabase() {
  const std::string name = "test" + std::to_string(++databases_);
  Sql(Url(), "CREATE DATABASE " + name);
  return Url(name);
}

void Postgres::Stop(int signal) {
  process_->Signal(signal);
  process_->Wait();
}

void Postgres::Start() {
  process_.emplace(ServerFolder::AsOwner(
      {Program("postgres"), "-D", host() + "/data", "-k", host(), "--port=5432",
       "--listen_addresses=", "--wal_retrieve_retry_interval=100ms",
       disk_ == Disk::kSynced ? "--fsync=on" : "--fsync=off"}));
  const bool settled =
      Eventually([&] { return !process_->Running() || PQping(Url().c_str()) == PQPING_OK; });
  if (!settled || !process_->Running()) {
    throw std::runtime_error("PostgreSQL did not start; it wrote: " + process_->err());
  }
}

std::string Sql(const std::string& url, const std::string& sql) {
  const std::unique_ptr<PGconn, void (*)(PGconn*)> db(PQconnectdb(url.c_str()), PQfinish);
  PQsetNoticeProcessor(
      db.get(), [](void*, const char*) {}, nullptr);
  const std::unique_ptr<PGresult, void (*)(PGresult*)> result(PQexec(db.get(), sql.c_str()),
                                                              PQclear);
  if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR) {
    throw std::runtime_error(sql + ": " + PQerrorMessage(db.get()));
  }
  std::string lines;
  for (int row = 0; row < PQntuples(result.get()); ++row) {
    for (int column = 0; column < PQnfields(result.get()); ++column) {
      lines.append(column > 0 ? "|" : row > 0 ? "\n" : "");
      lines.append(PQgetvalue(result.get(), row, column));
    }
  }
  return lines;
}

std::string ChosenDatabase(const fs::path& folder) {
  const char* choice = std::getenv("PRESENT_TEST_STORE");
  if (choice == nullptr || *choice == '\0') return "";
  if (choice != std::string_view("postgres")) {
    throw std::runtime_error("PRESENT_TEST_STORE must be postgres, or empty");
  }
  static Postgres server;
  static std::map<fs::path, std::string> urls;
  if (urls.contains(folder)) return urls[folder];
  for (auto old = urls.begin(); old != urls.end(); ++old) {
    if (fs::exists(old->first)) continue;
    // Emptying a database is much quicker than making one.
    const std::string url = urls.extract(old).mapped();
    Sql(url, "DROP SCHEMA IF EXISTS present_sessions, present_persons, present_tokens CASCADE");
    return urls[folder] = url;
  }
  return urls[folder] = server.NewDatabase();
}

}  // namespace present::harness
