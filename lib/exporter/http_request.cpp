#include "exporter/http_request.h"

#include <fmt/format.h>

#include <boost/beast/http/basic_parser.hpp>
#include <utility>

#include "base/text.h"

namespace ibx {
namespace {

struct FixedPage {
  std::string_view status;
  std::string_view body;
};

FixedPage page_for(HttpAnswer answer) {
  switch (answer) {
    case HttpAnswer::metrics:
      return {"200 OK", ""};
    case HttpAnswer::index:
      return {"200 OK", "ibx exporter: the metrics are at /metrics\n"};
    case HttpAnswer::not_found:
      return {"404 Not Found", "the metrics are at /metrics\n"};
    case HttpAnswer::bad_method:
      return {"405 Method Not Allowed", "only GET and HEAD are served\n"};
    case HttpAnswer::too_large:
      return {"431 Request Header Fields Too Large", "the request is too large\n"};
    case HttpAnswer::bad_request:
      break;
  }
  return {"400 Bad Request", "this is not an HTTP request\n"};
}

// "gzip, br;q=0.5, *;q=0": a weight of 0 refuses, and a name counts before the star.
bool accepts_gzip(std::string_view encodings) {
  bool accepts_any = false;
  for (const std::string_view item : split(encodings, ',')) {
    const std::string name = to_lower(trim(item.substr(0, item.find(';'))));
    const size_t equals = item.find('=');
    const bool is_welcome = equals == std::string_view::npos || parse_decimal(trim(item.substr(equals + 1))) > 0;
    if (name == "gzip") return is_welcome;
    if (name == "*") accepts_any = is_welcome;
  }
  return accepts_any;
}

// A proxy sends the whole URL: "http://host:9315/metrics?x".
std::string_view path_of_target(std::string_view target) {
  target = target.substr(0, target.find_first_of("?#"));
  const size_t scheme_end = target.find("://");
  if (target.starts_with('/') || scheme_end == std::string_view::npos) return target;
  const size_t path = target.find('/', scheme_end + 3);
  return path == std::string_view::npos ? "/" : target.substr(path);
}

}  // namespace

namespace http = boost::beast::http;

// Keeps only what the answer depends on. Beast's own request_parser would bring its containers into the binary.
class HttpRequestReader::Parser final : public http::basic_parser<true> {
 public:
  Parser() {
    // feed() limits the headers, and a body is never read.
    header_limit(UINT32_MAX);
    body_limit(UINT64_MAX);
  }

  [[nodiscard]] HttpDecision route() const {
    const bool head_only = method_ == http::verb::head;
    if (method_ != http::verb::get && !head_only) return {HttpAnswer::bad_method};
    if (path_ == "/metrics") return {HttpAnswer::metrics, head_only, accepts_gzip(accepted_encodings_)};
    if (!path_.starts_with('/')) return {HttpAnswer::bad_request, head_only};
    return {path_ == "/" ? HttpAnswer::index : HttpAnswer::not_found, head_only};
  }

 private:
  using Text = boost::beast::string_view;
  using Code = boost::beast::error_code;

  void on_request_impl(http::verb method, Text /*name*/, Text target, int /*version*/, Code& /*error*/) override {
    method_ = method;
    path_ = path_of_target(target);
  }
  void on_field_impl(http::field field, Text /*name*/, Text value, Code& /*error*/) override {
    if (field == http::field::accept_encoding) accepted_encodings_.append(",").append(value);
  }
  void on_response_impl(int, Text, int, Code&) override {}
  void on_header_impl(Code&) override {}
  void on_body_init_impl(const boost::optional<uint64_t>&, Code&) override {}
  size_t on_body_impl(Text, Code&) override { return 0; }
  void on_chunk_header_impl(uint64_t, Text, Code&) override {}
  size_t on_chunk_body_impl(uint64_t, Text, Code&) override { return 0; }
  void on_finish_impl(Code&) override {}
  // Only newer versions of Beast have this one, so it cannot be marked as an override.
  void on_trailer_field_impl(http::field, Text, Text, Code&) {}

  http::verb method_ = http::verb::unknown;
  std::string path_, accepted_encodings_;
};

HttpRequestReader::HttpRequestReader() : parser_(std::make_unique<Parser>()) {}

HttpRequestReader::~HttpRequestReader() = default;

std::optional<HttpDecision> HttpRequestReader::feed(std::string_view bytes) {
  if (decision_ || bytes.empty()) return decision_;
  bytes = bytes.substr(0, max_http_request_size - size_);
  size_ += bytes.size();
  for (const char byte : bytes) {
    // Beast insists on CR LF, and a request that is typed into nc has only LF.
    if (std::exchange(last_byte_, byte) != '\r' && byte == '\n') unparsed_ += '\r';
    unparsed_ += byte;
  }
  boost::beast::error_code error;
  unparsed_.erase(0, parser_->put(boost::asio::const_buffer(unparsed_.data(), unparsed_.size()), error));
  if (error && error != http::error::need_more) {
    decision_ = HttpDecision{HttpAnswer::bad_request};
  } else if (parser_->is_header_done()) {
    decision_ = parser_->route();
  } else if (size_ == max_http_request_size) {
    decision_ = HttpDecision{HttpAnswer::too_large};
  }
  return decision_;
}

std::string http_response(HttpDecision decision, std::size_t metrics_size) {
  const FixedPage page = page_for(decision.answer);
  const bool metrics = decision.answer == HttpAnswer::metrics;
  return fmt::format(
      "HTTP/1.1 {}\r\n"
      "Content-Type: text/plain; {}charset=utf-8\r\n"
      "{}Vary: Accept-Encoding\r\n"
      "Content-Length: {}\r\n"
      "Allow: GET, HEAD\r\n"
      "Connection: close\r\n\r\n{}",
      page.status, metrics ? "version=0.0.4; " : "", decision.gzip ? "Content-Encoding: gzip\r\n" : "",
      metrics ? metrics_size : page.body.size(), decision.head_only ? std::string_view{} : page.body);
}

}  // namespace ibx
