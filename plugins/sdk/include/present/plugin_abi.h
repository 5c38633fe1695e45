/* The C ABI between presentd and a library plugin. C++ plugins use present/plugin.h instead. */
#ifndef PRESENT_PLUGIN_ABI_H_
#define PRESENT_PLUGIN_ABI_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Changes when a plugin must be rebuilt. Within a version, the structs that have a `size` may gain
 * members at their end. */
#define PRESENT_ABI_VERSION 1

/* UTF-8. It is not terminated, and may hold NUL. */
typedef struct PresentText {
  const char* data;
  size_t size;
} PresentText;

enum { PRESENT_BOOLEAN = 1, PRESENT_NUMBER, PRESENT_STRING, PRESENT_ARRAY, PRESENT_OBJECT };

/* A node of a block in canonical form. It is valid until the call returns. */
typedef struct PresentValue {
  uint32_t kind;
  uint32_t child_count;
  /* An array's items, or the members of an object in schema order. */
  const struct PresentValue* children;
  /* Null for the block itself. */
  const struct PresentValue* parent;
  /* Its key, in an object. */
  PresentText key;
  /* A string, or a number or boolean as JSON prints it. */
  PresentText text;
  /* A number, or 0 or 1 for a boolean. */
  double number;
} PresentValue;

/* What the daemon offers during one call. It copies the texts that it is given. */
typedef struct PresentHost {
  uint32_t size;
  void* call;
  /* Reports a violation at a node of the block. `code` is 1 to 40 of a-z, 0-9 and _. */
  void (*refuse)(void* call, const PresentValue* at, PresentText code, PresentText message);
  /* Appends to the block's Markdown. */
  void (*write)(void* call, PresentText markdown);
} PresentHost;

/* Both functions may be null, are called on any thread, and must not block. They return 0, or
 * another value if the plugin itself has failed. */
typedef struct PresentPlugin {
  uint32_t abi_version;
  uint32_t size;
  /* The block type, as in schema.json. */
  const char* type;
  /* Checks what the schema cannot say. Required fields are there and every value has its schema's
   * kind, but the block may break other rules of the schema: a model hears of all faults at once.
   */
  int (*check)(const PresentValue* block, const PresentHost* host);
  /* Writes a valid block as Markdown, without its title. */
  int (*render)(const PresentValue* block, const PresentHost* host);
} PresentPlugin;

/* The one symbol that a plugin exports. */
__attribute__((visibility("default"))) const PresentPlugin* present_plugin(void);

#ifdef __cplusplus
}
#endif

#endif /* PRESENT_PLUGIN_ABI_H_ */
