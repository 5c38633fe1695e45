// Real PostgreSQL servers for tests, each in a temporary folder and reached only through its
// socket.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace present::harness {

// A folder for a server that refuses to run as root.
class ServerFolder : public TempDir {
 public:
  ServerFolder();
  // Runs a program as the folder's owner: this process's user, or `nobody` for root.
  static Command AsOwner(std::vector<std::string> argv);
};

class Postgres {
 public:
  // Tests kill processes, never the machine, so only a benchmark needs a server that syncs.
  enum class Disk { kUnsynced, kSynced };

  // Starts a new server and waits until it answers.
  explicit Postgres(Disk disk = Disk::kUnsynced);
  // Starts a streaming standby of `primary`, which calls it `standby`.
  explicit Postgres(const Postgres* primary);
  ~Postgres();

  // The path of one of the server's programs, such as pgbench.
  static std::string Program(const std::string& name);

  // The folder of its socket.
  std::string host() const { return folder_.path(); }
  std::string Url(const std::string& database = "postgres") const;
  // Makes an empty database, and gives its URL.
  std::string NewDatabase();
  pid_t pid() const { return process_->pid(); }

  // SIGINT is PostgreSQL's fast shutdown. SIGQUIT is a crash, and the next start a recovery.
  void Stop(int signal);
  void Start();

 private:
  ServerFolder folder_;
  Disk disk_ = Disk::kUnsynced;
  int databases_ = 0;
  std::optional<Process> process_;
};

// Runs statements on a connection of their own. Gives the last one's rows as lines, with `|`
// between the columns.
std::string Sql(const std::string& url, const std::string& sql);

// With PRESENT_TEST_STORE=postgres, the URL of the database that stands in for the embedded stores
// of `folder` while that exists, on a server that the first call starts. Otherwise empty. For the
// main thread.
std::string ChosenDatabase(const std::filesystem::path& folder);

}  // namespace present::harness
