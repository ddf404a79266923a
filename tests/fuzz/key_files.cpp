#include "config/key_files.h"

#include "config/opensm_config.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string text(reinterpret_cast<const char*>(data), size);
  static_cast<void>(ibx::KeyFiles::parse({.neighbors = text}));
  static_cast<void>(ibx::KeyFiles::parse({.guid2lid = text}));
  static_cast<void>(ibx::OpensmConfig::parse(text, "fuzz"));
  return 0;
}
