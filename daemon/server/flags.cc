#include "daemon/server/flags.h"

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <iomanip>
#include <iostream>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "daemon/local/address.h"
#include "daemon/local/data_dir.h"
#include "daemon/local/expecting.h"
#include "daemon/local/passwords.h"
#include "daemon/server/config_file.h"

namespace present::server {
namespace {

std::string VariableOf(const std::string& flag) {
  return "PRESENTD_" + absl::AsciiStrToUpper(absl::StrReplaceAll(flag, {{"-", "_"}}));
}

// What the setting must be instead, or null.
const char* Mismatch(const Setting& setting, const CLI::Option& option) {
  using enum Setting::Kind;
  if (option.get_expected_max() == 0) return setting.kind == kBoolean ? nullptr : "true or false";
  if (setting.kind == kString) return nullptr;
  if (option.get_expected_max() > 1) {
    return setting.kind == kStrings ? nullptr : "an array of strings";
  }
  if (option.get_type_name() != "N" && option.get_type_name() != "SIZE")
    return "a string in quotes";
  return setting.kind == kInteger ? nullptr : "a whole number";
}

// CLI11's own reader is not quite TOML, and would let the file win over the environment.
class ConfigFile final : public CLI::ConfigTOML {
 public:
  explicit ConfigFile(const CLI::App& app) : app_(app) {}

  std::vector<CLI::ConfigItem> from_config(std::istream& file) const override {
    const absl::StatusOr<std::vector<Setting>> settings =
        ParseConfig(std::string(std::istreambuf_iterator<char>(file), {}));
    if (!settings.ok()) {
      throw CLI::ConfigError(
          "the config file is not TOML: " + std::string(settings.status().message()) +
          "\nA setting is like this: listen = \"127.0.0.1:7450\"");
    }
    std::vector<CLI::ConfigItem> items;
    for (const Setting& setting : *settings) {
      const CLI::Option* option = app_.get_option_no_throw("--" + setting.name);
      if (option == nullptr || !option->get_configurable()) {
        throw CLI::ConfigError("the config file has an unknown setting: " + setting.name +
                               "\npresentd --print-config lists the settings.");
      }
      if (const char* expected = Mismatch(setting, *option)) {
        throw CLI::ConfigError("in the config file, " + setting.name + " must be " + expected);
      }
      const char* variable = std::getenv(VariableOf(setting.name).c_str());
      if (setting.values.empty() || (variable != nullptr && *variable != '\0')) continue;
      items.push_back({{}, setting.name, setting.values});
    }
    return items;
  }

