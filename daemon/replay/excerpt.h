// Some entries of a log, serialised as the `entries` of a listing's or a watch's reply.
#pragma once

#include <string>
#include <vector>

#include "daemon/contract/wire_writer.h"
#include "daemon/replay/position.h"
#include "daemon/run/serialised.h"
#include "present/v1/entry.pb.h"

namespace present::replay {

class Excerpt {
 public:
  struct Item {
    Position position;
    // The run's id.
    std::string run;
    std::string draft_id;
    bool ends_run;
    // Of its bytes.
    std::size_t offset;
  };

  // `log` must outlive it.
  Excerpt(const run::Name& log, bool as_json) : log_(log), as_json_(as_json) {}

  // A result does not get its query here.
  void Add(const store::Entry& entry);
  // This may scan entries. Gives the size of the query.
  std::size_t AddWithQuery(store::Snapshot& snapshot, store::LogId log, const store::Entry& entry);
  void RemoveLast();

  const std::vector<Item>& items() const { return items_; }
  // Gives the reply, whose other fields are in `rest`. The items stay.
  run::SharedBytes Finish(const google::protobuf::MessageLite& rest);

 private:
  void Write(const store::Entry& entry);

  const run::Name& log_;
  const bool as_json_;
  std::vector<Item> items_;
  // Of the entry being added.
  v1::Entry details_;
  contract::WireWriter out_;
};

}  // namespace present::replay
