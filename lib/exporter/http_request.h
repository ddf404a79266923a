// The little HTTP that a metrics endpoint needs: one request in, one response out. No I/O here.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace ibx {

inline constexpr std::size_t max_http_request_size = 8192;

enum class HttpAnswer { metrics, index, bad_request, not_found, bad_method, too_large };

struct HttpDecision {
  HttpAnswer answer = HttpAnswer::bad_request;
  bool head_only = false;
  bool gzip = false;  // the metrics are to be compressed
};

// Takes a request in pieces of any size, and decides on the answer once its headers are complete.
class HttpRequestReader {
 public:
  HttpRequestReader();
  ~HttpRequestReader();

  // Empty while more bytes are needed. A decision is final: later bytes do not change it.
  std::optional<HttpDecision> feed(std::string_view bytes);

 private:
  class Parser;

  std::unique_ptr<Parser> parser_;
  std::string unparsed_;
  char last_byte_ = 0;
  std::size_t size_ = 0;
  std::optional<HttpDecision> decision_;
};

// The whole response, except that the caller sends `metrics_size` bytes of metrics after it when
// `carries_metrics` says so.
std::string http_response(HttpDecision decision, std::size_t metrics_size);

constexpr bool carries_metrics(HttpDecision decision) {
  return decision.answer == HttpAnswer::metrics && !decision.head_only;
}

}  // namespace ibx
