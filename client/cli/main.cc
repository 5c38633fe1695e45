// presentctl's command line.

#include <CLI/CLI.hpp>
#include <climits>
#include <clocale>
#include <iostream>
#include <sstream>

#include "client/cli/commands.h"
#include "client/cli/text.h"
#include "daemon/contract/wording.h"
#include "daemon/json/text.h"
#include "daemon/local/expecting.h"
#include "daemon/local/passwords.h"

namespace present::cli {
namespace {

constexpr int kUsageExitCode = 2;

// Declares the commands, and learns from the arguments which one to run.
class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "presentctl " PRESENT_VERSION);
    app_.fallthrough()->require_subcommand(0, 1);
    app_.footer("Names are sessions/S, sessions/S/turns/T, persons/P and persons/P/episodes/E.");
    app_.add_option("--data-dir", global_.data_dir,
                    "A local daemon's folder; by default PRESENTD_DATA_DIR")
        ->type_name("DIR");
    app_.add_option("--address", global_.address,
                    "A daemon over TCP instead; by default PRESENTD_ADDRESS")
        ->type_name("HOST:PORT");
    app_.add_option("--token-file", global_.token_file,
                    "The token for --address; by default that in PRESENTD_TOKEN")
        ->type_name("FILE");
    AddConnectionOptions();
    app_.add_flag("--json", global_.json, "Print JSON, one value a line");
    AddPreviewCommands();
    AddContentCommands();
    AddReplayCommands();
    AddOpenCommand();
    AddAnalyticsCommands();
    AddListingCommands();
    AddArchiveCommands();
    AddPluginCommands();
    AddTokenCommands();
    AddStatusCommands();
  }

  int Run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      std::ostringstream message;
      const int code = app_.exit(error, std::cout, message);
      std::cerr << Printable(local::HideDatabaseUrls(UnknownCommand().value_or(message.str())));
      return code == 0 ? 0 : kUsageExitCode;
    }
    local::HideDatabaseUrls(argc, argv);
    if (chosen_) RunCommand(global_, chosen_);
    std::cerr << app_.help();
    return kUsageExitCode;
  }

 private:
  using Command = std::function<absl::Status(Context&)>;

  // The message for a word that stands where a command belongs, if there is one.
  std::optional<std::string> UnknownCommand() {
    const std::vector<std::string> rest = app_.remaining();
    if (chosen_ || rest.empty() || rest[0].starts_with('-')) return std::nullopt;
    std::vector<std::string_view> names;
    for (const CLI::App* command : app_.get_subcommands({})) names.push_back(command->get_name());
    return "There is no command " + rest[0] + ". " + contract::Offer(rest[0], names) + "\n";
  }

  CLI::App& Add(CLI::App& parent, const char* name, const char* help, Command command) {
    return *parent.add_subcommand(name, help)
                ->preparse_callback(
                    [this, command = std::move(command)](std::size_t) { chosen_ = command; });
  }

  template <class Arguments>
  CLI::App& Add(CLI::App& parent, const char* name, const char* help,
                absl::Status (*command)(Context&, const Arguments&), const Arguments& arguments) {
    return Add(parent, name, help,
               [command, &arguments](Context& context) { return command(context, arguments); });
  }

  // An option whose text goes into a request, where Protobuf allows only UTF-8.
  static CLI::Option* Text(CLI::App& command, const char* name, std::string& value,
                           const char* help) {
    return command.add_option(name, value, help)->check([](const std::string& text) {
      return std::string(json::IsUtf8(text) ? "" : "the text is not UTF-8");
    });
  }

  static CLI::Option* Positive(CLI::App& command, const char* name, int& value, const char* help) {
    return command.add_option(name, value, help)->check(CLI::Range(1, INT_MAX).description(""));
  }

  void AddConnectionOptions() {
    const auto add = [&](const char* name, std::string& value, const char* type,
                         const char* variable, const char* help) {
      app_.add_option(name, value, help)->type_name(type)->envname(variable);
    };
    add("--owner", global_.owner, "OWNER", "PRESENTD_OWNER",
        "Whose data; for the socket, or a token for all owners");
    app_.add_flag_function(
            "--tls,!--no-tls", [this](std::int64_t count) { global_.tls = count > 0; },
            "By default --address gets TLS, unless it is loopback and has no --ca or --cert")
        ->envname("PRESENTD_CLIENT_TLS");
    add("--ca", global_.tls_ca, "FILE", "PRESENTD_CA",
        "The authorities to trust; by default the system's");
    add("--cert", global_.tls_certificate, "FILE", "PRESENTD_CLIENT_CERT",
        "A client certificate, for a daemon that asks for one");
    add("--key", global_.tls_key, "FILE", "PRESENTD_CLIENT_KEY", "Its private key");
  }

  static void Seconds(CLI::App& command, const char* name, std::optional<std::int64_t>& value,
                      const char* help) {
    const std::map<std::string, std::int64_t> units{{"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}};
    command
        .add_option_function<std::int64_t>(
            name, [&value](std::int64_t seconds) { value = seconds; }, help)
        ->type_name("DURATION")
        ->transform(
            local::Expecting("a whole number and a unit: 90s, 15m, 12h or 30d",
                             CLI::AsNumberWithUnit(units, CLI::AsNumberWithUnit::UNIT_REQUIRED)));
  }

  void AddPreviewCommands() {
    Add(app_, "demo", "Stream, publish and draw a sample answer with all ten block types", Demo,
        demo_)
        .add_option("--seconds", demo_.seconds,
                    "How long the writing takes; by default 3 on a terminal, else 0")
        ->check(CLI::Range(0.0, 50.0));

    CLI::App& preview = Add(app_, "preview", "Show a model's output as a draft while it is written",
                            Preview, preview_);
    preview.add_option("file", preview_.file,
                       "A tool call's arguments, or text; by default standard input");
    CLI::Option* declarations =
        preview
            .add_option("--declarations", preview_.declarations,
                        "The stages and tools; by default text and PresentResponse are shown")
            ->type_name("FILE");
    declarations->needs(
        Text(preview, "--stage", preview_.stage, "One of those stages")->needs(declarations));
    CLI::Option* tool = Text(preview, "--tool", preview_.tool,
                             "Whose arguments they are; by default PresentResponse's");
    preview.add_flag("--text", preview_.text, "The input is plain text")->excludes(tool);
    CLI::Option* turn =
        Text(preview, "--turn", preview_.turn, "An open turn, whose watchers get the draft");
    Text(preview, "--call-id", preview_.call_id, "The draft's id; by default a new one");
    preview.add_flag("--publish", preview_.publish, "Then store the answer in the draft's place")
        ->needs(turn)
        ->excludes(tool);
  }

  void AddContentCommands() {
    constexpr char kFile[] = "The tool call's arguments, as JSON; by default standard input";
    Add(app_, "validate", "Check a response without storing it", Validate, publish_.file)
        .add_option("file", publish_.file, kFile);

    CLI::App& publish = Add(app_, "publish", "Store a response", Publish, publish_);
    publish.add_option("file", publish_.file, kFile);
    CLI::Option* turn = Text(publish, "--turn", publish_.turn,
                             "An open turn; by default a new one, which is then completed");
    Text(publish, "--call-id", publish_.call_id, "Makes it safe to repeat the command")
        ->needs(turn);
    Text(publish, "--session", publish_.session, "The new turn's Session; by default a new one")
        ->excludes(turn);
    Text(publish, "--user-text", publish_.user_text, "What the user asked in the new turn")
        ->excludes(turn);

    CLI::App& tool = Add(app_, "tool", "Print the tool's definition for a model", Tool, tool_);
    tool_.provider = ProviderNames().front();
    tool.add_option("--for", tool_.provider, "Whose `tools` list it is for")
        ->transform(CLI::IsMember(ProviderNames(), CLI::ignore_case))
        ->capture_default_str();
    tool.add_option("--types", tool_.types, "Offer only these block types, such as table,chart")
        ->delimiter(',')
        ->transform([](const std::string& type) { return std::string(json::Trim(type)); });
  }

  void AddReplayCommands() {
    for (CLI::App* command :
         {&Add(app_, "replay", "Show a transcript", Replay, replay_),
          &Add(app_, "watch", "Show a transcript and follow it live", Watch, replay_)}) {
      Text(*command, "name", replay_.name, "A Session, a turn, a Person or an episode")->required();
      command->add_flag("--full", replay_.full, "Add the agent's work, and replaced turns");
      Positive(*command, "--last", replay_.last, "Start with only this many entries");
      CLI::Option* after =
          command->add_option("--after", replay_.after_sequence, "Start after this sequence");
      Text(*command, "--after-cursor", replay_.after_cursor, "Start after an entry's cursor")
          ->excludes(after);
    }
  }

  void AddAnalyticsCommands() {
    CLI::App& stream = Add(app_, "analytics", "Store and show a Conversational Analytics stream",
                           Analytics, analytics_);
    stream.add_option("file", analytics_.file, "The API's messages; by default standard input");
    CLI::Option* turn = Text(stream, "--turn", analytics_.turn,
                             "An open turn; by default a new one, which is then ended");
    Text(stream, "--session", analytics_.session, "The new turn's Session; by default a new one")
        ->excludes(turn);
    Text(stream, "--user-text", analytics_.user_text, "What the user asked in the new turn")
        ->excludes(turn);
    stream.add_flag("--full", analytics_.full, "Show the agent's work too");

    CLI::App& csv = Add(app_, "csv", "Write all of a data result as CSV", Csv, csv_);
    Text(csv, "name", csv_.name, "A Session, a turn, a Person or an episode")->required();
    csv.add_option("sequence", csv_.sequence, "The result's entry, as replay shows it")->required();
    csv.add_option("-o,--output", csv_.file, "By default standard output");
    csv.add_flag("--formatted", csv_.formatted, "Write values as they are shown, and not raw");
  }

  void AddOpenCommand() {
    CLI::App& open = Add(app_, "open", "Print a link that signs in to the viewer", Open, open_);
    Text(open, "name", open_.name, "Opens there, and reaches only that Session or Person");
    Seconds(open, "--ttl", open_.seconds, "The link's life, such as 15m or 7d; 12h by default");
    open.add_flag("--main-only", open_.main_only, "Withhold the agent's reasoning");
  }

  void AddListingCommands() {
    CLI::App& list = Add(app_, "list", "List Sessions and Persons, or their runs", List, list_);
    Text(list, "name", list_.name, "`sessions`, `persons`, or one of them to list its runs");
    list.add_flag("--open", list_.open, "List the runs that have not ended");
    Positive(list, "--limit", list_.limit, "The most to list")->capture_default_str();

    CLI::App& search = Add(app_, "search", "Find text, newest first", Search, search_);
    Text(search, "query", search_.query, "Literal text, in any letter case")->required();
    Text(search, "name", search_.name, "Where to search; by default everywhere");
    search.add_flag("--full", search_.full, "Search the agent's work too");
    Positive(search, "--limit", search_.limit, "The most hits to show")->capture_default_str();

    CLI::App& history =
        Add(app_, "history", "Show a conversation as a model gets it", History, history_);
    Text(history, "name", history_.name, "A Session, a turn, a Person or an episode")->required();
    Positive(history, "--max-bytes", history_.max_bytes, "The budget; 64 KiB by default");
    history.add_flag("--data", history_.data, "Add the engine's own entries");
  }

  void AddArchiveCommands() {
    CLI::App& save =
        Add(app_, "export", "Write a Session or Person as JSON Lines", Export, archive_);
    Text(save, "name", archive_.name, "A Session or a Person")->required();
    save.add_option("file,-o,--output", archive_.file, "By default standard output");

    CLI::App& load = Add(app_, "import", "Read an export, all or nothing", Import, archive_);
    load.add_option("file", archive_.file, "By default standard input");
    Text(load, "--as", archive_.name, "The name to import under; by default the file's");

    CLI::App& erase = Add(app_, "delete", "Delete a Session or Person for good", Delete, delete_);
    Text(erase, "name", delete_.name, "A Session or a Person")->required();
    erase.add_flag("-y,--yes", delete_.yes, "Do not ask, even on a terminal");

    Add(app_, "backup", "Copy a running daemon's stores and tokens, for presentd --restore", Backup,
        backup_folder_)
        .add_option("dir", backup_folder_, "A new or empty folder on this machine")
        ->required();

    Add(app_, "move", "Move a stopped daemon's embedded store to PostgreSQL",
        [this](Context& context) { return Move(context, global_, database_); })
        .add_option("--database", database_, "postgresql://USER@HOST/NAME")
        ->envname("PRESENTD_DATABASE")
        ->type_name("URL")
        ->required();
  }

  void AddPluginCommands() {
    CLI::App& plugins = Add(app_, "plugins", "List, reload or check plugins", ListPlugins);
    Add(plugins, "list", "List the daemon's block types (the default)", ListPlugins);
    Add(plugins, "reload", "Have the daemon load its plugin folders again", ReloadPlugins);
    Add(plugins, "check", "Load one plugin and run its examples; needs no daemon", CheckPlugin,
        plugin_folder_)
        .add_option("dir", plugin_folder_, "The plugin's folder")
        ->required();
  }

  void AddTokenCommands() {
    CLI::App& token = Add(app_, "token", "Create, list or revoke tokens", ListTokens);
    CLI::App& create =
        Add(token, "create", "Print a new token, for the owner of --owner", CreateToken, token_);
    create.add_option("role,--role", token_.role, "What it may do")
        ->required()
        ->transform(CLI::IsMember(RoleNames(), CLI::ignore_case));
    // An empty name, as from an unset variable, must not stand for the whole owner.
    CLI::Option* resource = create.add_option_function<std::string>(
        "name,--only", [this](const std::string& name) { token_.resource = Printable(name); },
        "The one Session or Person that it reaches; by default the whole owner");
    create
        .add_flag("--all-owners", token_.all_owners,
                  "For a backend, which names the owner of each call")
        ->excludes(resource);
    create.add_flag("--full", token_.full_view, "Let a reader see the full view");
    Seconds(create, "--ttl", token_.seconds, "Its life, such as 90s, 15m, 12h or 30d");
    Text(create, "--label", token_.label, "What it is for");
    Add(token, "list", "List the tokens of every owner, or of --owner (the default)", ListTokens);
    Text(Add(token, "revoke", "Revoke a token, and end its streams", RevokeToken, token_id_), "id",
         token_id_, "Its id, or the token itself")
        ->required();
    Add(token, "show", "Show what the token in use grants", ShowCaller);
  }

  void AddStatusCommands() {
    Add(app_, "status", "Show the daemon's state; fails unless it is ready", ShowStatus);
    Add(app_, "owners", "List the owners, with what each has stored", ListOwners);
    Seconds(Add(app_, "stuck", "List all owners' open runs that have gone silent", ListStuckRuns,
                silent_seconds_),
            "--silent-for", silent_seconds_, "How long without an entry; 10m by default");
  }

  CLI::App app_{"Publishes to a presentd daemon, and reads from it.", "presentctl"};
  Command chosen_;
  GlobalArguments global_;
  DemoArguments demo_;
  PreviewArguments preview_;
  PublishArguments publish_;
  ToolArguments tool_;
  ReplayArguments replay_;
  OpenArguments open_;
  AnalyticsArguments analytics_;
  CsvArguments csv_;
  ListArguments list_;
  SearchArguments search_;
  HistoryArguments history_;
  ArchiveArguments archive_;
  DeleteArguments delete_;
  std::string backup_folder_;
  std::string database_;
  std::string plugin_folder_;
  TokenArguments token_;
  std::string token_id_;
  std::optional<std::int64_t> silent_seconds_;
};

}  // namespace
}  // namespace present::cli

int main(int argc, char** argv) {
  // Content is UTF-8 whatever the user's locale, and its widths are measured as such.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  return present::cli::CommandLine().Run(argc, argv);
}