 private:
  const CLI::App& app_;
};

std::string CheckPath(const std::string& path) {
  return path.starts_with('~') ? "starts with ~, which only a shell expands; give the whole path"
                               : "";
}

template <class Value>
CLI::Option* Add(CLI::App& app, const std::string& flag, Value& value, const std::string& type,
                 const std::string& help) {
  CLI::Option* option =
      app.add_option("--" + flag, value, help)->envname(VariableOf(flag))->type_name(type);
  return type == "DIR" || type == "FILE" ? option->check(CheckPath) : option;
}

void AddDuration(CLI::App& app, const std::string& flag, store::Micros& value,
                 const std::string& help) {
  using store::kSecond;
  const std::map<std::string, store::Micros> units{{"ms", kSecond / 1000},
                                                   {"s", kSecond},
                                                   {"m", 60 * kSecond},
                                                   {"h", 3600 * kSecond},
                                                   {"d", 86400 * kSecond}};
  Add(app, flag, value, "DURATION", help)
      ->transform(
          local::Expecting("a whole number and a unit: 500ms, 90s, 15m, 12h or 30d",
                           CLI::AsNumberWithUnit(units, CLI::AsNumberWithUnit::UNIT_REQUIRED)))
      ->check(CLI::PositiveNumber.description(""));
}

void AddLimits(CLI::App& app, LimitFlags& limits) {
  const auto add = [&](const char* flag, std::int64_t& value, const char* type, const char* help) {
    return Add(app, flag, value, type, help)
        ->check(CLI::Range(std::int64_t{1}, std::int64_t{1} << 60).description(""));
  };
  const CLI::Validator size = local::Expecting(
      "a whole number of bytes, or of a unit: 500MB, 64MiB or 2GiB", CLI::AsSizeValue(true));
  add("max-queued-bytes", limits.max_queued_bytes, "SIZE",
      "Of the calls that wait for the store, and a quarter for one owner; 512MiB by default")
      ->transform(size);
  add("max-streams", limits.max_streams, "N", "Open streams in all")->capture_default_str();
  add("max-owner-streams", limits.max_owner_streams, "N", "Open streams of one owner")
      ->capture_default_str();
  add("owner-rate", limits.owner_rate, "N", "Calls a second of one owner; no limit by default");
  add("owner-storage", limits.owner_storage, "SIZE",
      "What one owner may store; no limit by default")
      ->transform(size);
}

std::string CheckAddress(const std::string& address) {
  const bool good = local::PortOf(address) && !local::HostOf(address).empty() &&
                    address.find('/') == std::string::npos;
  return good ? "" : "must be HOST:PORT, such as 127.0.0.1:7450";
}

void AddHttp(CLI::App& app, HttpFlags& http) {
  Add(app, "http-listen", http.listen, "HOST:PORT", "The port for Connect, the viewer and probes")
      ->capture_default_str()
      ->check(CheckAddress);
  Add(app, "public-url", http.public_url, "URL", "Where browsers reach the HTTP port");
  Add(app, "allow-host", http.allowed_hosts, "HOST", "A further name of the HTTP port")
      ->delimiter(',');
  Add(app, "allow-origin", http.allowed_origins, "ORIGIN", "A site whose pages may call the API")
      ->delimiter(',');
  Add(app, "image-hosts", http.image_hosts, "HOST",
      "The viewer waits for a click before it loads an image from any other host")
      ->delimiter(',');
  AddDuration(app, "http-timeout", http.timeout,
              "How long a client may take over headers, a MiB of body or a reply; 30s by default");
}

void AddTls(CLI::App& app, Flags& flags) {
  CLI::Option* certificate = Add(app, "tls-cert", flags.tls.certificate, "FILE",
                                 "Turns on TLS for both ports: the certificate and its chain");
  certificate->needs(
      Add(app, "tls-key", flags.tls.key, "FILE", "Its private key")->needs(certificate));
  Add(app, "tls-client-ca", flags.tls.client_ca, "FILE",
      "Requires client certificates from these authorities")
      ->needs(certificate);
  app.add_flag("--behind-tls-proxy", flags.behind_tls_proxy,
               "Allows listening beyond loopback without TLS")
      ->envname(VariableOf("behind-tls-proxy"));
}

// These are no settings, so they have neither a variable nor a key.
void AddCommands(CLI::App& app, Flags& flags) {
  const auto add = [&](const char* flag, std::string& folder, const char* help) {
    return app.add_option(flag, folder, help)
        ->type_name("DIR")
        ->configurable(false)
        ->check(
            [](const std::string& text) { return std::string(text.empty() ? "is empty" : ""); });
  };
  CLI::Option* check = add("--check", flags.check, "Verifies a data folder or a backup, and exits");
  CLI::Option* restore =
      add("--restore", flags.restore, "Puts a backup into the data folder, and exits")
          ->excludes(check);
  app.add_flag("--keep-tokens", flags.keep_tokens, "Restores the backup's tokens too")
      ->configurable(false)
      ->needs(restore);
  app.add_flag("--print-config")
      ->description("Prints a config file with every setting as a comment, and exits")
      ->configurable(false);
}

void PrintConfig(const CLI::App& app) {
  std::cout
      << "# presentd's settings, in TOML. Each is shown with its default, or with the kind of\n"
         "# its value in angle brackets. presentd reads them when it starts.\n";
  for (const CLI::Option* option : app.get_options()) {
    if (!option->get_configurable()) continue;
    const std::string type = option->get_type_name(), fallback = option->get_default_str();
    const std::string kind = '<' + type.substr(0, type.find(':')) + '>';
    const bool is_list = option->get_expected_max() > 1;
    std::cout << "\n# " << option->get_description() << "\n#" << option->get_single_name() << " = ";
    if (option->get_expected_max() == 0) {
      std::cout << "false\n";
    } else {
      std::cout << (is_list ? "[" : "") << std::quoted(fallback.empty() ? kind : fallback)
                << (is_list ? "]\n" : "\n");
    }
  }
}

}  // namespace

std::variant<Flags, int> ParseFlags(int argc, char** argv) {
  Flags flags;
  std::string data_dir = local::DefaultDataDir();
  const std::filesystem::path prefix =
      std::filesystem::canonical("/proc/self/exe").parent_path().parent_path();
  std::string built_in = prefix / "lib/presentd/plugins";
  flags.http.viewer_dir = prefix / "share/presentd/viewer";
  std::vector<std::string> plugin_dirs;

  CLI::App app("Validates, stores and replays the rich answers of LLM agents.", "presentd");
  app.footer(
      "A DURATION is a whole number and a unit: 500ms, 90s, 15m, 12h or 30d.\n"
      "A SIZE is a whole number of bytes, or of a unit: 500MB, 64MiB or 2GiB.\n"
      "Each flag is also a key in the config file: listen = \"127.0.0.1:7450\".");
  app.set_version_flag("--version", "presentd " PRESENT_VERSION);
  const char* config = std::getenv("PRESENTD_CONFIG");
  app.set_config("--config", config != nullptr ? config : "",
                 "A TOML file of settings (Env:PRESENTD_CONFIG)",
                 config != nullptr && *config != '\0')
      ->type_name("FILE");
  app.config_formatter(std::make_shared<ConfigFile>(app));
  Add(app, "data-dir", data_dir, "DIR", "Holds the stores, the socket and admin.token")
      ->capture_default_str();
  Add(app, "database", flags.database, "URL",
      "postgresql://USER@HOST/NAME, for several daemons; by default the stores are in DIR");
  Add(app, "listen", flags.listen, "HOST:PORT", "The gRPC port; 0 picks a free one")
      ->capture_default_str()
      ->check(CheckAddress);
  AddHttp(app, flags.http);
  AddTls(app, flags);
  Add(app, "plugin-dir", plugin_dirs, "DIR", "A folder of further plugins")->delimiter(':');
  Add(app, "built-in-plugin-dir", built_in, "DIR", "The folder of the ten built-in types");
  Add(app, "disable-type", flags.disabled_types, "TYPE", "Turns a block type off")->delimiter(',');
  AddDuration(app, "plugin-deadline", flags.plugin_deadline,
              "How long a process plugin may take over a call; 2s by default");
  AddDuration(app, "session-retention", flags.session_retention,
              "Trims turns that ended longer ago; off by default");
  AddDuration(app, "person-retention", flags.person_retention,
              "Trims episodes that ended longer ago; off by default");
  AddLimits(app, flags.limits);
  Add(app, "log-level", flags.log_level, "LEVEL", "debug logs every call")
      ->capture_default_str()
      ->check(CLI::IsMember({"debug", "info", "warn", "error"}));
  AddCommands(app, flags);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    std::ostringstream message;
    const int code = app.exit(error, std::cout, message);
    std::cerr << local::HideDatabaseUrls(message.str());
    return code == 0 ? 0 : 2;
  }
  local::HideDatabaseUrls(argc, argv);
  if (app.count("--print-config") > 0) {
    PrintConfig(app);
    return 0;
  }
  flags.data_dir = data_dir;
  flags.plugin_dirs.emplace_back(built_in);
  flags.plugin_dirs.insert(flags.plugin_dirs.end(), plugin_dirs.begin(), plugin_dirs.end());
  return flags;
}

}  // namespace present::server
