#include "daemon/host/library.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstring>
#include <system_error>

#include "daemon/host/descriptor.h"
#include "present/value.h"

namespace present::host {
namespace {

// The loader crashes on a file that lacks bytes which its headers promise, as one does while it is
// being copied. The section headers are a linker's last bytes.
bool IsCutOff(std::string_view bytes) {
  ElfW(Ehdr) header;
  if (!bytes.starts_with(ELFMAG) || bytes.size() < sizeof(header)) return false;
  std::memcpy(&header, bytes.data(), sizeof(header));
  return bytes.size() < header.e_shoff + header.e_shnum * sizeof(ElfW(Shdr));
}

// A library, loaded from a private copy in memory. The loader would answer a path that it knows
// with the old code, and a file that is overwritten while mapped would crash the daemon.
class Image {
 public:
  static absl::StatusOr<std::unique_ptr<Image>> Load(const Manifest& manifest) {
    const absl::StatusOr<std::string> bytes = ReadFile(manifest.library);
    if (!bytes.ok()) return bytes.status();
    if (IsCutOff(*bytes)) return BadFile(manifest.library, "it is cut off");
    auto image = std::make_unique<Image>();
    image->copy_ = Descriptor(memfd_create(manifest.type.c_str(), MFD_CLOEXEC));
    if (image->copy_.get() < 0 ||
        write(image->copy_.get(), bytes->data(), bytes->size()) != std::ssize(*bytes)) {
      return BadFile(manifest.library, std::generic_category().message(errno));
    }
    image->name_ = fmt::format("/proc/self/fd/{}", image->copy_.get());
    image->handle_ = dlopen(image->name_.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (image->handle_ != nullptr) return image;
    std::string_view cause = dlerror();
    if (cause.starts_with(image->name_ + ": ")) cause.remove_prefix(image->name_.size() + 2);
    return BadFile(manifest.library, cause);
  }

  ~Image() {
    if (handle_ == nullptr) return;
    dlclose(handle_);
    // Some libraries cannot be unloaded. The name of such a one must never be used again.
    if (dlopen(name_.c_str(), RTLD_NOW | RTLD_NOLOAD) != nullptr) copy_.Release();
  }

  void* Find(const char* symbol) const { return dlsym(handle_, symbol); }

 private:
  Descriptor copy_;
  std::string name_;
  void* handle_ = nullptr;
};

void Refuse(void* call, const PresentValue* at, PresentText code, PresentText message) {
  static_cast<Review*>(call)->violations.push_back({at == nullptr ? "" : PathOf(*at),
                                                    std::string(sdk::ToView(code)),
                                                    std::string(sdk::ToView(message))});
}

void Write(void* call, PresentText markdown) {
  std::optional<std::string>& out = static_cast<Review*>(call)->markdown;
  if (out) out->append(sdk::ToView(markdown));
}

class LibraryPlugin final : public Plugin {
 public:
  LibraryPlugin(std::shared_ptr<Health> health, std::unique_ptr<Image> image,
                const PresentPlugin& table)
      : Plugin(std::move(health)), image_(std::move(image)), table_(table) {}

  void Submit(const Block& block, Done done) override { done(Run(block)); }

 private:
  absl::StatusOr<Review> Run(const Block& block) {
    Review review;
    const PresentHost host = {sizeof(PresentHost), &review, Refuse, Write};
    if (table_.check != nullptr && table_.check(block.tree, &host) != 0) {
      return health().Fail("its check returned an error");
    }
    if (block.render && table_.render != nullptr && review.violations.empty()) {
      review.markdown.emplace();
      if (table_.render(block.tree, &host) != 0) {
        return health().Fail("its rendering returned an error");
      }
    }
    if (const std::string_view cause = Nonsense(review); !cause.empty()) {
      return health().Fail(cause);
    }
    return review;
  }

  const std::unique_ptr<Image> image_;
  const PresentPlugin& table_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Plugin>> LoadLibrary(const Manifest& manifest,
                                                    std::shared_ptr<Health> health) {
  absl::StatusOr<std::unique_ptr<Image>> image = Image::Load(manifest);
  if (!image.ok()) return image.status();
  const auto entry = reinterpret_cast<decltype(&present_plugin)>((*image)->Find("present_plugin"));
  const PresentPlugin* table = entry == nullptr ? nullptr : entry();
  if (table == nullptr) return BadFile(manifest.library, "it does not export present_plugin");
  if (table->abi_version != PRESENT_ABI_VERSION) {
    return BadFile(manifest.library,
                   fmt::format("it needs plugin ABI {}, and this daemon has ABI {}",
                               table->abi_version, PRESENT_ABI_VERSION));
  }
  if (table->size < sizeof(PresentPlugin) || table->type == nullptr) {
    return BadFile(manifest.library, "its PresentPlugin lacks its size or its type");
  }
  if (table->type != manifest.type) {
    return BadFile(manifest.library, fmt::format("it is for {} blocks, but schema.json says {}",
                                                 table->type, manifest.type));
  }
  return std::make_unique<LibraryPlugin>(std::move(health), *std::move(image), *table);
}

}  // namespace present::host
