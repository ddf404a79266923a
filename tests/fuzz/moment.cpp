#include "history/moment.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const ibx::WallTime now{std::chrono::seconds(1'800'000'000)};
  const auto moment = ibx::history::parse_moment({reinterpret_cast<const char*>(data), size}, now);
  if (moment) static_cast<void>(ibx::history::duration_text(moment->length));
  return 0;
}
