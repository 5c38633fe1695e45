// The methods of PreviewService.
#pragma once

#include <memory>

#include "daemon/contract/catalog.h"
#include "daemon/run/handler.h"
#include "present/v1/preview.pb.h"

namespace present::preview {

class Board;

// Thread-safe.
class Service {
 public:
  Service(std::shared_ptr<Board> board, const contract::Catalog& catalog)
      : board_(std::move(board)), catalog_(catalog) {}

  void CompileRules(const v1::CompileRulesRequest& request,
                    run::Done<v1::CompileRulesResponse> done);
  std::shared_ptr<run::Duplex<v1::StreamRequest, v1::StreamResponse>> Stream(
      const run::Caller& caller);

 private:
  std::shared_ptr<Board> board_;
  const contract::Catalog& catalog_;
};

}  // namespace present::preview
