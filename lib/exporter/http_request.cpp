#include "exporter/http_request.h"

#include <fmt/core.h>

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

}  // namespace

HttpRequestReader::HttpRequestReader() { http_parser_init(&parser_, HTTP_REQUEST); }

std::optional<HttpDecision> HttpRequestReader::feed(std::string_view bytes) {
  // To http-parser, no bytes mean the end of the stream.
  if (decision_ || bytes.empty()) {
    return decision_;
  }
  http_parser_settings settings{};
  settings.on_url = [](http_parser* parser, const char* text, std::size_t size) {
    static_cast<HttpRequestReader*>(parser->data)->url_.append(text, size);
    return 0;
  };
  settings.on_headers_complete = [](http_parser* parser) {
    auto* self = static_cast<HttpRequestReader*>(parser->data);
    self->decision_ = self->route();
    return -1;  // Stops the parser: a body or a second request is of no interest.
  };
  bytes = bytes.substr(0, max_http_request_size - size_);
  size_ += bytes.size();
  parser_.data = this;
  http_parser_execute(&parser_, &settings, bytes.data(), bytes.size());

  if (!decision_ && parser_.http_errno != HPE_OK) {
    decision_ = HttpDecision{HttpAnswer::bad_request};
  } else if (!decision_ && size_ == max_http_request_size) {
    decision_ = HttpDecision{HttpAnswer::too_large};
  }
  return decision_;
}

HttpDecision HttpRequestReader::route() const {
  const bool head_only = parser_.method == HTTP_HEAD;
  if (parser_.method != HTTP_GET && !head_only) {
    return {HttpAnswer::bad_method};
  }
  http_parser_url parts{};
  if (http_parser_parse_url(url_.data(), url_.size(), 0, &parts) != 0) {
    return {HttpAnswer::bad_request, head_only};
  }
  const std::string_view path =
      std::string_view(url_).substr(parts.field_data[UF_PATH].off, parts.field_data[UF_PATH].len);
  if (path == "/metrics") {
    return {HttpAnswer::metrics, head_only};
  }
  return {path == "/" ? HttpAnswer::index : HttpAnswer::not_found, head_only};
}

std::string http_response(HttpDecision decision, std::size_t metrics_size) {
  const FixedPage page = page_for(decision.answer);
  const bool metrics = decision.answer == HttpAnswer::metrics;
  return fmt::format(
      "HTTP/1.1 {}\r\n"
      "Content-Type: text/plain; {}charset=utf-8\r\n"
      "Content-Length: {}\r\n"
      "Allow: GET, HEAD\r\n"
      "Connection: close\r\n\r\n{}",
      page.status, metrics ? "version=0.0.4; " : "", metrics ? metrics_size : page.body.size(),
      decision.head_only ? std::string_view{} : page.body);
}

}  // namespace ibx
