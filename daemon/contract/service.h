// The methods of ContentService and AdminService.
#pragma once

#include <functional>

#include "absl/status/statusor.h"
#include "daemon/contract/catalog.h"
#include "present/v1/admin.pb.h"
#include "present/v1/content.pb.h"

namespace present::contract {

// A method calls `done` once, on any thread. Its request does not outlive the call.
class Service {
 public:
  template <class Reply>
  using Done = std::function<void(absl::StatusOr<Reply>)>;

  explicit Service(Catalog& catalog) : catalog_(catalog) {}

  void Validate(const v1::ValidateRequest& request, Done<v1::ValidateResponse> done);
  void GetTool(const v1::GetToolRequest& request, Done<v1::GetToolResponse> done);
  void Render(const v1::RenderRequest& request, Done<v1::RenderResponse> done);
  void ListPlugins(const v1::ListPluginsRequest& request, Done<v1::ListPluginsResponse> done);
  // The one method that blocks: the server calls it on a worker.
  void ReloadPlugins(const v1::ReloadPluginsRequest& request, Done<v1::ReloadPluginsResponse> done);

 private:
  Catalog& catalog_;
};

}  // namespace present::contract
