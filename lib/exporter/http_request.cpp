#include "exporter/http_request.h"

#include <fmt/core.h>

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
  settings.on_header_field = [](http_parser* parser, const char* text, std::size_t size) {
    auto* self = static_cast<HttpRequestReader*>(parser->data);
    if (std::exchange(self->is_in_header_value_, false)) self->header_name_.clear();
    self->header_name_ += to_lower({text, size});
    return 0;
  };
  settings.on_header_value = [](http_parser* parser, const char* text, std::size_t size) {
    auto* self = static_cast<HttpRequestReader*>(parser->data);
    const bool goes_on = std::exchange(self->is_in_header_value_, true);
    if (self->header_name_ == "accept-encoding")
      self->accepted_encodings_.append(goes_on ? "" : ",").append(text, size);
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
    return {HttpAnswer::metrics, head_only, accepts_gzip(accepted_encodings_)};
  }
  return {path == "/" ? HttpAnswer::index : HttpAnswer::not_found, head_only};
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
