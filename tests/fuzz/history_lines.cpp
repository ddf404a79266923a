#include <cstdlib>

#include "checksummed.h"
#include "history/record_format.h"

// An event that can be read gives a line that can be read.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ibx::history;
  const std::string file = with_checksums(data, size);
  std::string_view rest = file;
  while (const auto line = take_line(rest)) {
    FieldReader fields(*line);
    if (fields.type() == unwatched_type) read_unwatched(fields);
    if (fields.type() != event_type) continue;
    const Event event = read_event(fields);
    if (!fields.ok()) continue;
    const std::string written = line_of(event);
    FieldReader again(std::string_view(written).substr(0, written.size() - 1));
    read_event(again);
    if (!again.ok()) std::abort();
  }
  return 0;
}
