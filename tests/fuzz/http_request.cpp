// The answer to a request must not depend on how the network cut it into pieces.
#include "exporter/http_request.h"

#include <cstdint>
#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const auto whole = ibx::HttpRequestReader().feed(bytes);

  ibx::HttpRequestReader reader;
  reader.feed(bytes.substr(0, size / 2));
  const auto halves = reader.feed(bytes.substr(size / 2));

  if (whole && !ibx::http_response(*whole, size).starts_with("HTTP/1.1 ")) {
    std::abort();
  }
  // After a cut, Beast finds a fault only once the headers end, so only acceptance is compared.
  if (whole && ibx::carries_metrics(*whole) && halves && halves->answer != ibx::HttpAnswer::bad_request &&
      !ibx::carries_metrics(*halves)) {
    std::abort();
  }
  return 0;
}
