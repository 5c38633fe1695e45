/* A plugin in plain C. It renders the name of its build and then its `text` unescaped, and fails
 * on a block that has no text. */
#include "present/plugin_abi.h"

static int Render(const PresentValue* block, const PresentHost* host) {
  if (block->child_count < 2) return 1;
  const PresentText name = {FAKE_NAME " ", sizeof(FAKE_NAME)};
  host->write(host->call, name);
  host->write(host->call, block->children[1].text);
  return 0;
}

const PresentPlugin* present_plugin(void) {
  static const PresentPlugin plugin = {FAKE_ABI, sizeof(PresentPlugin), "fake", NULL, Render};
  return &plugin;
}
