// export, import and delete.

#include <fmt/core.h>
#include <unistd.h>

#include <iostream>

#include "client/cli/context.h"
#include "client/cli/files.h"
#include "client/cli/progress.h"
#include "client/cli/text.h"
#include "daemon/json/text.h"
#include "daemon/json/writer.h"
#include "present/v1/person.pb.h"
#include "present/v1/session.pb.h"

namespace present::cli {
namespace {

template <class Request, class Reply>
absl::Status CallWithName(Context& context, const std::string& name) {
  Request request;
  request.set_name(name);
  return context.Call<Reply>(request).status();
}

bool Confirmed(Context& context, const std::string& name) {
  context.Remark("Delete " + name + " and all that it holds, for good? [y/N]");
  std::string line;
  std::getline(std::cin, line);
  const std::string_view answer = json::Trim(line);
  return answer == "y" || answer == "Y" || answer == "yes";
}

}  // namespace

absl::Status Export(Context& context, const ArchiveArguments& arguments) {
  const absl::StatusOr<client::Client> client = context.Connect();
  if (!client.ok()) return client.status();
  OutputFile file;
  if (absl::Status status = file.Open(arguments.file); !status.ok()) return status;
  Progress progress("Exporting", "entries");
  std::int64_t entries = 0;
  absl::Status status = client->Export(arguments.name, [&](const v1::ExportResponse& piece) {
    entries = piece.entries_sent();
    if (file.IsTerminal()) return file.Write(Printable(piece.jsonl()));
    progress.Update(entries, piece.entry_count());
    return file.Write(piece.jsonl());
  });
  progress.Clear();
  if (status.ok()) status = file.Commit();
  if (!status.ok() || arguments.file == "-") return status;
  // A remark, because the file may be /dev/stdout.
  context.Remark(
      fmt::format("Exported {} to {}", Count(entries, "entry", "entries"), arguments.file));
  return status;
}

absl::Status Import(Context& context, const ArchiveArguments& arguments) {
  absl::StatusOr<InputFile> file = InputFile::Open(arguments.file);
  if (!file.ok()) return file.status();
  const absl::StatusOr<client::Client> client = context.Connect();
  if (!client.ok()) return client.status();
  Progress progress("Importing", "KiB");
  const absl::StatusOr<v1::ImportResponse> imported = client->Import(arguments.name, [&] {
    progress.Update(file->bytes_read() >> 10, file->size() >> 10);
    return file->Next();
  });
  progress.Clear();
  if (absl::IsAlreadyExists(imported.status())) {
    return absl::AlreadyExistsError(std::string(imported.status().message()) +
                                    "\nImport under another name with --as.");
  }
  if (!imported.ok()) return imported.status();
  if (context.json()) {
    context.PrintJson(*imported);
  } else {
    context.out().Unwrapped(fmt::format("Imported {}: {} in {}", imported->name(),
                                        Count(imported->entry_count(), "entry", "entries"),
                                        Count(imported->run_count(), "run", "runs")),
                            Style::kGood, "✓ ");
  }
  return absl::OkStatus();
}

absl::Status Delete(Context& context, const DeleteArguments& arguments) {
  // Erasing a long log takes as long as writing over all of it.
  if (const auto client = context.Connect(std::chrono::minutes(10)); !client.ok())
    return client.status();
  const std::string& name = arguments.name;
  const bool person = IsPersonName(name);
  // The API deletes what does not exist without a word, which would hide a misspelt name.
  absl::Status found =
      person ? CallWithName<v1::GetPersonRequest, v1::GetPersonResponse>(context, name)
             : CallWithName<v1::GetSessionRequest, v1::GetSessionResponse>(context, name);
  if (!found.ok() && !absl::IsNotFound(found)) return found;
  if (found.ok() && !arguments.yes && isatty(STDIN_FILENO) != 0 && !Confirmed(context, name)) {
    return absl::CancelledError("nothing was deleted");
  }
  // Also if it was not found: that finishes the erasure of a deletion that was cut short.
  absl::Status status =
      person ? CallWithName<v1::DeletePersonRequest, v1::DeletePersonResponse>(context, name)
             : CallWithName<v1::DeleteSessionRequest, v1::DeleteSessionResponse>(context, name);
  if (!status.ok()) return status;
  if (context.json()) {
    context.out().Unwrapped(
        json::ObjectWriter().String("name", name).Bool("existed", found.ok()).Finish());
  } else if (found.ok()) {
    context.out().Unwrapped("Deleted " + name, Style::kGood, "✓ ");
  } else {
    context.out().Unwrapped("There is no " + name + " to delete.");
  }
  return status;
}

}  // namespace present::cli
